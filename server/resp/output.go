package resp

import "redkite.dev/redkite/server/arena"

// Output is encoded replies: Bytes, with large values spliced in from the arena, where they are pinned
// until Truncate or Reset.
type Output struct {
	Bytes  []byte
	pins   []pin
	pinned int
}

type pin struct {
	at         int // in Bytes
	allocation arena.Ref
	size       int
}

func (o *Output) pin(allocation arena.Ref, size int) {
	arena.Pin(allocation)
	o.pins = append(o.pins, pin{len(o.Bytes), allocation, size})
	o.pinned += size
}

// Len returns the number of bytes to send.
func (o *Output) Len() int { return len(o.Bytes) + o.pinned }

// Pieces appends views of the output, in order, to pieces.
func (o *Output) Pieces(pieces [][]byte) [][]byte {
	from := 0
	for _, p := range o.pins {
		pieces = append(pieces, o.Bytes[from:p.at], p.allocation.Bytes(p.size))
		from = p.at
	}
	return append(pieces, o.Bytes[from:])
}

// Take moves everything from other to the end of o.
func (o *Output) Take(other *Output) {
	for _, p := range other.pins {
		p.at += len(o.Bytes)
		o.pins = append(o.pins, p)
	}
	o.Bytes, o.pinned = append(o.Bytes, other.Bytes...), o.pinned+other.pinned
	*other = Output{Bytes: other.Bytes[:0]}
}

// Truncate drops what was written since Bytes had this length.
func (o *Output) Truncate(length int) {
	for len(o.pins) > 0 && o.pins[len(o.pins)-1].at > length {
		last := o.pins[len(o.pins)-1]
		arena.Unpin(last.allocation)
		o.pins, o.pinned = o.pins[:len(o.pins)-1], o.pinned-last.size
	}
	o.Bytes = o.Bytes[:length]
}

// Reset drops everything and keeps the buffer.
func (o *Output) Reset() { o.Truncate(0) }

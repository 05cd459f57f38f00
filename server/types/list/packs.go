package list

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/types/listpack"
)

// PieceCount returns how many pieces the list is saved in.
func (l List) PieceCount() int {
	if d := l.large(); d != nil {
		return len(d.chunks())
	}
	return 1
}

// Piece returns a listpack, built in buffer if it is not stored as one, or else one long element.
func (l List) Piece(which int, buffer *[]byte) (piece []byte, packed bool) {
	d := l.large()
	if d == nil {
		return l.pack(), true
	}
	c := &d.chunks()[which]
	if c.size() > maxChunk {
		return c.run().At(0).Text(), false
	}
	*buffer = append(append(listpack.Start(*buffer)[:listpack.First], c.run()...), 0)
	listpack.Pack(*buffer).Seal(int(c.count))
	return *buffer, true
}

// AppendPack adds the elements of a valid pack at the tail.
func (l List) AppendPack(p listpack.Pack, limit Limit) {
	count, d := p.Len(), l.large()
	switch {
	case count == 0:
	case *l.root == 0 && limit.allows(count, len(p)):
		*l.root = arena.Copy(p)
	case len(p) >= chunkSize/2 && count <= maxPacked:
		if d == nil {
			d = l.grow()
		}
		d.adopt(chunkOf(elementsOf(p), count))
	default:
		var scratch listpack.Scratch
		for at := listpack.First; at < p.End(); at = p.Next(at) {
			l.Push(Tail, limit, p.At(at).Bytes(&scratch))
		}
	}
}

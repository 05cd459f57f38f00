package migration

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"time"
)

// A frame is a kind, two numbers, the size of its text, and the text.
type frame struct {
	kind kind
	a, b int64
	size int
}

type kind byte

// The source sends the first six, and the target the rest.
const (
	frameBegin     kind = 'B' // the move's id, and the number of the attempt
	frameExpect    kind = 'P' // a partition, and how many of its keys follow
	frameData      kind = 'D' // keys copied and keys in all; the text is the next bytes of a stream of commands
	frameFunctions kind = 'F' // the text is a command, for a target that has no slots
	frameSync      kind = 'S' // a number, to be acknowledged once all before it is safe
	frameSeal      kind = 'L' // the same, under the source's hold
	frameAck       kind = 'A' // the number
	frameFailure   kind = 'E' // 1 if no other attempt can succeed; the text says why
)

const (
	headerSize = 1 + 8 + 8 + 4
	// pieceSize is the most text that a frame has, but for frameFunctions.
	pieceSize = 128 << 10
)

// A link fails once a read or a write has made no progress for its patience.
type link struct {
	conn     net.Conn
	patience time.Duration
	in       *bufio.Reader
	out      *bufio.Writer
}

func newLink(conn net.Conn, patience time.Duration) *link {
	l := &link{conn: conn, patience: patience}
	l.in, l.out = bufio.NewReader(conn), bufio.NewWriterSize(conn, 16<<10)
	return l
}

// queue may leave the frame in a buffer, until a send.
func (l *link) queue(k kind, a, b int64, text []byte) error {
	if err := l.conn.SetWriteDeadline(time.Now().Add(l.patience)); err != nil {
		return err
	}
	header := append(l.out.AvailableBuffer(), byte(k))
	header = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(header, uint64(a)), uint64(b))
	if _, err := l.out.Write(binary.BigEndian.AppendUint32(header, uint32(len(text)))); err != nil {
		return err
	}
	_, err := l.out.Write(text)
	return err
}

func (l *link) send(k kind, a, b int64, text []byte) error {
	if err := l.queue(k, a, b, text); err != nil {
		return err
	}
	return l.out.Flush()
}

// receive appends the frame's text to dst.
func (l *link) receive(dst []byte) (frame, []byte, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(l.in, header[:]); err != nil {
		return frame{}, dst, err
	}
	f := frame{
		kind: kind(header[0]), a: int64(binary.BigEndian.Uint64(header[1:])), b: int64(binary.BigEndian.Uint64(header[9:])),
		size: int(binary.BigEndian.Uint32(header[17:])),
	}
	if f.size > pieceSize && f.kind != frameFunctions {
		return f, dst, fmt.Errorf("a frame of %d bytes is past the limit of %d", f.size, pieceSize)
	}
	for left := f.size; left > 0; left -= pieceSize {
		start, n := len(dst), min(left, pieceSize)
		dst = slices.Grow(dst, n)[:start+n]
		if _, err := io.ReadFull(l.in, dst[start:]); err != nil {
			return f, dst[:start], err
		}
	}
	return f, dst, nil
}

// A fatalError is one that another attempt would meet again.
type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

func (f frame) unexpected() error {
	return fmt.Errorf("a frame of the kind %q is out of place", byte(f.kind))
}

package listpack

import (
	"bytes"
	"encoding/binary"

	"redkite.dev/redkite/server/numeric"
)

// The first byte of an element says how the rest is laid out.
const (
	tagText6  = 0x80
	tagInt13  = 0xC0
	tagText12 = 0xE0
	tagText32 = 0xF0
	tagInt16  = 0xF1
	tagInt24  = 0xF2
	tagInt32  = 0xF3
	tagInt64  = 0xF4

	terminator = 0xFF
	// maxHead is the longest encoding of an integer, or of a text's length.
	maxHead = 9
)

// MaxDigits is the length of the longest integer as text.
const MaxDigits = 20

// Scratch is room for an integer element as text.
type Scratch [MaxDigits]byte

// Element is an integer or a text. One that was read from a pack is a view of that pack's bytes.
type Element struct {
	text    []byte // nil for an integer
	integer int64
}

// Of returns the element that stores b: an integer if b is how that integer is printed.
func Of(b []byte) Element {
	if len(b) == 0 {
		return Element{text: []byte{}}
	}
	if b[0] <= '9' && len(b) <= MaxDigits {
		if n, ok := numeric.ParseInt(b); ok {
			return Element{integer: n}
		}
	}
	return Element{text: b}
}

// Int returns the element that stores n.
func Int(n int64) Element { return Element{integer: n} }

// IsInt reports whether e is an integer.
func (e Element) IsInt() bool { return e.text == nil }

// Int returns the value of an integer, and zero for a text.
func (e Element) Int() int64 { return e.integer }

// Text returns the bytes of a text, and nil for an integer.
func (e Element) Text() []byte { return e.text }

// Bytes returns e as text, printing an integer into scratch.
func (e Element) Bytes(scratch *Scratch) []byte {
	if e.text != nil {
		return e.text
	}
	return numeric.AppendInt(scratch[:0], e.integer)
}

// AppendText appends e as text to dst.
func (e Element) AppendText(dst []byte) []byte {
	if e.text != nil {
		return append(dst, e.text...)
	}
	return numeric.AppendInt(dst, e.integer)
}

// Equal reports whether two elements hold the same value.
func (e Element) Equal(other Element) bool {
	return e.IsInt() == other.IsInt() && e.integer == other.integer && bytes.Equal(e.text, other.text)
}

// Size returns the bytes that e takes in a pack.
func (e Element) Size() int {
	n := e.headSize() + len(e.text)
	return n + tailSize(n)
}

func (e Element) headSize() int {
	if e.text != nil {
		switch {
		case len(e.text) < 1<<6:
			return 1
		case len(e.text) < 1<<12:
			return 2
		}
		return 5
	}
	switch n := e.integer; {
	case uint64(n) < 1<<7:
		return 1
	case uint64(n+1<<12) < 1<<13:
		return 2
	case uint64(n+1<<15) < 1<<16:
		return 3
	case uint64(n+1<<23) < 1<<24:
		return 4
	case uint64(n+1<<31) < 1<<32:
		return 5
	}
	return maxHead
}

var wideIntTags = [maxHead + 1]byte{3: tagInt16, 4: tagInt24, 5: tagInt32, maxHead: tagInt64}

// putHead writes all of an integer, or what precedes the bytes of a text, and returns its size.
func (e Element) putHead(dst []byte) int {
	size := e.headSize()
	switch n := len(e.text); {
	case e.text != nil && size == 1:
		dst[0] = tagText6 | byte(n)
	case e.text != nil && size == 2:
		dst[0], dst[1] = tagText12|byte(n>>8), byte(n)
	case e.text != nil:
		dst[0] = tagText32
		binary.LittleEndian.PutUint32(dst[1:], uint32(n))
	case size == 1:
		dst[0] = byte(e.integer)
	case size == 2:
		dst[0], dst[1] = tagInt13|byte(e.integer>>8)&0x1F, byte(e.integer)
	default:
		dst[0] = wideIntTags[size]
		for i, v := 1, e.integer; i < size; i, v = i+1, v>>8 {
			dst[i] = byte(v)
		}
	}
	return size
}

// Put encodes e at the start of dst and returns e.Size().
func (e Element) Put(dst []byte) int {
	n := e.putHead(dst)
	n += copy(dst[n:], e.text)
	if n < 1<<7 {
		dst[n] = byte(n)
		return n + 1
	}
	return n + putTail(dst[n:], n)
}

// tailSize returns the size of the length that follows n bytes of element.
func tailSize(n int) int {
	switch {
	case n < 1<<7:
		return 1
	case n < 1<<14:
		return 2
	case n < 1<<21:
		return 3
	case n < 1<<28:
		return 4
	}
	return 5
}

// putTail writes n to be read from right to left, seven bits a byte.
func putTail(dst []byte, n int) int {
	size := tailSize(n)
	for i := size - 1; i > 0; i-- {
		dst[i] = byte(n) | 0x80
		n >>= 7
	}
	dst[0] = byte(n)
	return size
}

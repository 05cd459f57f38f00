package set

import (
	"encoding/binary"

	"redkite.dev/redkite/server/arena"
)

// An intset is the bytes of Redis's: the width of an integer (2, 4 or 8), their count, and the
// integers in ascending order, all little-endian.
type intset []byte

const intsetHeader = 8

func viewIntset(r arena.Ref) intset {
	header := intset(r.Bytes(intsetHeader))
	return r.Bytes(intsetHeader + header.width()*header.len())
}

func newIntset(width, count int) arena.Ref {
	r := arena.Alloc(intsetHeader + width*count)
	header := intset(r.Bytes(intsetHeader))
	binary.LittleEndian.PutUint32(header, uint32(width))
	header.setLen(count)
	return r
}

func (s intset) width() int   { return int(binary.LittleEndian.Uint32(s)) }
func (s intset) len() int     { return int(binary.LittleEndian.Uint32(s[4:])) }
func (s intset) setLen(n int) { binary.LittleEndian.PutUint32(s[4:], uint32(n)) }

func widthOf(n int64) int {
	switch n {
	case int64(int16(n)):
		return 2
	case int64(int32(n)):
		return 4
	}
	return 8
}

// at loads the eight bytes that end with the integer, which the header keeps within the allocation.
func (s intset) at(i int) int64 {
	width := s.width()
	return int64(binary.LittleEndian.Uint64(s[(i+1)*width:])) >> (uint(64-8*width) & 63)
}

func (s intset) put(i int, n int64) {
	switch b := s[intsetHeader+i*s.width():]; s.width() {
	case 2:
		binary.LittleEndian.PutUint16(b, uint16(n))
	case 4:
		binary.LittleEndian.PutUint32(b, uint32(n))
	default:
		binary.LittleEndian.PutUint64(b, uint64(n))
	}
}

// search returns the index that n has or would get.
func (s intset) search(n int64) (index int, found bool) {
	low, high := 0, s.len()
	for low < high {
		if middle := int(uint(low+high) >> 1); s.at(middle) < n {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, low < s.len() && s.at(low) == n
}

func (s intset) valid() bool {
	if len(s) < intsetHeader || s.width() != 2 && s.width() != 4 && s.width() != 8 || len(s) != intsetHeader+s.width()*s.len() {
		return false
	}
	for i := 1; i < s.len(); i++ {
		if s.at(i-1) >= s.at(i) {
			return false
		}
	}
	return true
}

func insertInt(r *arena.Ref, index int, n int64) {
	if old := viewIntset(*r); widthOf(n) > old.width() {
		wider := newIntset(widthOf(n), old.len())
		for i, s := 0, viewIntset(wider); i < old.len(); i++ {
			s.put(i, old.at(i))
		}
		arena.Free(*r)
		*r = wider
	}
	s := viewIntset(*r)
	size, width := len(s), s.width()
	*r = arena.Resize(*r, size, size+width)
	s = r.Bytes(size + width)
	at := intsetHeader + index*width
	copy(s[at+width:], s[at:])
	s.put(index, n)
	s.setLen(s.len() + 1)
}

func deleteInt(r *arena.Ref, index int) {
	s := viewIntset(*r)
	at, size := intsetHeader+index*s.width(), len(s)-s.width()
	copy(s[at:], s[at+s.width():])
	s.setLen(s.len() - 1)
	*r = arena.Resize(*r, size, size)
}

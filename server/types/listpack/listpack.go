// Package listpack reads and edits Redis's listpack: a header, elements that can be walked both ways,
// and a terminator, in one run of bytes.
//
// Every element is in its shortest encoding, and text that spells an integer is stored as one, so equal
// values have equal bytes. Validate holds untrusted bytes to that; everything else takes it for granted.
// An element is named by its offset. Reading works on any bytes, and editing on one arena allocation.
package listpack

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
)

const (
	// First is the offset of the first element, or of the terminator in an empty pack.
	First = 6
	// EmptySize is the size of a pack with no elements.
	EmptySize = First + 1
	// None is the offset returned where there is no such element.
	None = 0

	// uncounted stands in the header for a count that does not fit there.
	uncounted = math.MaxUint16
)

// Pack is exactly the bytes of a listpack. Walk it with
//
//	for at := listpack.First; at < p.End(); {
//		element, at = p.Read(at)
//	}
//
// Read, Next and Prev look at neither header nor terminator, so they work on any run of elements.
type Pack []byte

// End returns the offset of the terminator, which is where an appended element goes.
func (p Pack) End() int { return len(p) - 1 }

// Len returns the number of elements. From 65,535 on it has to count them.
func (p Pack) Len() int {
	if n := p.headerCount(); n != uncounted {
		return n
	}
	return p.count()
}

func (p Pack) headerCount() int { return int(binary.LittleEndian.Uint16(p[4:])) }

func (p Pack) count() int {
	n := 0
	for at := First; at < p.End(); at = p.Next(at) {
		n++
	}
	return n
}

// Seal writes the header and the terminator around the count elements that p holds.
func (p Pack) Seal(count int) {
	binary.LittleEndian.PutUint32(p, uint32(len(p)))
	binary.LittleEndian.PutUint16(p[4:], uint16(min(count, uncounted)))
	p[p.End()] = terminator
}

// Read returns the element at an offset, and the offset after it.
func (p Pack) Read(at int) (e Element, next int) {
	tag := p[at]
	switch {
	case tag < tagText6:
		return Int(int64(tag)), at + 2
	case tag < tagInt13:
		end := at + 1 + int(tag&0x3F)
		return Element{text: p[at+1 : end : end]}, end + 1
	case tag < tagText12:
		return Int((int64(tag)<<8 | int64(p[at+1])) << 51 >> 51), at + 3
	case tag <= tagText32:
		head, n := p.longText(at)
		end := at + head + n
		return Element{text: p[at+head : end : end]}, end + tailSize(head+n)
	case tag == tagInt16:
		return Int(int64(int16(binary.LittleEndian.Uint16(p[at+1:])))), at + 4
	case tag == tagInt24:
		return Int(int64(int32(binary.LittleEndian.Uint32(p[at:])) >> 8)), at + 5
	case tag == tagInt32:
		return Int(int64(int32(binary.LittleEndian.Uint32(p[at+1:])))), at + 6
	}
	return Int(int64(binary.LittleEndian.Uint64(p[at+1:]))), at + 10
}

// At returns the element at an offset.
func (p Pack) At(at int) Element {
	e, _ := p.Read(at)
	return e
}

// longText returns the sizes of the head and of the bytes of a text of 64 bytes or more.
func (p Pack) longText(at int) (head, n int) {
	if p[at] == tagText32 {
		return 5, int(binary.LittleEndian.Uint32(p[at+1:]))
	}
	return 2, int(p[at]&0x0F)<<8 | int(p[at+1])
}

// fixedSizes holds the size of every element whose first byte settles it, and zero for the others.
var fixedSizes = func() (sizes [256]uint8) {
	for tag := range tagText12 {
		switch {
		case tag < tagText6:
			sizes[tag] = 2
		case tag < tagInt13:
			sizes[tag] = uint8(tag&0x3F) + 2
		default:
			sizes[tag] = 3
		}
	}
	sizes[tagInt16], sizes[tagInt24], sizes[tagInt32], sizes[tagInt64] = 4, 5, 6, 10
	return sizes
}()

// Next returns the offset after the element at an offset.
func (p Pack) Next(at int) int {
	if size := fixedSizes[p[at]]; size != 0 {
		return at + int(size)
	}
	return p.afterLongText(at)
}

func (p Pack) afterLongText(at int) int {
	head, n := p.longText(at)
	return at + head + n + tailSize(head+n)
}

// Prev returns the offset of the element that ends at an offset, which must be past First.
func (p Pack) Prev(at int) int {
	n := 0
	for shift := 0; ; shift += 7 {
		at--
		n |= int(p[at]&0x7F) << shift
		if p[at] < 0x80 {
			return at - n
		}
	}
}

// Skip returns the offset n elements after an offset, or before it if n is negative. They must exist.
func (p Pack) Skip(at, n int) int {
	for ; n > 0; n-- {
		if size := fixedSizes[p[at]]; size != 0 {
			at += int(size)
		} else {
			at = p.afterLongText(at)
		}
	}
	for ; n < 0; n++ {
		at = p.Prev(at)
	}
	return at
}

// Seek returns the offset of the element at an index from 0 to Len, walking from the nearer end.
func (p Pack) Seek(index int) int {
	if n := p.headerCount(); n != uncounted && index > n/2 {
		return p.Skip(p.End(), index-n)
	}
	return p.Skip(First, index)
}

// Find returns the offset of the first element equal to needle, or None. It starts at an offset and
// passes over skip elements after each one that it compares, which must exist: a skip of 1 searches
// the fields of a hash.
func (p Pack) Find(at int, needle Element, skip int) int {
	var head [maxHead]byte
	headSize := needle.putHead(head[:])
	size := headSize + len(needle.text)
	// Keys tend to share a prefix, so the last byte tells them apart soonest.
	last := head[headSize-1]
	if len(needle.text) > 0 {
		last = needle.text[len(needle.text)-1]
	}
	for end := p.End(); at < end; {
		if p[at] == head[0] && at+size < end && p[at+size-1] == last &&
			bytes.Equal(p[at+headSize:at+size], needle.text) &&
			(headSize == 1 || bytes.Equal(p[at:at+headSize], head[:headSize])) {
			return at
		}
		for left := skip; left >= 0; left-- {
			// The walk waits on each step, so the usual kind of element spares it the load from the table.
			if n := p[at] - tagText6; n < 1<<6 {
				at += int(n) + 2
			} else if step := fixedSizes[p[at]]; step != 0 {
				at += int(step)
			} else {
				at = p.afterLongText(at)
			}
		}
	}
	return None
}

// Start returns an empty pack on the Go heap, in buffer if that has room.
func Start(buffer []byte) Pack {
	p := Pack(slices.Grow(buffer[:0], EmptySize)[:EmptySize])
	p.Seal(0)
	return p
}

// Append adds elements to a pack on the Go heap, as the built-in append does.
func (p Pack) Append(elements ...Element) Pack {
	at, size := p.End(), sizeOf(elements)
	p = slices.Grow(p, size)[:len(p)+size]
	p.put(at, elements)
	p.Seal(p.headerCount() + len(elements))
	return p
}

func sizeOf(elements []Element) int {
	size := 0
	for i := range elements {
		size += elements[i].Size()
	}
	return size
}

func (p Pack) put(at int, elements []Element) {
	for i := range elements {
		at += elements[i].Put(p[at:])
	}
}

package listpack

import (
	"encoding/binary"

	"redkite.dev/redkite/server/arena"
)

// The editing functions take the address of a Ref because the pack may move, which ends every view of
// it. A zero Ref is an empty pack. The elements that they are given must not be views of the same pack.

var empty = Start(nil)

// View returns the pack stored at r.
func View(r arena.Ref) Pack {
	if r == 0 {
		return empty
	}
	return r.Bytes(int(binary.LittleEndian.Uint32(r.Bytes(4))))
}

// Append adds elements at the end.
func Append(r *arena.Ref, elements ...Element) { Splice(r, View(*r).End(), 0, elements...) }

// Insert puts elements before the one at an offset, or at End.
func Insert(r *arena.Ref, at int, elements ...Element) { Splice(r, at, 0, elements...) }

// Replace puts e in the place of the element at an offset.
func Replace(r *arena.Ref, at int, e Element) { Splice(r, at, 1, e) }

// Delete removes n elements from an offset on. A pack that is left empty stays allocated.
func Delete(r *arena.Ref, at, n int) { Splice(r, at, n) }

// Splice replaces n elements from an offset on with others.
func Splice(r *arena.Ref, at, n int, elements ...Element) {
	old := View(*r)
	end := old.Skip(at, n)
	added := sizeOf(elements)
	count := old.headerCount()
	size := len(old) - (end - at) + added

	p := old
	if *r == 0 || (size != len(old) && arena.Fit(size) != arena.Size(*r)) {
		// Copying around the gap moves each byte once, where resizing first would move the rest twice.
		moved := arena.Alloc(size)
		p = moved.Bytes(size)
		copy(p, old[:at])
		copy(p[at+added:], old[end:])
		arena.Free(*r)
		*r = moved
	} else if size != len(old) {
		p = r.Bytes(size)
		copy(p[at+added:], old[end:])
	}
	p.put(at, elements)
	if count == uncounted && n > len(elements) {
		p.Seal(p.count())
	} else {
		p.Seal(count - n + len(elements))
	}
}

// Package arena is the process's allocator for data that lives off the Go heap.
//
// Memory comes from one reserved range of address space, so a Ref is a 40-bit offset and the
// collector has nothing to scan. The range is never unmapped: a stale Ref reads garbage and never
// faults, which is what makes hints safe without a lock. Arena memory must hold no Go pointers.
// All functions may be called concurrently; the bytes of an allocation are its owner's to guard.
package arena

import (
	"unsafe"

	"redkite.dev/redkite/server/checked"
)

// Ref is the place of a byte in the arena. Adding to it moves within an allocation. Zero is nil.
// An allocation's Ref is even, and is aligned to any power of two up to 64 that divides its size.
type Ref uint64

// RefSize is the number of bytes that PutRef writes.
const RefSize = 5

// Alloc returns at least n bytes with arbitrary contents.
func Alloc(n int) Ref {
	if n > maxSlabObject {
		return allocLarge(n)
	}
	return localHeap().alloc(classOf(n))
}

// AllocZeroed returns n bytes of zeros.
func AllocZeroed(n int) Ref {
	r := Alloc(n)
	clear(r.Bytes(n))
	return r
}

// Copy returns a new allocation that holds b.
func Copy(b []byte) Ref {
	r := Alloc(len(b))
	copy(r.Bytes(len(b)), b)
	return r
}

// Free releases an allocation. Freeing nil does nothing.
func Free(r Ref) {
	if r == 0 {
		return
	}
	if s := spanOf(r); s.pinnable() {
		Unpin(r)
	} else {
		heaps[s.heap].free(s, r)
	}
}

// Size returns how many bytes of an allocation may be used, which is Fit of what was asked for.
func Size(r Ref) int {
	s := spanOf(r)
	if s.state == spanSlab {
		return int(classes[s.class].size)
	}
	return int(s.pages) << pageShift
}

// Fit returns the size of the allocation that Alloc(n) makes.
func Fit(n int) int {
	if n > maxSlabObject {
		return pagesFor(n) << pageShift
	}
	return int(classes[classOf(n)].size)
}

// Resize returns an allocation of n bytes that starts with the first keep bytes of r, and frees r
// unless it is the result. r may be nil.
func Resize(r Ref, keep, n int) Ref {
	if r == 0 {
		return Alloc(n)
	}
	if Size(r) == Fit(n) {
		return r
	}
	moved := Alloc(n)
	keep = min(keep, n)
	copy(moved.Bytes(keep), r.Bytes(keep))
	Free(r)
	return moved
}

// Bytes views the n bytes at r. The view is valid until the allocation is freed.
func (r Ref) Bytes(n int) []byte {
	if checked.Enabled {
		assertLive(r, n)
	}
	return unsafe.Slice((*byte)(unsafe.Add(base, r)), n)
}

// At views the memory at r as a T, which must hold no Go pointers.
func At[T any](r Ref) *T {
	p := (*T)(unsafe.Add(base, r))
	if checked.Enabled {
		assertLive(r, int(unsafe.Sizeof(*p)))
	}
	return p
}

// Slice views the memory at r as n values of T, which must hold no Go pointers.
func Slice[T any](r Ref, n int) []T {
	p := (*T)(unsafe.Add(base, r))
	if checked.Enabled {
		assertLive(r, n*int(unsafe.Sizeof(*p)))
	}
	return unsafe.Slice(p, n)
}

// New allocates a zero T, which must hold no Go pointers.
func New[T any]() Ref { return AllocZeroed(SizeOf[T]()) }

// SizeOf returns the number of bytes that a T takes.
func SizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

// PutRef stores r in the first RefSize bytes of b.
func PutRef(b []byte, r Ref) {
	_ = b[4]
	b[0], b[1], b[2], b[3], b[4] = byte(r), byte(r>>8), byte(r>>16), byte(r>>24), byte(r>>32)
}

// GetRef reads what PutRef stored.
func GetRef(b []byte) Ref {
	_ = b[4]
	return Ref(uint32(b[0])|uint32(b[1])<<8|uint32(b[2])<<16|uint32(b[3])<<24) | Ref(b[4])<<32
}

// String views b as a string without copying. The string is valid only while b is unchanged.
func String(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

package arena

import "unsafe"

// Peek views the memory at r without its owner's lock. Any r is safe to read, and what is read is
// only a hint: it may be torn or stale. T must be small and hold no Go pointers.
func Peek[T any](r Ref) *T { return (*T)(unsafe.Add(base, r&refMask)) }

// CacheLine is the size of what one prefetch loads.
const CacheLine = 64

// Prefetch asks the processor to load the cache line at r. Any r is safe.
func Prefetch(r Ref) { prefetch(unsafe.Add(base, r&refMask)) }

// PrefetchAll is Prefetch for many places in one call, which lets the misses overlap most.
func PrefetchAll(refs []Ref) { prefetchAll(base, refs) }

// PrefetchPointer loads the cache line of a value on the Go heap that is about to be written.
func PrefetchPointer[T any](p *T) { prefetchForWrite(unsafe.Pointer(p)) }

// PrefetchWhole is PrefetchPointer for every line of a larger value.
func PrefetchWhole[T any](p *T) {
	for at := uintptr(0); at < unsafe.Sizeof(*p); at += CacheLine {
		prefetchForWrite(unsafe.Add(unsafe.Pointer(p), at))
	}
}

//go:noescape
func prefetch(p unsafe.Pointer)

//go:noescape
func prefetchForWrite(p unsafe.Pointer)

//go:noescape
func prefetchAll(base unsafe.Pointer, refs []Ref)

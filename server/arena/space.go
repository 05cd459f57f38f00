package arena

import (
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	pageShift = 13
	pageSize  = 1 << pageShift

	// A region is the unit in which the arena grows and in which huge pages are advised.
	// It is large enough that the mappings stay under the kernel's limit on their number.
	regionShift = 25
	regionPages = 1 << (regionShift - pageShift)

	maxSpace = 1 << (8 * RefSize)
	minSpace = 1 << 30
)

var (
	space   = reserveSpace()
	base    = unsafe.Pointer(unsafe.SliceData(space))
	refMask = Ref(len(space) - regionPages*pageSize - 1)

	// firstPage maps every page of a slab, and the first and last of any other span, to the span's first.
	firstPage = reserveArray[uint32](int(refMask+1) >> pageShift)
	spans     = reserveArray[span](int(refMask+1) >> pageShift)
)

// reserveSpace takes the largest range that the platform allows. It is readable, so that hints never
// fault, and becomes writable a region at a time, so that strict overcommit charges only what is used.
// One spare region at the end lets a hint read past the last Ref.
func reserveSpace() []byte {
	const region = regionPages * pageSize
	for size := maxSpace; ; size /= 2 {
		mapped, err := unix.Mmap(-1, 0, size+2*region, unix.PROT_READ, unix.MAP_ANON|unix.MAP_PRIVATE|unix.MAP_NORESERVE)
		if err == nil {
			skip := int(-uintptr(unsafe.Pointer(&mapped[0])) % region)
			return mapped[skip : skip+size+region]
		}
		if size == minSpace {
			panic(fmt.Errorf("reserve address space: %w", err))
		}
	}
}

func reserveArray[T any](n int) []T {
	mapped, err := unix.Mmap(-1, 0, n*SizeOf[T](), unix.PROT_READ, unix.MAP_ANON|unix.MAP_PRIVATE|unix.MAP_NORESERVE)
	if err != nil {
		panic(fmt.Errorf("reserve address space: %w", err))
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&mapped[0])), n)
}

// makeWritable opens the first n elements of a reserved array.
func makeWritable[T any](reserved []T, n int) {
	size := (n*SizeOf[T]() + os.Getpagesize() - 1) &^ (os.Getpagesize() - 1)
	if err := unix.Mprotect(unsafe.Slice((*byte)(unsafe.Pointer(&reserved[0])), size), unix.PROT_READ|unix.PROT_WRITE); err != nil {
		panic(fmt.Errorf("out of memory: %w", err))
	}
}

// discard gives the whole system pages within a run back to the system.
func discard(first, pages uint32) {
	align := os.Getpagesize() - 1
	from, to := (int(first)<<pageShift+align)&^align, int(first+pages)<<pageShift&^align
	if from < to {
		_ = unix.Madvise(space[from:to], unix.MADV_DONTNEED) // advice: on failure the pages only stay resident
	}
}

func regionBytes(region int) []byte { return space[region<<regionShift : (region+1)<<regionShift] }

func pagesFor(n int) int { return (n + pageSize - 1) >> pageShift }

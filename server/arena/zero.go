package arena

import (
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Zero clears a view of the arena. Many pages are handed back to the system instead, which on Linux gives
// zeros when they are next touched: writing 500 MB would hold a lock for a fifth of a second.
func Zero(b []byte) {
	const worthwhile = 4 << 20
	if len(b) >= worthwhile && runtime.GOOS == "linux" {
		page := os.Getpagesize()
		from := -int(uintptr(unsafe.Pointer(unsafe.SliceData(b)))) & (page - 1)
		to := from + (len(b)-from)&^(page-1)
		if unix.Madvise(b[from:to], unix.MADV_DONTNEED) == nil {
			clear(b[:from])
			b = b[to:]
		}
	}
	clear(b)
}

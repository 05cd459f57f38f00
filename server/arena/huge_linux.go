package arena

import "golang.org/x/sys/unix"

func adviseHuge(b []byte, huge bool) {
	advice := unix.MADV_NOHUGEPAGE
	if huge {
		advice = unix.MADV_HUGEPAGE
	}
	_ = unix.Madvise(b, advice) // advice: a kernel without huge pages refuses it, and all else works
}

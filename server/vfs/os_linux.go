package vfs

import (
	"errors"

	"golang.org/x/sys/unix"
)

func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func (f osFile) Sync() error {
	return pathError("fdatasync", f.Name(), uninterrupted(func() error { return unix.Fdatasync(int(f.Fd())) }))
}

func (f osFile) Reserve(offset, length int64) error {
	err := uninterrupted(func() error { return unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_KEEP_SIZE, offset, length) })
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return pathError("fallocate", f.Name(), err)
}

func (f osFile) StartSync(offset, length int64) {
	// Without the flags that wait, this consumes no write error: Sync still reports it.
	_ = unix.SyncFileRange(int(f.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}

package aof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"

	"redkite.dev/redkite/server/config"
)

const (
	maintenancePeriod = 100 * time.Millisecond
	syncPeriod        = time.Second
)

// maintainRepeatedly does what no reply waits for: background syncs, retries, and watching the disk.
func (l *Log) maintainRepeatedly(ctx context.Context) {
	ticker := time.NewTicker(maintenancePeriod)
	defer ticker.Stop()
	var synced time.Time
	for written := int64(-1); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		written = l.maintain(written)
		if l.Config.Current().AppendFsync != config.FsyncNo && time.Since(synced) >= syncPeriod && l.syncAside() {
			synced = time.Now().Add(-maintenancePeriod)
		}
	}
}

// maintain is given, and returns, how far the log had been written at the last call.
func (l *Log) maintain(before int64) int64 {
	roomErr := l.checkRoom()
	l.mu.Lock()
	defer l.unlock()
	l.roomErr = roomErr
	if t := l.tail; t != nil {
		// Without a seal after it, damage to the last batch would pass for a torn write.
		if l.written == before && l.writeErr == nil && t.vouched < t.commands && t.commands <= t.synced {
			if err := t.append("", nil, seal{Position: l.position()}); err != nil {
				l.Logger.Debug("Cannot note in the log that it is synced", "error", err)
			}
		}
		l.reserveErr = t.reserve(l.Directory)
	}
	if l.written < l.journal.End() {
		l.wakeWriter()
	}
	return l.written
}

// syncAside syncs while the writer goes on. It reports whether there was anything to sync.
func (l *Log) syncAside() bool {
	l.mu.Lock()
	t, offset := l.tail, l.written
	if t == nil || t.commands <= t.synced {
		l.mu.Unlock()
		return false
	}
	size := t.size
	l.mu.Unlock()

	err := t.sync()

	l.mu.Lock()
	defer l.unlock()
	if l.tail == t && err != nil {
		l.fail(err)
	} else if l.tail == t {
		l.noteSynced(size, offset)
	}
	return true
}

// checkRoom returns an error if the disk has no room for a rewrite, and asks for one while it still has.
func (l *Log) checkRoom() error {
	free, err := l.Files.Available(l.Path)
	s := &l.status
	s.mu.Lock()
	defer s.mu.Unlock()
	// A snapshot is smaller than the commands that made its data, and than that data in memory.
	needed := min(s.Size, int64(s.density*float64(l.Keyspace.Memory())))
	worthwhile := s.Size > max(needed, s.BaseSize)*3/2+leastReserveStep || s.Size > 2*needed+leastReserveStep
	s.Cramped = err == nil && free < 2*needed+4*leastReserveStep && worthwhile
	if err != nil || s.rewriting || free >= needed {
		return err
	}
	return fmt.Errorf("%w: %s lacks room to rewrite the log", syscall.ENOSPC, l.Path)
}

// unlock publishes what has changed under the lock, and drops it.
func (l *Log) unlock() {
	defer l.mu.Unlock()
	r := Refusal{Cause: cmp.Or(l.writeErr, l.reserveErr)}
	if l.brokenBy != nil && !l.Provisional && !errors.Is(l.brokenBy, errOutdated) {
		r.Cause = l.brokenBy
	}
	if r.Cause == nil && l.roomErr != nil {
		r = Refusal{l.roomErr, true}
	}
	l.status.mu.Lock()
	l.status.Size, l.status.Written, l.status.Broken = l.earlier, l.written, l.brokenBy != nil
	if l.tail != nil {
		l.status.Size += l.tail.size
	}
	l.status.mu.Unlock()
	if moved := l.moved.Load(); moved != nil {
		(*moved)()
	}

	was := l.refusal
	switch l.refusal = r; {
	case r.Cause == nil && was.Cause != nil:
		l.Logger.Warn("The log is writable again, and writes resume")
		l.RefusalChanged(nil)
	case r.Cause != nil && (was.Cause == nil || was.GrowthOnly != r.GrowthOnly || was.Cause.Error() != r.Cause.Error()):
		l.Logger.Error("Refusing writes until the log is writable", "error", r.Cause)
		l.RefusalChanged(&Refusal{r.Cause, r.GrowthOnly})
	}
}

// Status is a Log's state at one moment.
type Status struct {
	// Size is that of all files, and BaseSize what it was after the last rewrite or the start.
	Size, BaseSize int64
	// Written and Durable are offsets in the journal. Durable is -1 until the log is whole.
	Written, Durable int64
	// Broken says that only a rewrite lets the log go on, and Cramped that one would free needed space.
	Broken, Cramped bool
}

// status has a lock of its own, which is never held across a system call.
type status struct {
	mu sync.Mutex
	Status
	density   float64 // bytes of snapshot for a byte of memory
	rewriting bool
	ended     bool
	advanced  chan struct{} // closed when Durable moves, if anyone waits
}

// Status may be called with the keyspace locked.
func (l *Log) Status() Status {
	l.status.mu.Lock()
	defer l.status.mu.Unlock()
	return l.status.Status
}

// Durable returns the offset up to which the journal is synced, and a channel that is closed when that
// changes or the log ends. After its end the channel is nil.
func (l *Log) Durable() (int64, <-chan struct{}) {
	s := &l.status
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.advanced == nil && !s.ended {
		s.advanced = make(chan struct{})
	}
	return s.Durable, s.advanced
}

func (s *status) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if edit(); s.advanced != nil {
		close(s.advanced)
		s.advanced = nil
	}
}

func (s *status) madeDurable(offset int64) { s.change(func() { s.Durable = max(s.Durable, offset) }) }
func (s *status) end()                     { s.change(func() { s.ended = true }) }
func (s *status) setRewriting(on bool)     { s.change(func() { s.rewriting = on }) }

// rebased notes the sizes of a base and of the whole log, and the memory that the base's data took.
func (s *status) rebased(base, all, memory int64) {
	s.change(func() {
		const representative = 16 << 20
		if s.BaseSize, s.density, s.Cramped = all, 1, false; memory >= representative && base >= all/2 {
			s.density = float64(all) / float64(memory)
		}
	})
}

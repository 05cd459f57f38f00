package aof

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/pace"
	"redkite.dev/redkite/server/vfs"
)

// Options are what a Log works with.
type Options struct {
	Directory
	Keyspace *keyspace.Keyspace
	Config   *config.Store
	Logger   *slog.Logger
	// Functions returns the source of each function library.
	Functions func(*keyspace.Tx) [][]byte
	// Provisional lets replies pass until the first Rewrite has ended, as when the log is turned on live.
	Provisional bool
	// RefusalChanged is told whenever writes have to be refused, and with nil when they may resume.
	// It must not block.
	RefusalChanged func(*Refusal)
}

// Refusal is a reason not to run writes.
type Refusal struct {
	Cause error
	// GrowthOnly spares the commands that can only shrink the data.
	GrowthOnly bool
}

// Log appends the journal to a directory, and holds the commit mark back at what is safe there.
// It starts with Resume or Rewrite, and ends with Close or Detach; those are called one at a time.
type Log struct {
	Options
	journal *journal.Journal

	replicated atomic.Bool
	outdated   atomic.Bool
	moved      atomic.Pointer[func()] // nil outside a group
	// cut is where a rewrite is about to start another tail. The writer stops there.
	cut  atomic.Int64
	wake chan struct{}

	stop    context.CancelFunc
	running sync.WaitGroup
	status  status

	// mu is held across writes and syncs, so nothing that holds the keyspace may wait for it.
	mu       sync.Mutex
	reader   *journal.Reader
	gate     *journal.Gate
	manifest manifest
	tail     *tail // nil while only a rewrite can make the log whole
	written  int64
	pieces   [][]byte
	earlier  int64 // the size of the parts before the tail

	brokenBy, writeErr, reserveErr, roomErr error
	refusal                                 Refusal
}

const noCut = math.MaxInt64

// New returns a Log that has touched nothing yet.
func New(o Options) *Log {
	l := &Log{Options: o, journal: o.Keyspace.Journal(), wake: make(chan struct{}, 1), stop: func() {}}
	l.cut.Store(noCut)
	l.status.Durable = -1
	return l
}

// Resume goes on with the log that was just loaded into the keyspace, and restarts the journal at its
// end. If it fails, the Log holds every reply back until a Rewrite succeeds.
func (l *Log) Resume(c *Contents) error {
	var reader *journal.Reader
	var gate *journal.Gate
	l.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) {
		tx.RestartJournal(c.Offset)
		reader, gate = l.attach(c.Offset)
	})
	l.mu.Lock()
	defer l.unlock()
	l.start(reader, gate)
	l.manifest = c.manifest
	for _, size := range c.sizes {
		l.earlier += size
	}
	l.status.rebased(c.sizes[0], l.earlier, l.Keyspace.Memory())
	if err := l.reopen(c); err != nil {
		l.fail(err)
		return err
	}
	l.reserveErr = l.tail.reserve(l.Directory)
	l.noteSynced(l.tail.size, l.written)
	l.tidy(l.manifest)
	return nil
}

func (l *Log) reopen(c *Contents) error {
	if c.end.torn {
		kept, err := setAside(l.Files, c.end.path, c.end.good)
		l.Logger.Warn("Dropping an unfinished write from the end of the log", "file", c.end.path,
			"offset", c.end.good, "copy", kept, "copyError", err)
	}
	f, err := l.Files.Edit(c.end.path)
	if err != nil {
		return err
	}
	// The last server may have been killed before it had synced the manifest's name.
	if err := errors.Join(c.end.settle(f), l.Files.SyncDir(l.Path)); err != nil {
		return errors.Join(err, f.Close())
	}
	if !c.end.sealed {
		if err := f.Close(); err != nil {
			return err
		}
		t, err := l.createTail(l.manifest, l.position())
		if err != nil {
			return err
		}
		return l.chain(t)
	}
	l.earlier -= c.end.good
	l.tail = &tail{part: c.manifest[len(c.manifest)-1], file: f, salt: c.end.salt, listed: true, history: c.end.history,
		size: c.end.good, synced: c.end.good}
	// From here on a crash must not look like the clean shutdown before it.
	return errors.Join(l.tail.append("", nil, seal{Position: l.position()}), l.tail.sync())
}

// attach is called with the keyspace locked, at the journal's end.
func (l *Log) attach(end int64) (*journal.Reader, *journal.Gate) {
	reader, err := l.journal.NewReader(end)
	if err != nil {
		panic(err)
	}
	return reader, l.journal.NewGate(end)
}

func (l *Log) start(reader *journal.Reader, gate *journal.Gate) {
	l.reader, l.gate, l.written = reader, gate, reader.Offset()
	var ctx context.Context
	ctx, l.stop = context.WithCancel(context.Background())
	l.running.Go(func() { l.writeRepeatedly(ctx) })
	l.running.Go(func() { l.maintainRepeatedly(ctx) })
}

// SetReplicated says whether another gate holds every reply until a second machine has the write, in
// which case `appendfsync auto` syncs once a second. Whoever clears it calls Sync before letting that go.
func (l *Log) SetReplicated(replicated bool) { l.replicated.Store(replicated) }

// Enlist makes this the log of a group's member, which keeps its own record of how much of the log counts.
// A rewrite then waits for no other gate, since that gate may be waiting for it. moved is called whenever
// more may have passed or been synced, and must not block.
func (l *Log) Enlist(moved func()) { l.moved.Store(&moved) }

// Discharge undoes Enlist and SetReplicated.
func (l *Log) Discharge() {
	l.replicated.Store(false)
	l.moved.Store(nil)
}

// publishable returns the offset up to which a snapshot may become the base.
func (l *Log) publishable() int64 {
	if l.moved.Load() != nil {
		return math.MaxInt64
	}
	return l.gate.Others()
}

func (l *Log) position() Position {
	return Position{Offset: l.written, Mark: min(l.journal.Mark(), l.written)}
}

func (l *Log) repliesNeedSync() bool {
	policy := l.Config.Current().AppendFsync
	return policy == config.FsyncAlways || policy == config.FsyncAuto && !l.replicated.Load()
}

func (l *Log) writeRepeatedly(ctx context.Context) {
	for {
		var appended <-chan struct{}
		l.mu.Lock()
		if l.flush() == nil && l.written < l.cut.Load() {
			appended = l.reader.Ready()
		}
		l.unlock()
		select {
		case <-appended:
		case <-l.wake:
		case <-ctx.Done():
			return
		}
		l.gather()
	}
}

// gather lets every client that can run go first, so that one write serves them all even on one core.
// A sync costs enough to also take in what has arrived meanwhile, for as long as that brings more writes.
func (l *Log) gather() {
	const mostPolls = 8
	runtime.Gosched()
	for polls := 0; polls < mostPolls && l.repliesNeedSync(); polls++ {
		end := l.journal.End()
		if pace.Yield(); l.journal.End() == end {
			return
		}
	}
}

func (l *Log) wakeWriter() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// flush writes the journal up to its end or the cut as one batch, and passes it if the policy allows.
func (l *Log) flush() error {
	// In this order: a cut is set before anything follows it.
	end := l.journal.End()
	end = min(end, l.cut.Load())
	if l.outdated.Swap(false) {
		l.fail(errOutdated)
	}
	if end <= l.written {
		return nil
	}
	t, batch := l.tail, end-l.written
	if t != nil {
		l.pieces, _ = l.reader.Peek(l.pieces[:0], end)
		at := l.position()
		at.Offset = end
		l.writeErr = l.appendBatch(t, l.pieces, at)
		if clear(l.pieces); l.writeErr != nil {
			return l.writeErr
		}
	}
	// Without a tail the bytes are dropped: the next snapshot will hold their effects.
	l.written = end
	l.reader.Advance(end)
	switch {
	case l.Provisional || t != nil && t.listed && !l.repliesNeedSync():
		l.gate.Pass(end)
	case t != nil && t.listed:
		if err := t.pad(batch); err != nil {
			l.Logger.Warn("Cannot write ahead of the log", "error", err)
		}
		if err := l.sync(); err != nil {
			return err
		}
	}
	if t != nil {
		l.reserveErr = t.reserve(l.Directory)
	}
	return nil
}

func (l *Log) sync() error {
	if err := l.tail.sync(); err != nil {
		l.fail(err)
		return err
	}
	l.noteSynced(l.tail.size, l.written)
	return nil
}

// noteSynced records that the tail is durable up to a size, which is an offset in the journal.
func (l *Log) noteSynced(size, offset int64) {
	if l.tail.synced = max(l.tail.synced, size); l.tail.listed {
		l.gate.Pass(offset)
		l.status.madeDurable(offset)
	}
}

// fail gives the tail up. Nothing passes the gate until a rewrite has replaced it.
func (l *Log) fail(cause error) {
	if t := l.tail; t != nil && (t.listed || errors.Is(cause, vfs.ErrUnsettled)) {
		l.earlier += t.size
		cause = errors.Join(cause, t.close())
	} else if t != nil {
		cause = errors.Join(cause, l.discard(t))
	}
	l.tail, l.brokenBy, l.writeErr, l.reserveErr = nil, cause, nil, nil
}

// Sync makes everything in the journal durable, whatever the policy. The caller holds no lock.
func (l *Log) Sync() error {
	end := l.journal.End()
	for {
		l.mu.Lock()
		err := l.flushAndSync()
		done := l.written >= end
		l.unlock()
		if err != nil || done {
			return err
		}
		runtime.Gosched() // a rewrite is about to lift its cut
	}
}

// ErrIncomplete means that the log on disk does not lead to the present until a rewrite has ended.
var ErrIncomplete = errors.New("the append only file is still being written for the first time")

func (l *Log) flushAndSync() error {
	switch {
	case l.brokenBy != nil:
		return l.brokenBy
	case l.tail == nil || !l.tail.listed:
		return ErrIncomplete
	}
	if err := l.flush(); err != nil || l.tail == nil {
		return cmp.Or(err, l.brokenBy)
	}
	return l.sync()
}

// Close writes and syncs what is left, and marks the shutdown as clean. Nothing later is ever acknowledged.
func (l *Log) Close() error { return l.finish(1) }

// Detach is Close for a server that goes on without a log: the mark no longer waits for it.
func (l *Log) Detach() error {
	err := l.finish(0)
	if l.gate != nil {
		l.gate.Close()
	}
	return err
}

func (l *Log) finish(closed int64) error {
	l.stop()
	l.running.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.status.end()
	if l.reader == nil {
		return nil
	}
	defer l.reader.Close()
	err := l.flushAndSync()
	if t := l.tail; t != nil {
		if err == nil && t.history != l.journal.History() {
			err = l.appendBatch(t, nil, l.position())
		}
		if err == nil {
			err = errors.Join(t.append("", nil, seal{Position: l.position(), closed: closed}), t.trim(), t.sync())
		}
		err = errors.Join(err, t.close())
	}
	if l.tail = nil; errors.Is(err, ErrIncomplete) && l.Provisional {
		return nil
	}
	return err
}

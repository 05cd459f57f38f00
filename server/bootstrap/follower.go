package bootstrap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/backup"
	"redkite.dev/redkite/server/rdb"
	"redkite.dev/redkite/server/replication"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/topology"
)

// A follower keeps some slots the same as they are on one shard of the source, whoever leads that.
type follower struct {
	target           *target
	source           *source
	index            int // in the source's layout
	slots            topology.Slots
	alone, functions bool
	clustered        bool // the source

	// These are its goroutine's.
	sieve  *sieve // nil while it has no copy that a stream can go on from
	stream string
	offset int64

	// scanning says that it has made a copy by SCAN, and may be making another.
	scanning atomic.Bool

	mu       sync.Mutex
	address  string
	hangUp   context.CancelCauseFunc
	progress progress
}

// progress is what a follower tells of itself.
type progress struct {
	stage  admin.Stage
	stream string
	offset int64
	stale  int
	// written is when the source's last write came.
	written time.Time
	// final says that a copy by SCAN was begun after the order to cut over.
	final   bool
	trouble error
}

func (f *follower) now() progress {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.progress.stage == "" {
		f.progress.stage = admin.Loading
	}
	return f.progress
}

func (f *follower) update(change func(*progress)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.progress)
}

// redirect has the follower go to another primary, if the address is new.
func (f *follower) redirect(address string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if address != f.address && f.hangUp != nil {
		f.hangUp(fmt.Errorf("the source has failed over to %s", address))
	}
	f.address = address
}

func (f *follower) run(ctx context.Context) {
	const shortest, longest = 250 * time.Millisecond, 5 * time.Minute
	for pause := shortest; ; {
		attempt, hangUp := context.WithCancelCause(ctx)
		f.mu.Lock()
		address := f.address
		f.hangUp = hangUp
		f.mu.Unlock()
		started, copying := time.Now(), f.target.job.bytes.Load()
		err := f.follow(attempt, address)
		redirected := context.Cause(attempt)
		if hangUp(nil); ctx.Err() != nil {
			return
		}
		// Full copies that fail one after another would keep the source busy.
		switch wasted := f.sieve == nil && f.target.job.bytes.Load() != copying; {
		case redirected != nil:
			err, pause = redirected, shortest
		case wasted && time.Since(started) < 2*longest:
			pause = min(4*pause, longest)
		default:
			pause = shortest
		}
		if before := f.now().trouble; before == nil || before.Error() != err.Error() {
			f.target.Log.Warn("The import has lost its source", "source", address, "cause", err)
		}
		f.update(func(p *progress) { p.trouble = err })
		if backup.Sleep(ctx, pause) != nil {
			return
		}
	}
}

// follow lasts as long as one connection.
func (f *follower) follow(ctx context.Context, address string) error {
	conn, err := f.source.dial(ctx, address)
	if err != nil {
		return err
	}
	defer conn.Close()
	if f.sieve == nil {
		f.stream = ""
	}
	tap, err := f.target.Replication.Tap(conn.Socket(), f.stream, f.offset)
	if errors.Is(err, replication.ErrNoSync) {
		return f.copyRepeatedly(ctx, address)
	} else if err != nil {
		return fmt.Errorf("%s: %w", address, err)
	}
	f.scanning.Store(false)
	if f.stream, f.offset = tap.ID, tap.Offset; tap.Full {
		if err := f.takeCopy(ctx, tap); err != nil {
			return fmt.Errorf("the copy from %s: %w", address, err)
		}
	}
	f.sieve.cutter = cutter{}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go f.acknowledge(ctx, tap)
	return f.applyStream(ctx, tap, address)
}

// acknowledge names no offset outside a cluster, so that FAILOVER never finds the import caught up and WAIT
// does not count it. A cluster has no FAILOVER, and Valkey's moves no slot until every replica has answered.
func (f *follower) acknowledge(ctx context.Context, tap *replication.Tap) {
	for {
		var offset int64
		if at := f.now(); f.clustered && at.stream == tap.ID {
			offset = at.offset
		}
		// The reader meets a broken connection too.
		if tap.Acknowledge(offset) != nil || backup.Sleep(ctx, 100*time.Millisecond) != nil {
			return
		}
	}
}

// startOver removes what an earlier copy left, and returns a sieve for the next.
func (f *follower) startOver(ctx context.Context) (*sieve, error) {
	f.sieve = nil
	f.update(func(p *progress) { *p = progress{stage: admin.Loading} })
	s := f.target.newSieve(f.slots, f.alone, f.functions)
	s.stale = map[string]struct{}{}
	commands := resp.AppendCommand(resp.AppendCommand(nil, "FLUSHALL", "ASYNC"), "FUNCTION", "FLUSH")
	_, err := s.feed(ctx, commands)
	return s, err
}

func (f *follower) takeCopy(ctx context.Context, tap *replication.Tap) error {
	s, err := f.startOver(ctx)
	if err == nil {
		err = tap.ReadCopy(func(r io.Reader, size int64) (*rdb.Loaded, error) {
			return f.target.loadSnapshot(ctx, r, size, false, s)
		})
	}
	if err == nil {
		f.sieve = s
	}
	return err
}

func (f *follower) applyStream(ctx context.Context, tap *replication.Tap, address string) error {
	s, buffer := f.sieve, make([]byte, 128<<10)
	var fetched *fetch
	for data, writes := buffer[:0], int64(-1); ; {
		f.update(func(p *progress) {
			if s.writes != writes {
				p.written, writes = time.Now(), s.writes
			}
			p.stage, p.stream, p.offset, p.stale, p.trouble = admin.Following, f.stream, f.offset, len(s.stale), nil
		})
		var err error
		switch {
		case fetched != nil && fetched.offset <= f.offset:
			err, fetched = f.orStartOver(f.adopt(ctx, fetched)), nil
		case fetched == nil && len(s.stale) > 0:
			fetched, err = f.fetchStale(ctx, address)
		case len(data) == 0:
			var n int
			if n, err = tap.Read(buffer); err != nil {
				err = fmt.Errorf("%s: %w", address, err)
			}
			data = buffer[:n]
		default:
			n := len(data)
			if fetched != nil {
				n = int(min(int64(n), max(fetched.offset-f.offset-int64(len(s.cutter.pending)), 1)))
			}
			var consumed int
			consumed, err = s.feed(ctx, data[:n])
			data, f.offset, err = data[n:], f.offset+int64(consumed), f.orStartOver(err)
			f.target.job.bytes.Add(int64(consumed))
		}
		if err != nil {
			return err
		}
	}
}

// orStartOver gives the copy up after an error, which may have left a batch half applied.
func (f *follower) orStartOver(err error) error {
	if err != nil {
		f.sieve = nil
	}
	return err
}

// A fetch is some keys as they were at one offset of the source's stream.
type fetch struct {
	keys     []string
	commands []byte
	offset   int64
}

func (f *follower) fetchStale(ctx context.Context, address string) (*fetch, error) {
	const most = 1024
	keys := make([]string, 0, most)
	for key := range maps.Keys(f.sieve.stale) {
		if keys = append(keys, key); len(keys) == most {
			break
		}
	}
	conn, err := f.source.dial(ctx, address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	commands, stream, offset, err := dumpAtomically(conn, keys)
	if err == nil && stream != f.stream {
		err = errors.New("it has begun another stream")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: cannot fetch keys that a command across shards wrote: %w", address, err)
	}
	return &fetch{slices.Clip(keys), commands, offset}, nil
}

func (f *follower) adopt(ctx context.Context, fetched *fetch) error {
	if fetched.offset != f.offset {
		return errors.New("the source named an offset that is not between two commands")
	}
	for _, key := range fetched.keys {
		delete(f.sieve.stale, key)
	}
	return f.target.apply(ctx, 0, fetched.commands)
}

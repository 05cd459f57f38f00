package rdb

import (
	"context"
	"encoding/binary"
	"io"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/version"
)

// Extras is what a snapshot holds besides keys.
type Extras struct {
	// Aux are named fields, such as "repl-id".
	Aux map[string]string
	// Functions has the source of each function library.
	Functions [][]byte
}

// Snapshot is a keyspace.Snapshot on its way to being written. Its owner closes it.
type Snapshot struct {
	*keyspace.Snapshot
	head     []byte
	checksum bool
}

// Begin takes a snapshot at this point of an exclusive Tx. See keyspace.Tx.Snapshot.
func Begin(tx *keyspace.Tx, extras Extras) (*Snapshot, error) {
	s := tx.Settings
	point, err := tx.Snapshot(recordEncoder(s, tx.Keyspace().Lanes()), largeEncoder(s), s.Dir)
	if err != nil {
		return nil, err
	}
	v := Portable
	if slices.ContainsFunc(point.Sizes, func(c keyspace.Census) bool { return c.TimedValues > 0 }) {
		v = FieldDeadlines
	}
	aux := map[string]string{
		"redkite-ver": version.Release,
		"redis-bits":  "64",
		"ctime":       strconv.FormatInt(tx.Now()/1000, 10),
		"used-mem":    strconv.FormatInt(tx.Keyspace().Memory(), 10),
	}
	describeHistory(tx.Keyspace(), aux)
	maps.Copy(aux, extras.Aux)
	e := Encoder{Buf: appendHeader(nil, v), Compress: s.RDBCompression}
	for _, name := range slices.Sorted(maps.Keys(aux)) {
		e.Byte(opAux)
		e.String([]byte(name))
		e.String([]byte(aux[name]))
	}
	e.functions(extras.Functions)
	for _, c := range point.Sizes {
		e.selectDB(c.DB)
		e.Byte(opResizeDB)
		e.Length(uint64(c.Keys))
		e.Length(uint64(c.Volatile))
	}
	return &Snapshot{point, e.Buf, s.RDBChecksum}, nil
}

// WhenIdle runs work exclusively, at a moment when no snapshot is open. The caller holds no lock.
func WhenIdle(ctx context.Context, ks *keyspace.Keyspace, work func(*keyspace.Tx) error) (err error) {
	for ctx.Err() == nil {
		var other <-chan struct{}
		ks.Access().Exclusively(func(tx *keyspace.Tx) {
			if other = tx.SnapshotClosed(); other == nil {
				err = work(tx)
			}
		})
		if other == nil {
			return err
		}
		select {
		case <-other:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (e *Encoder) selectDB(db int) {
	e.Byte(opSelectDB)
	e.Count(db)
}

// head appends what comes before a key's value.
func (e *Encoder) head(policy config.EvictionPolicy, tx *keyspace.Tx, name []byte, entry keyspace.Entry, form Form) {
	if deadline := entry.Deadline(); deadline != keyspace.NoDeadline {
		e.Byte(opExpireMillis)
		e.Millis(deadline)
	}
	if policy == config.AllKeysLRU || policy == config.VolatileLRU || policy == config.AllKeysLRM || policy == config.VolatileLRM {
		e.Byte(opIdle)
		e.Length(uint64(tx.Idle(entry)))
	} else if policy.LFU() {
		e.Byte(opFrequency)
		e.Byte(byte(tx.Frequency(entry)))
	}
	e.Byte(byte(form))
	e.String(name)
}

func recordEncoder(s *config.Settings, lanes int) keyspace.Encoder {
	// An Encoder that is handed to a type's codec escapes, so each lane keeps one.
	perLane := make([]struct {
		Encoder
		_ [88]byte
	}, lanes)
	return func(dst []byte, tx *keyspace.Tx, name []byte, entry keyspace.Entry) []byte {
		e, v := &perLane[tx.Lane()].Encoder, ValueOf(entry)
		e.Buf, e.Compress = dst, s.RDBCompression
		if e.head(s.MaxMemoryPolicy, tx, name, entry, v.form()); v.Type == types.String {
			e.String(v.Bytes)
		} else {
			codecs[v.Type].encode(e, v.Root)
		}
		dst, e.Buf = e.Buf, nil
		return dst
	}
}

func largeEncoder(s *config.Settings) keyspace.LargeEncoder {
	return func(tx *keyspace.Tx, name []byte, entry keyspace.Entry) func(func([]byte)) {
		e, v := &Encoder{Compress: s.RDBCompression}, ValueOf(entry)
		e.head(s.MaxMemoryPolicy, tx, name, entry, v.form())
		return func(write func([]byte)) {
			e.sink = write
			e.Value(v)
			e.flush()
		}
	}
}

// Save writes the snapshot to w, encoding it on every core. It may be called once, with no lock held.
func (s *Snapshot) Save(ctx context.Context, w io.Writer) error {
	var (
		mu       sync.Mutex
		total    uint64
		selected = -1
	)
	sum := func(b []byte) uint64 {
		if !s.checksum {
			return 0
		}
		return checksum(0, b)
	}
	write := func(b []byte, crc uint64) error {
		total = joinChecksums(total, crc, int64(len(b)))
		_, err := w.Write(b)
		return err
	}
	if err := write(s.head, sum(s.head)); err != nil {
		return err
	}
	walkers, ctx := errgroup.WithContext(ctx)
	emit := func(db int, records []byte) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		crc := sum(records)
		mu.Lock()
		defer mu.Unlock()
		if db != selected {
			var e Encoder
			e.selectDB(db)
			if err := write(e.Buf, sum(e.Buf)); err != nil {
				return err
			}
			selected = db
		}
		return write(records, crc)
	}
	for range runtime.GOMAXPROCS(0) {
		walkers.Go(func() error { return s.Walk(emit) })
	}
	if err := walkers.Wait(); err != nil {
		return err
	}
	end := []byte{opEOF}
	_, err := w.Write(binary.LittleEndian.AppendUint64(end, joinChecksums(total, sum(end), 1)))
	return err
}

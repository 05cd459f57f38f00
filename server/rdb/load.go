package rdb

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
)

// Loader reads a snapshot. One goroutine finds where each key's record starts, and one for each core
// builds the values.
type Loader struct {
	// Into gets the keys, and must have none of them: a live keyspace, or one for Tx.Adopt. After a
	// failure it holds some. With nil, every value is built, which checks it, and then freed.
	Into     *keyspace.Keyspace
	Settings *config.Settings
	// KeepExpired is for a snapshot that a journal follows, which will delete such keys itself. One that
	// names a replication stream keeps them too: replicas that resume it have to be told of each.
	KeepExpired bool
	// Size, if the input's is known, lets tables be sized ahead.
	Size int64
	// Keep, unless it is nil, picks the keys to load. It is called concurrently, and its error ends the load.
	Keep func(db int, name []byte) (bool, error)
	// Journalled has Into, which must be a primary's, emit each key as a command.
	Journalled bool
}

// Loaded describes a snapshot that was read.
type Loaded struct {
	Extras
	Version Version
	// Keys were kept. Expired and Empty ones were not.
	Keys, Expired, Empty int64
	// SkippedModules names the modules that had left an auxiliary record.
	SkippedModules []string
	// Size is the snapshot's, and Unread is what was taken from the input past it.
	Size   int64
	Unread []byte
}

// LoadError says where a snapshot could not be read.
type LoadError struct {
	Offset int64
	Key    []byte // nil outside a key's value
	Err    error
}

func (e *LoadError) Unwrap() error { return e.Err }

func (e *LoadError) Error() string {
	if e.Key == nil {
		return fmt.Sprintf("offset %d: %v", e.Offset, e.Err)
	}
	return fmt.Sprintf("offset %d, key %.200q: %v", e.Offset, e.Key, e.Err)
}

// A run is a piece of the input that holds whole records. It is large, so that cores are seldom in the
// same partition when the input is in the order of partitions.
type run struct {
	offset  int64
	data    []byte
	records []record
	// resumable says that the snapshot names a replication stream.
	resumable bool
}

const runSize = 1 << 20

// A record is what comes before a key's name, and where that starts in its run.
type record struct {
	deadline  int64
	at        uint32
	db        int32
	idle      int32 // or noHistory
	frequency int16 // or noHistory
	form      Form
}

const noHistory = -1

// Load reads one snapshot. It never waits for input past its end.
func (l Loader) Load(ctx context.Context, r io.Reader) (*Loaded, error) {
	builders := make([]builder, runtime.GOMAXPROCS(0))
	full, spare := make(chan *run), make(chan *run, len(builders)+1)
	for range builders {
		spare <- new(run)
	}
	group, ctx := errgroup.WithContext(ctx)
	for i := range builders {
		builders[i].Loader = l
		group.Go(func() error {
			for r := range full {
				if err := builders[i].build(r); err != nil {
					return err
				}
				spare <- r
			}
			return nil
		})
	}
	s := splitter{Loader: l, d: Decoder{source: r}, run: new(run), loaded: &Loaded{Extras: Extras{Aux: map[string]string{}}}}
	s.exchange = func(r *run) *run {
		select {
		case full <- r:
		case <-ctx.Done():
			return nil
		}
		select {
		case r = <-spare:
			return r
		case <-ctx.Done():
			return nil
		}
	}
	err := s.split()
	close(full)
	if errors.Is(err, errStopped) {
		err = context.Cause(ctx)
	}
	// A builder's error lies earlier in the input.
	if earlier := group.Wait(); earlier != nil {
		return nil, earlier
	}
	if err != nil {
		return nil, err
	}
	for i := range builders {
		s.loaded.Keys += builders[i].kept
		s.loaded.Expired += builders[i].expired
		s.loaded.Empty += builders[i].empty
	}
	return s.loaded, nil
}

var errStopped = errors.New("stopped")

type splitter struct {
	Loader
	d        Decoder
	run      *run
	exchange func(full *run) (empty *run)
	crc      uint64 // of the runs before this one
	reserved uint64
	loaded   *Loaded
}

func (s *splitter) split() error {
	d := &s.d
	if header := d.Raw(headerSize); d.OK() {
		v, err := parseHeader(header)
		s.loaded.Version = v
		d.Fail(err)
	}
	start, next := 0, record{idle: noHistory, frequency: noHistory}
	for d.OK() {
		if d.at >= runSize && !s.handOver() {
			return errStopped
		}
		start = d.at
		switch op := d.Byte(); {
		case !d.OK():
		case op < opKeyMetadata:
			next.at, next.form = uint32(d.at), formOf(op, s.loaded.Version)
			d.skipString()
			if d.skipValue(next.form); !d.OK() {
				return &LoadError{s.run.offset + int64(start), NewDecoder(d.data[next.at:]).String(), d.Err()}
			}
			s.run.records = append(s.run.records, next)
			next = record{db: next.db, idle: noHistory, frequency: noHistory}
		case op == opEOF:
			if s.verify(); d.OK() {
				s.loaded.Size, s.loaded.Unread = s.run.offset+int64(d.at), slices.Clone(d.data[d.at:])
				if !s.handOver() {
					return errStopped
				}
				return nil
			}
		default:
			s.opcode(op, &next)
		}
	}
	return &LoadError{Offset: s.run.offset + int64(start), Err: d.Err()}
}

// handOver gives a builder what has been split, and goes on in another run.
func (s *splitter) handOver() bool {
	d, full := &s.d, s.run
	if s.Settings.RDBChecksum {
		s.crc = checksum(s.crc, d.data[:d.at])
	}
	ahead, offset := d.data[d.at:], full.offset+int64(d.at)
	full.data, full.resumable = d.data[:d.at], s.loaded.Aux[streamField] != ""
	if s.run = s.exchange(full); s.run == nil {
		return false
	}
	if cap(s.run.data) > 4*runSize {
		s.run.data = nil
	}
	s.run.offset, s.run.records = offset, s.run.records[:0]
	d.data, d.at = append(s.run.data[:0], ahead...), 0
	return true
}

func (s *splitter) verify() {
	if s.loaded.Version < firstChecksummed {
		return
	}
	end := s.d.at
	if want := uint64(s.d.Millis()); want != 0 && s.Settings.RDBChecksum && want != checksum(s.crc, s.d.data[:end]) {
		s.d.Failf("wrong checksum: the damage may be anywhere before this offset")
	}
}

func (s *splitter) opcode(op byte, next *record) {
	d := &s.d
	switch op {
	case opExpireMillis:
		next.deadline = max(d.Millis(), 1)
	case opExpireSeconds:
		next.deadline = max(int64(binary.LittleEndian.Uint32(d.Raw(4)))*1000, 1)
	case opIdle:
		next.idle = int32(min(d.Length(), 1<<30))
	case opFrequency:
		next.frequency = int16(d.Byte())
	case opSelectDB:
		db := d.Length()
		if next.db = int32(db); s.Into != nil && db >= uint64(s.Into.Databases()) {
			d.Fail(&UnsupportedError{What: fmt.Sprintf("database %d unless the setting `databases` is above that", db)})
		}
	case opResizeDB:
		s.reserve(int(next.db), d.Length())
		d.Length()
	case opAux:
		name := string(d.String())
		s.loaded.Aux[name] = string(d.String())
	case opFunction:
		s.loaded.Functions = append(s.loaded.Functions, slices.Clone(d.String()))
	case opModuleAux:
		s.loaded.SkippedModules = append(s.loaded.SkippedModules, d.skipModule())
	case opSlotInfo:
		d.skip("lll")
	case opSlotImport:
		if s.loaded.Version == valkey {
			d.Fail(&UnsupportedError{What: "a snapshot from the middle of one of Valkey's slot imports"})
		}
		d.Fail(&UnsupportedError{What: "the metadata that modules attach to keys"})
	case opEarlyFunction:
		d.Fail(&UnsupportedError{What: "functions from a release candidate of Redis 7.0"})
	}
}

// reserve believes a count of keys only as far as the input could hold them.
func (s *splitter) reserve(db int, keys uint64) {
	const leastRecord, worthwhile = 6, 1 << 14
	if s.Into != nil && keys >= worthwhile && keys <= uint64(s.Size/leastRecord)-s.reserved {
		s.reserved += keys
		s.Into.Access().Exclusively(func(tx *keyspace.Tx) {
			tx.Select(db)
			tx.Reserve(int(keys))
		})
	}
}

package rdb

import (
	"errors"
	"slices"
	"time"

	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/pace"
	"redkite.dev/redkite/server/types"
)

// A builder turns runs into keys, on one core.
type builder struct {
	Loader
	kept, expired, empty int64

	d          Decoder
	e          Encoder
	pacer      pace.Pacer
	prefetcher keyspace.Prefetcher

	// One batch, whose cache misses overlap. It is decoded with no lock held.
	keys    []keyspace.Key
	values  []Value
	records []*record
}

const batchSize = 64

func (b *builder) build(r *run) error {
	now := time.Now().UnixMilli()
	for records := r.records; len(records) > 0; b.pacer.Step() {
		n := 1
		for n < min(len(records), batchSize) && records[n].db == records[0].db {
			n++
		}
		err := b.decode(r, records[:n], now)
		stored := 0
		if err == nil && b.Into != nil && len(b.keys) > 0 {
			if stored, err = b.store(int(records[0].db)); err != nil {
				err = r.errorAt(b.records[stored], b.keys[stored].Name, err)
			}
		}
		for _, v := range b.values[stored:] {
			v.Free()
		}
		if err != nil {
			return err
		}
		b.kept += int64(len(b.keys))
		records = records[n:]
	}
	return nil
}

func (r *run) errorAt(rec *record, name []byte, err error) error {
	return &LoadError{r.offset + int64(rec.at) - 1, slices.Clone(name), err}
}

func (b *builder) decode(r *run, records []record, now int64) error {
	b.keys, b.values, b.records = b.keys[:0], b.values[:0], b.records[:0]
	d := &b.d
	d.reset(r.data)
	for i := range records {
		rec := &records[i]
		if !b.KeepExpired && !r.resumable && rec.deadline != keyspace.NoDeadline && rec.deadline < now {
			b.expired++
			continue
		}
		d.at = int(rec.at)
		name := d.String()
		if b.Keep != nil && d.OK() {
			if keep, err := b.Keep(int(rec.db), name); err != nil {
				return r.errorAt(rec, name, err)
			} else if !keep {
				continue
			}
		}
		switch v := d.Value(rec.form, b.Settings); {
		case !d.OK():
			return r.errorAt(rec, name, d.Err())
		case v.Empty():
			b.empty++
		default:
			b.keys, b.values, b.records = append(b.keys, keyspace.NewKey(name)), append(b.values, v), append(b.records, rec)
		}
	}
	return nil
}

// store returns how many keys it added.
func (b *builder) store(db int) (int, error) {
	access := b.Into.Access()
	access.Replay = !b.Journalled
	access.Enter()
	defer access.Leave()
	if access.AwaitIdle(); b.Journalled && access.Tx().Following() {
		return 0, ErrNotPrimary
	}
	b.prefetcher.Prefetch(access.Tx(), db, b.keys, nil)
	tx := access.Lock(db, b.keys[:1], false)
	defer access.Unlock()
	for i := range b.keys {
		k, rec := &b.keys[i], b.records[i]
		if i > 0 && k.Partition() != b.keys[i-1].Partition() {
			access.Unlock()
			tx = access.Lock(db, b.keys[i:i+1], false)
		}
		if tx.Peek(k) != 0 {
			return i, errors.New("the key appears twice")
		}
		e := b.values[i].Store(tx, k, rec.deadline)
		if tx.Journalled() {
			b.emit(tx, k.Name, b.values[i], rec.deadline)
		}
		if rec.idle != noHistory {
			tx.SetIdle(e, int64(rec.idle))
		}
		if rec.frequency != noHistory {
			tx.SetFrequency(e, int(rec.frequency))
		}
	}
	return len(b.keys), nil
}

// ErrNotPrimary ends a Journalled load into a keyspace that has become a replica's.
var ErrNotPrimary = errors.New("the server is no longer a primary")

func (b *builder) emit(tx *keyspace.Tx, name []byte, v Value, deadline int64) {
	if v.Type != types.String {
		tx.Emit("RESTORE").Bytes(name).Int(deadline).Bytes(b.e.dump(v)).Text("ABSTTL")
	} else if set := tx.Emit("SET").Bytes(name, v.Bytes); deadline != keyspace.NoDeadline {
		set.Text("PXAT").Int(deadline)
	}
	if tx.Commit(); cap(b.e.Buf) > runSize {
		b.e.Buf = nil
	}
}

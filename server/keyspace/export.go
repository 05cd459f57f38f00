package keyspace

import (
	"errors"
	"maps"
	"slices"

	"redkite.dev/redkite/server/pace"
	"redkite.dev/redkite/server/table"
)

// The errors of an Export.
var (
	ErrExportOpen = errors.New("other slots are being exported")
	ErrFlushed    = errors.New("the database was flushed or replaced")
)

// Named is a view of a key.
type Named struct {
	Name  []byte
	Entry Entry
}

// A SlotEncoder appends some keys of one slot to dst. It is called with their partition locked.
type SlotEncoder func(dst []byte, keys []Named) []byte

// An Export copies some slots of database 0, one partition after another, and each as of its own point in the
// journal. It is independent of any Snapshot.
//
// Only the partition in hand owes anything: its keys from the cursor on in hash order, but for those that a
// writer has copied or made since the point.
type Export struct {
	ks     *Keyspace
	slots  SlotSet
	db     *database
	encode SlotEncoder
	large  LargeEncoder

	copies spool
	frozen largeCopies

	// partition changes under the exclusive lock, and the rest under that partition's.
	partition int
	cursor    uint64
	walking   bool
	settled   map[string]struct{} // by writers
	taken     map[string]struct{} // by steps that stayed at the cursor

	found   selection
	batch   []Named
	records []byte
	pacer   pace.Pacer
}

// Export begins an export, which its owner closes. The Tx has to be exclusive.
func (tx *Tx) Export(slots *SlotSet, encode SlotEncoder, large LargeEncoder) (*Export, error) {
	if tx.assertExclusive(); tx.ks.export != nil {
		return nil, ErrExportOpen
	}
	tx.ks.export = &Export{
		ks: tx.ks, slots: *slots, db: tx.ks.database(0), encode: encode, large: large,
		copies: spool{dir: tx.Settings.Dir}, settled: map[string]struct{}{}, taken: map[string]struct{}{},
	}
	tx.ks.copying = true
	return tx.ks.export, nil
}

func (x *Export) covers(tx *Tx, k *Key) bool {
	return x != nil && k.Partition() == x.partition && x.walking && tx.db == x.db && x.slots.Has(k.Slot()) && x.ahead(k.hash)
}

func (x *Export) ahead(hash uint64) bool { return hash>>(64-table.CursorBits) >= x.cursor }

func (x *Export) isSettled(name []byte) bool {
	if len(x.settled)+len(x.taken) == 0 {
		return false
	}
	_, settled := x.settled[string(name)]
	_, taken := x.taken[string(name)]
	return settled || taken
}

func (x *Export) owes(tx *Tx, k *Key) bool { return x.covers(tx, k) && !x.isSettled(k.Name) }

// born is told of a new key, which the journal has after the point.
func (x *Export) born(tx *Tx, k *Key) {
	if x.covers(tx, k) {
		x.settled[string(k.Name)] = struct{}{}
	}
}

func (x *Export) preserve(tx *Tx, k *Key, e Entry) {
	x.settled[string(k.Name)] = struct{}{}
	if e.isLarge() {
		x.frozen.add(tx.freeze(x.db, x.partition, k.Name, e, x.large))
		return
	}
	x.copies.add(0, func(dst []byte) []byte { return x.encode(dst, []Named{{k.Name, e}}) })
}

// Copy emits one partition's keys with no lock held. First it tells at, under the exclusive lock, how many
// they are and the point in the journal that they are as of.
func (x *Export) Copy(partition int, at func(point, keys int64), emit func(records []byte) error) (err error) {
	var more bool
	x.ks.Access().Exclusively(func(tx *Tx) {
		if tx.db != x.db {
			err = ErrFlushed
			return
		}
		keys := x.db.bySlot[partition].within(x.slots[partition])
		more = keys > 0
		x.partition, x.cursor, x.walking = partition, 0, more
		x.settled = map[string]struct{}{}
		at(x.ks.journal.End(), keys)
	})
	emitRun := func(_ int, records []byte) error { return emit(records) }
	for ; more && err == nil; x.pacer.Step() {
		x.ks.inPartition(0, partition, func(tx *Tx) {
			if tx.db != x.db {
				err = ErrFlushed
				return
			}
			x.step(tx)
			more = x.walking
		})
		if err == nil && len(x.records) > 0 {
			err = emit(x.records)
		}
		if err == nil {
			err = x.copies.drain(emitRun)
		}
		for err == nil {
			c := x.frozen.take()
			if c == nil {
				break
			}
			err = c.drain(emitRun)
		}
	}
	return err
}

// step encodes a segment's keys, or as many as make a run.
func (x *Export) step(tx *Tx) {
	next := x.found.sweep(x.db.shard(x.partition), x.cursor, x.slots[x.partition])
	x.records, x.batch = x.records[:0], x.batch[:0]
	bytes, cut := 0, false
	for _, found := range x.found {
		first := len(x.batch)
		for _, slot := range found {
			k := Named{table.Key(slot.Item()), entryOf(slot.Item())}
			// After the table shrank, a segment reaches back past the cursor.
			if x.cursor != 0 && !x.ahead(table.Hash(k.Name)) || x.isSettled(k.Name) {
				continue
			}
			if k.Entry.has(typeMask | flagLongString) {
				if cut = k.Entry.isLarge(); cut {
					key := NewKey(k.Name)
					x.preserve(tx, &key, k.Entry)
					break
				}
				bytes += k.Entry.Size(&Key{Name: k.Name}, 1)
			}
			x.batch = append(x.batch, k)
			if cut = bytes > maxStepBytes; cut {
				break
			}
		}
		if batch := slices.Clip(x.batch[first:]); len(batch) > 0 {
			x.records = x.encode(x.records, batch)
		}
		if cut {
			break
		}
	}
	if !cut {
		x.cursor, x.walking = next, next != 0
		// The segment may have split since they were taken.
		maps.DeleteFunc(x.taken, func(name string, _ struct{}) bool { return !x.walking || !x.ahead(table.Hash([]byte(name))) })
		return
	}
	for _, k := range x.batch {
		x.taken[string(k.Name)] = struct{}{}
	}
}

// Close ends the export, after Copy has returned. The caller holds no lock.
func (x *Export) Close() {
	x.ks.Access().Exclusively(func(*Tx) { x.walking = false })
	x.copies.close()
	x.frozen.abandon()
	x.ks.Access().Exclusively(func(*Tx) { x.ks.export, x.ks.copying = nil, x.ks.snapshot != nil })
}

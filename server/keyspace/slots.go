package keyspace

import (
	"math/bits"
	"slices"
	"sync"
	"time"

	"redkite.dev/redkite/server/pace"
	"redkite.dev/redkite/server/table"
)

const slotsPerPartition = Slots / Partitions

// SlotSet is a set of hash slots, with a word for each partition. The zero value is empty.
type SlotSet [Partitions]uint64

func slotBit(slot int) uint64 { return 1 << (slot / Partitions % slotsPerPartition) }

// Add adds a slot.
func (s *SlotSet) Add(slot int) { s[slot%Partitions] |= slotBit(slot) }

// AddRange adds the slots from first to last.
func (s *SlotSet) AddRange(first, last int) {
	for slot := first; slot <= last; slot++ {
		s.Add(slot)
	}
}

// Has reports whether a slot is in the set.
func (s *SlotSet) Has(slot int) bool { return s[slot%Partitions]&slotBit(slot) != 0 }

// slotCounts is how many keys each slot of a shard has. It costs a key nothing: there is no index by slot,
// and whoever wants a slot's keys goes through its partition.
type slotCounts struct {
	occupied uint64
	keys     [slotsPerPartition]uint32
}

// counts is how many keys a database has.
type counts struct {
	bySlot [Partitions]slotCounts
	// byLane is what each lane has added to each group of partitions, so that cores share no counter.
	// It is read under the exclusive lock.
	byLane [][groups]int64
}

const groups, groupSize = 16, Partitions / 16

// countsPool has those of emptied databases, which are all zero: test suites flush between every two tests.
var countsPool = sync.Pool{New: func() any { return new(counts) }}

func (tx *Tx) countIn(k *Key) {
	c := &tx.db.bySlot[k.Partition()]
	c.keys[k.slot/Partitions%slotsPerPartition]++
	c.occupied |= slotBit(k.Slot())
	tx.db.byLane[tx.lane][k.Partition()/groupSize]++
}

func (tx *Tx) countOut(k *Key) {
	c := &tx.db.bySlot[k.Partition()]
	n := &c.keys[k.slot/Partitions%slotsPerPartition]
	if *n--; *n == 0 {
		c.occupied &^= slotBit(k.Slot())
	}
	tx.db.byLane[tx.lane][k.Partition()/groupSize]--
}

func (c *counts) widen(lanes int) {
	c.byLane = append(c.byLane, make([][groups]int64, max(lanes-len(c.byLane), 0))...)
}

func (c *counts) inGroup(group int) (n int64) {
	for lane := range c.byLane {
		n += c.byLane[lane][group]
	}
	return n
}

func (c *counts) keys() (n int64) {
	for lane := range c.byLane {
		for _, added := range &c.byLane[lane] {
			n += added
		}
	}
	return n
}

func (c *slotCounts) within(slots uint64) (n int64) {
	for slots &= c.occupied; slots != 0; slots &= slots - 1 {
		n += int64(c.keys[bits.TrailingZeros64(slots)])
	}
	return n
}

// Hide has the keys of some slots, in place of those before, left out of whatever lists or counts keys, out
// of keyspace events, and out of expiry and eviction. Commands that name such a key are for the caller to keep
// away. The Tx has to be exclusive.
func (tx *Tx) Hide(slots *SlotSet) {
	tx.assertExclusive()
	for _, db := range tx.ks.databases {
		for partition := range Partitions {
			shown := tx.ks.hidden[partition] &^ slots[partition] & db.bySlot[partition].occupied
			if s := db.shard(partition); shown != 0 && s.volatile+s.timedValues > 0 {
				s.expiry.note(1) // expiry has passed them by
			}
		}
	}
	tx.ks.hidden, tx.ks.hiding = *slots, *slots != SlotSet{}
}

func (tx *Tx) isHidden(k *Key) bool { return tx.ks.hidden.Has(k.Slot()) }

// hides reports whether some keys of the selected database in a locked partition are hidden.
func (tx *Tx) hides(partition int) bool {
	return tx.ks.hiding && tx.ks.hidden[partition]&tx.db.bySlot[partition].occupied != 0
}

func (tx *Tx) hidesName(name []byte) bool { return tx.ks.hidden.Has(int(Slot(name))) }

func (ks *Keyspace) hiddenIn(db *database) int64 {
	if !ks.hiding {
		return 0
	}
	return db.keysIn(&ks.hidden)
}

func (db *database) keysIn(slots *SlotSet) (n int64) {
	for partition := range Partitions {
		n += db.bySlot[partition].within(slots[partition])
	}
	return n
}

// CountInSlots returns how many keys, hidden or not, the selected database has in some slots. The Tx has to be exclusive.
func (tx *Tx) CountInSlots(slots *SlotSet) int64 {
	tx.assertExclusive()
	return tx.db.keysIn(slots)
}

// CountInSlot returns how many keys the selected database shows in a slot. The Tx is exclusive or holds no partition.
func (tx *Tx) CountInSlot(slot int) (n int64) {
	tx.ObserveAll()
	partition := slot % Partitions
	tx.visit(partition, func() { n = tx.db.bySlot[partition].within(slotBit(slot) &^ tx.ks.hidden[partition]) })
	return n
}

// KeysInSlot visits at most count of the keys that CountInSlot counts. The Tx is exclusive or holds no
// partition. visit gets views, and must change nothing.
func (tx *Tx) KeysInSlot(slot int, count int64, visit func(name []byte)) {
	if count = min(count, tx.CountInSlot(slot)); count <= 0 {
		return
	}
	tx.visit(slot%Partitions, func() {
		for item := range tx.db.shard(slot % Partitions).All {
			if name := table.Key(item); int(Slot(name)) == slot {
				visit(name)
				if count--; count == 0 {
					return
				}
			}
		}
	})
}

// Expect makes room in database 0 for more keys in a partition. The caller holds no lock.
func (ks *Keyspace) Expect(partition, keys int) {
	ks.inPartition(0, partition, func(tx *Tx) { tx.db.shard(partition).Expect(keys) })
}

// A selection is the keys of some slots that one step through a shard came across, by slot.
type selection [slotsPerPartition][]table.Slot

func (found *selection) sweep(s *shard, cursor, slots uint64) (next uint64) {
	for i := range found {
		found[i] = found[i][:0]
	}
	return s.Sweep(cursor, false, func(slot table.Slot) {
		if i := Slot(table.Key(slot.Item())) / Partitions; slots&(1<<i) != 0 {
			found[i] = append(found[i], slot)
		}
	})
}

// Purge deletes the keys that database 0 has in some slots, a few at a time, and emits their deletion. They
// should be hidden. Before each step it asks allowed, which may have it wait and ask again, or stop. The caller
// holds no lock.
func (ks *Keyspace) Purge(slots *SlotSet, allowed func(*Tx) (wait time.Duration, err error)) (deleted int64, err error) {
	var pacer pace.Pacer
	var p purge
	for partition := range Partitions {
		for cursor, more := uint64(0), slots[partition] != 0; more && err == nil; pacer.Step() {
			var wait time.Duration
			ks.inPartition(0, partition, func(tx *Tx) {
				if more = tx.db.bySlot[partition].occupied&slots[partition] != 0; !more {
					return
				}
				if wait, err = allowed(tx); err == nil && wait == 0 {
					cursor = p.step(tx, partition, cursor, slots[partition])
				}
			})
			time.Sleep(wait)
		}
	}
	return p.deleted, err
}

type purge struct {
	found   selection
	keys    []Key
	names   [][]byte
	text    []byte
	deleted int64
}

func (p *purge) step(tx *Tx, partition int, cursor, slots uint64) (next uint64) {
	next = p.found.sweep(tx.db.shard(partition), cursor, slots)
	// A removal can rebuild the segment, so every name is taken first.
	p.keys, p.text = p.keys[:0], p.text[:0]
	for i, found := range p.found {
		for _, slot := range found {
			start := len(p.text)
			p.text = append(p.text, table.Key(slot.Item())...)
			name := slices.Clip(p.text[start:])
			p.keys = append(p.keys, Key{Name: name, hash: table.Hash(name), hint: slot, slot: uint16(i*Partitions + partition)})
		}
	}
	// One command for each slot, which is all that a cluster's server takes.
	for rest := p.keys; len(rest) > 0; rest = rest[len(p.names):] {
		if tx.journalled {
			tx.observeSlot(rest[0].slot)
		}
		p.names = p.names[:0]
		for i := 0; i < len(rest) && rest[i].slot == rest[0].slot; i++ {
			k := &rest[i]
			slot, e := tx.locate(k)
			tx.remove(k, slot, e)
			p.names = append(p.names, k.Name)
		}
		tx.Emit("UNLINK").Bytes(p.names...)
		tx.Commit()
	}
	tx.stats.Changes += int64(len(p.keys))
	p.deleted += int64(len(p.keys))
	return next
}

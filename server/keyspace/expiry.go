package keyspace

import (
	"time"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/pace"
	"redkite.dev/redkite/server/table"
	"redkite.dev/redkite/server/types/hash"
)

// There is no index of deadlines, which would cost memory and a cache miss for every key that has one.
// A shard knows only a time before which nothing in it expires. Past that, a pass over its marked slots
// removes what is due and finds the next such time.
type expiryProgress struct {
	due     int64 // NoDeadline if nothing is
	nextDue int64 // the earliest deadline that the pass in progress has left behind
	cursor  uint64
}

func earliest(a, b int64) int64 {
	if a == NoDeadline || b != NoDeadline && b < a {
		return b
	}
	return a
}

func (p *expiryProgress) note(deadline int64) {
	p.due, p.nextDue = earliest(p.due, deadline), earliest(p.nextDue, deadline)
}

// Deadlines are summed as distances from sumOrigin, cut to about 8 years so that the sum cannot overflow.
var sumOrigin = time.Now().UnixMilli()

const maxSummand = 1 << 38

// countTimed counts an entry's deadlines in or out.
func (s *shard) countTimed(e Entry, sign int64) {
	if e.has(flagDeadline) {
		deadline := *e.deadlineCell()
		s.volatile += sign
		s.deadlineSum += sign * max(min(deadline-sumOrigin, maxSummand), -maxSummand)
		if sign > 0 {
			s.expiry.note(deadline)
		}
	}
	if e.HasFieldDeadlines() {
		if s.timedValues += sign; sign > 0 {
			s.expiry.note(1) // the next pass finds out when
		}
	}
}

// Passed reports whether a deadline that a command gives is over already, so that the key is to be
// deleted. A command that is replayed keeps the key: the deletion follows in the journal.
func (tx *Tx) Passed(deadline int64) bool { return deadline <= tx.now && !tx.replay }

func (tx *Tx) expire(k *Key, slot table.Slot, e Entry) {
	tx.stats.Expired++
	tx.discard(k, slot, e, config.EventExpired, "expired")
}

// discard removes a key that no command asked to.
func (tx *Tx) discard(k *Key, slot table.Slot, e Entry, class config.Events, event string) {
	tx.Emit("DEL").Bytes(k.Name)
	tx.remove(k, slot, e)
	owner := tx.Owner
	tx.Owner = 0
	tx.Changed(k, class, event)
	tx.Owner = owner
}

// storedKey returns the Key of an item that background work came across, which is valid until the
// next call, and orders what is done to it after the slot's last write.
func (tx *Tx) storedKey(item arena.Ref) *Key {
	tx.scratch = append(tx.scratch[:0], table.Key(item)...)
	k := &tx.stored
	*k = NewKey(tx.scratch)
	if tx.journalled {
		tx.observeSlot(k.slot)
	}
	return k
}

// expirer is the state of active expiry between cycles.
type expirer struct {
	ks   *Keyspace
	next int // database * Partitions + partition
	due  []arena.Ref
}

// cycle removes expired keys for a small part of a period, or up to a quarter of it while it finds many.
func (x *expirer) cycle(period time.Duration) {
	const worthwhile = 20 // one key in this many has expired
	var pacer pace.Pacer
	var spent time.Duration
	now, shards := time.Now().UnixMilli(), len(x.ks.dbs)*Partitions
	for visited := 0; visited < shards; {
		index, partition := x.next/Partitions, x.next%Partitions
		step := 1
		if db := x.ks.dbs[index].Load(); db == nil {
			step = Partitions - partition
		} else if due := db.peekShard(partition).expiry.due; due != NoDeadline && due < now {
			var seen int
			var more bool
			x.ks.inPartition(index, partition, func(tx *Tx) {
				seen, more = x.sweep(tx, partition)
				spent += time.Since(tx.started)
			})
			if spent > period/4 || spent > period/200 && len(x.due)*worthwhile < seen {
				visited = shards
			}
			if pacer.Step(); more && visited < shards {
				continue
			}
		}
		x.next, visited = (x.next+step)%shards, visited+step
	}
}

// sweep takes one step of a shard's pass.
func (x *expirer) sweep(tx *Tx, partition int) (seen int, more bool) {
	x.due = x.due[:0]
	if !tx.MayExpire() {
		return 1, false
	}
	s := tx.db.shard(partition)
	p := &s.expiry
	if p.cursor == 0 {
		p.nextDue = NoDeadline
	}
	hides := tx.hides(partition)
	next := s.Sweep(p.cursor, true, func(slot table.Slot) {
		if seen++; hides && tx.hidesName(table.Key(slot.Item())) {
			return
		}
		if e := entryOf(slot.Item()); e.expiredAt(tx.now) || hash.Expired(e.firstFieldDeadline(), tx.now) {
			x.due = append(x.due, slot.Item())
		} else {
			p.nextDue = earliest(p.nextDue, e.nextDeadline())
		}
	})
	const fieldsPerStep = 2048
	fieldLimit := tx.stats.ExpiredFields + fieldsPerStep
	for _, item := range x.due {
		k := tx.storedKey(item)
		if e := entryOf(item); tx.wouldStall(k, e) {
			p.note(e.nextDeadline())
			continue
		}
		if e := tx.ExpireFields(k, tx.Peek(k), Fields{}, int(fieldLimit-tx.stats.ExpiredFields)); e != 0 {
			p.note(e.nextDeadline())
		}
		if tx.Commit(); tx.stats.ExpiredFields == fieldLimit {
			return 1, true // the next step takes up this segment again
		}
	}
	if p.cursor = next; p.cursor == 0 {
		p.due = p.nextDue
	}
	return seen, p.cursor != 0
}

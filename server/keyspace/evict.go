package keyspace

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"time"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/table"
)

const (
	// evictionBudget bounds what one command waits for. The background goes on from there.
	evictionBudget = 500 * time.Microsecond
	// Shards' sizes are counted again after this many draws.
	drawsPerCensus = 256
	maxCandidates  = 16
)

// An evictor is one lane's view of where the keys are, and the best candidates that it has sampled.
type evictor struct {
	policy     config.EvictionPolicy
	dbs        []int
	cumulative []int64 // keys in this shard of dbs and all before it
	draws      int
	candidates []candidate // the best last
	sample     []arena.Ref
}

type candidate struct {
	db    int
	name  []byte
	score int64
}

// MakeRoom evicts keys until memory is within maxmemory, and reports false if it cannot get there.
// The Tx holds no partition, and has no transaction open.
func (tx *Tx) MakeRoom() bool {
	limit := tx.Settings.MaxMemory
	return limit == 0 || tx.ks.Memory() <= limit || tx.evictDownTo(limit)
}

func (tx *Tx) ignoresLimit() bool { return tx.Following() && tx.Settings.ReplicaIgnoreMaxMemory }

func (tx *Tx) evictDownTo(limit int64) bool {
	if tx.ignoresLimit() {
		return true
	}
	policy := tx.Settings.MaxMemoryPolicy
	mayEvict := tx.MayExpire() || tx.ks.passive == WhileReplica
	if policy == config.NoEviction || !mayEvict {
		return false
	}
	if tx.evictor == nil || tx.evictor.policy != policy {
		tx.evictor = &evictor{policy: policy}
	}
	defer tx.Select(tx.index)
	defer tx.serveWaiters() // an exclusive Tx has left them, and no command may follow
	var started time.Time
	for evicted := 1; tx.ks.Memory() > limit; evicted++ {
		// What is being freed in the background is about to make room.
		if tx.ks.freeing.pending.Load() > 0 {
			return true
		}
		if !tx.evictor.evictOne(tx) {
			return false
		}
		if evicted == 16 {
			started = time.Now()
		} else if evicted%16 == 0 && time.Since(started) > evictionBudget {
			break
		}
	}
	return true
}

func (v *evictor) evictOne(tx *Tx) bool {
	// Keys that are hidden or frozen count in the census, and may be all that there is.
	const maxFruitless = 4 * Partitions
	for evicted, fruitless := false, 0; !evicted; fruitless++ {
		// Neighbours in a bucket cost little, so twice the setting is sampled.
		wanted := 2 * tx.Settings.MaxMemorySamples
		if v.policy == config.AllKeysRandom || v.policy == config.VolatileRandom {
			wanted = 1
		}
		for wanted > 0 {
			db, partition, ok := v.draw(tx.ks)
			if !ok || fruitless > maxFruitless {
				return false
			}
			tx.Select(db)
			before := wanted
			if tx.visit(partition, func() { wanted -= v.sampleShard(tx, partition, wanted) }); wanted == before {
				fruitless++
			}
		}
		best := v.candidates[len(v.candidates)-1]
		v.candidates = v.candidates[:len(v.candidates)-1]
		k := &tx.stored
		*k = NewKey(best.name)
		tx.Select(best.db)
		tx.visit(k.Partition(), func() { evicted = v.evict(tx, k, best.score) })
	}
	return true
}

// evict removes a candidate, unless it has gone or was used since it was sampled.
func (v *evictor) evict(tx *Tx, k *Key, score int64) bool {
	slot, e := tx.locate(k)
	if e == 0 || v.policy.Volatile() && !e.has(flagDeadline) || v.score(tx, e) < score || tx.isHidden(k) || tx.wouldStall(k, e) {
		return false
	}
	if tx.journalled {
		tx.observeSlot(k.slot)
	}
	tx.stats.Evicted++
	tx.discard(k, slot, e, config.EventEvicted, "evicted")
	tx.Commit()
	return true
}

// draw picks a shard in proportion to how many of its keys the policy may evict.
func (v *evictor) draw(ks *Keyspace) (db, partition int, ok bool) {
	if v.draws%drawsPerCensus == 0 {
		v.dbs, v.cumulative = v.dbs[:0], v.cumulative[:0]
		var total int64
		for index, db := range ks.databases {
			v.dbs = append(v.dbs, index)
			for partition := range Partitions {
				if s := db.peekShard(partition); v.policy.Volatile() {
					total += s.volatile
				} else {
					total += int64(s.Len())
				}
				v.cumulative = append(v.cumulative, total)
			}
		}
		if total == 0 {
			return 0, 0, false
		}
	}
	v.draws++
	at, _ := slices.BinarySearch(v.cumulative, 1+rand.Int64N(v.cumulative[len(v.cumulative)-1]))
	return v.dbs[at/Partitions], at % Partitions, true
}

func (v *evictor) sampleShard(tx *Tx, partition, wanted int) (sampled int) {
	v.sample = v.sample[:0]
	const maxPassed = 256
	hides, passed := tx.hides(partition), 0
	tx.db.shard(partition).Sample(v.policy.Volatile(), func(slot table.Slot) bool {
		if hides && tx.hidesName(table.Key(slot.Item())) {
			passed++
		} else {
			v.sample = append(v.sample, slot.Item())
		}
		return len(v.sample) < wanted && passed < maxPassed
	})
	arena.PrefetchAll(v.sample)
	for _, item := range v.sample {
		if e := entryOf(item); !v.policy.Volatile() || e.has(flagDeadline) {
			v.consider(tx.index, item, v.score(tx, e))
			sampled++
		}
	}
	if sampled == 0 && !hides {
		v.draws = 0
	}
	return sampled
}

// score is higher for a key that should go sooner. It never falls while the key is not used.
func (v *evictor) score(tx *Tx, e Entry) int64 {
	switch {
	case v.policy == config.AllKeysRandom || v.policy == config.VolatileRandom:
		return 0
	case v.policy == config.VolatileTTL:
		return math.MaxInt64 - e.Deadline()
	case v.policy.LFU():
		return int64(maxFrequency - tx.Frequency(e))
	}
	return tx.Idle(e)
}

func (v *evictor) consider(db int, item arena.Ref, score int64) {
	var name []byte
	if len(v.candidates) == maxCandidates {
		if score <= v.candidates[0].score {
			return
		}
		name = v.candidates[0].name[:0]
		v.candidates = append(v.candidates[:0], v.candidates[1:]...)
	} else if spare := v.candidates[:cap(v.candidates)]; len(spare) > len(v.candidates) {
		name = spare[len(v.candidates)].name[:0]
	}
	at := sort.Search(len(v.candidates), func(i int) bool { return v.candidates[i].score > score })
	v.candidates = slices.Insert(v.candidates, at, candidate{db, append(name, table.Key(item)...), score})
}

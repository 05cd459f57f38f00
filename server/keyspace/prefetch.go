package keyspace

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/table"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/hash"
	"redkite.dev/redkite/server/types/stream"
)

// MaxPrefetch is the most keys, and members, that one Prefetch looks at. More would push the first
// out of the cache before they are used.
const MaxPrefetch = 128

// Member is a member that a command is about to look up in the value of the key with this index.
type Member struct {
	Key  int
	Name []byte
}

// Prefetcher overlaps the cache misses of a batch of commands. It takes no lock, and whatever it reads
// is only a hint. Each round is issued back to back: a prefetch that misses the TLB holds up what follows,
// so spreading them through the parser measured slower. The zero value is ready.
type Prefetcher struct {
	hashes [MaxPrefetch]uint64
	items  [MaxPrefetch]arena.Ref
	slots  [MaxPrefetch]table.Slot
	tables [MaxPrefetch]arena.Ref
	lines  [4 * MaxPrefetch]arena.Ref

	pushed   int
	pushedOn [MaxPrefetch]struct {
		index int
		home  arena.Ref
	}
}

// Prefetch loads, in rounds, the buckets of keys, their entries, their values, and members of those.
func (p *Prefetcher) Prefetch(tx *Tx, index int, keys []Key, members []Member) {
	ks := tx.ks
	db := ks.dbs[index].Load()
	if db == nil {
		return
	}
	keys = keys[:min(len(keys), MaxPrefetch)]
	items := p.items[:len(keys)]
	for i := range keys {
		p.hashes[i] = keys[i].hash
		items[i] = table.HintBucket(db.shardRef(keys[i].Partition()), keys[i].hash)
	}
	arena.PrefetchAll(items)
	if !tx.alone {
		for i := range keys {
			arena.PrefetchPointer(&ks.partitions[keys[i].Partition()])
		}
	}
	if tx.journalled {
		for i := range keys {
			arena.PrefetchPointer(&ks.writes[keys[i].slot])
		}
	}
	// Entries that were pushed out of their home bucket come a round later. Unless there are values to
	// load for them too, they can arrive while the first commands run.
	p.bucketsToItems(items)
	lines := p.lines[:0]
	for i := range items {
		keys[i].hint, lines = p.slots[i], p.valueLines(lines, i, &keys[i])
	}
	if p.followPushedOn(items); len(lines)+len(members) == 0 {
		return
	}
	for _, pushed := range p.pushedOn[:p.pushed] {
		lines = p.valueLines(lines, pushed.index, &keys[pushed.index])
	}
	arena.PrefetchAll(lines)
	if p.prefetchPacks(len(keys)); len(members) > 0 {
		p.prefetchMembers(members, len(keys))
	}
}

// valueLines appends what to load of a key's value. For a value with a root, it leaves the type in
// items and the root in tables.
func (p *Prefetcher) valueLines(lines []arena.Ref, i int, k *Key) []arena.Ref {
	item := p.items[i]
	if p.tables[i] = 0; item == 0 {
		return lines
	}
	at := item + arena.Ref(table.KeySize(len(k.Name)))
	header := *arena.Peek[uint32](at)
	payload := at + arena.Ref(payloadOffset(header))
	if header&(typeMask|flagLongString) != 0 {
		root := *arena.Peek[arena.Ref](payload)
		p.items[i], p.tables[i] = arena.Ref(header&typeMask), root
		return append(lines, root, root+64, root+128)
	}
	if last := payload + arena.Ref(*arena.Peek[uint8](payload)); last > item+table.ShortItem {
		return append(lines, min(item+table.ShortItem+64, last), min(item+table.ShortItem+128, last), last)
	}
	return lines
}

// prefetchPacks loads more of the values that are listpacks, whose sizes have come with their first lines,
// and the last node of streams.
// It finds each key's type in items and its root in tables.
func (p *Prefetcher) prefetchPacks(keys int) {
	const loaded, most, timedPack = 128, 640, 320
	lines := p.lines[:0]
	for i, root := range p.tables[:keys] {
		t := types.Type(p.items[i])
		if root != 0 && t == types.Stream {
			deeper := stream.HintLines(root)
			lines = append(lines, deeper[:min(len(deeper), cap(lines)-len(lines))]...)
		}
		if root == 0 || t == types.String || t > types.Hash {
			continue
		}
		if t == types.Hash {
			if pack := hash.HintTimedPack(root); pack != 0 {
				for line := pack; line < pack+timedPack && len(lines) < cap(lines); line += 64 {
					lines = append(lines, line)
				}
			}
		}
		end := root + arena.Ref(min(*arena.Peek[uint32](root), most))
		for line := (root+loaded)&^63 + 64; line < end && len(lines) < cap(lines); line += 64 {
			lines = append(lines, line)
		}
	}
	arena.PrefetchAll(lines)
}

// bucketsToItems replaces each home bucket with the item that its hash is likely to find, or zero,
// and prefetches those.
func (p *Prefetcher) bucketsToItems(places []arena.Ref) {
	lines := p.lines[:0]
	p.pushed = 0
	for i, home := range places {
		slot, item, other, pushedOn := table.HintItems(home, p.hashes[i])
		switch places[i], p.slots[i] = item, slot; {
		case other != 0:
			lines = append(lines, other, other+table.ShortItem)
			fallthrough
		case item != 0:
			lines = append(lines, item, item+table.ShortItem)
		case pushedOn:
			following := table.HintFollowing(home)
			lines = append(lines, following[0], following[1], following[2], following[3])
			p.pushedOn[p.pushed].index, p.pushedOn[p.pushed].home = i, home
			p.pushed++
		}
	}
	arena.PrefetchAll(lines)
}

// followPushedOn does the same for those that bucketsToItems did not find at home.
func (p *Prefetcher) followPushedOn(places []arena.Ref) {
	var buffer [64]arena.Ref
	lines := buffer[:0]
	for _, pushed := range p.pushedOn[:min(p.pushed, len(buffer)/2)] {
		for _, bucket := range table.HintFollowing(pushed.home) {
			_, item, _, further := table.HintItems(bucket, p.hashes[pushed.index])
			if item != 0 {
				places[pushed.index], lines = item, append(lines, item, item+table.ShortItem)
			}
			if !further {
				break
			}
		}
	}
	arena.PrefetchAll(lines)
}

// indexed has the types whose large values keep a table.
var indexed = func() (all [typeMask + 1]types.Indexed) {
	for t := range ops {
		all[t], _ = ops[t].(types.Indexed)
	}
	return all
}()

// prefetchMembers finds each key's type in items and its root in tables.
func (p *Prefetcher) prefetchMembers(members []Member, keys int) {
	var buffer [MaxPrefetch]arena.Ref
	buckets := buffer[:0]
	for _, m := range members[:min(len(members), MaxPrefetch)] {
		if m.Key >= keys || p.tables[m.Key] == 0 || indexed[p.items[m.Key]] == nil {
			continue
		}
		if t := indexed[p.items[m.Key]].HintTable(p.tables[m.Key]); t != 0 {
			p.hashes[len(buckets)] = table.Hash(m.Name)
			buckets = append(buckets, table.HintBucket(t, p.hashes[len(buckets)]))
		}
	}
	if len(buckets) > 0 {
		arena.PrefetchAll(buckets)
		p.bucketsToItems(buckets)
		p.followPushedOn(buckets)
	}
}

// Package tracking is client-side caching: it remembers who read which keys, and pushes an invalidation
// when one changes. A client is told of a key once, until it reads it again.
package tracking

import (
	"bytes"
	"maps"
	"slices"
	"sync/atomic"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
)

// Table is what one server's clients have cached.
type Table struct {
	engine *command.Engine
	// readers is guarded by the partitions' locks.
	readers [keyspace.Partitions]map[string][]*Client
	// keys and items count the names in readers, and the clients under them.
	keys, items atomic.Int64

	// These change under the exclusive lock.
	clients       map[*Client]struct{}
	prefixes      map[string][]*Client
	prefixLengths map[int]int // how many clients' prefixes have each

	changes [][]change // by lane: what the transaction has for the broadcasts
}

type change struct {
	key []byte
	by  int64
}

// New returns an empty table.
func New(engine *command.Engine) *Table {
	t := &Table{
		engine: engine, clients: map[*Client]struct{}{}, prefixes: map[string][]*Client{}, prefixLengths: map[int]int{},
		changes: make([][]change, engine.Keyspace.Lanes()),
	}
	engine.Info.Add(info.Stats, t.report)
	engine.Config.Notify(func(old, next *config.Settings) {
		if old.TrackingTableMaxKeys != next.TrackingTableMaxKeys {
			go t.shrink()
		}
	})
	return t
}

func (t *Table) report(_ *keyspace.Tx, s *info.Section) {
	s.Int64("tracking_total_keys", t.keys.Load())
	s.Int64("tracking_total_items", t.items.Load())
	s.Int("tracking_total_prefixes", len(t.prefixes))
}

func (t *Table) remember(c *Client, k *keyspace.Key) {
	readers := &t.readers[k.Partition()]
	clients, known := (*readers)[string(k.Name)]
	if slices.Contains(clients, c) {
		return
	}
	if *readers == nil {
		*readers = map[string][]*Client{}
	}
	if !known {
		t.keys.Add(1)
	}
	current := append(slices.DeleteFunc(clients, func(other *Client) bool { return other.off }), c)
	(*readers)[string(k.Name)] = current
	t.items.Add(int64(len(current) - len(clients)))
}

func (t *Table) invalidate(partition int, key []byte, by int64) {
	clients, known := t.readers[partition][string(key)]
	if !known {
		return
	}
	delete(t.readers[partition], string(key))
	t.keys.Add(-1)
	t.items.Add(-int64(len(clients)))
	for _, c := range clients {
		if !c.off && c.wants(by) {
			c.send([][]byte{key})
		}
	}
}

// KeyChanged tells a key's readers, and notes the key for the broadcasts.
func (t *Table) KeyChanged(tx *keyspace.Tx, k *keyspace.Key) {
	t.invalidate(k.Partition(), k.Name, tx.Owner)
	if len(t.prefixes) > 0 {
		t.changes[tx.Lane()] = append(t.changes[tx.Lane()], change{slices.Clone(k.Name), tx.Owner})
	}
}

// Committed broadcasts a transaction's keys, in one message for each prefix.
func (t *Table) Committed(tx *keyspace.Tx) {
	changes := t.changes[tx.Lane()]
	if len(changes) == 0 {
		return
	}
	t.changes[tx.Lane()] = nil
	slices.SortFunc(changes, func(a, b change) int { return bytes.Compare(a.key, b.key) })
	for _, prefix := range t.prefixesOf(changes) {
		for _, c := range t.prefixes[prefix] {
			var keys [][]byte
			for _, changed := range changes {
				if bytes.HasPrefix(changed.key, []byte(prefix)) && c.wants(changed.by) && c.mayRead(changed.key) {
					keys = append(keys, changed.key)
				}
			}
			if keys != nil {
				c.send(slices.CompactFunc(keys, bytes.Equal))
			}
		}
	}
}

// prefixesOf returns, in order, the prefixes that some of the keys have. Its time does not depend on how
// many other prefixes there are.
func (t *Table) prefixesOf(changes []change) []string {
	found := map[string]struct{}{}
	for length := range t.prefixLengths {
		for _, changed := range changes {
			if length <= len(changed.key) && t.prefixes[string(changed.key[:length])] != nil {
				found[string(changed.key[:length])] = struct{}{}
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// Flushed tells every client to drop everything.
func (t *Table) Flushed(*keyspace.Tx) {
	for c := range t.clients {
		c.send(nil)
	}
	t.forgetKeys()
}

func (t *Table) forgetKeys() {
	clear(t.readers[:])
	t.keys.Store(0)
	t.items.Store(0)
}

func (t *Table) overLimit() bool {
	limit := int64(t.engine.Config.Current().TrackingTableMaxKeys)
	return limit > 0 && t.keys.Load() > limit
}

// shrink invalidates keys until the table is within tracking-table-max-keys. The caller holds no lock.
func (t *Table) shrink() {
	const perStep = 1024
	for t.overLimit() {
		t.engine.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) {
			limit := int64(tx.Settings.TrackingTableMaxKeys)
			// A little more goes than has to, or every next read would take the exclusive lock again.
			target := max(limit-min(limit/100, perStep/2), t.keys.Load()-perStep)
			for partition := 0; limit > 0 && t.keys.Load() > target; partition = (partition + 1) % keyspace.Partitions {
				for key := range t.readers[partition] {
					t.invalidate(partition, []byte(key), 0)
					break
				}
			}
		})
	}
}

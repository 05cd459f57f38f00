package keyspace

import (
	"testing"

	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/set"
)

func TestAHotKeysValueIsPrefetchedWhereverItLies(t *testing.T) {
	const count = 20_000
	newKeyspace(t).Access().Exclusively(func(tx *Tx) {
		for n := range count {
			set.At(tx.Create(&keyOf(n)[0], types.Set).Root()).Add([]byte("m"), set.Limits{})
		}
		var p Prefetcher
		missed := 0
		for n := range count {
			keys := keyOf(n)
			if p.Prefetch(tx, 0, keys, []Member{{Name: []byte("m")}}); p.tables[0] != *tx.Peek(&keys[0]).Root() {
				missed++
			}
		}
		// What is left is keys whose tag another in the bucket has too.
		if missed > count/35 {
			t.Errorf("the values of %d keys were not found", missed)
		}
	})
}

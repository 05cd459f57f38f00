package table

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/server/arena"
)

func keyFor(n int) []byte {
	if n%97 == 0 {
		return []byte(strings.Repeat("long", 80) + strconv.Itoa(n))
	}
	return []byte(strconv.Itoa(n))
}

// toggle inserts a key that is absent and removes one that is present.
func toggle(t *Table, key []byte) (inserted bool) {
	hash := Hash(key)
	if slot, item := t.Find(hash, key); slot != 0 {
		t.Remove(hash, slot)
		arena.Free(item)
		return false
	}
	item, _ := NewItem(key, 0)
	t.Insert(hash, item)
	return true
}

func TestAgreesWithAMapAndLeaksNothing(t *testing.T) {
	before := arena.Measure().Used
	random := rand.New(rand.NewPCG(1, 2))
	var table Table
	model := map[string]bool{}
	for range 100_000 {
		key := keyFor(random.IntN(30_000))
		if inserted := toggle(&table, key); inserted == model[string(key)] {
			t.Fatalf("key %q: inserted = %v", key, inserted)
		} else if inserted {
			model[string(key)] = true
		} else {
			delete(model, string(key))
		}
	}
	seen := 0
	for item := range table.All {
		if seen++; !model[string(Key(item))] {
			t.Fatalf("All gave %q", Key(item))
		}
	}
	if seen != len(model) || table.Len() != len(model) {
		t.Fatalf("All gave %d, Len %d, want %d", seen, table.Len(), len(model))
	}
	for key := range model {
		if toggle(&table, []byte(key)) {
			t.Fatalf("key %q was lost while shrinking", key)
		}
		if table.Len() == 10 && table.Size() > 1024 {
			t.Errorf("10 items take %d bytes", table.Size())
		}
	}
	table.Clear(nil)
	if after := arena.Measure().Used; after != before {
		t.Errorf("%d bytes leaked", after-before)
	}
}

func TestWalksMeetEveryLastingItemWhileTheTableChanges(t *testing.T) {
	const lasting, passing = 3000, 20_000
	steps := map[string]func(*Table, uint64, func(arena.Ref)) uint64{
		"Scan": (*Table).Scan,
		"Sweep": func(t *Table, cursor uint64, visit func(arena.Ref)) uint64 {
			return t.Sweep(cursor, false, func(s Slot) { visit(s.Item()) })
		},
	}
	for name, step := range steps {
		var table Table
		for n := range lasting {
			toggle(&table, keyFor(n))
		}
		seen, churn := map[string]int{}, 0
		for cursor := uint64(0); ; {
			if cursor = step(&table, cursor, func(item arena.Ref) { seen[string(Key(item))]++ }); cursor == 0 {
				break
			}
			for range map[string]int{"Scan": 100, "Sweep": 13_000}[name] {
				toggle(&table, keyFor(lasting+churn%passing))
				churn++
			}
		}
		for n := range lasting {
			if times := seen[string(keyFor(n))]; times == 0 || times > 1 && name == "Scan" {
				t.Fatalf("%s met key %d %d times", name, n, times)
			}
		}
		table.Clear(arena.Free)
	}
}

func TestMarksSurviveGrowthAndGuideSamples(t *testing.T) {
	var table Table
	defer table.Clear(arena.Free)
	for n := range 10_000 {
		item, _ := NewItem(keyFor(n), 0)
		table.Insert(Hash(keyFor(n)), item).SetMark(n < 5)
	}
	marked := 0
	table.Sample(true, func(s Slot) bool {
		marked++
		return true
	})
	if marked != 5 {
		t.Errorf("sampled %d marked items, want 5", marked)
	}
	if perItem := float64(table.Size()) / 10_000; perItem > 11 {
		t.Errorf("%.1f bytes per item", perItem)
	}
}

func TestAStaleHintIsNeverConfirmedWrongly(t *testing.T) {
	home := arena.New[Table]()
	table := arena.At[Table](home)
	defer arena.Free(home)
	defer table.Clear(arena.Free)
	random, hints, confirmed := rand.New(rand.NewPCG(3, 4)), map[int]Slot{}, 0
	for step := range 100_000 {
		n := random.IntN(1 + step%6000) // the table keeps growing and being rebuilt under the hints
		key := keyFor(n)
		slot, item := table.Find(Hash(key), key)
		if got := table.Confirm(hints[n], Hash(key), key); got != 0 {
			if confirmed++; got != item || hints[n] != slot {
				t.Fatalf("key %q was confirmed in the wrong place", key)
			}
		}
		hints[n], _, _, _ = HintItems(HintBucket(home, Hash(key)), Hash(key))
		toggle(table, keyFor(random.IntN(1+step%6000)))
	}
	if confirmed < 1000 {
		t.Errorf("only %d hints were confirmed", confirmed)
	}
}

func TestRandomIsFair(t *testing.T) {
	const items, draws = 50, 50_000
	var table Table
	defer table.Clear(arena.Free)
	for n := range items {
		toggle(&table, keyFor(n))
	}
	counts := map[arena.Ref]int{}
	for range draws {
		counts[table.Random().Item()]++
	}
	for item := range table.All {
		if got := counts[item]; got < draws/items*3/4 || got > draws/items*5/4 {
			t.Errorf("%q drawn %d times", Key(item), got)
		}
	}
}

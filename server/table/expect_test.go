package table

import (
	"strconv"
	"testing"

	"redkite.dev/redkite/server/arena"
)

func TestExpectKeepsItemsAndMarksAndSparesGrowth(t *testing.T) {
	var table Table
	defer table.Clear(arena.Free)
	add := func(from, to int) {
		for n := from; n < to; n++ {
			item, _ := NewItem([]byte(strconv.Itoa(n)), 0)
			table.Insert(Hash(Key(item)), item).SetMark(n%3 == 0)
		}
	}
	add(0, 5000)
	table.Expect(15_000)
	size := table.Size()
	if add(5000, 18_000); table.Size() != size {
		t.Errorf("the table grew from %d to %d bytes", size, table.Size())
	}
	for n := range 18_000 {
		key := []byte(strconv.Itoa(n))
		if slot, _ := table.Find(Hash(key), key); slot == 0 || slot.Marked() != (n%3 == 0) {
			t.Fatalf("%s is missing or has the wrong mark", key)
		}
	}
}

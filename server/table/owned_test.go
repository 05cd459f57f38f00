package table

import (
	"strconv"
	"testing"

	"redkite.dev/redkite/server/arena"
)

func TestACloneOutlivesItsSource(t *testing.T) {
	for _, count := range []int{0, 1, 300, 4300, 20_000} {
		var source Table
		for i := range count {
			key := []byte(strconv.Itoa(i))
			item, _ := NewItem(key, 0)
			source.Insert(Hash(key), item)
		}
		clone, size := source.Clone(), source.SizeWithItems(0)
		source.Clear(arena.Free)
		if clone.Len() != count || clone.SizeWithItems(0) != size {
			t.Errorf("%d items of %d bytes became %d of %d", count, size, clone.Len(), clone.SizeWithItems(0))
		}
		for i := range count {
			key := []byte(strconv.Itoa(i))
			slot, item := clone.Find(Hash(key), key)
			if item == 0 {
				t.Fatalf("%s of %d is missing", key, count)
			}
			clone.Remove(Hash(key), slot)
			arena.Free(item)
		}
		clone.Clear(nil)
	}
}

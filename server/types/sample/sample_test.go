package sample

import (
	"strconv"
	"testing"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/table"
	"redkite.dev/redkite/server/types/listpack"
)

func TestDrawsAreFairAndDistinctWhenAsked(t *testing.T) {
	const n, drawsEach = 40, 300
	var items table.Table
	defer items.Clear(arena.Free)
	pack := listpack.Start(nil)
	for i := range n {
		key := []byte(strconv.Itoa(i))
		item, _ := table.NewItem(key, 0)
		items.Insert(table.Hash(key), item)
		pack = pack.Append(listpack.Int(int64(i)), listpack.Int(-1))
	}
	sources := map[string]func(count int, yield func(int) bool){
		"indexes": func(count int, yield func(int) bool) { Indexes(n, count, yield) },
		"pack": func(count int, yield func(int) bool) {
			Pack(pack, 2, count, func(at int) bool { return yield(int(pack.At(at).Int())) })
		},
		"table": func(count int, yield func(int) bool) {
			Table(&items, count, func(item arena.Ref) bool {
				i, _ := strconv.Atoi(string(table.Key(item)))
				return yield(i)
			})
		},
	}
	for name, draw := range sources {
		for _, count := range []int{1, -1, 4, 20, n, 100, -100} {
			var total [n]int
			for range drawsEach * n / Size(count, n) {
				drawn, distinct := 0, map[int]bool{}
				draw(count, func(i int) bool {
					drawn++
					total[i]++
					distinct[i] = true
					return true
				})
				if drawn != Size(count, n) || count > 0 && len(distinct) != drawn {
					t.Fatalf("%s, count %d: drew %d, %d distinct", name, count, drawn, len(distinct))
				}
			}
			for i, times := range total {
				if times < drawsEach/2 || times > drawsEach*3/2 { // over eight standard deviations
					t.Errorf("%s, count %d: %d came %d times, want about %d", name, count, i, times, drawsEach)
				}
			}
		}
	}
}

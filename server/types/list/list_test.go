package list

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/listpack"
)

var _ types.Ops = Ops{}

func text(e listpack.Element) string { return string(e.AppendText(nil)) }

// trial applies the same random operations to a list and to a slice.
type trial struct {
	*testing.T
	*rand.Rand
	limit  Limit
	values []string
	root   arena.Ref
	model  []string
}

func (t *trial) value() string {
	if t.IntN(400) == 0 {
		return strings.Repeat("h", []int{3000, 5000, 13000, 40000}[t.IntN(4)])
	}
	return t.values[t.IntN(len(t.values))]
}

// matches returns the indexes of a value in the model, nearest to an end first.
func (t *trial) matches(from End, value string, within int) (indexes []int) {
	for seen := range min(within, len(t.model)) {
		if from == Tail {
			seen = len(t.model) - 1 - seen
		}
		if t.model[seen] == value {
			indexes = append(indexes, seen)
		}
	}
	return indexes
}

func (t *trial) step(growing bool) {
	l, end, value, n := At(&t.root), End(t.IntN(2)), t.value(), len(t.model)
	switch op := t.IntN(12); {
	case n == 0 || op == 0 || (growing && op < 4):
		values := make([][]byte, 1+t.IntN(40))
		for i := range values {
			value = t.value()
			values[i] = []byte(value)
			t.model = slices.Insert(t.model, int(end)*len(t.model), value)
		}
		l.Push(end, t.limit, values...)
	case op < 6:
		dropped := t.IntN(min(n, []int{3, 30, 200}[t.IntN(2)+btoi(!growing)]) + 1)
		l.Drop(end, dropped, t.limit)
		t.model = slices.Delete(t.model, int(end)*(n-dropped), int(end)*(n-dropped)+dropped)
	case op == 6:
		to, moved := End(t.IntN(2)), t.model[int(end)*(n-1)]
		l.Move(end, l, to, t.limit)
		t.model = slices.Insert(t.model[1-int(end):n-int(end)], int(to)*(n-1), moved)
	case op == 7:
		i := t.IntN(n)
		l.Set(i, []byte(value), t.limit)
		t.model[i] = value
	case op < 10:
		i := t.IntN(n + 1)
		l.Insert(i, []byte(value), t.limit)
		t.model = slices.Insert(t.model, i, value)
	case op == 10:
		most := []int{1, 3, 1 << 40}[t.IntN(2)+btoi(!growing)]
		doomed := t.matches(end, value, n)
		doomed = doomed[:min(most, len(doomed))]
		if got := l.Remove(end, []byte(value), most, t.limit); got != len(doomed) {
			t.Fatalf("Remove = %d, want %d", got, len(doomed))
		}
		slices.Sort(doomed)
		for _, i := range slices.Backward(doomed) {
			t.model = slices.Delete(t.model, i, i+1)
		}
	default:
		within := t.IntN(2 * n)
		var got []int
		l.Search(end, []byte(value), within, func(i int) bool { got = append(got, i); return true })
		if want := t.matches(end, value, within); !slices.Equal(got, want) {
			t.Fatalf("Search = %v, want %v", got, want)
		}
	}
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (t *trial) spotCheck() {
	l, n := At(&t.root), len(t.model)
	if l.Len() != n || (n == 0) != (t.root == 0) {
		t.Fatalf("Len = %d with root %d, want %d", l.Len(), t.root, n)
	}
	if n == 0 {
		return
	}
	i := t.IntN(n)
	cursor := l.Before(i)
	if text(cursor.Next()) != t.model[i] || text(l.Peek(Head)) != t.model[0] || text(l.Peek(Tail)) != t.model[n-1] {
		t.Fatalf("element %d or an end is wrong", i)
	}
}

func (t *trial) checkAll() {
	l := At(&t.root)
	forward, backward := l.From(Head), l.From(Tail)
	for i, want := range t.model {
		if text(forward.Away(Head)) != want || text(backward.Away(Tail)) != t.model[len(t.model)-1-i] {
			t.Fatalf("element %d from an end is wrong", i)
		}
	}
	if d := l.large(); d != nil {
		for _, c := range d.chunks() {
			if c.count == 0 || (c.count > 1 && c.size() > maxChunk) {
				t.Fatalf("a chunk has %d elements in %d bytes", c.count, c.size())
			}
		}
	}
}

// rebuild replaces the list by a copy, made in one of the ways that there are.
func (t *trial) rebuild() {
	old := t.root
	switch t.IntN(3) {
	case 0:
		t.root = Ops{}.Clone(old)
	case 1:
		t.root = 0
		var buffer []byte
		for i := range At(&old).PieceCount() {
			piece, packed := At(&old).Piece(i, &buffer)
			if !packed {
				At(&t.root).Push(Tail, t.limit, piece)
				continue
			}
			p, err := listpack.Validate(piece)
			if err != nil {
				t.Fatal(err)
			}
			At(&t.root).AppendPack(p, t.limit)
		}
	default:
		arena.BeginCompaction()
		for cursor := (Ops{}).Compact(&t.root, 0); cursor != 0; {
			cursor = Ops{}.Compact(&t.root, cursor)
		}
		arena.EndCompaction()
		return
	}
	Ops{}.Free(old)
}

func TestRandomOperationsMatchASlice(t *testing.T) {
	for seed, limit := range []Limit{-2, -1, -5, 0, 4, 128, -1, 2} {
		before := arena.Measure().Used
		trial := trial{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 0)), limit: limit}
		for i := range 4 {
			trial.values = append(trial.values, strconv.Itoa(i*5000), strings.Repeat("v", i*i*20))
		}
		if seed >= 6 { // one length, so that most chunks have a stride
			trial.values = []string{strings.Repeat("a", 90), strings.Repeat("b", 90), strings.Repeat("c", 90)}
		}
		for i := range 3000 {
			trial.step(i%1000 < 600)
			trial.spotCheck()
			if i%100 == 0 && trial.root != 0 {
				trial.checkAll()
				trial.rebuild()
				trial.checkAll()
			}
		}
		if used := int(arena.Measure().Used - before); trial.root != 0 && (Ops{}).Size(trial.root, 0) != used {
			t.Errorf("limit %d: Size = %d, but %d bytes are in use", limit, Ops{}.Size(trial.root, 0), used)
		}
		At(&trial.root).clear()
		if leaked := arena.Measure().Used - before; leaked != 0 {
			t.Errorf("limit %d: leaked %d bytes", limit, leaked)
		}
	}
}

func TestManyEmptyElementsMakeAListLarge(t *testing.T) {
	var root arena.Ref
	l := At(&root)
	defer l.clear()
	l.Push(Head, -5, make([][]byte, 100_000)...)
	if encoding := (Ops{}).Encoding(root); encoding != "quicklist" || l.Len() != 100_000 {
		t.Errorf("%d elements in a %s", l.Len(), encoding)
	}
}

func TestALongListWastesLittle(t *testing.T) {
	const n = 200_000
	value := []byte("sixteen byte val")
	var root arena.Ref
	l := At(&root)
	defer l.clear()
	for i := range n {
		l.Push(End(i%2), -2, value)
	}
	if size, bare := (Ops{}).Size(root, 0), n*listpack.Of(value).Size(); size > bare+bare/80 {
		t.Errorf("%d bytes hold %d of elements", size, bare)
	}
	if allocations := testing.AllocsPerRun(1000, func() {
		l.Push(Tail, -2, value)
		l.Remove(Head, value, 1, -2)
		l.Search(Tail, value, n, func(int) bool { return false })
	}); allocations != 0 {
		t.Errorf("%v allocations on the Go heap", allocations)
	}
}

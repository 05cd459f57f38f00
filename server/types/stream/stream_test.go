package stream

import (
	"cmp"
	"maps"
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

func compareIDs(a, b ID) int { return cmp.Or(cmp.Compare(a.Ms, b.Ms), cmp.Compare(a.Seq, b.Seq)) }

func failOnLeak(t *testing.T) {
	before := arena.Measure().Used
	t.Cleanup(func() {
		if leaked := arena.Measure().Used - before; leaked != 0 {
			t.Errorf("leaked %d bytes", leaked)
		}
	})
}

func TestTreeMatchesASortedSlice(t *testing.T) {
	failOnLeak(t)
	random := rand.New(rand.NewPCG(1, 1))
	var (
		tr    tree[uint64]
		model []ID
	)
	for i := range 60_000 {
		id := ID{Ms: random.Uint64N(20_000)}
		growing := i%20_000 < 8_000
		if len(model) > 0 && random.IntN(3) == 0 && growing {
			id = ID{Ms: model[len(model)-1].Ms + 1}
		} else if len(model) > 0 && !growing && i%8 != 0 {
			id = model[random.IntN(len(model))*random.IntN(2)]
		}
		at, present := slices.BinarySearchFunc(model, id, compareIDs)
		if later := tr.from(id); (at == len(model)) != (len(later) == 0) || (len(later) > 0 && later[0].id != model[at]) {
			t.Fatalf("step %d: from(%v) is wrong", i, id)
		}
		if floor := tr.floor(id); !present && ((at == 0) != (floor == nil) || (at > 0 && floor.id != model[at-1])) {
			t.Fatalf("step %d: floor(%v) is wrong", i, id)
		}
		if growing {
			value, added := tr.insert(id)
			if *value = id.Ms; added == present {
				t.Fatalf("step %d: insert(%v) added = %v", i, id, added)
			} else if added {
				model = slices.Insert(model, at, id)
			}
		} else if value, found := tr.remove(id); found != present || (found && value != id.Ms) {
			t.Fatalf("step %d: remove(%v) = %d, %v", i, id, value, found)
		} else if found {
			model = slices.Delete(model, at, at+1)
		}
	}
	for _, id := range model {
		tr.remove(id)
	}
}

type modelEntry struct {
	id     ID
	fields string
}

type modelDelivery struct {
	owner string // empty if released
	time  int64
	turn  int
}

// trial applies the same random operations to a stream with one group, and to plain Go values.
type trial struct {
	*testing.T
	*rand.Rand
	limits  NodeLimits
	root    arena.Ref
	entries []modelEntry
	pending map[ID]modelDelivery
}

var groupName = []byte("group")

func (t *trial) someID() ID {
	if len(t.entries) > 0 && t.IntN(4) > 0 {
		return t.entries[t.IntN(len(t.entries))].id
	}
	return ID{t.Uint64N(At(t.root).LastID.Ms + 2), t.Uint64N(3)}
}

func (t *trial) add() {
	s := At(t.root)
	id, _ := s.LastID.Next()
	if t.IntN(2) == 0 {
		id = ID{id.Ms + 1 + t.Uint64N(300), t.Uint64N(3)}
	}
	var fields []string
	for i := range 1 + t.IntN(2)*t.IntN(2)*t.IntN(25) {
		fields = append(fields, strconv.Itoa(i), strings.Repeat("7", t.IntN(30)))
	}
	var raw [][]byte
	for _, field := range fields {
		raw = append(raw, []byte(field))
	}
	s.Add(id, raw, t.limits)
	t.entries = append(t.entries, modelEntry{id, strings.Join(fields, " ")})
}

func (t *trial) trim() {
	trimming := Trimming{MaxLen: max(len(t.entries)-t.IntN(30), 0), References: References(t.IntN(3))}
	if len(t.entries) > 0 && t.IntN(2) == 0 {
		trimming.ByID, trimming.MinID = true, t.entries[t.IntN(min(len(t.entries), 30))].id
	}
	length := len(t.entries)
	before := length
	got := At(t.root).Trim(&trimming, func(ID) {})
	if trimming.References == OnlyAcked { // it looks no further than the node in which the limit falls
		trimming.MaxLen = max(trimming.MaxLen, before-got)
	}
	t.entries = slices.DeleteFunc(t.entries, func(e modelEntry) bool {
		_, pending := t.pending[e.id]
		wanted := (trimming.ByID && e.id.Less(trimming.MinID)) || (!trimming.ByID && length > trimming.MaxLen)
		if !wanted || (pending && trimming.References == OnlyAcked) {
			return false
		}
		length--
		return true
	})
	if got != before-length {
		t.Fatalf("Trim(%+v) = %d, want %d", trimming, got, before-length)
	}
}

func (t *trial) step(turn int) {
	s, id := At(t.root), t.someID()
	g := s.Group(groupName)
	name := strconv.Itoa(t.IntN(5))
	switch op := t.IntN(100); {
	case op < 50:
		t.add()
	case op < 58:
		n := len(t.entries)
		t.entries = slices.DeleteFunc(t.entries, func(e modelEntry) bool { return e.id == id })
		if s.Delete(id) != (n > len(t.entries)) {
			t.Fatalf("Delete(%v) is wrong", id)
		}
	case op < 60:
		t.trim()
	case op < 80:
		g.AddConsumer([]byte(name), 1)
		t.pending[id] = modelDelivery{name, 1 + t.Int64N(9), turn}
		g.Assign(id, g.Consumer([]byte(name)), t.pending[id].time)
	case op < 84:
		t.pending[id] = modelDelivery{turn: turn}
		g.Assign(id, nil, 0)
	case op < 94:
		if _, pending := t.pending[id]; g.Ack(id) != pending {
			t.Fatalf("Ack(%v) is wrong", id)
		}
		delete(t.pending, id)
	case op == 94 && g.Consumer([]byte(name)) != nil:
		g.RemoveConsumer(g.Consumer([]byte(name)))
		maps.DeleteFunc(t.pending, func(_ ID, d modelDelivery) bool { return d.owner == name })
	default:
		t.checkRange(id, t.someID())
	}
}

func collect(c *Cursor) (entries []modelEntry) {
	for c.Next() {
		var fields []string
		for range c.Fields {
			name, value := c.Entry.Next()
			fields = append(fields, string(name.AppendText(nil)), string(value.AppendText(nil)))
		}
		entries = append(entries, modelEntry{c.ID, strings.Join(fields, " ")})
	}
	return entries
}

func (t *trial) checkRange(first, last ID) {
	s := At(t.root)
	want := slices.DeleteFunc(slices.Clone(t.entries), func(e modelEntry) bool { return e.id.Less(first) || last.Less(e.id) })
	var c, seeker Cursor
	if c.Forward(s, first, last); !slices.Equal(collect(&c), want) {
		t.Fatalf("the range %v to %v is wrong", first, last)
	}
	for _, e := range want {
		if !seeker.Seek(s, e.id) || seeker.ID != e.id {
			t.Fatalf("Seek missed %v", e.id)
		}
	}
	slices.Reverse(want)
	if c.Backward(s, first, last); !slices.Equal(collect(&c), want) {
		t.Fatalf("the range %v down to %v is wrong", last, first)
	}
	if s.Len() != len(t.entries) || (s.Len() > 0 && s.FirstID() != t.entries[0].id) {
		t.Fatalf("Len = %d, FirstID = %v", s.Len(), s.FirstID())
	}
}

func (t *trial) checkGroup() {
	g := At(t.root).Group(groupName)
	want := slices.SortedFunc(maps.Keys(t.pending), func(a, b ID) int {
		return cmp.Or(cmp.Compare(t.pending[a].time, t.pending[b].time), cmp.Compare(t.pending[a].turn, t.pending[b].turn))
	})
	var got []ID
	g.WalkOldest(func(id ID, _ int64) bool { got = append(got, id); return true })
	if !slices.Equal(got, want) || !slices.Equal(g.Released(), want[:g.ReleasedCount()]) {
		t.Fatal("the pending entries are not in the order of their delivery")
	}
	owned := 0
	for c := range g.Consumers {
		g.WalkPending(c, ID{}, func(id ID, d *Delivery) bool {
			if owned++; d.Owner() != c || t.pending[id].owner != string(c.Name()) {
				t.Fatalf("%v has the wrong owner", id)
			}
			return true
		})
	}
	if owned+g.ReleasedCount() != len(t.pending) {
		t.Fatalf("%d owned and %d released entries, want %d in all", owned, g.ReleasedCount(), len(t.pending))
	}
}

// rebuild clones the stream and compacts the clone over the holes that the original leaves.
func (t *trial) rebuild() {
	old := t.root
	t.root = Ops{}.Clone(old)
	Ops{}.Free(old)
	arena.BeginCompaction()
	for cursor := (Ops{}).Compact(&t.root, 0); cursor != 0; {
		cursor = Ops{}.Compact(&t.root, cursor)
	}
	arena.EndCompaction()
}

func TestRandomOperationsMatchAModel(t *testing.T) {
	failOnLeak(t)
	for seed, limits := range []NodeLimits{{4096, 100}, {0, 1}, {0, 4}, {0, 0}} {
		before := arena.Measure().Used
		trial := trial{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 0)), limits: limits, root: New(), pending: map[ID]modelDelivery{}}
		At(trial.root).AddGroup(groupName, MaxID, Unknown)
		for i := range 3000 {
			if trial.step(i); i%300 == 0 {
				trial.checkGroup()
				trial.rebuild()
				trial.checkRange(ID{}, MaxID)
				trial.checkGroup()
			}
		}
		if size, used := (Ops{}).Size(trial.root, 0), int(arena.Measure().Used-before); size != used {
			t.Errorf("%+v: Size = %d, but %d bytes are in use", limits, size, used)
		}
		At(trial.root).RemoveGroup(At(trial.root).Group(groupName))
		Ops{}.Free(trial.root)
	}
}

func FuzzAppendNode(f *testing.F) {
	root := New()
	for i, name := range []string{"a", "a", "b"} {
		At(root).Add(ID{1, uint64(i)}, [][]byte{[]byte(name), []byte("value")}, NodeLimits{})
	}
	At(root).Delete(ID{1, 1})
	for _, p := range At(root).Nodes {
		f.Add(slices.Clone([]byte(p)))
	}
	Ops{}.Free(root)
	f.Fuzz(func(t *testing.T, b []byte) {
		root := New()
		defer Ops{}.Free(root)
		s := At(root)
		if p, err := listpack.Validate(b); err != nil || s.AppendNode(ID{1, 0}, p) != nil {
			return
		}
		var c Cursor
		c.Backward(s, ID{}, MaxID)
		for _, e := range collect(&c) {
			s.Delete(e.id)
		}
		if s.Len() != 0 || s.NodeCount() != 0 {
			t.Errorf("%d entries in %d nodes are out of reach", s.Len(), s.NodeCount())
		}
	})
}

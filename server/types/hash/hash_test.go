package hash

import (
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/types/listpack"
)

type record struct {
	value    string
	deadline int64
}

type model map[string]record

func (m model) earliestAndExpired(now int64) (earliest int64, expired int) {
	for _, r := range m {
		if r.deadline != None && (earliest == None || r.deadline < earliest) {
			earliest = r.deadline
		}
		if Expired(r.deadline, now) {
			expired++
		}
	}
	return earliest, expired
}

func expect(t *testing.T, what string, entries func(func(Entry) bool), want model) {
	t.Helper()
	got, n := model{}, 0
	for e := range entries {
		got[string(e.Field)] = record{string(e.Value), e.Deadline}
		n++
	}
	if n != len(want) || !maps.Equal(got, want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func TestAgainstModel(t *testing.T) {
	before := arena.Measure().Used
	for seed := range uint64(40) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) { runModel(t, seed) })
	}
	if leaked := arena.Measure().Used - before; leaked != 0 {
		t.Errorf("%d bytes leaked", leaked)
	}
}

func runModel(t *testing.T, seed uint64) {
	rng := rand.New(rand.NewPCG(seed, 0))
	universe, steps, longest := []int{3, 14, 40}[seed%3], 800, []int{20, 20, 20, 300}[seed%4]
	if seed == 0 {
		universe, steps = 8000, 14000 // several chunks of deadlines
	}
	limits, timed := Limits{Entries: 16, Value: 20}, seed%5 != 4
	var root arena.Ref
	h, want := At(&root), model{}
	for range steps {
		n := rng.IntN(universe)
		field := []byte(strings.Repeat("f", n%2) + strconv.Itoa(n))
		value := []string{strconv.Itoa(rng.IntN(1 << 20)), strings.Repeat("v", rng.IntN(longest))}[rng.IntN(2)]
		deadline := None
		if timed && rng.IntN(4) > 0 {
			deadline = 1 + rng.Int64N(1000)
		}
		old, had := want[string(field)]
		var scratch listpack.Scratch
		if value, deadline, found := h.Get(field, &scratch); found != had || (record{string(value), deadline}) != old {
			t.Fatalf("Get(%q) = %q, %d, %v, want %v", field, value, deadline, found, old)
		}
		switch op := rng.IntN(400); {
		case op < 220:
			if want[string(field)] = (record{value, deadline}); op < 50 {
				want[string(field)], deadline = record{value, old.deadline}, Keep
			}
			if h.Set(field, []byte(value), deadline, limits) == had {
				t.Fatalf("Set(%q) with had=%v", field, had)
			}
		case op < 320:
			if h.SetDeadline(field, deadline); had {
				want[string(field)] = record{old.value, deadline}
			}
		case op < 395 || root == 0:
			if delete(want, string(field)); h.Delete(field) != had {
				t.Fatalf("Delete(%q) with had=%v", field, had)
			}
		case op < 399:
			expire(t, h, want, rng.Int64N(int64(10+2000/universe)))
		default:
			h.replace(Ops{}.Clone(root))
			arena.BeginCompaction()
			for cursor := (Ops{}).Compact(&root, 0); cursor != 0; {
				cursor = Ops{}.Compact(&root, cursor)
			}
			arena.EndCompaction()
		}
		if h.Len() != len(want) || (root == 0) != (len(want) == 0) {
			t.Fatalf("Len is %d, want %d", h.Len(), len(want))
		}
	}
	expect(t, "All", h.All, want)
	expect(t, "Sample", func(yield func(Entry) bool) { h.Sample(len(want)+1, yield) }, want)
	expect(t, "Scan", func(yield func(Entry) bool) {
		visit := func(e Entry) { yield(e) }
		for cursor := h.Scan(0, visit); cursor != 0; {
			cursor = h.Scan(cursor, visit)
		}
	}, want)
	live := maps.Clone(want)
	maps.DeleteFunc(live, func(_ string, r record) bool { return Expired(r.deadline, 500) })
	expect(t, "Live", func(yield func(Entry) bool) {
		h.Live(500, func(field, value []byte) { yield(Entry{field, value, want[string(field)].deadline}) })
	}, live)
	expire(t, h, want, 900)
	expect(t, "All after expiry", h.All, want)
	h.Clear()
}

func expire(t *testing.T, h Hash, want model, now int64) {
	t.Helper()
	earliest, expired := want.earliestAndExpired(now)
	if h.Earliest() != earliest || h.CountExpired(now) != expired {
		t.Fatalf("earliest %d with %d expired, want %d with %d", h.Earliest(), h.CountExpired(now), earliest, expired)
	}
	for range expired {
		field, popped := h.PopExpired(nil, now)
		deadline := want[string(field)].deadline
		if !popped || !Expired(deadline, now) || deadline < earliest {
			t.Fatalf("popped %q (%v) with deadline %d after %d", field, popped, deadline, earliest)
		}
		earliest = deadline
		delete(want, string(field))
	}
	if field, popped := h.PopExpired(nil, now); popped {
		t.Fatalf("popped %q, which is not due", field)
	}
}

package set

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/server/arena"
)

type model map[string]bool

var testLimits = Limits{IntsetEntries: 24, ListpackEntries: 16, ListpackValue: 20}

func checkLeaks(t *testing.T) {
	before := arena.Measure().Used
	t.Cleanup(func() {
		if leaked := arena.Measure().Used - before; leaked != 0 {
			t.Errorf("%d bytes leaked", leaked)
		}
	})
}

func expect(t *testing.T, what string, members func(func([]byte) bool), want model) {
	t.Helper()
	var got []string
	for member := range members {
		got = append(got, string(member))
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(maps.Keys(want))) {
		t.Fatalf("%s: got %q, want %v", what, got, want)
	}
}

// drawer returns members from a universe that keeps a set in one encoding or takes it across.
func drawer(rng *rand.Rand) func() []byte {
	universe, texts := []int{5, 20, 60, 3000}[rng.IntN(4)], rng.IntN(3)
	return func() []byte {
		n := rng.IntN(universe)
		switch {
		case texts > 0 && n%5 == 0:
			return []byte("0" + strconv.Itoa(n))
		case texts > 1 && n%19 == 1:
			return []byte(strings.Repeat("m", n-1))
		}
		return []byte(strconv.Itoa((n - 3) << (n % 4 * 14)))
	}
}

func TestAgainstModel(t *testing.T) {
	checkLeaks(t)
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var root arena.Ref
		s, want, draw := At(&root), model{}, drawer(rng)
		for range 1500 {
			member := draw()
			had := want[string(member)]
			switch op := rng.IntN(200); {
			case op < 100:
				if want[string(member)] = true; s.Add(member, testLimits) == had {
					t.Fatalf("seed %d: Add(%q) with had=%v", seed, member, had)
				}
			case op < 150:
				if delete(want, string(member)); s.Remove(member) != had {
					t.Fatalf("seed %d: Remove(%q) with had=%v", seed, member, had)
				}
			case op < 180 || root == 0:
				if s.Contains(member) != had {
					t.Fatalf("seed %d: Contains(%q) with had=%v", seed, member, had)
				}
			case op < 198:
				popped := string(s.Pop(nil))
				if !want[popped] {
					t.Fatalf("seed %d: popped %q", seed, popped)
				}
				delete(want, popped)
			default:
				s.replace(Ops{}.Clone(root))
				arena.BeginCompaction()
				for cursor := (Ops{}).Compact(&root, 0); cursor != 0; {
					cursor = Ops{}.Compact(&root, cursor)
				}
				arena.EndCompaction()
			}
			if s.Len() != len(want) || (root == 0) != (len(want) == 0) {
				t.Fatalf("seed %d: Len is %d, want %d", seed, s.Len(), len(want))
			}
		}
		expect(t, "All", s.All, want)
		expect(t, "Sample", func(yield func([]byte) bool) { s.Sample(len(want)+1, yield) }, want)
		expect(t, "Scan", func(yield func([]byte) bool) {
			visit := func(member []byte) { yield(member) }
			for cursor := s.Scan(0, visit); cursor != 0; {
				cursor = s.Scan(cursor, visit)
			}
		}, want)
		s.Clear()
	}
}

func TestAlgebra(t *testing.T) {
	checkLeaks(t)
	for seed := range uint64(150) {
		rng := rand.New(rand.NewPCG(seed, 1))
		draw, n := drawer(rng), []int{1, 2, 3, 30}[rng.IntN(4)]
		sets, models := make([]Set, n), make([]model, n)
		for i := range sets {
			sets[i], models[i] = At(new(arena.Ref)), model{}
			for range rng.IntN(400/(1+i*i) + 1) {
				member := draw()
				sets[i].Add(member, testLimits)
				models[i][string(member)] = true
			}
		}
		if repeated := rng.IntN(2 * n); repeated < n {
			sets, models = append(sets, sets[repeated]), append(models, models[repeated])
		}
		union, common, rest := model{}, maps.Clone(models[0]), maps.Clone(models[0])
		for i, m := range models {
			maps.Copy(union, m)
			maps.DeleteFunc(common, func(member string, _ bool) bool { return !m[member] })
			maps.DeleteFunc(rest, func(member string, _ bool) bool { return i > 0 && m[member] })
		}
		check := func(name string, fill func(Set, []Set, Limits), want model) {
			result := At(new(arena.Ref))
			defer result.Clear()
			fill(result, slices.Clone(sets), testLimits)
			expect(t, name, result.All, want)
		}
		check("union", Set.Union, union)
		check("intersection", Set.Intersection, common)
		check("difference", Set.Difference, rest)
		for _, s := range sets {
			s.Clear()
		}
	}
}

func TestEncodings(t *testing.T) {
	checkLeaks(t)
	limits := Limits{IntsetEntries: 4, ListpackEntries: 3, ListpackValue: 3}
	for batches, want := range map[string]Encoding{
		"1 2 3 4": Intset, "1 2 3 4,5": Hashtable, "1 1 1 1 1": Hashtable, "1 2,a": Listpack, "1 2 3,a": Hashtable,
		"1000,a": Hashtable, "abc 01 -0": Listpack, "abcd": Hashtable, "a b c,c": Listpack, "a,a a a a": Hashtable,
	} {
		s := At(new(arena.Ref))
		for batch := range strings.SplitSeq(batches, ",") {
			var members [][]byte
			for member := range strings.FieldsSeq(batch) {
				members = append(members, []byte(member))
			}
			s.AddAll(members, limits)
		}
		if s.Encoding() != want {
			t.Errorf("%s: encoding %d, want %d", batches, s.Encoding(), want)
		}
		s.Clear()
	}
}

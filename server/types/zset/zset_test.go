package zset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/listpack"
)

var (
	_ types.Ops     = Ops{}
	_ types.Indexed = Ops{}

	defaults = Limits{Entries: 128, Value: 64}
)

// model is a sorted set the plain way.
type model struct {
	scores  map[string]float64
	ordered []Entry
}

func (m *model) rank(member []byte) int {
	rank, _ := slices.BinarySearchFunc(m.ordered, Entry{member, m.scores[string(member)]}, Compare)
	return rank
}

func (m *model) remove(member []byte) bool {
	_, found := m.scores[string(member)]
	if found {
		m.removeSpan(Span{m.rank(member), m.rank(member) + 1})
	}
	return found
}

func (m *model) removeSpan(span Span) {
	for _, e := range m.ordered[span.From:span.To] {
		delete(m.scores, string(e.Member))
	}
	m.ordered = slices.Delete(m.ordered, span.From, span.To)
}

func (m *model) set(member []byte, score float64) {
	m.remove(member)
	m.scores[string(member)] = score
	m.ordered = slices.Insert(m.ordered, m.rank(member), Entry{member, score})
}

func (m *model) count(below func(Entry) bool) int {
	n, _ := slices.BinarySearchFunc(m.ordered, 0, func(e Entry, _ int) int {
		if below(e) {
			return -1
		}
		return 1
	})
	return n
}

func expectSpan(t *testing.T, s Set, m *model, span Span, direction Direction) {
	t.Helper()
	want := slices.Clone(m.ordered[span.From:span.To])
	if direction == Descending {
		slices.Reverse(want)
	}
	var c Cursor
	seen := 0
	for c.Open(s, span, direction); c.Next(); seen++ {
		if Compare(Entry{c.Member(), c.Score()}, want[seen]) != 0 {
			t.Fatalf("entry %d of %v is %q %v, want %q %v", seen, span, c.Member(), c.Score(), want[seen].Member, want[seen].Score)
		}
	}
	if seen != len(want) || s.Len() != len(m.ordered) {
		t.Fatalf("walked %d of %d, want %d of %d", seen, s.Len(), len(want), len(m.ordered))
	}
}

func expectNoLeak(t *testing.T) {
	before := arena.Measure().Used
	t.Cleanup(func() {
		if leaked := arena.Measure().Used - before; leaked != 0 && !t.Failed() {
			t.Errorf("leaked %d bytes", leaked)
		}
	})
}

var scorings = map[string]func(rng *rand.Rand, step int) float64{
	"equal":   func(*rand.Rand, int) float64 { return 7 },
	"few":     func(rng *rand.Rand, _ int) float64 { return float64(rng.IntN(9) - 4) },
	"uniform": func(rng *rand.Rand, _ int) float64 { return rng.Float64() },
	"rising":  func(_ *rand.Rand, step int) float64 { return 1.7e12 + float64(step) },
	"falling": func(_ *rand.Rand, step int) float64 { return -float64(step) / 4 },
	"wild": func(rng *rand.Rand, _ int) float64 {
		return math.Ldexp(rng.Float64()-0.5, rng.IntN(2400)-1200) // with both zeros and both infinities
	},
}

func TestAgainstModel(t *testing.T) {
	for name, scoring := range scorings {
		for _, members := range []int{100, 5000} {
			t.Run(fmt.Sprint(name, members), func(t *testing.T) {
				expectNoLeak(t)
				exercise(t, members, scoring, name == "equal")
			})
		}
	}
}

func exercise(t *testing.T, members int, scoring func(*rand.Rand, int) float64, lexical bool) {
	rng := rand.New(rand.NewPCG(1, uint64(members)))
	var root arena.Ref
	s, m := At(&root), &model{scores: map[string]float64{}}
	draw := func() []byte {
		n := rng.IntN(members)
		return []byte(strings.Repeat("m", n%3*n%40) + strconv.Itoa(n))
	}
	steps := 2000 + 3*members
	for step := range steps {
		member, score := draw(), scoring(rng, step)
		old, present := m.scores[string(member)]
		from := rng.IntN(s.Len() + 1)
		span := Span{from, min(s.Len(), from+rng.IntN(90))}
		switch growing := step < steps*2/3; {
		case rng.IntN(10) == 0 || !growing && rng.IntN(2) == 0:
			if got := s.Remove(member); got != m.remove(member) {
				t.Fatalf("Remove(%q) = %v", member, got)
			}
		case !growing && rng.IntN(20) == 0:
			s.RemoveSpan(span)
			m.removeSpan(span)
		default:
			if _, outcome := s.Add(member, score, 0, defaults); (outcome == Added) == present || (outcome == Updated) != (present && old != score) {
				t.Fatalf("Add(%q, %v) = %v", member, score, outcome)
			}
			m.set(member, score)
		}
		if step%8 == 0 {
			expectSearches(t, s, m, draw(), scoring(rng, rng.IntN(step+1)), lexical)
			expectSpan(t, s, m, Span{min(span.From, s.Len()), min(span.To, s.Len())}, Direction(step/8%2*2-1))
		}
		if step%1999 == 1000 {
			clone := Ops{}.Clone(root)
			expectSpan(t, At(&clone), m, s.All(), Ascending)
			compact(&root)
			Ops{}.Free(clone)
			expectSpan(t, s, m, s.All(), Descending)
		}
	}
	if s.IsLarge() != (members > defaults.Entries) {
		t.Errorf("encoding is %s", Ops{}.Encoding(root))
	}
	s.RemoveSpan(s.All())
	if s.Len() != 0 {
		t.Errorf("%d members are left", s.Len())
	}
	Ops{}.Free(root)
}

func expectSearches(t *testing.T, s Set, m *model, member []byte, score float64, lexical bool) {
	t.Helper()
	want, present := m.scores[string(member)]
	if rank, got, found := s.Rank(member); found != present || found && (rank != m.rank(member) || got != want) {
		t.Fatalf("Rank(%q) = %d, %v, %v; want %d, %v, %v", member, rank, got, found, m.rank(member), want, present)
	}
	if got, found := s.Score(member); got != want || found != present {
		t.Fatalf("Score(%q) = %v, %v", member, got, found)
	}
	equal := Span{m.count(func(e Entry) bool { return e.Score < score }), m.count(func(e Entry) bool { return e.Score <= score })}
	if got := s.ByScore(ScoreBound{Score: score}, ScoreBound{Score: score}); got != equal {
		t.Fatalf("score %v spans %v, want %v", score, got, equal)
	}
	if got := s.ByScore(ScoreBound{score, true}, ScoreBound{Score: math.Inf(1)}); got != (Span{equal.To, s.Len()}) {
		t.Fatalf("scores above %v span %v", score, got)
	}
	if !lexical {
		return
	}
	below := m.count(func(e Entry) bool { return string(e.Member) < string(member) })
	if got := s.ByLex(LexBound{Infinite: -1}, LexBound{Member: member, Exclusive: true}); got != (Span{0, below}) {
		t.Fatalf("members below %q span %v, want %d", member, got, below)
	}
	if got := s.ByLex(LexBound{Member: member}, LexBound{Infinite: 1}); got != (Span{below, s.Len()}) {
		t.Fatalf("members from %q span %v, want from %d", member, got, below)
	}
	all := m.ordered
	for _, distance := range []int{-3, 0, 1, 2, 13, 14, 70, 200} {
		if last := below + distance; last >= 0 && last < len(all) {
			if got := s.ByLex(LexBound{Member: member}, LexBound{Member: all[last].Member}); got != (Span{below, max(below, last+1)}) {
				t.Fatalf("members from rank %d through %d span %v", below, last, got)
			}
		}
	}
}

func compact(root *arena.Ref) {
	arena.BeginCompaction()
	defer arena.EndCompaction()
	for cursor := (Ops{}).Compact(root, 0); cursor != 0; {
		cursor = Ops{}.Compact(root, cursor)
	}
}

// A tree of three inner levels is compact, and gives its memory back as it thins.
func TestDeepTree(t *testing.T) {
	expectNoLeak(t)
	const count, kept = 60_000, 16
	var root arena.Ref
	s, before := At(&root), arena.Measure().Used
	member := func(i int) []byte { return fmt.Appendf(nil, "member:%09d", i) }
	order := rand.New(rand.NewPCG(1, 2)).Perm(count)
	for _, i := range order {
		s.Add(member(i), float64(i), 0, defaults)
	}
	used := int(arena.Measure().Used - before)
	if size := (Ops{}).Size(root, 0); used > 48*count || s.large().order.height != 3 || size < used*99/100 || size > used {
		t.Errorf("%d members take %d bytes in %d levels, and Size says %d", count, used, s.large().order.height, size)
	}
	m := &model{}
	for n, i := range order {
		if i%kept != 0 {
			s.Remove(member(i))
		}
		if n%kept == 0 {
			m.ordered = append(m.ordered, Entry{member(n), float64(n)})
		}
	}
	sparse := arena.Measure().Active
	compact(&root)
	if active := arena.Measure().Active; active > sparse/2 {
		t.Errorf("compaction left %d of %d bytes", active, sparse)
	}
	expectSpan(t, s, m, s.All(), Ascending)
	for rank, e := range m.ordered {
		if got, _, _ := s.Rank(e.Member); got != rank {
			t.Fatalf("%s has rank %d, want %d", e.Member, got, rank)
		}
	}
	Ops{}.Free(root)
}

func TestAdoptTakesOnlySortedSets(t *testing.T) {
	expectNoLeak(t)
	for words, want := range map[string]bool{
		"a 1 b 1 7 1.5 c inf": true, "": false, "a": false, "b 1 a 1": false, "a 2 b 1": false, "a 1 a 2": false,
		"a nan": false, "a x": false,
	} {
		p := listpack.Start(nil)
		for word := range strings.FieldsSeq(words) {
			p = p.Append(listpack.Of([]byte(word)))
		}
		var root arena.Ref
		if got := At(&root).Adopt(p, defaults); got != want {
			t.Errorf("Adopt(%q) = %v", words, got)
		}
		arena.Free(root)
	}
}

func TestCommonOperationsAllocateNothing(t *testing.T) {
	for _, limits := range []Limits{defaults, {}} {
		var root arena.Ref
		s, a, b := At(&root), []byte("a"), []byte("12")
		allocations := testing.AllocsPerRun(10, func() {
			s.Add(a, 1.5, Increment, limits)
			s.Add(b, 3, 0, limits)
			s.Rank(b)
			var c Cursor
			for c.Open(s, s.ByScore(ScoreBound{Score: 1}, ScoreBound{Score: 9}), Ascending); c.Next(); {
				s.Score(c.Member())
			}
			s.Remove(b)
		})
		if allocations != 0 {
			t.Errorf("%s: %v allocations", Ops{}.Encoding(root), allocations)
		}
		Ops{}.Free(root)
	}
}

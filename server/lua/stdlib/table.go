package stdlib

import "redkite.dev/redkite/server/lua"

func openTable(s *lua.State) {
	s.NewLibrary("table", lua.Library{
		"concat": concat, "foreach": forEach, "foreachi": forEachItem, "getn": getN, "maxn": maxN,
		"insert": insert, "remove": remove, "setn": setN, "sort": sortTable,
	})
}

func concat(s *lua.State) int {
	separator, t := s.OptString(2, ""), s.CheckTable(1)
	first, last := s.OptInt(3, 1), s.OptInt(4, t.Len())
	b := s.NewBuffer()
	for i := first; i <= last; i++ {
		item := t.At(i)
		if !item.IsText() {
			s.Errorf("invalid value (%s) at index %d in table for 'concat'", item.Kind(), i)
		}
		if b.AddText(item); i < last {
			b.Add(separator)
		}
		s.Work(1)
	}
	return s.Return(b.Finish())
}

func forEach(s *lua.State) int {
	t, visit := s.CheckTable(1), s.Check(2, lua.KindFunction)
	for key, value := s.Next(t, lua.Nil); !key.IsNil(); key, value = s.Next(t, key) {
		if result := s.Call1(visit, key, value); !result.IsNil() {
			return s.Return(result)
		}
	}
	return 0
}

func forEachItem(s *lua.State) int {
	t, visit := s.CheckTable(1), s.Check(2, lua.KindFunction)
	for i := range t.Len() {
		if result := s.Call1(visit, lua.Int(i+1), t.At(i+1)); !result.IsNil() {
			return s.Return(result)
		}
	}
	return 0
}

func getN(s *lua.State) int { return s.Return(lua.Int(s.CheckTable(1).Len())) }

func setN(s *lua.State) int {
	s.CheckTable(1)
	s.Errorf("'setn' is obsolete")
	return 0
}

func maxN(s *lua.State) int {
	largest := 0.0
	for key := range s.CheckTable(1).All {
		if s.Work(1); key.IsNumber() {
			largest = max(largest, key.Float())
		}
	}
	return s.Return(lua.Number(largest))
}

func insert(s *lua.State) int {
	t := s.CheckTable(1)
	at := t.Len() + 1
	switch s.Top() {
	case 2:
	case 3:
		for to := s.CheckInt(2); at != to; at = max(at-1, to) {
			if s.Work(1); at > to {
				s.SetAt(t, at, t.At(at-1))
			}
		}
	default:
		s.Errorf("wrong number of arguments to 'insert'")
	}
	s.SetAt(t, at, s.Arg(s.Top()))
	return 0
}

func remove(s *lua.State) int {
	t := s.CheckTable(1)
	last := t.Len()
	at := s.OptInt(2, last)
	if at < 1 || at > last {
		return 0
	}
	s.Push(t.At(at))
	for ; at < last; at++ {
		s.Work(1)
		s.SetAt(t, at, t.At(at+1))
	}
	s.SetAt(t, last, lua.Nil)
	return 1
}

// sorter is a median-of-three quicksort. It is not stable, and scripts see the order in which it
// leaves equal items, so it makes the comparisons that Lua 5.1 is observed to make.
type sorter struct {
	s     *lua.State
	t     *lua.Table
	order lua.Value
}

func sortTable(s *lua.State) int {
	t := s.CheckTable(1)
	if !s.Arg(2).IsNil() {
		s.Check(2, lua.KindFunction)
	}
	(&sorter{s, t, s.Arg(2)}).sort(1, t.Len())
	return 0
}

func (q *sorter) less(a, b lua.Value) bool {
	if q.order.IsNil() {
		q.s.Work(1)
		return q.s.Less(a, b)
	}
	return q.s.Call1(q.order, a, b).Truthy()
}

func (q *sorter) swap(i, j int) {
	a, b := q.t.At(i), q.t.At(j)
	q.s.SetAt(q.t, i, b)
	q.s.SetAt(q.t, j, a)
}

// arrange puts items i and j in order, and reports whether it swapped them.
func (q *sorter) arrange(i, j int) bool {
	if !q.less(q.t.At(j), q.t.At(i)) {
		return false
	}
	q.swap(i, j)
	return true
}

func (q *sorter) sort(low, high int) {
	for low < high {
		if q.arrange(low, high); high-low == 1 {
			return
		}
		middle := (low + high) / 2
		if !q.arrange(low, middle) {
			q.arrange(middle, high)
		}
		if high-low == 2 {
			return
		}
		// Recursing into the smaller side bounds the depth.
		if split := q.partition(low, middle, high); split-low < high-split {
			q.sort(low, split-1)
			low = split + 1
		} else {
			q.sort(split+1, high)
			high = split - 1
		}
	}
}

// partition returns where the item at middle ends up.
func (q *sorter) partition(low, middle, high int) int {
	const invalidOrder = "invalid order function for sorting"
	pivot := q.t.At(middle)
	q.swap(middle, high-1)
	for i, j := low+1, high-2; ; i, j = i+1, j-1 {
		for ; q.less(q.t.At(i), pivot); i++ {
			if i > high {
				q.s.Errorf(invalidOrder)
			}
		}
		for ; q.less(pivot, q.t.At(j)); j-- {
			if j < low {
				q.s.Errorf(invalidOrder)
			}
		}
		if j < i {
			q.swap(high-1, i)
			return i
		}
		q.swap(i, j)
	}
}

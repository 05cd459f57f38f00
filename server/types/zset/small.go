package zset

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/types/listpack"
)

// A small set is a listpack of member, score, member, score, in order.

// scoreText is room for any score as text.
type scoreText [numeric.MaxFloatLen]byte

func encodeScore(score float64, text *scoreText) listpack.Element {
	if whole := int64(score); -1<<62 <= score && score <= 1<<62 && float64(whole) == score {
		return listpack.Int(whole)
	}
	return listpack.Of(numeric.AppendFloat(text[:0], score))
}

func decodeScore(e listpack.Element) float64 {
	if e.IsInt() {
		return float64(e.Int())
	}
	score, _ := numeric.ParseFloat(e.Text()) // a pack is checked before it becomes a set
	return score
}

func findPacked(p listpack.Pack, member []byte) (at int, score float64) {
	if at = p.Find(listpack.First, listpack.Of(member), 1); at != listpack.None {
		score = decodeScore(p.At(p.Next(at)))
	}
	return at, score
}

// skipCovered returns the offset after the entries, from an offset on, that target covers, and their number.
// Passing an entry costs far less than parsing a fraction, so among those it looks at every eighth first.
func skipCovered(p listpack.Pack, at int, target *probe) (end, count int) {
	var scratch listpack.Scratch
	for stride, leap := 1, 8; at < p.End(); {
		last, passed := at, 1
		for ; passed < stride; passed++ {
			next := p.Next(p.Next(last))
			if next == p.End() {
				break
			}
			last = next
		}
		score, next := p.Read(p.Next(last))
		key := target.key
		if target.usesKey() {
			key = keyOfScore(decodeScore(score))
		}
		switch {
		case key < target.key || key == target.key && target.coversMember(p.At(last).Bytes(&scratch)):
			if at, count = next, count+passed; !score.IsInt() && target.usesKey() {
				stride = leap
			}
		case passed == 1:
			return at, count
		default:
			leap = passed / 2
			stride = leap
		}
	}
	return at, count
}

func insertPacked(root *arena.Ref, member []byte, score float64) {
	var text scoreText
	at, _ := skipCovered(listpack.View(*root), listpack.First, &probe{key: keyOfScore(score), member: member})
	listpack.Insert(root, at, listpack.Of(member), encodeScore(score, &text))
}

// movePacked gives the member at an offset a new score. It allocates only if the score's size changes.
func movePacked(root *arena.Ref, at int, member []byte, old, score float64) {
	p, target := listpack.View(*root), probe{key: keyOfScore(score), member: member}
	scoreAt := p.Next(at)
	end := p.Next(scoreAt)
	var to int
	if score > old {
		to, _ = skipCovered(p, end, &target)
		rotate(p[at:to], end-at)
		to -= end - at
	} else {
		to, _ = skipCovered(p, listpack.First, &target)
		rotate(p[to:end], at-to)
	}
	var text scoreText
	listpack.Replace(root, to+scoreAt-at, encodeScore(score, &text))
}

// rotate moves the first n bytes of b to its end.
func rotate(b []byte, n int) {
	var room [128]byte
	if rest := len(b) - n; n <= rest {
		head := append(room[:0], b[:n]...)
		copy(b, b[n:])
		copy(b[rest:], head)
	} else {
		tail := append(room[:0], b[n:]...)
		copy(b[rest:], b[:n])
		copy(b, tail)
	}
}

func rankPacked(p listpack.Pack, member []byte) (rank int, score float64, found bool) {
	end, score := findPacked(p, member)
	for at := listpack.First; at < end; at = p.Next(p.Next(at)) {
		rank++
	}
	return rank, score, end != listpack.None
}

// Adopt makes an empty set hold a copy of p, if p is a small set just as this package would store it.
func (s Set) Adopt(p listpack.Pack, limits Limits) bool {
	const maxCompared = 512 // the search for a repeated member is quadratic
	if n := p.Len(); n == 0 || n%2 != 0 || n/2 > min(limits.Entries, maxCompared) {
		return false
	}
	var scratch [2]listpack.Scratch
	var last Entry
	for at, i := listpack.First, 0; at < p.End(); i++ {
		member, scoreAt := p.Read(at)
		stored, next := p.Read(scoreAt)
		entry, ok := Entry{Member: member.Bytes(&scratch[i%2]), Score: float64(stored.Int())}, true
		if !stored.IsInt() {
			entry.Score, ok = numeric.ParseFloat(stored.Text())
		}
		if !ok || i > 0 && Compare(last, entry) >= 0 || p.Find(next, member, 1) != listpack.None {
			return false
		}
		at, last = next, entry
	}
	*s.root = arena.Copy(p)
	return true
}

// Packed returns the listpack of a small set, and nil for a large one.
func (s Set) Packed() listpack.Pack {
	if s.IsLarge() {
		return nil
	}
	return s.pack()
}

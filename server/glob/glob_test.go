package glob

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, s string
		want       bool
	}{
		{"", "", true}, {"", "a", false}, {"*", "", true}, {"**", "", false}, {"?", "", false},
		{"h?llo", "hello", true}, {"h?llo", "hllo", false}, {"h*llo", "hllo", true}, {"a**", "a", true},
		{"*ab*abc", "abababc", true}, {"*a", "ab", false}, {"a", "A", false},
		{"h[ae]llo", "hallo", true}, {"h[^e]llo", "hello", false}, {"[a-c]", "b", true}, {"[c-a]", "b", true},
		{"[]", "]", false}, {"[^]", "x", true}, {"[ab", "b", true}, {"[", "[", false}, {"[a-]", "^", true},
		{`[\]]`, "]", true}, {`\*`, "*", true}, {`\*`, "a", false}, {`a\`, `a\`, true}, {"\x00*\xff", "\x00a\xff", true},
	} {
		if got := Match([]byte(c.pattern), []byte(c.s)); got != c.want {
			t.Errorf("Match(%q, %q) = %v", c.pattern, c.s, got)
		}
	}
}

func TestMatchFold(t *testing.T) {
	if !MatchFold([]byte("MAX[L-N]em*"), []byte("maxmEMory")) || MatchFold([]byte("@"), []byte("`")) {
		t.Error("letters, and only letters, should match in either case")
	}
}

func TestManyStarsFinishWithoutAllocating(t *testing.T) {
	pattern := append(bytes.Repeat([]byte("a*"), 5000), 'b')
	s := bytes.Repeat([]byte("a"), 20000)
	allocations := testing.AllocsPerRun(1, func() {
		if Match(pattern, s) {
			t.Error("matched without a b")
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

// exhaustive tries every length for every star.
func exhaustive(pattern, s []byte) bool {
	if len(pattern) == 0 {
		return len(s) == 0
	}
	if pattern[0] == '*' {
		return exhaustive(pattern[1:], s) || len(s) > 0 && exhaustive(pattern, s[1:])
	}
	if len(s) == 0 {
		return false
	}
	next, ok := matchByte(pattern, 0, s[0], false)
	return ok && exhaustive(pattern[next:], s[1:])
}

func FuzzMatch(f *testing.F) {
	f.Add([]byte(`*a[^b-c]*\?`), []byte("aaad?"))
	f.Fuzz(func(t *testing.T, pattern, s []byte) {
		got := Match(pattern, s)
		if len(s) > 0 && len(s) < 12 && len(pattern) < 12 && got != exhaustive(pattern, s) {
			t.Errorf("Match(%q, %q) = %v", pattern, s, got)
		}
	})
}

func TestTheAutomatonAgreesWithBacktracking(t *testing.T) {
	random, matches := rand.New(rand.NewPCG(1, 2)), 0
	elements := []string{"a", "a", "?", "[a-b]", "[^b]", `\a`, "*", "A"}
	for range 400 {
		pattern, s := []byte("*"), []byte("ba")
		for range random.IntN(150) {
			pattern = append(pattern, elements[random.IntN(len(elements))]...)
			s = append(s, 'a')
		}
		s[random.IntN(len(s))] = 'c'
		fold := random.IntN(8) > 0
		want := match(pattern, s, fold)
		if got := matchByAutomaton(pattern[1:], s, fold); got != want {
			t.Fatalf("%q and %q: %v", pattern, s, got)
		} else if want {
			matches++
		}
	}
	if matches < 40 || matches > 360 {
		t.Errorf("%d of 400 match, which tests little", matches)
	}
}

func TestTheLongestPatternThatPassesTheCheck(t *testing.T) {
	prefix := strings.Repeat(`\*?`, MaxWild)
	pattern := []byte(prefix + "*" + strings.Repeat("a", MaxWild-2) + "b")
	if Check(pattern) != nil || Check(append(pattern, 'b')) == nil {
		t.Error("the limit is not at MaxWild")
	}
	s := []byte(strings.Repeat("*x", MaxWild) + strings.Repeat("a", 1<<16))
	if Match(pattern, s) || !Match(pattern, append(s, 'b')) {
		t.Error("the last byte should decide")
	}
}

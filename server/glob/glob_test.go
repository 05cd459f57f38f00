package glob

import (
	"bytes"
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

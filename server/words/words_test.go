package words

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for line, want := range map[string][]string{
		" \t\r\n":              {},
		"set  a\tb\r\n":        {"set", "a", "b"},
		`"" ''`:                {"", ""},
		`"a b" 'c "d"'`:        {"a b", `c "d"`},
		`"\x41\xzz\n\q\"\\"`:   {"Axzz\nq\"\\"},
		`'it\'s \n'`:           {`it's \n`},
		`mid"dle word" back\n`: {"middle word", `back\n`},
	} {
		if got, err := SplitString(line); err != nil || !slices.Equal(got, want) {
			t.Errorf("Split(%q) = %q, %v", line, got, err)
		}
	}
	for _, line := range []string{`"a`, `'a`, `"a"b`, `'a''b'`, `"a\"`, `"a\`, `it's`} {
		if _, err := SplitString(line); !errors.Is(err, ErrUnbalancedQuotes) {
			t.Errorf("Split(%q): %v", line, err)
		}
	}
}

func TestJoinQuotesOnlyWhatNeedsIt(t *testing.T) {
	if got, want := Join("save", "", "a b", "\xff\n"), `save "" "a b" "\xff\n"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestReadText(t *testing.T) {
	for _, text := range []string{"a\n\nb", "a\r\n\r\nb\r\n", "a\r\rb\r", "\xef\xbb\xbfa\n\nb\n", "\xff\xfea\x00\n\x00\n\x00b\x00"} {
		if got, err := ReadText(strings.NewReader(text)); err != nil || !slices.Equal(Lines(got), []string{"a", "", "b"}) {
			t.Errorf("ReadText(%q) = %q, %v", text, got, err)
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add(`a "b\x00\n" 'c\''`)
	f.Add("\v\x00\xff\\")
	f.Fuzz(func(t *testing.T, line string) {
		want, _ := SplitString(line)
		want = append(want, line)
		joined := Join(want...)
		if got, err := SplitString(joined); err != nil || !slices.Equal(got, want) || strings.ContainsAny(joined, "\r\n") {
			t.Errorf("%q joined to %s, which split to %q, %v", want, joined, got, err)
		}
	})
}

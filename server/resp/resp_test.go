package resp

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"redkite.dev/redkite/server/arena"
)

// parseAll describes a stream that arrives step bytes at a time.
func parseAll(stream []byte, step int) string {
	var seen strings.Builder
	parser := Parser{MaxBulk: 1 << 20}
	for from, to := 0, 0; to < len(stream); {
		to = min(to+step, len(stream))
		for {
			args, consumed, err := parser.Next(stream[from:to], nil)
			if err != nil {
				return seen.String() + err.Error()
			}
			if from += consumed; consumed == 0 {
				break
			}
			fmt.Fprintf(&seen, "%q", args)
		}
	}
	return seen.String()
}

var streams = map[string]string{
	"*2\r\n$3\r\nGET\r\n$0\r\n\r\n*1\r\n$10\r\n0123456789\r\n": `["GET" ""]["0123456789"]`,
	"*0\r\n*-5\r\n\r\nSET k \"a b\"\nPING\r\n":                 `[][][]["SET" "k" "a b"]["PING"]`,
	"*1\r\n$03\r\nGET\r\n":                                     "ERR Protocol error: invalid bulk length",
	"*1\r\n$1048577\r\n":                                       "ERR Protocol error: invalid bulk length",
	"*1\r\n+PING\r\n":                                          "ERR Protocol error: expected '$', got '+'",
	"*2147483648\r\n":                                          "ERR Protocol error: invalid multibulk length",
	"*2147483647\r\n$1\r\na\r\n":                               "",
	"GET \"k\n":                                                "ERR Protocol error: unbalanced quotes in request",
}

func TestParse(t *testing.T) {
	for stream, want := range streams {
		if got := parseAll([]byte(stream), len(stream)); got != want {
			t.Errorf("%q: got %s, want %s", stream, got, want)
		}
	}
	for _, start := range []string{"", "*", "*1\r\n$"} {
		if got := parseAll([]byte(start+strings.Repeat("1", MaxInline+1)), 4096); !strings.Contains(got, "too big") {
			t.Errorf("an endless line after %q: %q", start, got)
		}
	}
}

func FuzzParseIsTheSameInPieces(f *testing.F) {
	for stream := range streams {
		f.Add([]byte(stream))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		if whole, pieces := parseAll(stream, len(stream)), parseAll(stream, 1); whole != pieces && len(stream) < MaxInline {
			t.Errorf("whole: %s\nbyte by byte: %s", whole, pieces)
		}
	})
}

func TestWriterShapes(t *testing.T) {
	for resp3, want := range map[bool]string{
		false: "*4\r\n$1\r\nk\r\n$3\r\n1.5\r\n*-1\r\n:1\r\n-ERR a  b\r\n",
		true:  "%2\r\n$1\r\nk\r\n,1.5\r\n_\r\n#t\r\n-ERR a  b\r\n",
	} {
		w := Writer{RESP3: resp3}
		pairs := w.Defer(Map)
		w.Text("k")
		w.Double(1.5)
		w.NullArray()
		w.Bool(true)
		w.End(pairs, 2)
		w.Error("ERR a\r\nb")
		if string(w.Bytes) != want {
			t.Errorf("got %q, want %q", w.Bytes, want)
		}
	}
}

func TestLargeValuesArePinnedInPlace(t *testing.T) {
	value := bytes.Repeat([]byte("v"), arena.MinPinnable)
	stored := arena.Copy(value)
	var w Writer
	list := w.Defer(Array)
	w.Stored(stored, len(value))
	w.End(list, 1)
	arena.Free(stored)
	if got := bytes.Join(w.Pieces(nil), nil); !bytes.Equal(got, AppendCommand(nil, value)) || len(got) != w.Len() {
		t.Errorf("got %.40q", got)
	}
	if w.Reset(); arena.Measure().Used != 0 {
		t.Error("the value is still pinned")
	}
}

func TestStringsOfEveryShortLength(t *testing.T) {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	w, want := Writer{Output: Output{Bytes: make([]byte, 0, 4096)}}, ""
	for n := range len(letters) {
		w.Bulk([]byte(letters[:n]))
		want += fmt.Sprintf("$%d\r\n%s\r\n", n, letters[:n])
	}
	if string(w.Bytes) != want {
		t.Errorf("wrote %q", w.Bytes)
	}
}

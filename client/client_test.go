package client

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
)

var wireForms = map[string]string{
	"+OK\r\n":                         "+OK",
	"-ERR no\r\n":                     "-ERR no",
	"$3\r\na\r\n\r\n":                 `$"a\r\n"`,
	"$-1\r\n":                         "$-1",
	"*-1\r\n":                         "*-1",
	"*3\r\n:1\r\n_\r\n~1\r\n,1.5\r\n": "*[:1 _ ~[,1.5]]",
	"%1\r\n+a\r\n#t\r\n":              "%[+a #t]",
	"|1\r\n+a\r\n:1\r\n(12\r\n":       "(12",
	">1\r\n=5\r\ntxt:\xff\r\n":        `>[="txt:\xff"]`,
}

func read(wire string) (Reply, error) { return ReadReply(bufio.NewReader(strings.NewReader(wire))) }

func TestReplyKeepsItsBytes(t *testing.T) {
	for wire, want := range wireForms {
		reply, err := read(wire + "+next\r\n")
		if err != nil || reply.String() != want || string(reply.Raw) != wire {
			t.Errorf("%q: got %v, raw %q, error %v; want %s", wire, reply, reply.Raw, err, want)
		}
		for cut := 1; cut < len(wire); cut++ {
			if _, err := read(wire[:cut]); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("%q: got %v, want an unexpected end", wire[:cut], err)
			}
		}
	}
}

func TestMalformedReply(t *testing.T) {
	for _, wire := range []string{"?\r\n", "+a\n", "$x\r\n", "%-1\r\n", "$1\r\nab\r\n", strings.Repeat("*1\r\n", maxDepth+2)} {
		if _, err := read(wire); !errors.Is(err, ErrProtocol) {
			t.Errorf("%.20q: got %v, want a protocol error", wire, err)
		}
	}
}

func FuzzReadReply(f *testing.F) {
	for wire := range wireForms {
		f.Add(wire)
	}
	f.Fuzz(func(t *testing.T, wire string) {
		if reply, err := read(wire); err == nil && !bytes.HasPrefix([]byte(wire), reply.Raw) {
			t.Errorf("raw bytes %q are not those read", reply.Raw)
		}
	})
}

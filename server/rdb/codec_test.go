package rdb

import (
	"bytes"
	"encoding/hex"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func unhex(t testing.TB, text string) []byte {
	b, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// randomText repeats itself more or less, so that it compresses more or less.
func randomText(r *rand.Rand, n int) []byte {
	text := make([]byte, 0, n+600)
	for alphabet := 1 + r.IntN(256); len(text) < n; {
		if len(text) > 0 && r.IntN(20) == 0 {
			from := r.IntN(len(text))
			text = append(text, text[from:min(len(text), from+r.IntN(600))]...)
		}
		text = append(text, byte(r.IntN(alphabet)))
	}
	return text[:n]
}

func TestStringsSurviveEveryForm(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var texts [][]byte
	for _, s := range []string{"", "0", "-0", "-", "+1", "01", "127", "128", "-129", "32768", "2147483647", "2147483648", "-2147483648", "1 "} {
		texts = append(texts, []byte(s))
	}
	for range 300 {
		texts = append(texts, randomText(r, r.IntN(1<<r.IntN(18))))
	}
	plain, packed := Encoder{}, Encoder{Compress: true}
	for _, text := range texts {
		plain.String(text)
		packed.String(text)
	}
	if len(packed.Buf) > len(plain.Buf)*3/4 {
		t.Errorf("compressed %d bytes to %d", len(plain.Buf), len(packed.Buf))
	}
	for _, encoded := range [][]byte{plain.Buf, packed.Buf} {
		d, skipper := NewDecoder(encoded), NewDecoder(encoded)
		var got [][]byte
		for range texts {
			got = append(got, d.String())
			if skipper.skipString(); skipper.at != d.at {
				t.Fatalf("skipped to %d, read to %d", skipper.at, d.at)
			}
		}
		if !d.OK() || !slices.EqualFunc(got, texts, bytes.Equal) {
			t.Fatalf("strings differ; error %v", d.Err())
		}
	}
}

func TestLengths(t *testing.T) {
	for _, n := range []uint64{0, 63, 64, 16383, 16384, math.MaxUint32, math.MaxUint32 + 1, math.MaxUint64} {
		var e Encoder
		e.Length(n)
		if d := NewDecoder(e.Buf); d.Length() != n || d.Remaining() != 0 {
			t.Errorf("%d was written as %x", n, e.Buf)
		}
	}
}

func TestChecksum(t *testing.T) {
	if got := checksum(0, []byte("123456789")); got != 0xe9c6d914c4b8d9ca {
		t.Errorf("the catalogue's check value is not %x", got)
	}
	data := randomText(rand.New(rand.NewPCG(2, 2)), 300)
	for cut := range data {
		if joinChecksums(checksum(0, data[:cut]), checksum(0, data[cut:]), int64(len(data)-cut)) != checksum(0, data) {
			t.Fatalf("joining at %d differs", cut)
		}
	}
}

func TestLegacyContainers(t *testing.T) {
	walks := map[string]func(d *Decoder) (got []string){
		"ziplist": func(d *Decoder) (got []string) {
			for element := range d.Ziplist() {
				got = append(got, string(element))
			}
			return got
		},
		"zipmap": func(d *Decoder) (got []string) {
			for field, value := range d.Zipmap() {
				got = append(got, string(field), string(value))
			}
			return got
		},
	}
	for _, c := range []struct{ kind, bytes, want string }{
		{"ziplist", "1c000000 16000000 0400 00 026162 04 f3 02 c0feff 02 f0000080 ff", ""},
		{"ziplist", "1a000000 14000000 0400 00 026162 04 f3 02 c0feff 04 f0000080 ff", "ab 2 -2 -8388608"},
		{"zipmap", "02 0161 0102 62 0000 026364 0000 ff", "a b cd "},
	} {
		blob := unhex(t, c.bytes)
		for size := range len(blob) + 1 {
			var e Encoder
			e.Verbatim(blob[:size])
			d := NewDecoder(e.Buf)
			got := strings.Join(walks[c.kind](d), " ")
			if sound := size == len(blob) && c.want != ""; d.OK() != sound || sound && got != c.want {
				t.Errorf("%s %x gave %q, %v", c.kind, blob[:size], got, d.Err())
			}
		}
	}
}

func TestModuleValues(t *testing.T) {
	var e Encoder
	e.ModuleID("MBbloom--", 4)
	e.ModuleUnsigned(7)
	e.ModuleString([]byte("bits"))
	e.Byte(moduleDouble)
	e.Double(0.5)
	e.ModuleEnd()
	d := NewDecoder(e.Buf)
	name, version := d.ModuleID()
	if name != "MBbloom--" || version != 4 || d.ModuleUnsigned() != 7 || string(d.ModuleString()) != "bits" {
		t.Errorf("misread %x", e.Buf)
	}
	if d = NewDecoder(e.Buf); d.skipModule() != name || d.Remaining() != 0 || !d.OK() {
		t.Errorf("skipping left %d bytes: %v", d.Remaining(), d.Err())
	}
}

func TestPayloadFromRedis(t *testing.T) {
	payload := append([]byte("\xf58#!lua name=l\nredis.register_function('f',function() end)"), unhex(t, "0e00 f1364185b8725d0c")...)
	if libraries, err := RestoreFunctions(payload); err != nil || len(libraries) != 1 || len(libraries[0]) != 56 {
		t.Errorf("got %q, %v", libraries, err)
	}
	payload[5]++
	if _, err := RestoreFunctions(payload); err == nil {
		t.Error("a changed byte went unnoticed")
	}
}

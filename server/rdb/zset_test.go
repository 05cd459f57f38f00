package rdb

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/budget"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/bloom"
	"redkite.dev/redkite/server/types/listpack"
	"redkite.dev/redkite/server/types/zset"
	"redkite.dev/redkite/test/servers"
)

func sortedSetText(v Value) string {
	var words []string
	var c zset.Cursor
	set := zset.At(&v.Root)
	for c.Open(set, set.All(), zset.Ascending); c.Next(); {
		words = append(words, string(c.Member()), string(numeric.AppendFloat(nil, c.Score())))
	}
	return strings.Join(words, " ")
}

func TestSortedSetsTradeWithPeers(t *testing.T) {
	peers := []servers.Client{servers.Start(t, servers.Redis).Connect(t), servers.Start(t, servers.Valkey).Connect(t)}
	const few = "-inf a 0.1 7 1e300 b 5 c 5 -70000 inf d"
	many := few
	for i := range 500 {
		many += fmt.Sprintf(" %v m%d", float64(i%37)/8, i)
	}
	for _, pairs := range []string{few, many, few + " 1 " + strings.Repeat("x", 300)} {
		for _, source := range peers {
			source.Must("DEL", "k")
			source.Must(strings.Fields("ZADD k " + pairs)...)
			text := func(c servers.Client, key string) string {
				return strings.Join(c.Must("ZRANGE", key, "0", "-1", "WITHSCORES").Strings(), " ")
			}
			want, encoding := text(source, "k"), source.Must("OBJECT", "ENCODING", "k").Text
			v, err := Restore([]byte(source.Must("DUMP", "k").Text), config.Default(), budget.Meter{})
			if got := sortedSetText(v); err != nil || got != want || (zset.Ops{}).Encoding(v.Root) != encoding {
				t.Fatalf("%.60s: read %.200s, %v", pairs, got, err)
			}
			for _, target := range peers {
				target.Must("RESTORE", "copy", "0", string(Dump(v, true)), "REPLACE")
				if got := text(target, "copy"); got != want {
					t.Errorf("%.60s: wrote %.200s", pairs, got)
				}
			}
			v.Free()
		}
	}
}

func storedSortedSets(t testing.TB) []storedCase {
	pack := func(elements string) []byte {
		var e Encoder
		p := listpack.Start(nil)
		for element := range strings.FieldsSeq(elements) {
			p = p.Append(listpack.Of([]byte(element)))
		}
		e.Verbatim(p)
		return e.Buf
	}
	return []storedCase{
		{FormZSetListpack, pack("a 1 b 1.5000"), "a 1 b 1.5"},
		{FormZSetListpack, pack("a 2 b 1"), "b 1 a 2"},
		{FormZSetListpack, pack("a 1 a 2"), ""},
		{FormZSetListpack, pack("a 1 b"), ""},
		{FormZSetListpack, pack("a nan"), ""},
		{FormZSetListpack, pack(""), ""},
		{FormZSetZiplist, unhex(t, "1a 1a000000 14000000 0400 00 026162 04 f3 02 c0feff 04 f0000080 ff"), "-2 -8388608 ab 2"},
		{FormZSet, unhex(t, "03 0161 fe 0162 ff 0163 03312e35"), "b -inf c 1.5 a inf"},
		{FormZSet, unhex(t, "01 0161 fd"), ""},
		{FormZSet2, unhex(t, "01 0161 000000000000f83f"), "a 1.5"},
		{FormZSet2, unhex(t, "01 0161 000000000000f87f"), ""},
		{FormZSet2, unhex(t, "02 0161 000000000000f83f 0161 0000000000000000"), ""},
	}
}

// decodeAndSave returns the text of a sorted set, and checks that any value survives saving without a leak.
func decodeAndSave(t *testing.T, form Form, body []byte) (text string) {
	before := arena.Measure().Used
	v := NewDecoder(body).Value(form, config.Default())
	if v.Type == types.SortedSet {
		text = sortedSetText(v)
	}
	if v.Root != 0 {
		again, err := Restore(Dump(v, false), config.Default(), budget.Meter{})
		if err != nil || string(Dump(again, false)) != string(Dump(v, false)) {
			t.Errorf("form %d, %x came back changed: %v", form, body, err)
		}
		again.Free()
	}
	if v.Free(); arena.Measure().Used != before {
		t.Errorf("form %d, %x: leaked", form, body)
	}
	return text
}

func TestStoredSortedSets(t *testing.T) {
	for _, c := range storedSortedSets(t) {
		if got := decodeAndSave(t, c.form, c.body); got != c.want {
			t.Errorf("form %d, %x: got %q, want %q", c.form, c.body, got, c.want)
		}
		for size := range len(c.body) {
			if got := decodeAndSave(t, c.form, c.body[:size]); got != "" {
				t.Errorf("form %d, %x is cut short and gave %q", c.form, c.body[:size], got)
			}
		}
	}
}

func dumpedBloom(t testing.TB, capacity int64, items int) []byte {
	root, err := bloom.New(bloom.Options{ErrorRate: 0.001, Capacity: capacity, Expansion: 2})
	for i := 0; i < items && err == nil; i++ {
		_, err = bloom.At(&root).Add(fmt.Append(nil, i))
	}
	if err != nil {
		t.Fatal(err)
	}
	v := Value{Type: types.Bloom, Root: root}
	defer v.Free()
	return Dump(v, true)
}

func TestBloomFilters(t *testing.T) {
	for capacity, items := range map[int64]int{1: 0, 10: 100, 50_000: 2000, 1 << 26: 3} {
		v, err := Restore(dumpedBloom(t, capacity, items), config.Default(), budget.Meter{})
		if err != nil {
			t.Fatal(err)
		}
		for i := range items + 10 {
			if bloom.At(&v.Root).Has(fmt.Append(nil, i)) != (i < items) {
				t.Errorf("capacity %d: wrong about item %d of %d", capacity, i, items)
			}
		}
		v.Free()
	}
	payload := dumpedBloom(t, 10, 30)
	for size := range len(payload) - footerSize - 1 {
		if v := NewDecoder(payload[1:][:size]).Value(FormModule, config.Default()); v.Root != 0 {
			t.Errorf("the first %d bytes passed for a filter", size)
		}
		decodeAndSave(t, FormModule, payload[1:][:size])
	}
	var foreign Encoder
	foreign.ModuleID("ReJSON-RL", 3)
	d := NewDecoder(foreign.Buf)
	if d.Value(FormModule, config.Default()); !errors.As(d.Err(), new(*UnsupportedError)) {
		t.Errorf("another module's value gave %v", d.Err())
	}
}

func FuzzSortedSetsAndBloomFilters(f *testing.F) {
	for _, c := range storedSortedSets(f) {
		f.Add(uint16(c.form), c.body)
	}
	f.Add(uint16(FormModule), dumpedBloom(f, 10, 30)[1:])
	f.Fuzz(func(t *testing.T, form uint16, body []byte) {
		if kind, _ := Form(form).Type(); kind == types.SortedSet || kind == types.Bloom {
			decodeAndSave(t, Form(form), body)
		}
	})
}

package rdb

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/budget"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/hash"
	"redkite.dev/redkite/server/types/listpack"
	"redkite.dev/redkite/server/types/set"
	"redkite.dev/redkite/test/servers"
)

// hashOrSetText lists what a decoded set or hash holds, in a fixed order.
func hashOrSetText(v Value) string {
	var all []string
	switch v.Type {
	case types.Set:
		for member := range set.At(&v.Root).All {
			all = append(all, string(member))
		}
	case types.Hash:
		for e := range hash.At(&v.Root).All {
			all = append(all, strings.TrimSuffix(fmt.Sprintf("%s=%s@%d", e.Field, e.Value, e.Deadline), "@0"))
		}
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func peerHashOrSetText(c servers.Client, key string) string {
	var all []string
	if c.Must("TYPE", key).Text == "set" {
		all = c.Must("SMEMBERS", key).Strings()
	} else {
		for pair := range slices.Chunk(c.Must("HGETALL", key).Strings(), 2) {
			deadline := c.Must("HPEXPIRETIME", key, "FIELDS", "1", pair[0]).Elems[0].Text
			all = append(all, strings.TrimSuffix(pair[0]+"="+pair[1]+"@"+deadline, "@-1"))
		}
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func TestHashesAndSetsTradeWithPeers(t *testing.T) {
	redis, valkey := servers.Start(t, servers.Redis).Connect(t), servers.Start(t, servers.Valkey).Connect(t)
	long, many := strings.Repeat("x", 300), ""
	for i := range 1100 {
		many += " " + strconv.Itoa(i*i-500)
	}
	const expire = "; HPEXPIREAT k 4000000000009 FIELDS 1 a; HPEXPIREAT k 4000000000000 FIELDS 1 7"
	for _, commands := range []string{
		"SADD k 1 -2", "SADD k 1 -70000", "SADD k 1 -9223372036854775808", "SADD k a 1 01", "SADD k a " + long, "SADD k" + many,
		"HSET k a 1 7 b", "HSET k a " + long, "HSET k" + many,
		"HSET k a 1 7 b c d" + expire, "HSET k a 1 7 b c " + long + expire, "HSET k a 1" + expire + "; HPERSIST k FIELDS 1 a",
	} {
		for _, source := range []servers.Client{redis, valkey} {
			source.Must("DEL", "k")
			for command := range strings.SplitSeq(commands, ";") {
				source.Must(strings.Fields(command)...)
			}
			want := peerHashOrSetText(source, "k")
			v, err := Restore([]byte(source.Must("DUMP", "k").Text), config.Default(), budget.Meter{})
			if got := hashOrSetText(v); err != nil || got != want {
				t.Fatalf("%.60s: read %.200s, %v", commands, got, err)
			}
			targets := []servers.Client{redis, valkey}
			if strings.Contains(want, "@") {
				targets = targets[:1]
			}
			for _, target := range targets {
				target.Must("RESTORE", "copy", "0", string(Dump(v, true)), "REPLACE")
				if got := peerHashOrSetText(target, "copy"); got != want {
					t.Errorf("%.60s: wrote %.200s", commands, got)
				}
			}
			v.Free()
		}
	}
}

type storedCase struct {
	form Form
	body []byte
	want string // nothing if it must be refused
}

func storedHashesAndSets(t testing.TB) []storedCase {
	blob := func(b []byte) []byte {
		var e Encoder
		e.Verbatim(b)
		return e.Buf
	}
	pack := func(elements string) []byte {
		p := listpack.Start(nil)
		for element := range strings.FieldsSeq(elements) {
			p = p.Append(listpack.Of([]byte(element)))
		}
		return blob(p)
	}
	return []storedCase{
		{FormSetIntset, blob(unhex(t, "02000000 02000000 ffff 0500")), "-1 5"},
		{FormSetIntset, blob(unhex(t, "02000000 02000000 0500 0500")), ""},
		{FormSetIntset, blob(unhex(t, "01000000 02000000 04 05")), ""},
		{FormSetIntset, blob(unhex(t, "02000000 00000000")), ""},
		{FormSetListpack, pack("b a 1"), "1 a b"},
		{FormSetListpack, pack("a b a"), ""},
		{FormSetListpack, pack(""), ""},
		{FormSet, unhex(t, "02 0131 0161"), "1 a"},
		{FormSet, unhex(t, "02 0131 c001"), ""},
		{FormHash, unhex(t, "02 0161 0162 0161 0163"), ""},
		{FormHashListpack, pack("a b b a"), "a=b b=a"},
		{FormHashListpack, pack("a b a c"), ""},
		{FormHashListpack, pack("a b c"), ""},
		{FormHashZipmap, blob(unhex(t, "02 0161 0102 62 0000 026364 0000 ff")), "a=b cd="},
		{FormHashZiplist, blob(unhex(t, "1a000000 14000000 0400 00 026162 04 f3 02 c0feff 04 f0000080 ff")), "-2=-8388608 ab=2"},
		{FormHashZiplist, blob(unhex(t, "0f000000 0a000000 0100 00 026162 ff")), ""},
		{FormHashTTLEarly, unhex(t, "02 09 0161 0162 00 0163 0164"), "a=b@9 c=d"},
		{FormHashTTL, unhex(t, "0500000000000000 01 03 0161 0162"), "a=b@7"},
		{FormHashTTL, unhex(t, "ffffffffffffff7f 01 03 0161 0162"), ""},
		{FormHashPackedEarly, pack("a b 5 c d 0"), "a=b@5 c=d"},
		{FormHashPackedEarly, pack("a b 0 c d 5"), ""},
		{FormHashPackedEarly, pack("a b -1"), ""},
		{FormHashPackedEarly, pack("a b x"), ""},
		{FormHashPackedEarly, pack(""), ""},
		{FormValkeyHashTTL, unhex(t, "01 0161 0162 ffffffffffffff7f"), "a=b@70368744177663"},
		{FormValkeyHashTTL, unhex(t, "01 0161 0162 feffffffffffffff"), ""},
	}
}

// decodedText also checks that what it decodes survives saving, and that nothing leaks.
func decodedText(t *testing.T, form Form, body []byte, show func(Value) string) string {
	before := arena.Measure().Used
	v := NewDecoder(body).Value(form, config.Default())
	text := show(v)
	if v.Root != 0 {
		again, err := Restore(Dump(v, false), config.Default(), budget.Meter{})
		if got := show(again); err != nil || got != text {
			t.Errorf("form %d, %x: %q came back as %q, %v", form, body, text, got, err)
		}
		again.Free()
	}
	if v.Free(); arena.Measure().Used != before {
		t.Errorf("form %d, %x: leaked", form, body)
	}
	return text
}

func TestStoredHashesAndSets(t *testing.T) { checkStored(t, storedHashesAndSets(t), hashOrSetText) }

func checkStored(t *testing.T, cases []storedCase, show func(Value) string) {
	for _, c := range cases {
		if got := decodedText(t, c.form, c.body, show); got != c.want {
			t.Errorf("form %d, %x: got %q, want %q", c.form, c.body, got, c.want)
		}
		for size := range len(c.body) {
			if got := decodedText(t, c.form, c.body[:size], show); got != "" {
				t.Errorf("form %d, %x is cut short and gave %q", c.form, c.body[:size], got)
			}
		}
	}
}

func FuzzHashesAndSets(f *testing.F) {
	for _, c := range storedHashesAndSets(f) {
		f.Add(uint16(c.form), c.body)
	}
	f.Fuzz(func(t *testing.T, form uint16, body []byte) {
		if kind, _ := Form(form).Type(); kind == types.Set || kind == types.Hash {
			decodedText(t, Form(form), body, hashOrSetText)
		}
	})
}

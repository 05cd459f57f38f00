package rdb

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"redkite.dev/redkite/server/budget"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/list"
	"redkite.dev/redkite/server/types/listpack"
	"redkite.dev/redkite/server/types/stream"
	"redkite.dev/redkite/test/servers"
)

func runAll(c servers.Client, commands string) {
	c.Must("DEL", "k")
	for command := range strings.SplitSeq(commands, ";") {
		c.Must(strings.Fields(command)...)
	}
}

// peerListOrStreamText shows all that a peer holds under a key, in a form that both peers share.
func peerListOrStreamText(c servers.Client, key string) string {
	if c.Must("TYPE", key).Text == "list" {
		return c.Must("LRANGE", key, "0", "-1").String()
	}
	info := c.Must("XINFO", "STREAM", key, "FULL", "COUNT", "0")
	var all []string
	for _, name := range strings.Fields("length last-generated-id max-deleted-entry-id entries-added recorded-first-entry-id entries") {
		all = append(all, info.Field(name).String())
	}
	for _, group := range info.Field("groups").Elems {
		for _, name := range strings.Fields("name last-delivered-id entries-read pending consumers") {
			all = append(all, group.Field(name).String())
		}
	}
	return strings.Join(all, " ")
}

const twoGroups = "XADD k 1-1 a 1; XADD k 1-2 a 2; XADD k 2-0 b 3 c 4; XADD k 3-0 a 5; XGROUP CREATE k g 0; XGROUP CREATE k h $;" +
	"XREADGROUP GROUP g x COUNT 2 STREAMS k >; XREADGROUP GROUP g y COUNT 1 STREAMS k >; XGROUP CREATECONSUMER k h z; XDEL k 1-2"

func TestListsAndStreamsTradeWithPeers(t *testing.T) {
	peers := []servers.Client{servers.Start(t, servers.Redis).Connect(t), servers.Start(t, servers.Valkey).Connect(t)}
	long, many := "RPUSH k", "XADD k 1 a 1"
	for i := range 3000 {
		long += fmt.Sprintf(" %d text%d", i*i*i-5000, i)
	}
	for i := range 250 {
		many += fmt.Sprintf("; XADD k %d-* f%d %d", 2+i/3, i/40, i)
	}
	for _, commands := range []string{
		"RPUSH k a -1 01", long, "RPUSH k a " + strings.Repeat("x", 16378) + " b " + strings.Repeat("y", 100_000),
		"XGROUP CREATE k g $ MKSTREAM", "XADD k MAXLEN 0 5 a 1", twoGroups, many + "; XTRIM k MAXLEN 190; XDEL k 50-1",
	} {
		for _, source := range peers {
			runAll(source, commands)
			want := peerListOrStreamText(source, "k")
			v, err := Restore([]byte(source.Must("DUMP", "k").Text), config.Default(), budget.Meter{})
			if err != nil {
				t.Fatalf("%.60s: %v", commands, err)
			}
			for _, target := range peers {
				target.Must("RESTORE", "copy", "0", string(Dump(v, true)), "REPLACE")
				if got := peerListOrStreamText(target, "copy"); got != want {
					t.Errorf("%.60s: wrote %.300s, want %.300s", commands, got, want)
				}
			}
			v.Free()
		}
	}
}

func TestReleasedEntriesSurviveVersion11(t *testing.T) {
	redis := servers.Start(t, servers.Redis).Connect(t)
	runAll(redis, twoGroups+"; XNACK k g FAIL IDS 2 2-0 1-1; XADD k IDMP producer message * a 1")
	payload := []byte(redis.Must("DUMP", "k").Text)
	for range 2 {
		v, err := Restore(payload, config.Default(), budget.Meter{})
		if err != nil {
			t.Fatal(err)
		}
		g := stream.At(v.Root).Group([]byte("g"))
		if want := []stream.ID{{Ms: 2}, {Ms: 1, Seq: 1}}; !slices.Equal(g.Released(), want) || g.ConsumerCount() != 2 {
			t.Errorf("released %v among %d consumers, want %v among 2", g.Released(), g.ConsumerCount(), want)
		}
		payload = Dump(v, false)
		v.Free()
	}
	valkey := servers.Start(t, servers.Valkey).Connect(t)
	valkey.Must("RESTORE", "k", "0", string(payload))
	valkey.Expect(`*[$"0-0" *[$"1-1" $"2-0"] *[$"1-2"]]`, "XAUTOCLAIM", "k", "g", "x", "3600000", "0", "JUSTID")
}

func listOrStreamText(v Value) string {
	var all []string
	if v.Type == types.List && v.Root != 0 {
		cursor := list.At(&v.Root).From(list.Head)
		for range list.At(&v.Root).Len() {
			all = append(all, string(cursor.Next().AppendText(nil)))
		}
	} else if v.Type == types.Stream {
		var cursor stream.Cursor
		for cursor.Forward(stream.At(v.Root), stream.ID{}, stream.MaxID); cursor.Next(); {
			all = append(all, cursor.ID.String())
		}
		for g := range stream.At(v.Root).Groups {
			all = append(all, fmt.Sprintf("%s:read=%d,pending=%d", g.Name(), g.EntriesRead, g.PendingCount()))
		}
	}
	return strings.Join(all, " ")
}

func storedListsAndStreams(t testing.TB) []storedCase {
	const (
		ziplist = "11 11000000 0e000000 0200 00 026162 04 f3 ff"
		id      = "0000000000000005 0000000000000000"
		time    = "0900000000000000"
		group   = "01 0167 0500"
		pending = "01" + id + time + "01"
	)
	// firstForm is a stream of one node, followed by rest.
	firstForm := func(node, rest string) []byte {
		p := listpack.Start(nil)
		for element := range strings.FieldsSeq(node) {
			p = p.Append(listpack.Of([]byte(element)))
		}
		e := Encoder{Buf: unhex(t, "01 10"+id)}
		e.Verbatim(p)
		return append(e.Buf, unhex(t, rest)...)
	}
	const node = "1 0 1 a 0  2 0 0 v 4"
	return []storedCase{
		{FormList, unhex(t, "02 0161 c007"), "a 7"},
		{FormListZiplist, unhex(t, ziplist), "ab 2"},
		{FormListQuicklist, unhex(t, "02"+ziplist+ziplist), "ab 2 ab 2"},
		{FormListQuicklist2, unhex(t, "03 01 0161 02 07 070000000000ff 02 09 09000000010007 01ff"), "a 7"},
		{FormListQuicklist2, unhex(t, "01 03 0161"), ""},
		{FormListQuicklist2, unhex(t, "01 02 09 09000000020007 01ff"), ""},
		{FormStream, firstForm(node, "01 0500"+group+pending+"01 0163"+time+"01"+id), "5-0 g:read=1,pending=1"},
		{FormStream2, firstForm(node, "01 0500 0500 0000 07"+group+"07 00 00"), "5-0 g:read=7,pending=0"},
		{FormStream, firstForm(node, "01 0500"+group+pending+"00"), ""},
		{FormStream, firstForm(node, "01 0500"+group+pending+"01 0163"+time+"02"+id+id), ""},
		{FormStream, firstForm(node, "01 0500"+group+"00 01 0163"+time+"01"+id), ""},
		{FormStream, firstForm(node, "02 0500 00"), ""},
		{FormStream, firstForm(node, "01 0400 00"), ""},
		{FormStream, firstForm("1 0 1 a 0  2 0 0 v 5", "01 0500 00"), ""},
		{FormStream, firstForm("1 0 9 a 0  2 0 0 v 4", "01 0500 00"), ""},
		{FormStream, firstForm("2 0 1 a 0  2 0 0 v 4  2 0 0 v 4", "02 0500 00"), ""},
	}
}

func TestStoredListsAndStreams(t *testing.T) {
	checkStored(t, storedListsAndStreams(t), listOrStreamText)
}

func FuzzListsAndStreams(f *testing.F) {
	for _, c := range storedListsAndStreams(f) {
		f.Add(uint16(c.form), c.body)
	}
	f.Fuzz(func(t *testing.T, form uint16, body []byte) {
		if kind, _ := Form(form).Type(); kind == types.List || kind == types.Stream {
			decodedText(t, Form(form), body, listOrStreamText)
		}
	})
}

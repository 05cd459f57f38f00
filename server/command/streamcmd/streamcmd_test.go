package streamcmd_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"redkite.dev/redkite/test/servers"
)

func TestGeneratedIDsFollowTheClock(t *testing.T) {
	c := servers.Start(t, servers.Redkite).Connect(t)
	before := time.Now().UnixMilli()
	text, _, _ := strings.Cut(c.Must("XADD", "s", "*", "a", "1").Text, "-")
	if ms, err := strconv.ParseInt(text, 10, 64); err != nil || ms < before || ms > time.Now().UnixMilli() {
		t.Errorf("the ID starts with %q, and the time was %d", text, before)
	}
	c.Expect("-ERR Redkite does not support IDMP and IDMPAUTO", "XADD", "s", "IDMP", "producer", "message", "*", "a", "1")
}

// The effects must mean the same to a server that has none of the options which caused them.
func TestValkeyReplaysTheJournal(t *testing.T) {
	ours := servers.Start(t, servers.Redkite, "--appendonly", "yes", "--stream-node-max-entries", "3")
	c := ours.Connect(t)
	for range 20 {
		c.Must("XADD", "s", "1-*", "a", "1")
	}
	for command := range strings.Lines(`XGROUP CREATE s g 0
		XGROUP CREATE s h $
		XTRIM s MAXLEN ~ 16
		XREADGROUP GROUP g alice COUNT 12 STREAMS s >
		XREADGROUP GROUP g alice COUNT 5 STREAMS s 0
		XREADGROUP GROUP g bob COUNT 3 CLAIM 0 STREAMS s >
		XREADGROUP GROUP g carol COUNT 1 NOACK STREAMS s >
		XACKDEL s g ACKED IDS 1 1-12
		XDELEX s DELREF IDS 1 1-13
		XADD s DELREF MAXLEN 15 * a 1
		XACK s g 1-6 1-7
		XTRIM s MINID 1-9 ACKED
		XDEL s 1-10
		XAUTOCLAIM s g dave 0 1-9 COUNT 3`) {
		c.Must(strings.Fields(command)...)
	}
	state := func(c servers.Client) string {
		info := c.Must("XINFO", "STREAM", "s", "FULL", "COUNT", "0")
		g := info.Field("groups").Elems[0]
		return info.Field("entries").String() + info.Field("max-deleted-entry-id").String() +
			g.Field("last-delivered-id").String() + g.Field("entries-read").String() + g.Field("pending").String()
	}
	want := state(c)
	if err := ours.Stop(); err != nil {
		t.Fatal(err)
	}
	valkey := servers.Start(t, servers.Valkey, "--dir", ours.Dir, "--appendonly", "yes")
	if got := state(valkey.Connect(t)); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

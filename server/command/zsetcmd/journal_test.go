package zsetcmd

import (
	"strings"
	"testing"

	"redkite.dev/redkite/test/servers"
)

// The log has the commands that a replica is sent, and Valkey lacks some options of the requests.
func TestValkeyReplaysTheEffects(t *testing.T) {
	server := servers.Start(t, servers.Redkite, "--appendonly", "yes")
	c := server.Connect(t)
	for command := range strings.Lines(`ZADD z 1 c 2.5 a 3 d 4 b 5 e 6 f 7 g
		ZUNIONSTORE tally 2 z z WEIGHTS 1 0.5 AGGREGATE COUNT
		ZRANGESTORE lex z [b [d BYLEX
		BZPOPMAX z 0
		BZMPOP 0 1 z MAX COUNT 2
		ZREMRANGEBYLEX z [a [c
		GEOADD g 13.36 38.11 a 15.08 37.5 b
		GEOSEARCHSTORE near g FROMLONLAT 15 37 BYRADIUS 500 km STOREDIST
		MSET x abc y xy
		BITOP ONE x x y`) {
		c.Must(strings.Fields(command)...)
	}
	contents := func(c servers.Client) string {
		text := c.Must("GET", "x").String()
		for _, key := range []string{"z", "tally", "lex", "near"} {
			text += c.Must("ZRANGE", key, "0", "-1", "WITHSCORES").String()
		}
		return text
	}
	want := contents(c)
	if err := server.Stop(); err != nil {
		t.Fatal(err)
	}
	valkey := servers.Start(t, servers.Valkey, "--appendonly", "yes", "--dir", server.Dir)
	if got := contents(valkey.Connect(t)); got != want {
		t.Errorf("Valkey has %s, want %s", got, want)
	}
}

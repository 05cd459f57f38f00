package persistence_test

import (
	"strconv"
	"testing"

	"redkite.dev/redkite/test/servers"
)

// withPeers runs a test with Redis and with Valkey. The latter reads no field deadlines but its own.
func withPeers(t *testing.T, test func(t *testing.T, peer servers.Program, readsDeadlines bool)) {
	for _, peer := range []servers.Program{servers.Redis, servers.Valkey} {
		t.Run(peer.Name, func(t *testing.T) {
			t.Parallel()
			test(t, peer, peer.Name == servers.Redis.Name)
		})
	}
}

func TestSnapshotsGoToEachPeerAndBack(t *testing.T) {
	withPeers(t, func(t *testing.T, peer servers.Program, readsDeadlines bool) {
		ours := servers.Start(t, servers.Redkite, "--appendonly", "no")
		c := ours.Connect(t)
		if fill(c, 1, 56, 600); readsDeadlines {
			addFieldDeadlines(c)
		}
		c.Must("SAVE")
		theirs := startOn(t, peer, ours.Dir)
		wantContents(t, theirs, contents(c))

		c = theirs.Connect(t)
		fill(c, 2, 56, 600)
		addFieldDeadlines(c)
		c.Must("SAVE")
		back := startOn(t, servers.Redkite, theirs.Dir)
		back.Kill()
		must(t, back.Start())
		wantContents(t, back, contents(c))
	})
}

func TestLogsGoToEachPeerAndBack(t *testing.T) {
	withPeers(t, func(t *testing.T, peer servers.Program, _ bool) {
		server := servers.Start(t, servers.Redkite)
		seed := uint64(0)
		// handOver kills the server, which leaves padding in our log, and starts another on its files.
		handOver := func(next servers.Program, rewrite bool, args ...string) {
			c := server.Connect(t)
			if seed += 2; rewrite {
				c.Must("BGREWRITEAOF")
				c.AwaitInfo("aof_rewrite_in_progress", "0")
			}
			c.Must("MULTI")
			c.Must("SET", "a", strconv.FormatUint(seed, 10))
			c.Must("APPEND", "b", "x")
			c.Must("EXEC")
			fill(c, seed, 14, 150)
			want := contents(c)
			server.Kill()
			server = startOn(t, next, server.Dir, append(args, "--appendonly", "yes", "--appendfsync", "always")...)
			wantContents(t, server, want)
		}
		handOver(peer, false)
		handOver(servers.Redkite, false)
		handOver(peer, true, "--aof-timestamp-enabled", "yes")
		handOver(servers.Redkite, true)
		handOver(peer, false, "--aof-use-rdb-preamble", "no")
		handOver(servers.Redkite, true)
	})
}

func TestPayloadsGoToEachPeerAndBack(t *testing.T) {
	withPeers(t, func(t *testing.T, peer servers.Program, readsDeadlines bool) {
		ours, theirs := servers.Start(t, servers.Redkite), servers.Start(t, peer)
		a, b := ours.Connect(t), theirs.Connect(t)
		if fill(a, 3, 28, 600); readsDeadlines {
			addFieldDeadlines(a)
		}
		want := contents(a)
		carry := func(from, to servers.Client) {
			eachKey(from, func(db, key string) {
				to.Must("SELECT", db)
				deadline := max(0, from.Must("PEXPIRETIME", key).Int())
				to.Must("RESTORE", key, strconv.FormatInt(deadline, 10), from.Must("DUMP", key).Text, "ABSTTL", "REPLACE")
			})
			to.Must("FUNCTION", "RESTORE", from.Must("FUNCTION", "DUMP").Text, "FLUSH")
		}
		carry(a, b)
		wantContents(t, theirs, want)
		a.Must("FLUSHALL")
		carry(b, a)
		ours.Kill()
		must(t, ours.Start())
		wantContents(t, ours, want)
	})
}

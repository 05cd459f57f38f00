package differential

import (
	"flag"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/test/servers"
)

var olderRedis = flag.String("older-redis", "", "the path of another redis-server, such as 7.0, to try as Redkite's primary")

// A route takes random data from a first server to a replica of another kind, by a full copy and then by
// the stream, and from there back to a server of the first kind by another full copy.
type route struct {
	first, second servers.Program
	// alike says that the two kinds describe keys in the same words, and so can be compared directly.
	alike bool
	// noWayBack says that the first kind cannot load Redkite's snapshots. Redis 8.8 then stands in for it.
	noWayBack bool
	// skip is a regular expression for what the first server is not sent, since the second cannot take it.
	skip string
}

// What docs/replication.md lists as not passing.
const (
	fieldDeadlines  = `^(HP?EXPIRE(AT)?|HGETEX|HSETEX) `
	unknownToValkey = `^XNACK |^Z.* \W*0x`
	unclampedCount  = `^XGROUP .*ENTRIESREAD`
)

func TestReplication(t *testing.T) {
	routes := []route{
		{first: servers.Redkite, second: servers.Redkite, alike: true},
		{first: servers.Redkite, second: servers.Redis, alike: true},
		{first: servers.Redis, second: servers.Redkite, alike: true, skip: unclampedCount},
		{first: servers.Redkite, second: servers.Valkey, skip: fieldDeadlines + "|" + unknownToValkey},
		{first: servers.Valkey, second: servers.Redkite, skip: fieldDeadlines + "|" + unclampedCount},
	}
	if *olderRedis != "" {
		routes = append(routes, route{first: servers.Binary("older Redis", *olderRedis), second: servers.Redkite, noWayBack: true, skip: unclampedCount})
	}
	mixes := must(Mixes(families))(t)
	mixed := mixes[len(mixes)-1]
	for _, r := range routes {
		t.Run(r.first.Name+" to "+r.second.Name, func(t *testing.T) {
			t.Parallel()
			r.run(t, mixed)
		})
	}
}

func (r route) run(t *testing.T, mix *Mix) {
	start := func(program servers.Program) *servers.Process {
		args := []string{"--save", "", "--appendfsync", "no", "--proto-max-bulk-len", "1mb", "--repl-diskless-sync-delay", "0"}
		if !r.noWayBack {
			args = append(args, mix.Config...)
		}
		return servers.Start(t, program, args...)
	}
	follow := func(replica, primary *servers.Process) {
		conn := replica.Connect(t)
		conn.Must("REPLICAOF", "127.0.0.1", strconv.Itoa(primary.Port))
		awaitOffset(t, replica, primary)
	}
	equal := func(seed uint64, what string, a, b *servers.Process) {
		if err := (&Pair{servers: [2]*servers.Process{a, b}}).compareKeyspace(false); err != nil {
			t.Errorf("seed %d, %s: %v", seed, what, err)
		}
	}
	back := r.first
	if r.noWayBack {
		back = servers.Redis
	}
	first, second, third := start(r.first), start(r.second), start(back)
	// The peers do not replicate all of their own data, such as a consumer that claimed nothing. What
	// Redkite gets from one is so compared with what its own kind gets.
	want, replicas := first, []*servers.Process{second, third}
	if r.first.Name != servers.Redkite.Name {
		want = start(back)
		replicas = append(replicas, want)
	}
	writer, skipped := first.Connect(t), regexp.MustCompile("(?is)"+r.skip)
	for seed := *firstSeed; seed < *firstSeed+(*rounds+1)/2; seed++ {
		rng := rand.New(rand.NewPCG(seed, 0))
		write := func(commands int) {
			for range commands {
				if args := mix.draw(rng).args; r.skip == "" || !skipped.MatchString(strings.Join(args, " ")) {
					must(writer.Do(args...))(t)
				}
			}
		}
		for _, replica := range replicas {
			conn := replica.Connect(t)
			conn.Must("REPLICAOF", "NO", "ONE")
			conn.Must("FLUSHALL")
		}
		write(roundCommands)
		if follow(second, first); want != first {
			follow(want, first)
		}
		for range roundCommands / keyspaceStride {
			write(keyspaceStride)
			if want != first {
				awaitOffset(t, want, first)
			}
			if awaitOffset(t, second, first); r.alike {
				equal(seed, "on the replica", second, want)
			}
		}
		follow(third, second)
		equal(seed, "after the way back", third, want)
	}
	for _, replica := range []*servers.Process{second, third} {
		if failed := must(replica.Connect(t).Info("stats"))(t)["unexpected_error_replies"]; failed != "0" {
			t.Errorf("%s commands failed on %s:\n%s", failed, replica.Program.Name, regexp.MustCompile(`.*(CRITICAL|cannot apply).*`).FindAllString(replica.Log(), 5))
		}
	}
}

func awaitOffset(t *testing.T, replica, primary *servers.Process) {
	t.Helper()
	behind, ahead := replica.Connect(t), primary.Connect(t)
	err := servers.Until("the replica has caught up", func() bool {
		got, want := must(behind.Info("replication"))(t), must(ahead.Info("replication"))(t)
		return got["master_link_status"] == "up" && got["master_repl_offset"] == want["master_repl_offset"]
	})
	if err != nil {
		t.Fatalf("%v\n%s\n%s", err, replica.Log(), primary.Log())
	}
}

package moves

import (
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/cluster"
	"redkite.dev/redkite/test/servers"
)

func TestSlotsMoveThereAndBackUnderWritersAndBlockedClients(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, servers.Redkite, 2, 1)
	from, to := c.Nodes[0], c.Nodes[1]
	keys, w := fill(t, from, 20_000, 16), startWriters(t, c)
	queue, blocked := cluster.KeyIn(7), from.Connect(t)
	blocked.Send("BLPOP", queue, "0")
	if err := blocked.Flush(); err != nil {
		t.Fatal(err)
	}
	awaitField(t, from, "blocked_clients", "1")
	from.Connect(t).Must("BGREWRITEAOF")
	finish(t, to, begin(t, to))
	if reply, err := blocked.Receive(); err != nil || reply.Text != "MOVED 7 "+to.Addr {
		t.Errorf("the blocked client got %s, %v", reply, err)
	}
	w.progress()
	finish(t, from, begin(t, from))
	w.verify(false)
	expectKeys(t, c, keys+w.keys())
	if size := to.Ask("DBSIZE").Int(); size != 0 {
		t.Errorf("%d keys are left where the slots were", size)
	}
}

// populate makes a value of each type under a tag. With many members, each is sent in pieces.
const populate = `
local tag, n = KEYS[1], tonumber(ARGV[1])
for i = 1, n do
  redis.call('RPUSH', tag..'list', i % 2 == 0 and i or 'e'..i)
  redis.call('SADD', tag..'set', 'm'..i)
  redis.call('ZADD', tag..'zset', i == 1 and '-inf' or i / 7, 'm'..i)
  redis.call('HSET', tag..'hash', 'f'..i, i)
  redis.call('XADD', tag..'stream', i..'-1', 'f', i, 'g'..i % 3, '')
end
redis.call('HPEXPIREAT', tag..'hash', 4000000000000, 'FIELDS', 2, 'f1', 'f2')
redis.call('PEXPIREAT', tag..'set', 4100000000000)
redis.call('SET', tag..'timed', 'v', 'PXAT', 4200000000000)
redis.call('SETRANGE', tag..'string', n * 600, 'end')
redis.call('SETRANGE', tag..'string', n * 100, string.rep('x', n * 10))
redis.call('XGROUP', 'CREATE', tag..'stream', 'g', 0)
redis.call('XGROUP', 'CREATECONSUMER', tag..'stream', 'g', '')
redis.call('XREADGROUP', 'GROUP', 'g', 'c', 'COUNT', 8, 'STREAMS', tag..'stream', '>')
redis.call('XNACK', tag..'stream', 'g', 'FAIL', 'IDS', 2, '7-1', '6-1')
redis.call('XTRIM', tag..'stream', 'MINID', 3)
redis.call('XDEL', tag..'stream', '5-1', n..'-1')
`

func describe(conn servers.Client, tag string) (all []string) {
	for _, line := range []string{
		"LRANGE @list 0 -1", "SORT @set ALPHA", "ZRANGE @zset 0 -1 WITHSCORES", "HGETALL @hash", "HPEXPIRETIME @hash FIELDS 3 f1 f2 f3",
		"PEXPIRETIME @set", "PEXPIRETIME @timed", "GET @string", "XRANGE @stream - +", "XINFO GROUPS @stream", "XPENDING @stream g - + 100",
		"XINFO STREAM @stream",
	} {
		reply := conn.Must(strings.Fields(strings.ReplaceAll(line, "@", tag))...)
		switch name, _, _ := strings.Cut(line, " @"); name {
		case "HGETALL":
			var pairs []string
			for pair := range slices.Chunk(reply.Strings(), 2) {
				pairs = append(pairs, pair[0]+"="+pair[1])
			}
			slices.Sort(pairs)
			reply = client.Reply{Text: strings.Join(pairs, " ")}
		case "XPENDING":
			for i := range reply.Elems {
				reply.Elems[i].Elems = slices.Delete(reply.Elems[i].Elems, 2, 3) // how long it has been idle
			}
		case "XINFO STREAM":
			reply.Elems = []client.Reply{reply.Field("last-generated-id"), reply.Field("max-deleted-entry-id"), reply.Field("entries-added")}
		}
		all = append(all, line+": "+reply.Text+reply.String())
	}
	return all
}

func TestANewShardGetsEveryValueAndTheFunctionsInALogThatRedisLoads(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, servers.Redkite, 1, 0)
	from, to := c.Nodes[0], c.Add()
	source, want := from.Connect(t), map[string][]string{}
	for slot, members := range map[int]string{1: "10", 257: "9000"} {
		tag := "{" + cluster.KeyIn(slot) + "}"
		source.Must("EVAL", populate, "1", tag, members)
		want[tag] = describe(source, tag)
	}
	source.Must("FUNCTION", "LOAD", "#!lua name=lib\nredis.register_function('seven', function() return 7 end)")
	expect := func(where string, conn servers.Client) {
		t.Helper()
		for tag, want := range want {
			for i, got := range describe(conn, tag) {
				if got != want[i] {
					t.Errorf("%s:\n   got %.500s\n  want %.500s", where, got, want[i])
				}
			}
		}
		conn.Expect(":7", "FCALL", "seven", "0")
	}
	finish(t, to, begin(t, to))
	expect("the target", to.Connect(t))
	expectKeys(t, c, 14)
	to.Connect(t).Must("SAVE")

	for _, n := range c.Nodes {
		if err := n.Stop(); err != nil {
			t.Fatal(err)
		}
	}
	expect("Redis", servers.Start(t, servers.Redis, "--dir", to.Dir, "--appendonly", "yes").Connect(t))
	expect("Redis, from a snapshot", servers.Start(t, servers.Redis, "--dir", to.Dir).Connect(t))
	servers.Start(t, servers.Redis, "--dir", from.Dir, "--appendonly", "yes").Connect(t).Expect(":0", "DBSIZE")
}

func TestLargeValuesMoveWhileTheyAreWrittenAndSaved(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, servers.Redkite, 2, 1, "--sync-replication", "no", "--appendfsync", "everysec")
	w, conn := startWriters(t, c), connect(t, c, redis.ClusterOptions{})
	for _, l := range w.ledgers[:2] {
		const pad = `for i = 1, 20000 do redis.call('RPUSH', KEYS[1], 'pad') end
			redis.call('INCRBY', KEYS[2], 20000) return redis.call('INCRBY', KEYS[3], 20000)`
		if err := conn.Eval(t.Context(), pad, l.keys).Err(); err != nil {
			t.Fatal(err)
		}
		l.padding = 20000
	}
	key, source := cluster.KeyIn(3), c.Nodes[0].Connect(t)
	source.Must("BF.RESERVE", key, "0.001", "2000000")
	source.Must("BF.MADD", key, "a", "b", "c")
	want := source.Must("DUMP", key).Text
	source.Must("BGSAVE")
	finish(t, c.Nodes[1], begin(t, c.Nodes[1]))
	if w.verify(false); c.Nodes[1].Connect(t).Must("DUMP", key).Text != want {
		t.Error("the filter differs")
	}
}

func TestAFlushOfEitherSideDuringAMoveTakesOnlyThatSidesKeys(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, servers.Redkite, 2, 0)
	from, to := c.Nodes[0], c.Nodes[1]
	keys := fill(t, from, 5000, 16)

	// The pause holds the flush too, and which of the two goes on first is open. Either has to work.
	resume, flusher := stall(t, to), to.Connect(t)
	id := begin(t, to)
	flusher.Send("FLUSHALL")
	if err := flusher.Flush(); err != nil {
		t.Fatal(err)
	}
	awaitField(t, to, "blocked_clients", "1")
	resume()
	finish(t, to, id)
	expectKeys(t, c, keys)

	resume, source := stall(t, from), to.Connect(t)
	id = begin(t, from)
	awaitField(t, to, "slot_move_state", "catching-up")
	// In one step, since slots with no key would move in spite of the pause.
	for _, line := range []string{"MULTI", "FLUSHALL", "SET " + cluster.KeyIn(9) + " since", "EXEC"} {
		source.Must(strings.Fields(line)...)
	}
	resume()
	finish(t, from, id)
	expectKeys(t, c, 1)
}

func TestAMoveThatCannotEndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, servers.Redkite, 2, 0)
	from, to := c.Nodes[0], c.Nodes[1]
	keys, target := fill(t, from, 2000, 4000), to.Connect(t)
	used, _ := strconv.Atoi(field(to, "used_memory"))
	target.Must("CONFIG", "SET", "maxmemory", strconv.Itoa(used+3<<20), "notify-keyspace-events", "KEA")
	events := to.Connect(t)
	events.Must("PSUBSCRIBE", "*")
	id := begin(t, to)
	for _, n := range c.Nodes {
		servers.Eventually(t, "the node has heard of the move", func() bool { return status(n, id).Elems != nil })
	}
	if s := outcome(t, to, id); s.Field("state").Text != "failed" || !strings.Contains(s.Field("last_error").Text, "maxmemory") {
		t.Errorf("with no room: %s", s)
	}
	expectKeys(t, c, keys)

	target.Must("CONFIG", "SET", "maxmemory", "0")
	resume := stall(t, to)
	id = begin(t, to)
	if reply, _ := target.Do("CLUSTER", "MIGRATION", "IMPORT", "5000", "5000"); !strings.Contains(reply.Text, "one move at a time") {
		t.Errorf("a second move: %s", reply)
	}
	target.Expect(":1", "CLUSTER", "MIGRATION", "CANCEL", "ID", id)
	if s := outcome(t, to, id); s.Field("state").Text != "canceled" {
		t.Errorf("after CANCEL: %s", s)
	}
	resume()
	expectKeys(t, c, keys)
	if owner := c.Owner(first); owner != from {
		t.Errorf("the slots are at %v", owner)
	}
	target.Must("PUBLISH", "end", "")
	if event, err := events.Receive(); err != nil || event.Elems[2].Text != "end" {
		t.Errorf("a hidden key made the event %s, %v", event, err)
	}
}

func TestOrdersAreAnsweredAsRedisDoes(t *testing.T) {
	t.Parallel()
	lines := strings.Split(`MIGRATION IMPORT 1,MIGRATION IMPORT 1 2 3,MIGRATION IMPORT 5 1,MIGRATION IMPORT 1 99999,MIGRATION IMPORT x 1,`+
		`MIGRATION IMPORT 9000 9001,MIGRATION IMPORT 8000 8200,MIGRATION IMPORT 1 5 3 7,MIGRATION foo bar,MIGRATION STATUS ALL,`+
		`MIGRATION STATUS ID x,MIGRATION STATUS ID,MIGRATION STATUS foo,MIGRATION CANCEL ALL,MIGRATION CANCEL ID x,MIGRATION CANCEL foo,`+
		`SETSLOT 9000 MIGRATING x,SETSLOT 1 MIGRATING OTHER,SETSLOT 9000 IMPORTING OTHER,SETSLOT 1 IMPORTING x,SETSLOT 1 IMPORTING OTHER,`+
		`SETSLOT 1 STABLE,SETSLOT 1 NODE x,SETSLOT 1 NODE OTHER,SETSLOT 1 foo,SETSLOT 1 STABLE x,SETSLOT 99999 STABLE`, ",")
	run := func(program servers.Program) (replies []string) {
		c := cluster.Start(t, program, 2, 0)
		to := c.Nodes[1]
		conn := to.Connect(t)
		for _, line := range lines {
			reply, _ := conn.Do(strings.Fields("CLUSTER " + strings.ReplaceAll(line, "OTHER", c.Nodes[0].ID))...)
			replies = append(replies, line+": "+reply.String())
		}
		id := conn.Must("CLUSTER", "MIGRATION", "IMPORT", "20", "30", "1", "5", "6", "6", "9", "9").Text
		for _, n := range []*cluster.Node{to, c.Nodes[0]} {
			s := outcome(t, n, id)
			for pair := range slices.Chunk(s.Elems, 2) {
				if pair[1].Kind == client.Integer {
					pair[1].Text = "0"
				}
			}
			replies = append(replies, strings.NewReplacer(id, "task", to.ID, "target", c.Nodes[0].ID, "source").Replace(s.String()))
		}
		return replies
	}
	want := run(servers.Redis)
	for i, got := range run(servers.Redkite) {
		if got != want[i] {
			t.Errorf("\n   got %s\n  want %s", got, want[i])
		}
	}
}

func TestRedisCliReshardsRebalancesAndFixes(t *testing.T) {
	t.Parallel()
	tool, err := servers.Tool("redis", "redis-cli")
	if err != nil {
		t.Fatal(err)
	}
	c := cluster.Start(t, servers.Redkite, 3, 0)
	from, to := c.Nodes[0], c.Nodes[1]
	keys, w := fill(t, from, 10_000, 16), startWriters(t, c)
	run := func(format string, args ...any) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), tool, strings.Fields("--cluster "+fmt.Sprintf(format, args...)+" --cluster-yes")...)
		cmd.Stdin = strings.NewReader(strings.Repeat("yes\n", 4))
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
		c.Settle()
	}
	run("reshard %s --cluster-from %s --cluster-to %s --cluster-slots 20", from.Addr, from.ID, to.ID)
	if c.Owner(19) != to || c.Owner(20) != from {
		t.Errorf("after the reshard: %s", from.Ask("CLUSTER", "NODES").Text)
	}
	run("rebalance %s --cluster-threshold 0.01", from.Addr)
	if c.Owner(10) != from {
		t.Errorf("after the rebalance: %s", from.Ask("CLUSTER", "NODES").Text)
	}
	w.verify(false)
	from.Connect(t).Must("CLUSTER", "DELSLOTS", "300")
	servers.Eventually(t, "every node knows that a slot has no owner", func() bool {
		return !slices.ContainsFunc(c.Nodes, func(n *cluster.Node) bool { return !strings.Contains(n.Ask("CLUSTER", "INFO").Text, "assigned:16383") })
	})
	run("fix %s", from.Addr)
	run("check %s", from.Addr)
	expectKeys(t, c, keys+w.keys())
}

package sentinel

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

var varying = regexp.MustCompile(`[0-9a-f]{40}|[0-9]+`)

// transcript gives each reply with its ids and numbers masked.
func transcript(t *testing.T, program servers.Program) (lines []string) {
	primary, replica := startPair(t, program)
	sentinels := startSentinels(t, program, 2, monitoring("m", primary, 2))
	awaitWhole(t, "m", 1, sentinels...)
	await(t, "the servers have been asked for their ids", func() bool {
		return ask(sentinels[0], "SENTINEL", "MASTER", "m").Field("runid").Text != "" &&
			ask(sentinels[0], "SENTINEL", "REPLICAS", "m").Elems[0].Field("runid").Text != ""
	})
	c := sentinels[0].Connect(t)
	for _, protocol := range []string{"2", "3"} {
		for request := range strings.SplitSeq("HELLO "+protocol+`;PING;ROLE;INFO sentinel;GET k;SET k v;CONFIG GET port;MULTI;PUBLISH a b
			;SENTINEL masters;SENTINEL master m;SENTINEL replicas m;SENTINEL slaves m;SENTINEL sentinels m;SENTINEL myid
			;SENTINEL master x;SENTINEL replicas x;SENTINEL sentinels x;SENTINEL failover x;SENTINEL remove x;SENTINEL ckquorum x
			;SENTINEL get-master-addr-by-name m;SENTINEL get-master-addr-by-name x;SENTINEL ckquorum m;SENTINEL pending-scripts
			;SENTINEL is-master-down-by-addr `+place(primary)+` 0 *;SENTINEL is-master-down-by-addr 127.0.0.1 x 0 *
			;SENTINEL reset x;SENTINEL flushconfig;SENTINEL nothing;SENTINEL;SENTINEL master
			;SENTINEL config get *;SENTINEL config get announce-* LOGLEVEL;SENTINEL config set nothing 1;SENTINEL config set announce-port x
			;SENTINEL config set announce-port;SENTINEL config set announce-port 0 announce-ip;SENTINEL config other x;SENTINEL config set resolve-hostnames no loglevel notice
			;SENTINEL monitor m `+place(primary)+` 1;SENTINEL monitor n `+place(primary)+` 0;SENTINEL monitor n 127.0.0.1 x 1;SENTINEL monitor n 127.0.0.1 99999 1
			;SENTINEL set x quorum 1;SENTINEL set m nothing 1;SENTINEL set m quorum 0;SENTINEL set m quorum;SENTINEL set m quorum 2 quorum
			;SENTINEL set m down-after-milliseconds x;SENTINEL set m notification-script /bin/true;SENTINEL set m failover-timeout 60000`, ";") {
			reply, err := c.Do(strings.Fields(request)...)
			must(t, err)
			lines = append(lines, varying.ReplaceAllString(strings.TrimSpace(request)+" => "+reply.String(), "N"))
		}
	}
	sections := slices.DeleteFunc(strings.Split(ask(sentinels[0], "INFO").Text, "\r\n"), func(line string) bool {
		return !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "redis_mode")
	})
	lines = append(lines, strings.Join(sections, " "))

	// The events of a switchover that both give.
	heard := subscribe(t, sentinels[0])
	c.Expect("+OK", "SENTINEL", "FAILOVER", "m")
	master, heir := "master m "+place(primary), "slave "+replica.Addr+" "+place(replica)+" @ m "+place(primary)
	heard.expect(t, "+try-failover "+master, "+elected-leader "+master, "+selected-slave "+heir, "+promoted-slave "+heir, "+failover-end "+master,
		"+switch-master m "+place(primary)+" "+place(replica), "+slave slave "+primary.Addr+" "+place(primary)+" @ m "+place(replica))
	return lines
}

func TestRepliesAreShapedAsRedisSentinels(t *testing.T) {
	t.Parallel()
	want, got := transcript(t, servers.Redis), transcript(t, servers.Redkite)
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("\n got %s\nwant %s", got[i], want[i])
		}
	}
}

func wantError(t *testing.T, reply client.Reply, text string) {
	t.Helper()
	if reply.Err() == nil || !strings.Contains(reply.Text, text) {
		t.Errorf("got %s, want an error with %q", reply, text)
	}
}

func TestStockRedisIsRefusedByName(t *testing.T) {
	t.Parallel()
	const why = "cannot monitor Redis or Valkey"
	redis := startData(t, servers.Redis, "--requirepass", "secret")
	s := startSentinels(t, servers.Redkite, 1, monitoring("m", redis, 1))[0]
	awaitLog(t, s, why)
	awaitField(t, s, "m", "flags", "s_down,master,disconnected")
	wantError(t, ask(s, "SENTINEL", "CKQUORUM", "m"), why)
	wantError(t, ask(s, "SENTINEL", "MONITOR", "n", "127.0.0.1", port(redis), "1"), why)
	s.Connect(t).Expect(`*[$"sentinel" *[$"m"]]`, "ROLE")
}

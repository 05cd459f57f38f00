package cluster

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/test/servers"
)

// Lettuce splits a line at single blanks, takes all after the bus port's comma for the host name, parses the
// three numbers as signed longs, and takes what follows the link's state for slots.
var nodeLine = regexp.MustCompile(`^[0-9a-f]{40} ([^ @]+):(\d+)@\d+(?:,([a-z.]+))? (myself,)?(master|slave)(,fail)? (-|[0-9a-f]{40}) ` +
	`\d{1,18} \d{1,18} \d{1,18} (?:dis)?connected(?: \d+(?:-\d+)?)*$`)

// wantWhatLettuceParses checks CLUSTER NODES and INFO, from which it makes its topology.
func wantWhatLettuceParses(t *testing.T, conn servers.Client, moved string) {
	t.Helper()
	var selves int
	var endpoints []string
	text := strings.TrimPrefix(conn.Must("CLUSTER", "NODES").Text, "txt:")
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		m := nodeLine.FindStringSubmatch(line)
		if m == nil || (m[5] == "master") != (m[7] == "-") || m[7] != "-" && !strings.Contains("\n"+text, "\n"+m[7]) {
			t.Fatalf("Lettuce cannot use %q", line)
		}
		selves, endpoints = selves+min(len(m[4]), 1), append(endpoints, m[3]+":"+m[2])
	}
	// It follows a redirection only to a node that it knows by that name.
	if words := strings.Split(moved, " "); selves != 1 || len(words) != 3 || !slices.Contains(endpoints, words[2]) {
		t.Errorf("%q does not fit\n%s", moved, text)
	}
	for _, field := range []string{"connected_clients", "master_repl_offset"} {
		if !regexp.MustCompile(`(?m)^` + field + `:\d+\r$`).MatchString(conn.Must("INFO").Text) {
			t.Errorf("INFO has no number for %s", field)
		}
	}
}

// wantWhatJedisParses checks CLUSTER SLOTS, which it refuses unless that has each slot once. It casts hosts to
// byte arrays and ports to longs.
func wantWhatJedisParses(t *testing.T, conn servers.Client) {
	t.Helper()
	var next int64
	for _, run := range conn.Must("CLUSTER", "SLOTS").Elems {
		if len(run.Elems) < 3 || run.Elems[0].Kind != client.Integer || run.Elems[1].Kind != client.Integer || run.Elems[0].Int() != next {
			t.Fatalf("%s does not start at slot %d", run, next)
		}
		for _, node := range run.Elems[2:] {
			if host, port := node.Elems[0], node.Elems[1]; host.Kind != client.Bulk || host.Text == "" || port.Kind != client.Integer {
				t.Errorf("Jedis cannot use %s", node)
			}
		}
		next = run.Elems[1].Int() + 1
	}
	if next != keyspace.Slots {
		t.Errorf("the slots end at %d", next)
	}
}

// wantWhatBothParse checks CLUSTER SHARDS, whose fields they cast, and whose role and health Lettuce looks up.
func wantWhatBothParse(t *testing.T, conn servers.Client) {
	t.Helper()
	for _, shard := range conn.Must("CLUSTER", "SHARDS").Elems {
		for _, node := range shard.Field("nodes").Elems {
			for field, kind := range map[string]client.Kind{
				"id": client.Bulk, "endpoint": client.Bulk, "ip": client.Bulk, "hostname": client.Bulk, "port": client.Integer, "replication-offset": client.Integer,
			} {
				if node.Field(field).Kind != kind {
					t.Errorf("%s in %s", field, node)
				}
			}
			if !slices.Contains([]string{"master", "replica"}, node.Field("role").Text) ||
				!slices.Contains([]string{"online", "loading", "fail"}, node.Field("health").Text) {
				t.Errorf("the role or health in %s", node)
			}
		}
	}
}

func TestRepliesFitJedisAndLettuceAlsoWithAShardDown(t *testing.T) {
	t.Parallel()
	c := Start(t, servers.Redkite, 3, 0, "--cluster-announce-hostname", "localhost", "--cluster-preferred-endpoint-type", "hostname")
	check := func() {
		for _, protocol := range []string{"2", "3"} {
			conn := c.Nodes[0].Connect(t)
			conn.Must("HELLO", protocol)
			wantWhatLettuceParses(t, conn, c.Nodes[0].Ask("GET", KeyIn(8000)).Text)
			wantWhatJedisParses(t, conn)
			wantWhatBothParse(t, conn)
		}
	}
	check()
	c.Nodes[2].Kill()
	servers.Eventually(t, "the shard is seen to be down", func() bool { return strings.Contains(c.Nodes[0].Ask("CLUSTER", "NODES").Text, "master,fail") })
	check()
	c.Nodes[0].Connect(t).Expect("+OK", "SET", KeyIn(0), "served")
	c.Nodes[0].Connect(t).Expect(":1", "CLUSTER", "COUNT-FAILURE-REPORTS", c.Nodes[2].ID)
}

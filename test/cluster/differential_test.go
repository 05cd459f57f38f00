package cluster

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/server/words"
	"redkite.dev/redkite/test/servers"
)

// steady keeps a loaded machine from causing a failover.
var steady = []string{"--cluster-node-timeout", "600000", "--appendfsync", "no"}

// A side is one of the two clusters that are compared, with its connections by name.
type side struct {
	*Cluster
	resp3 bool
	conns map[string]*client.Conn
}

func bothSides(t *testing.T, shards, replicas int, redisArgs ...string) (ours, redis *side) {
	common := append([]string{"--cluster-require-full-coverage", "no"}, steady...)
	ours = &side{Cluster: Start(t, servers.Redkite, shards, replicas, common...)}
	redis = &side{Cluster: Start(t, servers.Redis, shards, replicas, slices.Concat(common, redisArgs)...)}
	return ours, redis
}

// conn returns a connection whose name starts with the index of its node.
func (s *side) conn(t *testing.T, name string) *client.Conn {
	if s.conns[name] == nil {
		conn, err := client.Options{Addr: s.Nodes[name[0]-'0'].Addr, Timeout: servers.Patience, RESP3: s.resp3}.Dial()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		s.conns[name] = conn
	}
	return s.conns[name]
}

var (
	nodeTimes = regexp.MustCompile(` \d+ \d+ \d+ (connected|disconnected)`)
	figures   = regexp.MustCompile(`("(?:replication-offset|cpu-usec|network-bytes-\w+|net-bytes-[\w-]+|total-net-bytes|[\w-]+-(?:us|ms))" ):\d+`)
	hexID     = regexp.MustCompile(`[0-9a-f]{40}`)
)

// neutral returns a reply with nodes named by their index, and without times, epochs and offsets.
func (s *side) neutral(reply client.Reply) string {
	text := reply.String()
	for i, n := range s.Nodes {
		text = strings.ReplaceAll(text, n.ID, fmt.Sprint("<id", i, ">"))
		// A slot's number may look like a port, and follows no host.
		ports := regexp.MustCompile(fmt.Sprintf(`((?:1|e|\?| ):|(?:"|\$-1|_|nil) :)%d\b(@%d)?`, n.Port, n.Port+10000))
		text = ports.ReplaceAllString(text, fmt.Sprint("$1<port", i, ">"))
	}
	return figures.ReplaceAllString(nodeTimes.ReplaceAllString(text, " $1"), "$1")
}

// answer runs a line of a transcript.
func (s *side) answer(t *testing.T, line string) string {
	line, rule, _ := strings.Cut(line, " => ")
	head, command, _ := strings.Cut(line, " ")
	for i, n := range s.Nodes {
		command = strings.ReplaceAll(command, fmt.Sprint("<id", i, ">"), n.ID)
	}
	args, err := words.SplitString(command)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	conn, action := s.conn(t, head[:len(head)-1]), head[len(head)-1]
	if action == '?' {
		servers.Eventually(t, line+" gives "+rule, func() bool {
			reply, _ := conn.Do(args...)
			return strings.Contains(reply.String(), rule)
		})
		return ""
	}
	if action != '<' {
		conn.Send(args...)
	}
	if err := conn.Flush(); err != nil {
		t.Fatal(err)
	}
	if action == '!' {
		s.Nodes[head[0]-'0'].Connect(t).AwaitInfo("blocked_clients", "1")
		return ""
	}
	reply, err := conn.Receive()
	if err != nil {
		t.Fatalf("%s on %s: %v", line, s.program.Name, err)
	}
	return s.apply(rule, reply)
}

func (s *side) apply(rule string, reply client.Reply) string {
	var parts []string
	switch name, fields, _ := strings.Cut(rule, ":"); name {
	case "lines":
		for line := range strings.Lines(strings.TrimPrefix(reply.Text, "txt:")) {
			parts = append(parts, s.neutral(client.Reply{Kind: reply.Kind, Text: line}))
		}
	case "unordered":
		for _, element := range reply.Elems {
			parts = append(parts, s.neutral(element))
		}
	case "members": // Redis lists shards, and their members, in no fixed order
		for _, shard := range reply.Elems {
			for _, member := range shard.Field("nodes").Elems {
				parts = append(parts, fmt.Sprintf("%c %d %s %s", shard.Kind, len(shard.Elems), shard.Field("slots"), s.neutral(member)))
			}
		}
	case "fields":
		for field := range strings.SplitSeq(fields, ",") {
			parts = append(parts, regexp.MustCompile(field+`[:=]\S*`).FindString(reply.Text))
		}
	case "field":
		return s.neutral(reply.Field(fields))
	case "hex":
		return hexID.ReplaceAllString(reply.String(), "<hex>")
	case "kind":
	default:
		return s.neutral(reply)
	}
	slices.Sort(parts)
	return fmt.Sprintf("%c %s", reply.Kind, strings.Join(parts, "\n"))
}

// compare runs a transcript on both sides, in both protocols. Each line is a connection, an action and a
// command: ":" compares its reply, "?" repeats it until its reply holds the rule, "!" waits until it has blocked,
// and "<" compares the next reply or push.
func compare(t *testing.T, ours, redis *side, transcript string) {
	text, err := os.ReadFile("testdata/" + transcript)
	if err != nil {
		t.Fatal(err)
	}
	for _, resp3 := range []bool{false, true} {
		for _, s := range []*side{ours, redis} {
			s.resp3, s.conns = resp3, map[string]*client.Conn{}
		}
		for line := range strings.Lines(string(text)) {
			if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
				continue
			}
			if got, want := ours.answer(t, line), redis.answer(t, line); got != want {
				t.Errorf("RESP3 %t: %s\nRedkite: %.2000s\nRedis:   %.2000s", resp3, line, got, want)
			}
		}
		for _, s := range []*side{ours, redis} {
			for _, conn := range s.conns {
				conn.Close()
			}
		}
	}
}

func TestAClusterAnswersAsRedisDoes(t *testing.T) {
	t.Parallel()
	ours, redis := bothSides(t, 2, 1, "--cluster-ping-interval", "50")
	// Redis lists a replica only once it has heard of an offset above 0.
	for _, primary := range redis.Nodes[:2] {
		primary.Connect(t).Must("FLUSHALL")
	}
	servers.Eventually(t, "Redis lists its replicas", func() bool {
		return !slices.ContainsFunc(redis.Nodes, func(n *Node) bool { return strings.Contains(n.Ask("CLUSTER", "SHARDS").String(), "loading") })
	})
	for _, transcript := range []string{"routing.txt", "describing.txt", "messages.txt"} {
		t.Run(transcript, func(t *testing.T) { compare(t, ours, redis, transcript) })
	}
}

func TestSlotsThatLeaveAnswerAsInRedis(t *testing.T) {
	t.Parallel()
	ours, redis := bothSides(t, 1, 0, "--cluster-node-timeout", "500") // for which it stays down after it could serve again
	compare(t, ours, redis, "leaving.txt")
}

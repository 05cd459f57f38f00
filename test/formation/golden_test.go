package formation_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/test/cluster"
	"redkite.dev/redkite/test/servers"
)

var newGolden = servers.NewGoldenFlag()

// Stored state names its addresses, so the nodes' ports are fixed, from this one on.
const goldenPort, goldenShards = 10411, 2

// goldenSlots are of the first shard, of the second, and one that has moved to that.
var goldenSlots = []int{0, 16383, 5000}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func placeGolden(p *servers.Process, i int) {
	p.Port = goldenPort + i
	p.Addr = net.JoinHostPort("127.0.0.1", strconv.Itoa(p.Port))
}

// shape lists each run of slots with its nodes, whichever of them leads.
func shape(n *cluster.Node) (text string) {
	for _, run := range n.Ask("CLUSTER", "SLOTS").Elems {
		var nodes []string
		for _, node := range run.Elems[2:] {
			nodes = append(nodes, fmt.Sprint(node.Elems[1].Int(), " ", node.Elems[2].Text))
		}
		slices.Sort(nodes)
		text += fmt.Sprintf("%d-%d %s\n", run.Elems[0].Int(), run.Elems[1].Int(), strings.Join(nodes, " "))
	}
	return text
}

func writeGolden(t *testing.T, dir string) {
	placed := 0
	c := cluster.StartPlaced(t, servers.Redkite, func(p *servers.Process) { placeGolden(p, placed); placed++ }, goldenShards, 1)
	for _, slot := range goldenSlots {
		c.Owner(slot).Connect(t).Must("SET", cluster.KeyIn(slot), strconv.Itoa(slot))
	}
	c.Move(5000, 5999, c.Nodes[1])
	text := shape(c.Nodes[0])
	freeze(t, c.Nodes...)
	for i, n := range c.Nodes {
		n.Kill()
		must(t, os.CopyFS(filepath.Join(dir, strconv.Itoa(i)), os.DirFS(n.Dir)))
	}
	must(t, os.WriteFile(filepath.Join(dir, "slots.txt"), []byte(text), 0o644))
}

func TestClustersOfEarlierReleasesResume(t *testing.T) {
	t.Parallel()
	servers.ClaimPort(t, goldenPort)
	for _, dir := range servers.Releases(t, *newGolden, func(dir string) { writeGolden(t, dir) }) {
		t.Run(dir, func(t *testing.T) {
			c := new(cluster.Cluster)
			for i := range 2 * goldenShards {
				p := servers.Prepare(t, servers.Redkite, "--cluster-enabled", "yes")
				placeGolden(p, i)
				must(t, os.CopyFS(p.Dir, os.DirFS(filepath.Join(dir, strconv.Itoa(i)))))
				must(t, p.Start())

				c.Nodes = append(c.Nodes, &cluster.Node{Process: p})
			}
			servers.Eventually(t, "the cluster has settled", c.Settled)
			awaitShape(t, 3, c.Nodes...)
			want, err := os.ReadFile(filepath.Join(dir, "slots.txt"))
			must(t, err)
			for _, n := range c.Nodes {
				n.ID = n.Ask("CLUSTER", "MYID").Text
				servers.Eventually(t, n.Addr+" shows\n"+string(want), func() bool { return shape(n) == string(want) })
			}
			for _, slot := range goldenSlots {
				awaitValue(t, c.Owner(slot), cluster.KeyIn(slot), strconv.Itoa(slot))
			}
		})
	}
}

package managed

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/servers"
)

var newGolden = servers.NewGoldenFlag()

// Stored state names its addresses, so these are fixed.
var goldenPorts = Ports{Client: 10401, Primary: 10402, Sentinel: 10403, HTTP: 10404}

var goldenShapes = map[string]Options{
	"sentinel": {Replicas: 1, Durability: admin.Strict, Ports: goldenPorts},
	"cluster":  {Shards: 2, Replicas: 1, Ports: goldenPorts},
}

// goldenKeys are in the slots 15495, 3300 and 7365. The last of those has moved.
var goldenKeys = []string{"a", "b", "c"}

// prepareGolden gives pods the same addresses each time, and with a release their directories from that.
func prepareGolden(t *testing.T, o Options, release string) *Group {
	g, made := Prepare(t, o), 0
	g.site = func(dir string) string {
		made++
		ip := fmt.Sprint("127.2.0.", made)
		if release != "" {
			g.must(os.CopyFS(dir, os.DirFS(filepath.Join(release, ip))))
		}
		return ip
	}
	return g
}

// lasting leaves out what a restart changes.
func lasting(shown admin.Topology) admin.Topology {
	shown.Revision, shown.Leader = "", ""
	for i := range shown.Shards {
		s := &shown.Shards[i]
		s.Version, s.Epoch, s.Primary, s.Cause, s.Failed = 0, 0, "", "", ""
		for j := range s.Members {
			s.Members[j].Offset = 0
		}
	}
	return shown
}

func (g *Group) ownerOf(key string) *Pod {
	if g.Shards > 0 && key != "b" {
		return g.Primary(1)
	}
	return g.Primary(0)
}

func writeGolden(t *testing.T, o Options, dir string) {
	g := prepareGolden(t, o, "")
	g.form()
	if o.Shards > 0 {
		g.Primary(0).Client().Must("SET", "c", "moved")
		Order(g, admin.MoveSlots, admin.Move{From: 0, To: 1, Slots: []admin.SlotRange{{First: 7000, Last: 7999}}})
		g.Settle()
	}
	Order(g, admin.Switchover, admin.MemberOrder{})
	g.Settle()
	for _, key := range goldenKeys {
		g.ownerOf(key).Client().Must("SET", key, "value of "+key)
	}
	for _, p := range slices.Concat(g.Members...) {
		Call(p, admin.Release, admin.ReleaseOrder{ID: "bootstrap"})
	}
	text, err := json.MarshalIndent(g.Settle(), "", " ")
	g.must(err)
	g.killAll()
	for _, p := range g.Pods() {
		g.must(os.CopyFS(filepath.Join(dir, p.Name), os.DirFS(p.Dir)))
	}
	g.must(os.WriteFile(filepath.Join(dir, "topology.json"), append(text, '\n'), 0o644))
}

func TestVolumesOfEarlierReleasesResumeWithNoOperator(t *testing.T) {
	t.Parallel()
	servers.ClaimPort(t, goldenPorts.Client)
	releases := servers.Releases(t, *newGolden, func(dir string) {
		for shape, o := range goldenShapes {
			t.Run("writing", func(t *testing.T) { writeGolden(t, o, filepath.Join(dir, shape)) })
		}
	})
	for _, release := range releases {
		for shape, o := range goldenShapes {
			dir := filepath.Join(release, shape)
			t.Run(dir, func(t *testing.T) { resumeGolden(t, o, dir) })
		}
	}
}

func resumeGolden(t *testing.T, o Options, dir string) {
	g := prepareGolden(t, o, dir)
	text, err := os.ReadFile(filepath.Join(dir, "topology.json"))
	g.must(err)
	var was admin.Topology
	g.must(json.Unmarshal(text, &was))
	g.Voters = []*Pod{g.NewVoter(), g.NewVoter(), g.NewVoter()}
	for range was.Shards {
		g.Members = append(g.Members, []*Pod{g.NewMember(), g.NewMember()})
	}
	is := g.Settle()
	for i, shard := range is.Shards {
		if shard.Epoch <= was.Shards[i].Epoch {
			t.Errorf("shard %d went from epoch %d to %d", i, was.Shards[i].Epoch, shard.Epoch)
		}
	}
	if is, was = lasting(is), lasting(was); !reflect.DeepEqual(is, was) {
		t.Errorf("the topology is\n%+v, and was\n%+v", is, was)
	}
	for _, key := range goldenKeys {
		g.ownerOf(key).Client().Expect(`$"value of `+key+`"`, "GET", key)
		g.ownerOf(key).Client().Must("DEL", key)
	}
	for _, p := range slices.Concat(g.Members...) {
		if load := Call(p, admin.DescribeLoad, admin.None{}); load.ID != "bootstrap" || load.Stage != admin.Released || p.setAside() != nil {
			t.Errorf("%s has the load %+v, and has set aside %q", p.Name, load, p.setAside())
		}
	}
}

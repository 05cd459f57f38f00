package managed

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/topology"
	"redkite.dev/redkite/test/servers"
)

// MasterName is what Sentinel clients ask for.
const MasterName = "shop"

// Ports are those of a group's pods.
type Ports struct{ Client, Primary, Sentinel, HTTP int }

// Options describe a group.
type Options struct {
	// Shards makes a cluster, with the slots spread evenly. With 0 the group is one shard behind sentinels.
	Shards int
	// Replicas is the number in each shard.
	Replicas   int
	Durability admin.Durability
	// DownAfter is by default so long that a loaded machine fails nothing over. A killed process is still noticed at once.
	DownAfter time.Duration
	Ephemeral bool
	// NoDNS gives pods names that never resolve. Go's resolver asks no server about them.
	NoDNS bool
	// Password is the application's.
	Password string
	// Args go to every pod.
	Args []string
	// Ports are chosen if they are zero.
	Ports Ports
}

// Group is the pods of one install.
type Group struct {
	Options
	Charter admin.Charter
	Voters  []*Pod
	// Members are by shard, with its founder first.
	Members [][]*Pod

	t      testing.TB
	conf   string
	places sync.Mutex // for a Writer, which reads pods' addresses
	data   []*Pod     // all that were ever made
	// site returns a new pod's address, and may fill its directory.
	site func(dir string) (ip string)
}

// Start makes a group with three voters, and waits until it is whole.
func Start(t testing.TB, o Options) *Group {
	t.Helper()
	g := Prepare(t, o)
	g.form()
	return g
}

func (g *Group) form() {
	g.t.Helper()
	o := g.Options
	g.Found()
	for shard := range max(o.Shards, 1) {
		g.AddShard(g.NewMember())
		if o.Shards > 0 {
			slots := admin.SlotRange{First: shard * topology.SlotCount / o.Shards, Last: (shard+1)*topology.SlotCount/o.Shards - 1}
			Order(g, admin.AssignSlots, admin.SlotsOrder{Shard: shard, Slots: []admin.SlotRange{slots}})
		}
		for range o.Replicas {
			g.AddReplica(shard, g.NewMember())
		}
	}
	g.Settle()
}

// Prepare returns a group that has no pod yet.
func Prepare(t testing.TB, o Options) *Group {
	t.Helper()
	g := &Group{Options: o, t: t, conf: t.TempDir(), site: func(string) string { return NewIP() }}
	for _, port := range []*int{&g.Ports.Client, &g.Ports.Primary, &g.Ports.Sentinel, &g.Ports.HTTP} {
		if *port == 0 {
			var err error
			*port, err = servers.FreePort()
			g.must(err)
		}
	}
	for name, password := range map[string]string{"operator": operatorPassword, "member": "the members'", "application": o.Password} {
		g.must(os.WriteFile(g.PasswordFile(name), []byte(password), 0o600))
	}
	return g
}

// PasswordFile returns the path of the "operator", "member" or "application" password.
func (g *Group) PasswordFile(name string) string { return filepath.Join(g.conf, name) }

func (g *Group) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

func (g *Group) newPod(port int, args ...string) *Pod {
	g.t.Helper()
	process := servers.Prepare(g.t, servers.Redkite)
	ip := g.site(process.Dir)
	p := &Pod{Process: process, Name: ip, group: g}
	if p.Port = port; g.NoDNS {
		p.Name = "pod-" + ip + ".onion"
	}
	p.args = slices.Concat([]string{
		"--http-port", strconv.Itoa(g.Ports.HTTP), "--operator-pass-file", g.PasswordFile("operator"), "--member-pass-file", g.PasswordFile("member"),
	}, g.Args, args)
	if g.Password != "" {
		p.args = append(p.args, "--requirepass-file", g.PasswordFile("application"))
	}
	g.t.Cleanup(func() {
		if g.t.Failed() {
			g.t.Logf("the log of %s:\n%s", p.Address(), p.Log())
		}
	})
	p.StartAt(ip)
	return p
}

// NewVoter starts a voter that is in no group.
func (g *Group) NewVoter() *Pod {
	g.t.Helper()
	return g.newPod(g.Ports.Sentinel, "--sentinel")
}

// NewMember starts a data server that awaits a role, unless its arguments say otherwise.
func (g *Group) NewMember(args ...string) *Pod {
	g.t.Helper()
	p := g.newPod(g.Ports.Client, slices.Concat([]string{
		"--await-role", "yes", "--primary-port", strconv.Itoa(g.Ports.Primary), "--save", "", "--appendonly", map[bool]string{true: "no", false: "yes"}[g.Ephemeral],
	}, args)...)
	g.places.Lock()
	defer g.places.Unlock()
	g.data = append(g.data, p)
	return p
}

// Pods returns the voters and the members.
func (g *Group) Pods() []*Pod { return slices.Concat(g.Voters, slices.Concat(g.Members...)) }

// Pod returns the voter or the member with a name.
func (g *Group) Pod(name string) *Pod {
	g.t.Helper()
	pods := g.Pods()
	at := slices.IndexFunc(pods, func(p *Pod) bool { return p.Name == name })
	if at < 0 {
		g.t.Fatalf("no pod is named %q", name)
	}
	return pods[at]
}

// Addresses returns the names and ports of pods.
func Addresses(pods []*Pod) (addresses []string) {
	for _, p := range pods {
		addresses = append(addresses, p.Address())
	}
	return addresses
}

// Hinted returns the charter with every pod's present address.
func (g *Group) Hinted() admin.Charter {
	charter := g.Charter
	charter.Voters, charter.Hints = Addresses(g.Voters), map[string]string{}
	for _, p := range g.Pods() {
		charter.Hints[p.Address()] = p.Addr
	}
	return charter
}

// Found makes a new group of the voters, and starts three if there are none.
func (g *Group) Found() {
	g.t.Helper()
	for len(g.Voters) < 3 {
		g.Voters = append(g.Voters, g.NewVoter())
	}
	g.Charter = Call(g.Voters[0], admin.Found, admin.FoundOrder{Voters: Addresses(g.Voters)})
	for _, voter := range g.Voters[1:] {
		g.Join(voter)
	}
}

// Join gives a voter, or a member that is no founder, the charter.
func (g *Group) Join(p *Pod) {
	g.t.Helper()
	shard := slices.IndexFunc(g.Members, func(members []*Pod) bool { return slices.Contains(members, p) })
	Call(p, admin.Join, admin.JoinOrder{Charter: g.Hinted(), Shard: max(shard, 0)})
}

// Settings returns those of the group's shards.
func (g *Group) Settings() admin.Settings {
	return admin.Settings{MasterName: MasterName, Durability: cmp.Or(g.Durability, admin.Safe), DownAfter: cmp.Or(g.DownAfter, servers.Patience), Clustered: g.Shards > 0}
}

// AddShard makes the next shard, with no slots, and returns its index.
func (g *Group) AddShard(founder *Pod) int {
	g.t.Helper()
	shard := len(g.Members)
	g.Members = append(g.Members, []*Pod{founder})
	Order(g, admin.AddShard, admin.AddShardOrder{Shard: shard, Settings: g.Settings(), Founder: founder.Name})
	Call(founder, admin.Join, admin.JoinOrder{Charter: g.Hinted(), Shard: shard, Founder: true})
	return shard
}

// AddReplica has a data server join a shard.
func (g *Group) AddReplica(shard int, p *Pod) {
	g.t.Helper()
	g.Members[shard] = append(g.Members[shard], p)
	g.Join(p)
}

// Retire takes a member out of its shard.
func (g *Group) Retire(shard int, p *Pod) {
	g.t.Helper()
	Order(g, admin.Retire, admin.MemberOrder{Shard: shard, Member: p.Name})
	g.Members[shard] = slices.DeleteFunc(g.Members[shard], func(member *Pod) bool { return member == p })
}

// Move returns when a range of slots has moved.
func (g *Group) Move(from, to, first, last int) {
	g.t.Helper()
	slots := []admin.SlotRange{{First: first, Last: last}}
	g.Await("the slots have moved", func(shown admin.Topology) bool {
		Order(g, admin.MoveSlots, admin.Move{From: from, To: to, Slots: slots})
		return len(shown.Moves) == 0 && slices.ContainsFunc(shown.Shards[to].Slots, func(r admin.SlotRange) bool { return r.First <= first && last <= r.Last })
	})
}

// RemoveShard removes the last shard, which has no slots, and waits until its members know.
func (g *Group) RemoveShard() {
	g.t.Helper()
	last := len(g.Members) - 1
	Order(g, admin.RemoveShard, admin.ShardOrder{Shard: last})
	for _, p := range g.Members[last] {
		p.AwaitStanding(admin.Removed)
	}
	g.Members = g.Members[:last]
}

// Order gives an order to the last voter, which seldom leads.
func Order[Request any](g *Group, op admin.Op[Request, admin.None], request Request) {
	g.t.Helper()
	Call(g.Voters[len(g.Voters)-1], op, request)
}

// Await follows the topology, as the last voter has it, until a condition holds.
func (g *Group) Await(what string, holds func(admin.Topology) bool) (shown admin.Topology) {
	g.t.Helper()
	err := servers.Until(what, func() bool {
		shown = Call(g.Voters[len(g.Voters)-1], admin.Watch, admin.WatchRequest{Revision: shown.Revision, Wait: topology.TickEvery})
		return holds(shown)
	})
	if err != nil {
		g.t.Fatalf("%v: %+v", err, shown)
	}
	return shown
}

// Primary waits until a shard has a primary that is up.
func (g *Group) Primary(shard int) *Pod {
	g.t.Helper()
	shown := g.Await(fmt.Sprint("shard ", shard, " has a primary"), func(shown admin.Topology) bool {
		return shard < len(shown.Shards) && slices.ContainsFunc(shown.Shards[shard].Members, func(seat admin.Seat) bool {
			return seat.Name == shown.Shards[shard].Primary && !seat.Down
		})
	})
	return g.Pod(shown.Shards[shard].Primary)
}

// Replica returns a member of a shard that is not its primary.
func (g *Group) Replica(shard int) *Pod {
	g.t.Helper()
	primary := g.Primary(shard)
	return g.Members[shard][slices.IndexFunc(g.Members[shard], func(p *Pod) bool { return p != primary })]
}

// Settle waits until the topology has exactly the group's pods, every voter has a vote, every member is in
// sync and ready, and no slots are moving.
func (g *Group) Settle() admin.Topology {
	g.t.Helper()
	return g.Await("the group is whole", func(shown admin.Topology) bool {
		whole := shown.Leader != "" && len(shown.Voters) == len(g.Voters) && len(shown.Shards) == len(g.Members) && len(shown.Moves) == 0 &&
			!slices.ContainsFunc(shown.Voters, func(v admin.Voter) bool { return v.Learner || v.Down })
		for i, shard := range shown.Shards {
			whole = whole && shard.Primary != "" && len(shard.Members) == len(g.Members[i]) &&
				!slices.ContainsFunc(shard.Members, func(seat admin.Seat) bool { return !seat.InSync || seat.Down }) &&
				!slices.ContainsFunc(g.Members[i], func(p *Pod) bool { return p.Readiness() != "ok" })
		}
		return whole
	})
}

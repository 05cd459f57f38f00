package managed

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/servers"
)

func refused[Request, Answer any](t *testing.T, p *Pod, op admin.Op[Request, Answer], request Request, why string) {
	t.Helper()
	if _, err := Try(p, op, request); !admin.Refused.Is(err) || !strings.Contains(err.Error(), why) {
		t.Errorf("%s gave %v, and should be refused with %q", op.Name, err, why)
	}
}

func wantError(t *testing.T, c servers.Client, code string, args ...string) {
	t.Helper()
	if reply, err := c.Do(args...); err != nil || reply.Err() == nil || !strings.HasPrefix(reply.Text, code) {
		t.Errorf("%v gave %v, %v, and should fail with %s", args, reply, err, code)
	}
}

func (g *Group) awaitNamed(host string) {
	g.t.Helper()
	for _, voter := range g.Voters {
		c := voter.Connect(g.t)
		servers.Eventually(g.t, voter.Name+" names "+host, func() bool {
			return slices.Equal(c.Must("SENTINEL", "GET-MASTER-ADDR-BY-NAME", MasterName).Strings(), []string{host, strconv.Itoa(g.Ports.Client)})
		})
	}
}

func (g *Group) awaitPrimaryPortOnlyOn(primary *Pod) {
	g.t.Helper()
	for _, p := range g.Members[0] {
		servers.Eventually(g.t, "primary-port is open only on the primary", func() bool {
			conn, err := client.Options{Addr: net.JoinHostPort(p.IP(), strconv.Itoa(g.Ports.Primary))}.Dial()
			if err == nil {
				conn.Close()
			}
			return (err == nil) == (p == primary)
		})
	}
}

func (g *Group) awaitOtherPrimary(old *Pod, cause admin.Cause) *Pod {
	g.t.Helper()
	shard := g.Await("another leads", func(shown admin.Topology) bool {
		return shown.Shards[0].Primary != old.Name && shown.Shards[0].Primary != ""
	}).Shards[0]
	if shard.Cause != cause {
		g.t.Errorf("the cause is %q, want %q", shard.Cause, cause)
	}
	return g.Pod(shard.Primary)
}

func TestClientsFollowEveryKindOfFailover(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Replicas: 2, NoDNS: true, Password: "the application's"})
	w, first := g.Write(), g.Members[0][0]
	g.awaitNamed(first.Name)
	g.awaitPrimaryPortOnlyOn(first)
	events := g.Voters[0].Connect(t)
	events.Must("SUBSCRIBE", "+switch-master")

	second := g.Members[0][1]
	for range 2 {
		Order(g, admin.Switchover, admin.MemberOrder{Member: second.Name})
	}
	want := fmt.Sprintf("%s %s %[4]d %[3]s %[4]d", MasterName, first.Name, second.Name, g.Ports.Client)
	if event, err := events.Receive(); err != nil || event.Elems[2].Text != want {
		t.Errorf("the event is %v, %v, want %q", event, err, want)
	}
	g.awaitPrimaryPortOnlyOn(second)
	g.Settle()

	g.must(os.WriteFile(g.PasswordFile("member"), []byte("another"), 0o600))
	g.must(second.Stop())
	third := g.awaitOtherPrimary(second, admin.HandedOver)
	second.StartAt(NewIP())
	g.Settle()
	w.Resumes()

	g.must(third.Signal(syscall.SIGSTOP))
	impatient := g.Settings()
	impatient.DownAfter = time.Second
	Order(g, admin.Configure, admin.ConfigureOrder{Settings: impatient})
	g.awaitOtherPrimary(third, admin.Failure)
	Order(g, admin.Configure, admin.ConfigureOrder{Settings: g.Settings()})
	fourth := g.Primary(0)
	g.awaitNamed(fourth.Name)
	g.must(third.Signal(syscall.SIGCONT))
	g.Settle()
	g.awaitPrimaryPortOnlyOn(fourth)
	w.Audit()
	for _, cause := range []string{"a planned switchover", "the primary was down: " + third.Address()} {
		if !strings.Contains(g.Voters[0].Log(), cause) {
			t.Errorf("the voter's log lacks %q", cause)
		}
	}
	sentinel := g.Voters[0].Connect(t)
	for _, other := range sentinel.Must("SENTINEL", "SENTINELS", MasterName).Elems {
		if g.Pod(other.Field("ip").Text) == g.Voters[0] {
			t.Error("a sentinel lists itself")
		}
	}
	if master := sentinel.Must("SENTINEL", "MASTER", MasterName); master.Field("quorum").Text != "2" || master.Field("num-slaves").Text != "2" {
		t.Errorf("the master is %v", master)
	}
}

func TestPodAddressesAreAnnouncedByOption(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{NoDNS: true, Args: []string{"--announce-member-ip", "yes"}})
	only, events := g.Members[0][0], g.Voters[0].Connect(t)
	old := only.IP()
	g.awaitNamed(old)
	events.Must("SUBSCRIBE", "+switch-master")
	only.Kill()
	only.StartAt(NewIP())
	want := fmt.Sprintf("%s %s %[4]d %[3]s %[4]d", MasterName, old, only.IP(), g.Ports.Client)
	if event, err := events.Receive(); err != nil || event.Elems[2].Text != want {
		t.Errorf("the event is %v, %v, want %q", event, err, want)
	}
	g.awaitNamed(only.IP())
}

func TestStandaloneBecomesAGroupAndStandsAloneAgain(t *testing.T) {
	t.Parallel()
	for _, restarts := range []bool{false, true} {
		t.Run(fmt.Sprint("restarts=", restarts), func(t *testing.T) {
			t.Parallel()
			g := Prepare(t, Options{})
			founder := g.NewMember("--await-role", map[bool]string{true: "yes", false: "no"}[restarts])
			founder.AwaitStanding(map[bool]admin.Standing{true: admin.Unassigned, false: admin.Standalone}[restarts])
			Call(founder, admin.StandAlone, admin.None{})
			w, held := g.Write(), founder.Client()
			step := func() {
				t.Helper()
				if restarts {
					founder.Kill()
					founder.Revive()
					held = founder.Client()
				}
				w.Resumes()
				held.Must("INCR", "steps")
			}
			step()
			g.Found()
			g.AddShard(founder)
			g.Settle()
			step()
			replica := g.NewMember()
			g.AddReplica(0, replica)
			g.Settle()
			refused(t, founder, admin.StandAlone, admin.None{}, "another member")
			refused(t, g.Voters[0], admin.Retire, admin.MemberOrder{Member: founder.Name}, "hand over")
			g.Retire(0, replica)
			replica.AwaitStanding(admin.Removed)
			g.Settle()
			step()
			servers.Eventually(t, "the founder knows that it is alone", func() bool { return len(founder.Describe().Data.Shard.Members) == 1 })
			if restarts { // which then needs no voter
				for _, voter := range g.Voters {
					voter.Kill()
				}
				founder.Kill()
				founder.Revive()
				held = founder.Client()
			}
			Call(founder, admin.StandAlone, admin.None{})
			step()
			if p := founder.Describe(); p.Standing != admin.Standalone || p.Charter != nil || p.Unready != "" || p.Data.Role != admin.Primary {
				t.Errorf("it is %+v, with %+v", p, p.Data)
			}

			for _, voter := range g.Voters {
				voter.LoseVolume()
				voter.Revive()
			}
			g.Members = nil
			g.Found()
			g.AddShard(founder)
			refused(t, replica, admin.Join, admin.JoinOrder{Charter: g.Hinted()}, "removed")
			Call(replica, admin.SetAside, admin.SetAsideOrder{RunID: replica.Describe().RunID})
			g.AddReplica(0, replica)
			g.Settle()
			held.Expect(":5", "INCR", "steps")
			founder.Kill()
			w.Audit()
		})
	}
}

func TestVolumesThatRecordNoRoleKeepTheirData(t *testing.T) {
	t.Parallel()
	g := Prepare(t, Options{})
	withData := func(value string) *Pod {
		p := g.NewMember("--await-role", "no")
		p.Client().Must("SET", "k", value)
		g.must(p.Stop())
		p.args = append(p.args, "--await-role", "yes")
		p.Revive()
		if process := p.Describe(); process.Standing != admin.Unassigned || process.Data.Blank || process.Data.Keys != 1 {
			t.Errorf("it is %+v, with %+v", process, process.Data)
		}
		return p
	}
	alone, founder, replica := withData("alone"), withData("the founder's"), withData("the replica's")
	Call(alone, admin.StandAlone, admin.None{})
	alone.Client().Expect(`$"alone"`, "GETDEL", "k")

	g.Found()
	g.AddShard(founder)
	pid := replica.Pid()
	g.AddReplica(0, replica)
	g.Settle()
	founder.Kill()
	servers.Eventually(t, "the replica leads", func() bool { return replica.Describe().Data.Role == admin.Primary })
	c := replica.Client()
	c.Expect(`$"the founder's"`, "GET", "k")
	if c.AwaitInfo("process_id", strconv.Itoa(pid)); !bytes.Contains(replica.setAside(), []byte("the replica's")) {
		t.Error("the replica's files were not kept")
	}
}

func TestDurabilityAndNameChangeLive(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Replicas: 1})
	w := g.Write()
	for _, g.Durability = range []admin.Durability{admin.Strict, admin.Async, admin.Safe} {
		Order(g, admin.Configure, admin.ConfigureOrder{Settings: g.Settings()})
		g.Settle()
		w.Resumes()
		g.Primary(0).Client().AwaitInfo("group_durability", strings.ToLower(string(g.Durability)))
	}
	w.Audit()
	renamed := g.Settings()
	renamed.MasterName = "mymaster"
	Order(g, admin.Configure, admin.ConfigureOrder{Settings: renamed})
	g.Voters[2].Connect(t).Expect(`*[$"sentinel" *[$"mymaster"]]`, "ROLE")
}

func TestBadOrdersAreRefusedAndNoSecretIsLogged(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Password: "the application's", Args: []string{"--loglevel", "debug", "--slowlog-log-slower-than", "0"}})
	voter, primary := g.Voters[0], g.Members[0][0]
	for why, settings := range map[string]admin.Settings{
		"durability": {MasterName: "a", Durability: "safe"}, "downAfter": {MasterName: "a", DownAfter: 1}, "master's name": {MasterName: "a b"},
	} {
		refused(t, voter, admin.Configure, admin.ConfigureOrder{Settings: settings}, why)
	}
	refused(t, voter, admin.AddShard, admin.AddShardOrder{Shard: -1}, "index")
	refused(t, voter, admin.AddShard, admin.AddShardOrder{Shard: 1, Settings: g.Settings(), Founder: "x"}, "only clustered")
	refused(t, voter, admin.Switchover, admin.MemberOrder{}, "in-sync replica")
	refused(t, voter, admin.Promote, admin.MemberOrder{Member: "nobody"}, "not a member")
	refused(t, voter, admin.Rebuild, admin.RebuildOrder{Charter: g.Hinted()}, "has a leader")
	other := g.Hinted()
	other.Group.ID++
	for _, p := range []*Pod{voter, primary} {
		refused(t, p, admin.Join, admin.JoinOrder{}, "a charter needs")
		refused(t, p, admin.Join, admin.JoinOrder{Charter: other}, "another group")
		refused(t, p, admin.SetAside, admin.SetAsideOrder{RunID: "stale"}, "another run")
		wantError(t, p.Client(), "NOPERM", admin.Command, admin.Describe.Name, "{}")
	}
	refused(t, primary, admin.SetAside, admin.SetAsideOrder{RunID: primary.Describe().RunID}, "leads")
	if _, err := Try(primary, admin.Watch, admin.WatchRequest{}); !admin.Unsupported.Is(err) {
		t.Errorf("a data server answers Watch with %v", err)
	}
	if _, err := voter.Do(t.Context(), "SENTINEL", "REMOVE", MasterName); err == nil || !strings.Contains(err.Error(), "its operator") {
		t.Errorf("SENTINEL REMOVE gave %v", err)
	}

	application, monitor := primary.Client(), primary.Client()
	monitor.Must("MONITOR")
	g.Join(primary)
	application.Must("ECHO", "last")
	seen := application.Must("SLOWLOG", "GET", "-1").String() + application.Must("ACL", "LOG").String() + primary.Log() + voter.Log()
	for !strings.Contains(seen, `"last"`+"\n") {
		line, err := monitor.Receive()
		g.must(err)
		seen += line.Text + "\n"
	}
	if secret := base64.StdEncoding.EncodeToString(g.Charter.Secret); strings.Contains(seen, secret[:16]) || strings.Contains(seen, "the members'") {
		t.Errorf("a secret shows in:\n%s", seen)
	}
}

func TestDescribeIsAnsweredWhileTheCommitMarkStandsStill(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{})
	only := g.Members[0][0]
	only.Client().Must("SET", "k", "v")
	g.killAll()
	only.Revive()
	for range 300 { // an answer may be ready at any point of its client's turn
		if p := only.Describe(); p.Unready == "" || p.Data.Keys != 1 || p.Data.Role != admin.Waiting {
			t.Fatalf("it is %+v, with %+v", p, p.Data)
		}
	}
}

func TestDescribeIsAnsweredDuringALongScript(t *testing.T) {
	t.Parallel()
	g := Prepare(t, Options{})
	p := g.NewMember("--await-role", "no", "--busy-reply-threshold", "10")
	scripted, other := p.Client(), p.Client()
	scripted.Must("SET", "k", "v")
	p.Describe()
	scripted.Send("EVAL", "while true do end", "0")
	g.must(scripted.Flush())
	servers.Eventually(t, "the server is busy", func() bool {
		reply, err := other.Do("PING")
		return err == nil && strings.HasPrefix(reply.Text, "BUSY")
	})
	if data := p.Describe().Data; data.Keys != 1 || data.Blank {
		t.Errorf("it has %+v", data)
	}
	other.Must("SCRIPT", "KILL")
}

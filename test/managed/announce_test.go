package managed

import (
	"fmt"
	"strings"
	"testing"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/config"
)

// announce gives every pod an address that leads nowhere, so that a peer that used one would fail.
func (g *Group) announce() config.MemberAddresses {
	addresses := config.MemberAddresses{}
	for i, p := range g.Pods() {
		label, _, _ := strings.Cut(p.Name, ".")
		addresses[label] = fmt.Sprintf("outer-%d.invalid:%d", i, 30000+i)
	}
	for _, p := range g.Pods() {
		Call(p, admin.Announce, admin.AnnounceOrder{Addresses: addresses.String()})
		if got := p.Describe().Announced; got != addresses.String() {
			g.t.Errorf("%s announces %q", p.Name, got)
		}
	}
	return addresses
}

func TestSentinelClientsAreGivenTheAnnouncedAddresses(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Replicas: 1})
	addresses, successor := g.announce(), g.Replica(0)
	refused(t, g.Voters[0], admin.Announce, admin.AnnounceOrder{Addresses: "a=no-port"}, "a host with its port")
	events := g.Voters[0].Connect(t)
	events.Must("SUBSCRIBE", "+switch-master")
	Order(g, admin.Switchover, admin.MemberOrder{Member: successor.Name})
	host, port, _ := addresses.Of(successor.Name)
	if event, err := events.Receive(); err != nil || !strings.HasSuffix(event.Elems[2].Text, " "+host+" "+port) {
		t.Errorf("the event is %v, %v", event, err)
	}
	g.Settle()
	for _, what := range []string{"GET-MASTER-ADDR-BY-NAME", "REPLICAS", "SENTINELS"} {
		reply := fmt.Sprint(g.Voters[0].Connect(t).Must("SENTINEL", what, MasterName))
		if !strings.Contains(reply, ".invalid") {
			t.Errorf("SENTINEL %s gives %s", what, reply)
		}
	}
}

func TestClusterClientsAreGivenTheAnnouncedAddresses(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Shards: 2})
	addresses := g.announce()
	g.Move(1, 0, 8192, 8200)
	host, port, _ := addresses.Of(g.Primary(1).Name)
	client := g.Primary(0).Client()
	client.Expect("-MOVED 12182 "+host+":"+port, "GET", "foo")
	for _, what := range []string{"SLOTS", "SHARDS", "NODES"} {
		if reply := fmt.Sprint(client.Must("CLUSTER", what)); !strings.Contains(reply, host) || !strings.Contains(reply, port) || strings.Contains(reply, g.Primary(1).Name) {
			t.Errorf("CLUSTER %s gives %s", what, reply)
		}
	}
}

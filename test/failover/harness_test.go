// Package failover tests a primary, its replicas and their sentinels, as real processes.
//
// A loaded machine may cause a failover that no test asked for, so the tests look the primary up each time, and
// assert no timings. They log the gaps that their writers saw.
package failover

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

const name = "shop"

// A plan describes a group. The zero value has three members on three machines, and the default silence.
type plan struct {
	downAfter time.Duration
	members   int
	// args gives a member's own arguments.
	args func(member int) []string
	// before runs when the first member serves, and nothing else does.
	before func(primary *servers.Process)
	// place may move a member or a sentinel off loopback, before it starts.
	place func(*servers.Process)
}

// patient is a silence that no test reaches. A killed process is still noticed at once.
const patient = 10 * time.Minute

func all(args ...string) func(int) []string { return func(int) []string { return args } }

type group struct {
	t                  *testing.T
	members, sentinels []*servers.Process
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, p plan) *group {
	t.Helper()
	t.Parallel()
	g := &group{t: t}
	if p.members == 0 {
		p.members = 3
	}
	if p.downAfter == 0 {
		p.downAfter = time.Second
	}
	launch := func(server *servers.Process) *servers.Process {
		if p.place != nil {
			p.place(server)
		}
		must(t, server.Start())
		return server
	}
	for i := range p.members {
		args := []string{"--machine-id", "machine-" + strconv.Itoa(i)}
		if i > 0 {
			args = append(args, "--replicaof", host(g.members[0]), strconv.Itoa(g.members[0].Port))
		}
		if p.args != nil {
			args = append(args, p.args(i)...)
		}
		if g.members = append(g.members, launch(servers.Prepare(t, servers.Redkite, args...))); i == 0 && p.before != nil {
			p.before(g.members[0])
		}
	}
	for range 3 {
		s := servers.Prepare(t, servers.Redkite)
		path := filepath.Join(s.Dir, "sentinel.conf")
		text := fmt.Sprintf("sentinel monitor %s %s %d 2\nsentinel down-after-milliseconds %[1]s %[4]d\n",
			name, host(g.members[0]), g.members[0].Port, p.downAfter.Milliseconds())
		must(t, os.WriteFile(path, []byte(text), 0o600))
		s.Args = []string{path, "--sentinel"}
		g.sentinels = append(g.sentinels, launch(s))
	}
	t.Cleanup(func() {
		if t.Failed() {
			for _, p := range slices.Concat(g.members, g.sentinels) {
				t.Logf("%s:\n%s", p.Addr, p.Log())
			}
		}
	})
	g.whole()
	return g
}

func host(p *servers.Process) string { return p.Host() }

// ask runs one command on a connection of its own, and gives up soon on a server that is frozen.
func ask(address string, args ...string) (client.Reply, error) {
	conn, err := client.Options{Addr: address, Timeout: 2 * time.Second}.Dial()
	if err != nil {
		return client.Reply{}, err
	}
	defer conn.Close()
	return conn.Call(args...)
}

// field returns a field of INFO, or "" if the server does not say.
func field(p *servers.Process, name string) string {
	reply, _ := ask(p.Addr, "INFO")
	_, rest, _ := strings.Cut(reply.Text, "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

func (g *group) await(what string, holds func() bool) {
	g.t.Helper()
	servers.Eventually(g.t, what, func() bool {
		if holds() {
			return true
		}
		time.Sleep(20 * time.Millisecond) // asking takes the cores that the servers need
		return false
	})
}

// named returns the member that the first sentinel calls the primary, or nil.
func (g *group) named() *servers.Process {
	reply, _ := ask(g.sentinels[0].Addr, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", name)
	if len(reply.Elems) != 2 {
		return nil
	}
	address := net.JoinHostPort(reply.Elems[0].Text, reply.Elems[1].Text)
	if at := slices.IndexFunc(g.members, func(p *servers.Process) bool { return p.Addr == address }); at >= 0 {
		return g.members[at]
	}
	return nil
}

// whole waits until every member is in sync and linked, and the sentinels know each other. It returns the primary.
func (g *group) whole() (primary *servers.Process) {
	g.t.Helper()
	g.await("the group is whole", func() bool {
		if primary = g.named(); primary == nil || field(primary, "group_role") != "primary" ||
			field(primary, "group_in_sync") != strconv.Itoa(len(g.members)) {
			return false
		}
		for _, s := range g.sentinels {
			if reply, _ := ask(s.Addr, "SENTINEL", "CKQUORUM", name); !strings.HasPrefix(reply.Text, "OK 3 ") {
				return false
			}
		}
		return !slices.ContainsFunc(g.others(primary), func(r *servers.Process) bool {
			return field(r, "group_role") != "replica" || field(r, "master_link_status") != "up" ||
				field(r, "master_port") != strconv.Itoa(primary.Port)
		})
	})
	return primary
}

func (g *group) others(than *servers.Process) []*servers.Process {
	return slices.DeleteFunc(slices.Clone(g.members), func(p *servers.Process) bool { return p == than })
}

// successor waits until the sentinels name another primary.
func (g *group) successor(of *servers.Process) (next *servers.Process) {
	g.t.Helper()
	g.await("another member leads", func() bool {
		next = g.named()
		return next != nil && next != of
	})
	return next
}

// freeze returns when the processes have stopped.
func (g *group) freeze(processes ...*servers.Process) {
	g.t.Helper()
	for _, p := range processes {
		must(g.t, p.Freeze())
	}
}

func (g *group) thaw(processes ...*servers.Process) {
	g.t.Helper()
	for _, p := range processes {
		must(g.t, p.Thaw())
	}
}

// leading returns the primary, and connections that were made while it led, which so end if it is demoted.
func (g *group) leading(count int) (primary *servers.Process, conns []servers.Client) {
	g.t.Helper()
	g.await("a primary takes connections", func() bool {
		primary, conns = g.whole(), nil
		for range count {
			c := primary.Connect(g.t)
			if role, err := c.Do("ROLE"); err != nil || role.Elems[0].Text != "master" {
				return false
			}
			conns = append(conns, c)
		}
		return true
	})
	return primary, conns
}

// set writes a key on whichever member leads.
func (g *group) set(key, value string) {
	g.t.Helper()
	g.await("a write is acknowledged", func() bool {
		primary := g.named()
		if primary == nil {
			return false
		}
		_, err := ask(primary.Addr, "SET", key, value)
		return err == nil
	})
}

// settled waits until the group is whole and every member answers a read alike, and returns the answer.
func (g *group) settled(args ...string) (agreed client.Reply) {
	g.t.Helper()
	g.await("all members hold the same", func() bool {
		primary := g.whole()
		var err error
		agreed, err = ask(primary.Addr, args...)
		return err == nil && !slices.ContainsFunc(g.others(primary), func(r *servers.Process) bool {
			reply, err := ask(r.Addr, args...)
			return err != nil || !bytes.Equal(reply.Raw, agreed.Raw)
		})
	})
	return agreed
}

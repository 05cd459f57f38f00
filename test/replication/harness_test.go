// Package replication tests servers that follow each other, as real processes.
package replication

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"testing"

	"redkite.dev/redkite/test/servers"
)

// A node is a server and a connection to it.
type node struct {
	*servers.Process
	servers.Client
	t *testing.T
}

var inMemory = []string{"--appendonly", "no"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func launch(t *testing.T, program servers.Program, args ...string) *node {
	t.Helper()
	base := []string{"--save", "", "--repl-diskless-sync-delay", "0", "--repl-ping-replica-period", "3600"}
	p := servers.Start(t, program, append(base, args...)...)
	return &node{p, p.Connect(t), t}
}

func start(t *testing.T, args ...string) *node {
	t.Helper()
	return launch(t, servers.Redkite, args...)
}

func replicaOf(port int) []string { return []string{"--replicaof", "127.0.0.1", strconv.Itoa(port)} }

// replica starts a Redkite that follows n, and waits until it does.
func (n *node) replica(args ...string) *node {
	n.t.Helper()
	r := start(n.t, append(replicaOf(n.Port), args...)...)
	r.catchUp(n)
	return r
}

func (n *node) follow(port int) {
	n.t.Helper()
	n.Expect("+OK", "REPLICAOF", "127.0.0.1", strconv.Itoa(port))
}

func (n *node) field(name string) string {
	n.t.Helper()
	info, err := n.Info()
	must(n.t, err)
	return info[name]
}

func (n *node) has(name, want string) {
	n.t.Helper()
	if got := n.field(name); got != want {
		n.t.Errorf("%s is %q, want %q\n%s", name, got, want, n.Log())
	}
}

func (n *node) await(what string, holds func() bool) {
	n.t.Helper()
	if err := servers.Until(what, holds); err != nil {
		n.t.Fatalf("%v\n%s", err, n.Log())
	}
}

func (n *node) awaitLog(text string) {
	n.t.Helper()
	n.await("the log has "+text, func() bool { return strings.Contains(n.Log(), text) })
}

func (n *node) awaitReply(want string, args ...string) {
	n.t.Helper()
	n.await(fmt.Sprint(args, " gives ", want), func() bool {
		reply, err := n.Client.Do(args...)
		return err == nil && strings.HasPrefix(reply.String(), want)
	})
}

func (n *node) catchUp(primary *node) {
	n.t.Helper()
	n.await("the replica has caught up", func() bool {
		return n.field("master_link_status") == "up" && n.field("master_replid") == primary.field("master_replid") &&
			n.field("master_repl_offset") == primary.field("master_repl_offset")
	})
}

// revive starts a server that has ended.
func (n *node) revive() {
	n.t.Helper()
	must(n.t, n.Start())
	n.Client = n.Connect(n.t)
}

// fill sets keys PREFIX0 and up to values that do not compress.
func (n *node) fill(prefix string, keys, size int) {
	n.t.Helper()
	value := noise(size)
	for i := range keys {
		n.Send("SET", prefix+strconv.Itoa(i), value)
	}
	must(n.t, n.Flush())
	for range keys {
		reply, err := n.Receive()
		must(n.t, err)
		must(n.t, reply.Err())
	}
}

// A valve is a proxy that passes only so many of a primary's bytes, and holds the rest back.
type valve struct {
	port int

	mu      sync.Mutex
	opened  *sync.Cond
	allowed int64
}

const unlimited = 1 << 60

func newValve(t *testing.T, primary *node, allowed int64) *valve {
	port, err := servers.FreePort()
	must(t, err)
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	must(t, err)
	v := &valve{port: port, allowed: allowed}
	v.opened = sync.NewCond(&v.mu)
	t.Cleanup(func() {
		listener.Close()
		v.allow(unlimited)
	})
	go func() {
		for {
			down, err := listener.Accept()
			if err != nil {
				return
			}
			up, err := net.Dial("tcp", primary.Addr)
			if err != nil {
				down.Close()
				continue
			}
			pump := func(to io.Writer, from io.Reader) {
				_, _ = io.Copy(to, from) // either end may go at any time
				up.Close()
				down.Close()
			}
			go pump(up, down)
			go pump(throttled{v, down}, up)
		}
	}()
	return v
}

func (v *valve) allow(bytes int64) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.allowed = bytes
	v.opened.Broadcast()
}

type throttled struct {
	*valve
	to io.Writer
}

func (w throttled) Write(p []byte) (total int, err error) {
	for total < len(p) && err == nil {
		w.mu.Lock()
		for w.allowed == 0 {
			w.opened.Wait()
		}
		n := int(min(w.allowed, int64(len(p)-total)))
		w.allowed -= int64(n)
		w.mu.Unlock()
		n, err = w.to.Write(p[total : total+n])
		total += n
	}
	return total, err
}

func noise(size int) string {
	text := make([]byte, size)
	rand.Read(text)
	return string(text)
}

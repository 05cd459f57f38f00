// Package sentinel tests sentinels as real processes: what they tell clients, and what they keep.
//
// Their silence is longer than any test, so that a loaded machine fails nothing over. A killed process is
// still noticed at once.
package sentinel

import (
	"fmt"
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

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func port(p *servers.Process) string { return strconv.Itoa(p.Port) }

func place(p *servers.Process) string { return "127.0.0.1 " + port(p) }

func monitoring(name string, primary *servers.Process, quorum int) string {
	return fmt.Sprintf("sentinel monitor %s %s %d\nsentinel down-after-milliseconds %[1]s 600000\n", name, place(primary), quorum)
}

func logOnFailure(t *testing.T, p *servers.Process) *servers.Process {
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s:\n%s", p.Addr, p.Log())
		}
	})
	return p
}

func startData(t *testing.T, program servers.Program, args ...string) *servers.Process {
	t.Helper()
	return logOnFailure(t, servers.Start(t, program, args...))
}

// startPair returns a primary and its replica.
func startPair(t *testing.T, program servers.Program) (primary, replica *servers.Process) {
	t.Helper()
	primary = startData(t, program, "--repl-diskless-sync-delay", "0")
	replica = startData(t, program, "--replicaof", "127.0.0.1", port(primary))
	replica.Connect(t).AwaitInfo("master_link_status", "up")
	return primary, replica
}

func confPath(s *servers.Process) string { return filepath.Join(s.Dir, "sentinel.conf") }

func prepare(t *testing.T, program servers.Program, conf string) *servers.Process {
	t.Helper()
	s := logOnFailure(t, servers.Prepare(t, program))
	must(t, os.WriteFile(confPath(s), []byte(conf), 0o600))
	s.Args = []string{confPath(s), "--sentinel"}
	return s
}

// startSentinels starts them all at once, so that they race to found the group.
func startSentinels(t *testing.T, program servers.Program, count int, conf string) (all []*servers.Process) {
	t.Helper()
	started := make(chan error, count)
	for range count {
		all = append(all, prepare(t, program, conf))
	}
	for _, s := range all {
		go func() { started <- s.Start() }()
	}
	var failures []error
	for range count {
		failures = append(failures, <-started)
	}
	for _, err := range failures {
		must(t, err)
	}
	return all
}

func empty(t *testing.T, s *servers.Process) {
	t.Helper()
	s.Kill()
	must(t, os.RemoveAll(confPath(s)+".state"))
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	servers.Eventually(t, what, func() bool {
		if holds() {
			return true
		}
		time.Sleep(20 * time.Millisecond) // asking takes the cores that the servers need
		return false
	})
}

// ask runs a command on a connection of its own. A failure is an empty reply.
func ask(p *servers.Process, args ...string) client.Reply {
	conn, err := p.Dial()
	if err != nil {
		return client.Reply{}
	}
	defer conn.Close()
	reply, _ := conn.Do(args...)
	return reply
}

func awaitField(t *testing.T, s *servers.Process, name, field, want string) {
	t.Helper()
	await(t, fmt.Sprintf("%s of %s is %s on %s", field, name, want, s.Addr), func() bool {
		return ask(s, "SENTINEL", "MASTER", name).Field(field).Text == want
	})
}

// awaitWhole waits until each sentinel has met the others, and knows that many replicas that could take over.
func awaitWhole(t *testing.T, name string, replicas int, sentinels ...*servers.Process) {
	t.Helper()
	for _, s := range sentinels {
		await(t, s.Addr+" knows the whole group", func() bool {
			others, listed := ask(s, "SENTINEL", "SENTINELS", name).Elems, ask(s, "SENTINEL", "REPLICAS", name).Elems
			return ask(s, "SENTINEL", "MASTER", name).Field("flags").Text == "master" && len(others) == len(sentinels)-1 && len(listed) == replicas &&
				!slices.ContainsFunc(others, func(r client.Reply) bool { return r.Field("flags").Text != "sentinel" }) &&
				!slices.ContainsFunc(listed, func(r client.Reply) bool {
					return r.Field("flags").Text != "slave" || r.Field("master-link-status").Text != "ok"
				})
		})
	}
}

func awaitLog(t *testing.T, p *servers.Process, text string) {
	t.Helper()
	await(t, "the log says "+text, func() bool { return strings.Contains(p.Log(), text) })
}

// order repeats a command on each sentinel until one takes it.
func order(t *testing.T, sentinels []*servers.Process, args ...string) {
	t.Helper()
	await(t, "a sentinel takes "+strings.Join(args, " "), func() bool {
		return slices.ContainsFunc(sentinels, func(s *servers.Process) bool { return ask(s, args...).Text == "OK" })
	})
}

func awaitWrite(t *testing.T, p *servers.Process, key, value string) {
	t.Helper()
	await(t, p.Addr+" takes a write", func() bool { return ask(p, "SET", key, value).Text == "OK" })
}

// events is a subscription to every event of a sentinel.
type events struct{ servers.Client }

func subscribe(t *testing.T, s *servers.Process) events {
	c := s.Connect(t)
	c.Must("PSUBSCRIBE", "*")
	return events{c}
}

// expect reads until it has seen each event, in order.
func (e events) expect(t *testing.T, wanted ...string) {
	t.Helper()
	for len(wanted) > 0 {
		message, err := e.Receive()
		if err != nil {
			t.Fatalf("waiting for %q: %v", wanted[0], err)
		}
		if strings.Join(message.Strings()[2:], " ") == wanted[0] {
			wanted = wanted[1:]
		}
	}
}

package replication

import (
	"strconv"
	"testing"

	"redkite.dev/redkite/test/servers"
)

var fromSnapshot = []string{"--appendonly", "no", "--save", "3600 1"}

// The stream has database 5 selected throughout, which a replica that resumes is not told again.
func TestReplicaResumesAfterARestart(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		primary servers.Program
		args    []string
		end     func(*node)
	}{
		"log":      {servers.Redkite, nil, func(r *node) { must(r.t, r.Stop()) }},
		"snapshot": {servers.Valkey, fromSnapshot, func(r *node) { must(r.t, r.Stop()) }},
		"kill":     {servers.Redis, nil, (*node).Kill},
		"rewrite": {servers.Redkite, nil, func(r *node) {
			r.Must("BGREWRITEAOF")
			r.AwaitInfo("aof_rewrite_in_progress", "0")
			r.Kill()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := launch(t, c.primary)
			p.Must("SELECT", "5")
			p.Must("SET", "n", "0")
			r := p.replica(c.args...)
			for range 2 {
				p.Must("INCR", "n")
				r.catchUp(p)
				c.end(r)
				p.Must("INCR", "n")
				r.revive()
				r.catchUp(p)
			}
			r.Expect(":0", "DBSIZE")
			r.Must("SELECT", "5")
			r.Expect(`$"4"`, "GET", "n")
			p.has("sync_full", "1")
			p.has("sync_partial_ok", "2")
		})
	}
}

func TestReplicasResumeAfterThePrimaryRestarts(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{"log": nil, "snapshot": fromSnapshot} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := start(t, args...)
			r := p.replica()
			p.Must("MULTI")
			p.Must("SET", "brief", "v", "PX", "1")
			p.Must("SET", "n", "1")
			p.Must("CLIENT", "PAUSE", "600000", "WRITE")
			p.Must("EXEC")
			must(t, p.Stop())
			p.revive()
			p.Must("INCR", "n")
			r.awaitReply(":1", "DBSIZE")
			r.catchUp(p)
			r.Expect(`$"2"`, "GET", "n")
			p.has("sync_full", "0")
		})
	}
}

func TestAPrimaryThatLostWritesIsNotResumed(t *testing.T) {
	t.Parallel()
	p := start(t, inMemory...)
	v := newValve(t, p, unlimited)
	r := start(t, replicaOf(v.port)...)
	r.catchUp(p)
	p.Must("SAVE")
	p.Must("SET", "a", "1")
	r.catchUp(p)
	v.allow(0)
	p.Kill()
	p.revive()
	p.Must("SET", "b", "1")
	p.Must("SET", "c", "1")
	v.allow(unlimited)
	r.catchUp(p)
	r.Expect(":0", "EXISTS", "a")
	r.Expect(":2", "DBSIZE")
}

func TestEveryoneResumesAfterAPromotion(t *testing.T) {
	t.Parallel()
	p := start(t)
	p.Must("SELECT", "3")
	heir, sibling := p.replica(), p.replica()
	p.Must("INCR", "n")
	heir.catchUp(p)
	chained := heir.replica()
	p.Must("INCR", "n")
	for _, r := range []*node{heir, sibling, chained} {
		r.catchUp(p)
	}
	// Redis Sentinel promotes in a transaction.
	heir.Must("MULTI")
	heir.Must("SLAVEOF", "NO", "ONE")
	heir.Must("CLIENT", "KILL", "TYPE", "pubsub")
	heir.Must("EXEC")
	heir.Must("SET", "k", "v")
	sibling.follow(heir.Port)
	p.follow(heir.Port)
	for _, r := range []*node{p, sibling, chained} {
		r.catchUp(heir)
		r.Must("SELECT", "0")
		r.Expect(`$"v"`, "GET", "k")
		r.Must("SELECT", "3")
		r.Expect(`$"2"`, "GET", "n")
	}
	heir.has("sync_full", "1")
	heir.has("sync_partial_ok", "3")

	// The log knows the stream's new name.
	sibling.Kill()
	sibling.Args = append(sibling.Args, "--replicaof", "127.0.0.1", strconv.Itoa(heir.Port))
	sibling.revive()
	sibling.catchUp(heir)
	heir.has("sync_full", "1")
}

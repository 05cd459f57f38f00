package replication_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/command/replcmd"
	"redkite.dev/redkite/server/command/scriptcmd"
	"redkite.dev/redkite/server/command/stringcmd"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/persist"
	"redkite.dev/redkite/server/replication"
	"redkite.dev/redkite/server/vfs/crashfs"
)

// A tape is a replica's end of a link, which keeps all that it is sent.
type tape struct {
	net.Conn
	mu    sync.Mutex
	heard bytes.Buffer
}

func (*tape) Wake()                      {}
func (r *tape) Close()                   { r.Conn.Close() }
func (*tape) Buffered() (_, _ int64)     { return 0, 0 }
func (*tape) Status() command.LinkStatus { return command.LinkStatus{Addr: "replica:1"} }

func (r *tape) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.heard.Write(p)
}

func (r *tape) has(text string) bool {
	time.Sleep(5 * time.Second) // on synctest's clock
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Contains(r.heard.String(), text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newPrimary returns a server without files or sockets.
func newPrimary(t *testing.T) (*command.Engine, *replication.Node) {
	settings := config.Default()
	settings.AppendOnly, settings.Save, settings.Dir = false, nil, t.TempDir()
	conf, log := config.NewStore(settings), slog.New(slog.DiscardHandler)
	engine := command.NewEngine(conf, keyspace.New(conf, journal.New()))
	scripting := scriptcmd.New(engine, log)
	store, err := persist.New(engine, crashfs.New(), log, scripting)
	must(t, err)
	node := replication.New(engine, store, scripting, log)
	must(t, engine.Declare(append(replcmd.Families(node), stringcmd.Family())...))
	must(t, store.Load(t.Context()))
	return engine, node
}

func attach(t *testing.T, engine *command.Engine) *tape {
	near, far := net.Pipe()
	replica := &tape{Conn: far}
	t.Cleanup(replica.Close)
	feed := engine.NewSession(replica)
	feed.Process([]byte("PSYNC ? -1\r\n"))
	go feed.Hijacker()(near, nil)
	go func() { _, _ = io.Copy(replica, far) }() // until the test closes it
	return replica
}

func TestReplicaGetsOnlyWhatIsCommitted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine, _ := newPrimary(t)
		j := engine.Keyspace.Journal()
		j.SetBacklog(1 << 10)
		gate, writer := j.NewGate(j.End()), engine.NewSession(new(tape))
		writer.Process([]byte("SET k copied\r\n"))
		replica := attach(t, engine)
		for _, value := range []string{"copied", "streamed"} {
			if replica.has(value) {
				t.Fatalf("%s was sent before it was committed", value)
			}
			if gate.Pass(j.End()); !replica.has(value) {
				t.Fatalf("%s was not sent", value)
			}
			writer.Process([]byte("SET k streamed\r\n"))
		}
	})
}

// A rewrite reads the journal's end several times under the exclusive lock, for its base and for its tail.
func TestNothingIsAppendedUnderTheExclusiveLock(t *testing.T) {
	engine, node := newPrimary(t)
	attach(t, engine)
	j := engine.Keyspace.Journal()
	var asker sync.WaitGroup
	defer asker.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	asker.Go(func() {
		for ; ctx.Err() == nil; runtime.Gosched() {
			node.Hurry(j.End() + 1)
		}
	})
	for j.End() < 20<<10 && !t.Failed() {
		engine.Keyspace.Access().Exclusively(func(*keyspace.Tx) {
			end := j.End()
			if runtime.Gosched(); j.End() != end {
				t.Error("the journal's end moved")
			}
		})
		runtime.Gosched()
	}
}

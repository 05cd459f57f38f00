package persist_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/command/keycmd"
	"redkite.dev/redkite/server/command/persistcmd"
	"redkite.dev/redkite/server/command/scriptcmd"
	"redkite.dev/redkite/server/command/stringcmd"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/persist"
	"redkite.dev/redkite/server/replication"
	"redkite.dev/redkite/server/vfs"
	"redkite.dev/redkite/server/vfs/crashfs"
)

const (
	dataDir = "/data"
	logDir  = dataDir + "/appendonlydir/"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDisk(t testing.TB) *crashfs.FS {
	disk := crashfs.New()
	must(t, errors.Join(disk.Mkdir(dataDir), disk.SyncDir(crashfs.Root)))
	return disk
}

// A node is a server without sockets.
type node struct {
	engine *command.Engine
	store  *persist.Store
	stop   func() error
}

// open returns the node even if its load fails.
func open(t testing.TB, files vfs.FS, pairs ...string) (*node, error) {
	settings := config.Default()
	settings.Dir, settings.Save = dataDir, nil
	conf := config.NewStore(settings)
	if len(pairs) > 0 {
		must(t, conf.Set(pairs...))
	}
	ks, logger := keyspace.New(conf, journal.New()), slog.New(slog.DiscardHandler)
	n := &node{engine: command.NewEngine(conf, ks)}
	scripting := scriptcmd.New(n.engine, logger)
	var err error
	if n.store, err = persist.New(n.engine, files, logger, scripting); err != nil {
		return nil, err
	}
	must(t, n.engine.Declare(append(persistcmd.Families(n.store, replication.New(n.engine, n.store, scripting, logger)),
		command.Transactions(), stringcmd.Family(), keycmd.Family(), keycmd.Databases(), scripting.Family(), selectFamily)...))
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	n.stop = sync.OnceValue(func() error {
		cancel()
		running.Wait()
		defer ks.Close()
		return n.store.Close()
	})
	t.Cleanup(func() { _ = n.stop() })
	if err = n.store.Load(ctx); err == nil {
		running.Go(func() { n.store.Run(ctx) })
	}
	return n, err
}

var selectFamily = command.Family{Specs: []command.Spec{{Name: "select", Arity: 2, Run: func(c *command.Call) error {
	db, err := c.DB(1)
	c.Select(db)
	c.Reply.OK()
	return err
}}}}

func start(t testing.TB, files vfs.FS, pairs ...string) *node {
	t.Helper()
	n, err := open(t, files, pairs...)
	must(t, err)
	return n
}

type link chan struct{}

func (l link) Close()                     {}
func (l link) Buffered() (_, _ int64)     { return 0, 0 }
func (l link) Status() command.LinkStatus { return command.LinkStatus{} }
func (l link) Wake() {
	select {
	case l <- struct{}{}:
	default:
	}
}

// do runs commands, given as "SET a 1; GET a", and returns the last reply once it may be sent.
func (n *node) do(script string) client.Reply {
	return n.run(commands(script), strings.Count(script, "; ")+1)
}

func (n *node) run(input []byte, requests int) client.Reply {
	woken := make(link, 1)
	s := n.engine.NewSession(woken)
	defer s.Close()
	var output []byte
	for {
		consumed, more := s.Process(input)
		output, input = append(output, bytes.Join(s.Reply.Pieces(nil), nil)...), input[consumed:]
		s.Reply.Reset()
		var reply client.Reply
		var err error
		replies := bufio.NewReader(bytes.NewReader(output))
		for range requests {
			reply, err = client.ReadReply(replies)
		}
		if err == nil {
			n.engine.Keyspace.Journal().Await(new(journal.Waiter), s.Need(), nil)
			return reply
		}
		if !more {
			<-woken
		}
	}
}

func (n *node) expect(t testing.TB, script, prefix string) {
	t.Helper()
	if got := n.do(script).String(); !strings.HasPrefix(got, prefix) {
		t.Fatalf("%.60s gave %.200s, want %s", script, got, prefix)
	}
}

func (n *node) info(field string) (value string) {
	n.engine.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) {
		value = info.Fields(n.engine.Info.Report(tx, "persistence"))[field]
	})
	return value
}

func readFile(t testing.TB, files vfs.FS, path string) []byte {
	t.Helper()
	data, err := vfs.ReadFile(files, path)
	must(t, err)
	return data
}

func writeFile(t testing.TB, files vfs.FS, path string, data []byte) {
	t.Helper()
	must(t, vfs.Replace(files, path, bytes.NewReader(data)))
}

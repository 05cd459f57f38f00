package backup

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/cluster"
	"redkite.dev/redkite/test/managed"
	"redkite.dev/redkite/test/servers"
)

func startSource(t *testing.T, program servers.Program, args ...string) *servers.Process {
	return servers.Start(t, program, append([]string{"--save", "", "--repl-diskless-sync-delay", "0"}, args...)...)
}

func (in install) startImport(source admin.ImportSource) admin.LoadOrder {
	in.hold(admin.HoldOrder{ID: "import", Readable: true})
	return admin.LoadOrder{ID: "import", Import: &source}
}

func caughtUp(s admin.LoadState) bool {
	return s.Stage == admin.Following && s.Lag == 0 && s.Failure == ""
}

func failing(text string) func(admin.LoadState) bool {
	return func(s admin.LoadState) bool { return strings.Contains(s.Failure, text) }
}

func (in install) cutOver(order admin.LoadOrder) {
	in.t.Helper()
	order.CutOver = true
	in.finish(order)
}

func TestAnImportSpreadsOneServerOverShards(t *testing.T) {
	t.Parallel()
	source := startSource(t, servers.Redis)
	load := newWorkload(true)
	load.run(t, source.Addr, 300)
	c := source.Connect(t)
	c.Must("FUNCTION", "LOAD", library)
	in, g := grouped(t, managed.Options{Shards: 2})
	order := in.startImport(admin.ImportSource{Addresses: []string{source.Addr}})
	in.load(order, caughtUp)
	g.Primary(0).Client().Expect("-READONLY The data is being imported from another server, which takes the writes until the cut-over", "SET", cluster.KeyIn(0), "v")
	c.Must("INCR", "busy")
	c.Expect(":0", "WAIT", "1", "1")

	load.run(t, source.Addr, 1500)
	c.Must("CLIENT", "KILL", "TYPE", "replica")
	load.run(t, source.Addr, 500)
	order.CutOver = true
	in.load(order, func(s admin.LoadState) bool {
		c.Must("INCR", "busy")
		return failing("still being written to")(s)
	})
	in.cutOver(order)
	in.contents().shouldBe(t, read(t, c))
	c.AwaitInfo("sync_full", "2")
	c.AwaitInfo("connected_slaves", "0")
	g.Primary(0).Client().Must("SET", cluster.KeyIn(0), "v")
}

func TestAnImportUsesThePasswordAndTLSAndShowsNeither(t *testing.T) {
	t.Parallel()
	const password = "the source's secret"
	source := servers.Prepare(t, servers.Valkey, "--repl-diskless-sync", "no")
	secure, err := source.EnableTLS()
	must(t, err)
	must(t, source.Start())
	newWorkload(true).run(t, source.Addr, 300)
	c := source.Connect(t)
	c.Must("HSETEX", "session", "EX", "100000", "FIELDS", "1", "f", "v")
	c.Must("CONFIG", "SET", "requirepass", password)
	ca, err := os.ReadFile(filepath.Join(source.Dir, servers.CertFile))
	must(t, err)

	in, server := standalone(t)
	order := in.startImport(admin.ImportSource{Addresses: []string{secure.Addr}, Password: password + "?", TLS: &admin.SourceTLS{}})
	in.load(order, failing("certificate"))
	order.Import.TLS.CA = ca
	in.load(order, failing("refused the login (WRONGPASS)"))
	order.Import.Password = password
	in.load(order, caughtUp)

	// A restart takes a new copy.
	server.Kill()
	c.Must("SELECT", "5")
	c.Must("SET", "elsewhere", "v")
	c.Must("DEL", "session")
	must(t, server.Start())
	server.Connect(t).Expect("-READONLY The data is being imported from another server, which takes the writes until the cut-over", "SET", "k", "v")
	in.load(order, caughtUp)
	c.Must("SWAPDB", "5", "6")
	c.Must("SET", "elsewhere", "again")
	in.cutOver(order)
	in.contents().shouldBe(t, read(t, c))
	if strings.Contains(server.Log(), password) {
		t.Error("the log has the password")
	}
}

func TestAnImportFollowsASentinelFailoverAndIsNeverChosen(t *testing.T) {
	t.Parallel()
	old := startSource(t, servers.Redis)
	next := startSource(t, servers.Redis, "--replicaof", "127.0.0.1", strconv.Itoa(old.Port))
	load := newWorkload(true)
	load.run(t, old.Addr, 200)
	next.Connect(t).AwaitInfo("master_link_status", "up")
	conf := filepath.Join(t.TempDir(), "sentinel.conf")
	must(t, os.WriteFile(conf, fmt.Appendf(nil, "sentinel monitor shop 127.0.0.1 %d 1\nsentinel down-after-milliseconds shop 1000\n", old.Port), 0o600))

	in, _ := standalone(t)
	order := in.startImport(admin.ImportSource{Addresses: []string{old.Addr}})
	in.load(order, caughtUp) // so that the sentinel's first look at the primary shows the import
	sentinel := servers.Start(t, servers.Redis, conf, "--sentinel")
	order.Import = &admin.ImportSource{Addresses: []string{sentinel.Addr}}
	in.load(order, failing("is a sentinel"))
	order.Import.MasterName = "shop"
	in.load(order, caughtUp)
	load.run(t, old.Addr, 200)
	old.Connect(t).Must("WAIT", "1", "0")
	s := sentinel.Connect(t)
	await(t, "the sentinel knows the replica", func() (string, bool) {
		replicas := s.Must("SENTINEL", "REPLICAS", "shop").String()
		return replicas, strings.Contains(replicas, `$"master-link-status" $"ok"`)
	})

	old.Kill()
	await(t, "the replica leads", func() (string, bool) {
		port := s.Must("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "shop").Elems[1].Text
		return port, port == strconv.Itoa(next.Port)
	})
	load.run(t, next.Addr, 200)
	in.cutOver(order)
	in.contents().shouldBe(t, read(t, next.Connect(t)))
}

func TestAnImportFollowsAClusterThroughAFailoverAndAReshard(t *testing.T) {
	t.Parallel()
	source := cluster.Start(t, servers.Valkey, 2, 1, "--save", "")
	for _, primary := range source.Nodes[:2] {
		servers.Eventually(t, "its replica is online", func() bool { return strings.Contains(primary.Ask("INFO", "replication").Text, "state=online") })
	}
	load := newWorkload(false)
	load.run(t, source.Nodes[0].Addr, 300)
	in, _ := standalone(t)
	order := in.startImport(admin.ImportSource{Addresses: []string{source.Nodes[0].Addr}})
	in.load(order, caughtUp)

	from, to := source.Nodes[0], source.Nodes[1]
	key := cluster.KeyIn(7)
	from.Connect(t).Must("RPUSH", key, "moved")
	to.Connect(t).Must("CLUSTER", "SETSLOT", "7", "IMPORTING", from.ID)
	from.Connect(t).Must("CLUSTER", "SETSLOT", "7", "MIGRATING", to.ID)
	from.Connect(t).Must("MIGRATE", "127.0.0.1", strconv.Itoa(to.Port), key, "0", "60000")
	in.load(order, failing("moving slots"))
	for _, n := range []*cluster.Node{to, from} {
		n.Connect(t).Must("CLUSTER", "SETSLOT", "7", "NODE", to.ID)
	}
	source.Settle()
	in.load(order, caughtUp)

	successor := source.Nodes[2]
	successor.Connect(t).Must("CLUSTER", "FAILOVER")
	from.Connect(t).AwaitInfo("role", "slave")
	source.Settle()
	load.run(t, to.Addr, 300)
	successor.Connect(t).Must("FLUSHALL")
	load.run(t, to.Addr, 100)
	in.cutOver(order)
	in.contents().shouldBe(t, read(t, successor.Connect(t), to.Connect(t)))
}

func TestAnImportCopiesByScanWherePSYNCIsRefused(t *testing.T) {
	t.Parallel()
	source := startSource(t, servers.Redis, "--rename-command", "PSYNC", "")
	load := newWorkload(true)
	load.run(t, source.Addr, 300)
	c := source.Connect(t)
	c.Must("FUNCTION", "LOAD", library)
	c.Must("SELECT", "2")
	c.Must("SET", "elsewhere", "v")
	in, _ := standalone(t)
	order := in.startImport(admin.ImportSource{Addresses: []string{source.Addr}})
	in.load(order, func(s admin.LoadState) bool { return s.Stage == admin.Copied })
	in.contents().shouldBe(t, read(t, c))
	load.run(t, source.Addr, 300)
	in.cutOver(order)
	in.contents().shouldBe(t, read(t, c))
}

func TestOnlyForceCutsOverFromASourceThatIsGone(t *testing.T) {
	t.Parallel()
	source := startSource(t, servers.Redis)
	newWorkload(true).run(t, source.Addr, 50)
	want := read(t, source.Connect(t))
	in, _ := standalone(t)
	order := in.startImport(admin.ImportSource{Addresses: []string{source.Addr}})
	in.load(order, caughtUp)
	source.Kill()
	order.CutOver = true
	in.load(order, failing("connection refused"))
	order.Force = true
	in.finish(order)
	in.contents().shouldBe(t, want)
}

func TestACommandThatRedkiteLacksStopsAnImport(t *testing.T) {
	t.Parallel()
	source := startSource(t, servers.Redis)
	in, _ := standalone(t)
	order := in.startImport(admin.ImportSource{Addresses: []string{source.Addr}})
	in.load(order, caughtUp)
	source.Connect(t).Must("ARSET", "array", "0", "v")
	order.CutOver = true
	in.load(order, failing("Redkite does not support the type array"))
}

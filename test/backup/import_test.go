package backup

import (
	"os"
	"path/filepath"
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

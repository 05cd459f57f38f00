package persistence_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"redkite.dev/redkite/test/servers"
)

func wantRefusal(t *testing.T, server *servers.Process, why string) {
	t.Helper()
	if err := server.Start(); err == nil || !strings.Contains(err.Error(), why) {
		t.Fatalf("the start gave %v, want %q", err, why)
	}
}

func TestALogThatRedisLeftBehindIsNotLoadedByDefault(t *testing.T) {
	t.Parallel()
	redis := servers.Start(t, servers.Redis, "--appendonly", "yes")
	c := redis.Connect(t)
	c.Must("SET", "k", "old")
	c.Must("CONFIG", "SET", "appendonly", "no")
	c.Must("SET", "k", "new")
	must(t, redis.Stop())

	const stale = "is older than"
	prepare := func(dumpAge time.Duration, args ...string) *servers.Process {
		server, at := servers.Prepare(t, servers.Redkite, args...), time.Now().Add(-dumpAge)
		must(t, os.CopyFS(server.Dir, os.DirFS(redis.Dir)))
		must(t, os.Chtimes(filepath.Join(server.Dir, "dump.rdb"), at, at))
		return server
	}
	wantValue := func(server *servers.Process, value string) {
		t.Helper()
		must(t, server.Restart())
		server.Connect(t).Expect(`$"`+value+`"`, "GET", "k")
	}

	server := prepare(-time.Hour)
	wantRefusal(t, server, stale)
	logDir := filepath.Join(server.Dir, "appendonlydir")
	must(t, os.Rename(filepath.Join(logDir, "appendonly.aof.1.incr.aof"), filepath.Join(server.Dir, "appendonly.aof")))
	must(t, os.RemoveAll(logDir))
	wantRefusal(t, server, "appendonly.aof is not a log that Redkite kept")
	must(t, os.Remove(filepath.Join(server.Dir, "appendonly.aof")))
	wantValue(server, "new")

	wantValue(prepare(time.Hour), "old")
	server = prepare(-time.Hour, "--appendonly", "yes", "--save", "")
	wantValue(server, "old")
	server.Args = nil // from now on the log is Redkite's
	wantValue(server, "old")
}

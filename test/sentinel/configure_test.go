package sentinel

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"redkite.dev/redkite/test/servers"
)

func TestSeveralMastersAreAddedAndRemoved(t *testing.T) {
	t.Parallel()
	first, replica := startPair(t, servers.Redkite)
	second := startData(t, servers.Redkite, "--user", "watcher", "on", ">secret", "+slaveof", "--requirepass", "other")
	// A replica's address leads to its primary.
	s := startSentinels(t, servers.Redkite, 1, "# mine\n"+monitoring("first", replica, 1))[0]
	awaitWhole(t, "first", 1, s)
	awaitField(t, s, "first", "port", port(first))

	c := s.Connect(t)
	c.Expect("+OK", "SENTINEL", "MONITOR", "second", "127.0.0.1", port(second), "1")
	awaitLog(t, s, "check sentinel auth-user and auth-pass")
	c.Expect("+OK", "SENTINEL", "SET", "second", "auth-user", "watcher", "auth-pass", "secret", "down-after-milliseconds", "600000")
	awaitWhole(t, "second", 0, s)
	if strings.Contains(s.Log(), "secret") {
		t.Error("the log has a password")
	}
	c.Expect("+OK", "SENTINEL", "REMOVE", "first")
	must(t, s.Restart())
	c = s.Connect(t)
	c.Expect(`*[$"sentinel" *[$"second"]]`, "ROLE")
	awaitWhole(t, "second", 0, s)
	if text, err := os.ReadFile(confPath(s)); !strings.HasPrefix(string(text), "# mine\n") {
		t.Errorf("sentinel.conf lost its comment (%v):\n%s", err, text)
	}

	c.Expect("+OK", "SENTINEL", "MONITOR", "first", "127.0.0.1", port(first), "1")
	awaitWhole(t, "first", 1, s)
	c.Expect("+OK", "SENTINEL", "MONITOR", "again", "127.0.0.1", port(first), "1")
	awaitLog(t, s, "monitored already, as first")
}

func TestResetForgetsWhatIsDown(t *testing.T) {
	t.Parallel()
	primary, replica := startPair(t, servers.Redkite)
	sentinels := startSentinels(t, servers.Redkite, 3, monitoring("m", primary, 2))
	awaitWhole(t, "m", 1, sentinels...)
	heard := subscribe(t, sentinels[0])
	id := ask(sentinels[2], "SENTINEL", "MYID").Text
	replica.Kill()
	sentinels[2].Kill()
	heard.expect(t, "+sdown sentinel "+id+" "+place(sentinels[2])+" @ m "+place(primary))
	for _, s := range sentinels[:2] {
		await(t, "it has forgotten", func() bool {
			master := ask(s, "SENTINEL", "MASTER", "m")
			for _, s := range sentinels[:2] {
				ask(s, "SENTINEL", "RESET", "*")
			}
			return master.Field("num-slaves").Text == "0" && master.Field("num-other-sentinels").Text == "1"
		})
	}

	// Those that were forgotten may come back.
	must(t, replica.Start())
	must(t, sentinels[2].Start())
	awaitWhole(t, "m", 1, sentinels...)
}

func TestHostnamesAndAnnouncedAddresses(t *testing.T) {
	t.Parallel()
	primary := startData(t, servers.Redkite)
	conf := strings.Replace(monitoring("m", primary, 1), "127.0.0.1", "localhost", 1) + "sentinel resolve-hostnames yes\n"
	byAddress := startSentinels(t, servers.Redkite, 1, conf)[0]
	byName := startSentinels(t, servers.Redkite, 1, conf+"sentinel announce-hostnames yes\nsentinel announce-ip localhost\n")[0]
	awaitWhole(t, "m", 0, byAddress, byName)
	awaitField(t, byAddress, "m", "ip", "127.0.0.1")
	awaitField(t, byName, "m", "ip", "localhost")
	byAddress.Connect(t).Expect("+OK", "SENTINEL", "CONFIG", "SET", "announce-ip", "localhost")
	await(t, "the other sentinel has the new name", func() bool {
		return ask(byName, "SENTINEL", "SENTINELS", "m").Elems[0].Field("ip").Text == "localhost"
	})
}

func TestFileThatRedisSentinelWroteIsAccepted(t *testing.T) {
	t.Parallel()
	primary, replica := startPair(t, servers.Redis)
	old := startSentinels(t, servers.Redis, 2, monitoring("m", primary, 2))
	awaitWhole(t, "m", 1, old...)
	old[0].Connect(t).Expect("+OK", "SENTINEL", "FLUSHCONFIG")
	text, err := os.ReadFile(confPath(old[0]))
	must(t, err)
	if !strings.Contains(string(text), "known-replica m "+place(replica)) {
		t.Fatalf("Redis wrote no replica:\n%s", text)
	}
	s := startSentinels(t, servers.Redkite, 1, string(text))[0]
	s.Connect(t).Expect(ask(old[0], "SENTINEL", "MYID").String(), "SENTINEL", "MYID")
	awaitField(t, s, "m", "quorum", "2")
}

func TestDamagedStateStopsTheStart(t *testing.T) {
	t.Parallel()
	s := startSentinels(t, servers.Redkite, 1, monitoring("m", startData(t, servers.Redkite), 1))[0]
	awaitWhole(t, "m", 0, s)
	must(t, s.Stop())
	files, err := filepath.Glob(confPath(s) + ".state/master-*")
	must(t, err)
	must(t, os.Truncate(files[0], 100))
	if err := s.Start(); err == nil || !strings.Contains(err.Error(), files[0]+", the state of m: it is damaged") {
		t.Errorf("got %v", err)
	}
}

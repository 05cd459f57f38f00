package sentinel

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"redkite.dev/redkite/test/servers"
)

func TestGoRedisFollowsAFailover(t *testing.T) {
	t.Parallel()
	access := []string{"--requirepass", "data", "--masterauth", "data"}
	primary := startData(t, servers.Redkite, access...)
	replica := startData(t, servers.Redkite, append(access, "--replicaof", "127.0.0.1", port(primary))...)
	dir := t.TempDir()
	script, calls := filepath.Join(dir, "record"), filepath.Join(dir, "calls")
	must(t, os.WriteFile(script, []byte("#!/bin/sh\necho \"$# $*\" >>'"+calls+"'\n"), 0o700))
	sentinels := startSentinels(t, servers.Redkite, 3, monitoring("m", primary, 2)+
		"sentinel auth-pass m data\nsentinel notification-script m "+script+"\nsentinel client-reconfig-script m "+script+"\n")
	awaitWhole(t, "m", 1, sentinels...)

	options := &redis.FailoverOptions{MasterName: "m", Password: "data", MaxRetries: -1}
	for _, s := range sentinels {
		options.SentinelAddrs = append(options.SentinelAddrs, s.Addr)
	}
	app := redis.NewFailoverClient(options)
	defer app.Close()
	written := 0
	write := func(count int) {
		for range count {
			await(t, "a write is acknowledged", func() bool { return app.Set(t.Context(), strconv.Itoa(written), 1, 0).Err() == nil })
			written++
		}
	}
	write(20)
	heard := subscribe(t, sentinels[0])
	primary.Kill()
	write(20)
	move := place(primary) + " " + place(replica)
	deposed := "slave " + primary.Addr + " " + place(primary) + " @ m " + place(replica)
	heard.expect(t, "+switch-master m "+move, "+slave "+deposed, "+sdown "+deposed)
	await(t, "the scripts have run", func() bool {
		text, _ := os.ReadFile(calls)
		ran := func(call string) int { return strings.Count(string(text), call+"\n") }
		return ran("2 +switch-master m "+move) == 3 && ran("7 m leader start "+move)+ran("7 m observer start "+move) == 3 &&
			ran("2 +sdown master m "+place(primary)) >= 2 && ran("2 +odown master m "+place(primary)+" #quorum 2/2") >= 1
	})

	must(t, primary.Start())
	heard.expect(t, "-sdown "+deposed)
	awaitWhole(t, "m", 1, sentinels...)
	order(t, sentinels, "SENTINEL", "FAILOVER", "m")
	heard.expect(t, "+switch-master m "+place(replica)+" "+place(primary))
	write(20)
	if size, err := app.DBSize(t.Context()).Result(); size != int64(written) {
		t.Errorf("%d of %d acknowledged keys are there (%v)", size, written, err)
	}
}

func TestStateOutlivesRestarts(t *testing.T) {
	t.Parallel()
	primary, replica := startPair(t, servers.Redkite)
	sentinels := startSentinels(t, servers.Redkite, 3, monitoring("m", primary, 2))
	awaitWhole(t, "m", 1, sentinels...)
	id := ask(sentinels[0], "SENTINEL", "MYID").Text
	sentinels[1].Connect(t).Expect("+OK", "SENTINEL", "SET", "m", "quorum", "1")
	sentinels[2].Connect(t).Expect("+OK", "SENTINEL", "SET", "m", "down-after-milliseconds", "500000")
	for _, s := range sentinels {
		awaitField(t, s, "m", "quorum", "1")
		awaitField(t, s, "m", "down-after-milliseconds", "500000")
	}

	// An emptied sentinel takes the place of its old self.
	empty(t, sentinels[2])
	must(t, sentinels[2].Start())
	awaitWhole(t, "m", 1, sentinels...)

	// sentinel.conf names a server that is gone, so all that they know is what they kept.
	primary.Kill()
	awaitWrite(t, replica, "k", "v")
	for _, s := range sentinels {
		awaitField(t, s, "m", "port", port(replica))
		s.Kill()
	}
	for _, s := range sentinels {
		must(t, s.Start())
	}
	for _, s := range sentinels {
		awaitField(t, s, "m", "port", port(replica))
		awaitField(t, s, "m", "quorum", "1")
	}
	sentinels[0].Connect(t).Expect(`$"`+id+`"`, "SENTINEL", "MYID")
	must(t, primary.Start())
	awaitWhole(t, "m", 1, sentinels...)
	replica.Kill()
	awaitWrite(t, primary, "other", "v")
	primary.Connect(t).Expect(`$"v"`, "GET", "k")
}

func TestRebuildAfterEverySentinelIsLost(t *testing.T) {
	t.Parallel()
	primary, replica := startPair(t, servers.Redkite)
	sentinels := startSentinels(t, servers.Redkite, 2, monitoring("m", primary, 1))
	awaitWhole(t, "m", 1, sentinels...)
	awaitWrite(t, primary, "k", "v")
	await(t, "the group has a leader", func() bool {
		return strings.Contains(ask(sentinels[0], "SENTINEL", "PROMOTE", "m", "127.0.0.1", port(primary)).Text, "leads")
	})
	for _, s := range sentinels {
		empty(t, s)
	}
	for _, s := range sentinels {
		must(t, s.Start())
		await(t, "it says what it waits for", func() bool { return strings.Contains(ask(s, "SENTINEL", "CKQUORUM", "m").Text, "SENTINEL REBUILD") })
	}
	order(t, sentinels[:1], "SENTINEL", "REBUILD", "m")
	awaitWhole(t, "m", 1, sentinels...)
	if ask(sentinels[0], "SENTINEL", "MASTER", "m").Field("port").Text == port(replica) { // either copy may have been chosen
		primary, replica = replica, primary
	}
	primary.Kill()
	awaitWrite(t, replica, "other", "v")
	replica.Connect(t).Expect(`$"v"`, "GET", "k")
}

func TestOnlyOrdersOpenAMasterWhoseCopyIsLost(t *testing.T) {
	t.Parallel()
	primary, replica := startPair(t, servers.Redkite)
	sentinels := startSentinels(t, servers.Redkite, 1, monitoring("m", primary, 1))
	s := sentinels[0]
	awaitWhole(t, "m", 1, s)
	wantError(t, ask(s, "SENTINEL", "REBUILD", "m"), "needs no rebuilding")
	wantError(t, ask(s, "SENTINEL", "RETIRE", "m", "127.0.0.1", port(primary)), "still answers")
	replica.Kill()
	awaitWrite(t, primary, "alone", "v")
	wantError(t, ask(s, "SENTINEL", "FAILOVER", "m"), "NOGOODSLAVE")
	primary.Kill()
	must(t, replica.Start())
	awaitField(t, s, "m", "waiting-for", primary.Addr)
	promote := []string{"SENTINEL", "PROMOTE", "m", "127.0.0.1", port(replica)}
	wantError(t, ask(s, promote...), "may lack writes")
	order(t, sentinels, "SENTINEL", "RETIRE", "m", "127.0.0.1", port(primary))
	order(t, sentinels, promote...)
	awaitWrite(t, replica, "k", "v")
	awaitField(t, s, "m", "port", port(replica))
}

func TestSentinelJoinsWhileAScriptHoldsThePrimary(t *testing.T) {
	t.Parallel()
	primary := startData(t, servers.Redkite, "--enable-debug-command", "yes")
	conf := monitoring("m", primary, 1)
	first := startSentinels(t, servers.Redkite, 1, conf)[0]
	awaitWhole(t, "m", 0, first)
	awaitWrite(t, primary, "k", "v")
	// It takes the lock that a script does, and neither spins nor lets others in after a while.
	holder := primary.Connect(t)
	holder.Send("DEBUG", "SLEEP", "600")
	must(t, holder.Flush())
	first.Kill()
	must(t, first.Start())
	awaitWhole(t, "m", 0, first, startSentinels(t, servers.Redkite, 1, conf)[0])
}

package replication

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

func TestOldDataStaysUntilTheCopyIsWhole(t *testing.T) {
	t.Parallel()
	p, r := start(t, inMemory...), start(t)
	p.fill("new", 100, 10<<10)
	r.Must("SET", "old", "1")
	v := newValve(t, p, 500<<10)
	r.follow(v.port)
	r.await("half has come", func() bool {
		read, _ := strconv.Atoi(r.field("master_sync_read_bytes")) // zero until the copy starts
		return read > 400<<10
	})
	r.Expect(`*[$"old"]`, "KEYS", "*")
	r.Kill()
	r.revive()
	r.Expect(`*[$"old"]`, "KEYS", "*")

	v.allow(unlimited)
	r.follow(v.port)
	r.catchUp(p)
	p.Must("SET", "after", "1")
	p.Expect("*[:0 :1]", "WAITAOF", "0", "1", "0")
	r.Kill()
	r.revive()
	r.Expect(":0", "EXISTS", "old")
	r.Expect(":101", "DBSIZE")
	if files, err := os.ReadDir(filepath.Join(r.Dir, "appendonlydir")); err != nil || len(files) != 3 {
		t.Errorf("the log is %v, %v", files, err)
	}
}

func TestSlowReplicaIsDropped(t *testing.T) {
	t.Parallel()
	for _, limit := range []string{"replica 2mb 0 0", "replica 0 2mb 0"} {
		p := start(t, "--appendonly", "no", "--client-output-buffer-limit", limit)
		v := newValve(t, p, unlimited)
		r := start(t, append(replicaOf(v.port), inMemory...)...)
		r.catchUp(p)
		v.allow(0)
		p.await("the replica is dropped", func() bool {
			p.fill("k", 10, 100<<10)
			return strings.Contains(p.Log(), "past client-output-buffer-limit")
		})
		if held, err := strconv.Atoi(p.field("mem_not_counted_for_evict")); err != nil || held > 2<<20 {
			t.Errorf("the journal still holds %d bytes, %v", held, err)
		}
		v.allow(unlimited)
		r.catchUp(p)
		r.Expect(":10", "DBSIZE")
	}
}

func TestCopyFinishesUnderWritesPastTheLimit(t *testing.T) {
	t.Parallel()
	p := start(t, "--appendonly", "no", "--client-output-buffer-limit", "replica 12mb 0 0")
	p.fill("k", 10, 100<<10)
	v := newValve(t, p, 1<<10)
	r := start(t, append(replicaOf(v.port), inMemory...)...)
	r.AwaitInfo("master_sync_in_progress", "1")
	for range 32 {
		p.fill("k", 10, 100<<10)
		p.Must("INCR", "n")
	}
	p.await("the writes are on disk", func() bool {
		held, err := strconv.Atoi(p.field("mem_not_counted_for_evict"))
		return err == nil && held < 10<<20
	})
	v.allow(unlimited)
	r.catchUp(p)
	r.Expect(`$"32"`, "GET", "n")
	p.has("sync_full", "1")
}

func TestWhatCannotBeTakenIsNamed(t *testing.T) {
	t.Parallel()
	t.Run("a type that Redkite lacks", func(t *testing.T) {
		t.Parallel()
		p := launch(t, servers.Redis)
		p.Must("SET", "k", "1")
		r := p.replica()
		p.Must("ARSET", "odd", "0", "x")
		r.awaitLog("ARSET")
		r.awaitLog("does not support the type array")
		r.Expect(`$"1"`, "GET", "k")
		p.Must("DEL", "odd")
		p.Must("INCR", "k")
		r.awaitReply(`$"2"`, "GET", "k")
	})
	t.Run("field deadlines for Valkey", func(t *testing.T) {
		t.Parallel()
		p := start(t)
		p.Must("HSETEX", "h", "EX", "1000", "FIELDS", "1", "f", "v")
		launch(t, servers.Valkey).follow(p.Port)
		p.awaitLog("Valkey will refuse this copy")
	})
}

func TestDataThatOnlySomePeersHave(t *testing.T) {
	t.Parallel()
	const deadline = "4102444800000"
	valkey := launch(t, servers.Valkey)
	valkey.Must("HSETEX", "h", "PXAT", deadline, "FIELDS", "1", "copied", "v")
	r := valkey.replica()
	valkey.Must("HSETEX", "h", "PXAT", deadline, "FIELDS", "1", "streamed", "v")
	valkey.Must("HSETEX", "h", "PX", "1", "FIELDS", "1", "brief", "v")
	valkey.awaitReply(":2", "HLEN", "h")
	r.catchUp(valkey)
	r.Expect(":2", "HLEN", "h")
	r.Expect("*[:"+deadline+" :"+deadline+"]", "HPEXPIRETIME", "h", "FIELDS", "2", "copied", "streamed")

	r.Must("REPLICAOF", "NO", "ONE")
	r.Must("BF.ADD", "filter", "copied")
	next := r.replica()
	r.Must("BF.ADD", "filter", "streamed")
	next.catchUp(r)
	next.Expect("*[:1 :1 :0]", "BF.MEXISTS", "filter", "copied", "streamed", "absent")
}

func TestPeersSendSnapshotsBySize(t *testing.T) {
	t.Parallel()
	p := launch(t, servers.Redis, "--repl-diskless-sync", "no")
	p.fill("k", 50, 10<<10)
	r := p.replica()
	p.Must("SET", "after", "1")
	p.Expect(":1", "WAIT", "1", "0")
	must(t, r.Stop())
	r.revive()
	r.Expect(":51", "DBSIZE")
}

func TestToolsFetchSnapshots(t *testing.T) {
	t.Parallel()
	cli, err := servers.Tool("redis", "redis-cli")
	must(t, err)
	p := start(t)
	p.Must("SET", "k", "v")
	p.Must("FUNCTION", "LOAD", "#!lua name=lib\nredis.register_function('f', function() return 7 end)")
	for option, keys := range map[string]string{"--rdb": ":1", "--functions-rdb": ":0"} {
		redis := servers.Prepare(t, servers.Redis)
		if out, err := exec.Command(cli, "-h", "127.0.0.1", "-p", strconv.Itoa(p.Port), option, filepath.Join(redis.Dir, "dump.rdb")).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", option, err, out)
		}
		must(t, redis.Start())
		redis.Connect(t).Expect(keys, "DBSIZE")
		redis.Connect(t).Expect(":7", "FCALL", "f", "0")
	}

	old := p.Connect(t)
	old.Send("SYNC")
	must(t, old.Flush())
	stream := bufio.NewReader(old.Socket())
	line := "\n"
	for line == "\n" {
		line, err = stream.ReadString('\n')
		must(t, err)
	}
	size, err := strconv.Atoi(strings.Trim(line, "$\r\n"))
	must(t, err)
	_, err = stream.Discard(size)
	must(t, err)
	p.Must("SET", "k", "w")
	for _, want := range []string{`*[$"SELECT" $"0"]`, `*[$"SET" $"k" $"w"]`} {
		if got, err := client.ReadReply(stream); err != nil || got.String() != want {
			t.Fatalf("SYNC goes on with %s, %v; want %s", got, err, want)
		}
	}
}

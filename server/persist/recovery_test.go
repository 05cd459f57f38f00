package persist_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/server/aof"
	"redkite.dev/redkite/server/vfs"
	"redkite.dev/redkite/server/vfs/crashfs"
)

const (
	manifest  = logDir + "appendonly.aof.manifest"
	firstBase = logDir + "appendonly.aof.1.base.rdb"
	firstTail = logDir + "appendonly.aof.1.incr.aof"
)

func commands(script string) (wire []byte) {
	for line := range strings.SplitSeq(script, "; ") {
		wire = client.AppendCommand(wire, strings.Fields(line)...)
	}
	return wire
}

// idleDisk is left by a server that wrote three batches, had a quiet moment, and was killed.
func idleDisk(t *testing.T) *crashfs.FS {
	disk := newDisk(t)
	n := start(t, disk)
	for range 3 {
		n.do("INCR count")
	}
	time.Sleep(time.Second)
	return disk.Kill()
}

func with(t *testing.T, disk *crashfs.FS, path string, data []byte) *crashfs.FS {
	disk = disk.Kill()
	writeFile(t, disk, path, data)
	return disk
}

func wantDamage(t *testing.T, disk *crashfs.FS, path, when string) (offset int64) {
	t.Helper()
	disk.Before(func(op crashfs.Op, path string) error {
		t.Errorf("%s: a start that fails did %s %s", when, op, path)
		return nil
	})
	defer disk.Before(nil)
	n, err := open(t, disk)
	damage, ok := errors.AsType[*aof.DamageError](err)
	if !ok || damage.Path != path {
		t.Fatalf("%s: got %v, want damage to %s", when, err, path)
	}
	n.expect(t, "GET count", "-LOADING")
	must(t, errors.Join(n.store.PrepareShutdown(t.Context(), 0), n.stop()))
	return damage.Offset
}

func TestAChangeToAnyAcknowledgedByteIsFound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := idleDisk(t)
		sound := bytes.TrimRight(readFile(t, disk, firstTail), "#\n")
		sound = append(sound, '\n')
		for at := range bytes.LastIndex(sound, []byte("#RK")) {
			changed := slices.Clone(sound)
			changed[at] ^= 1 << (at % 8)
			when := fmt.Sprint("byte ", at)
			if offset := wantDamage(t, with(t, disk, firstTail, changed), firstTail, when); offset > int64(at) {
				t.Fatalf("%s: the damage is said to start at %d", when, offset)
			}
		}
	})
}

func TestMissingAndDamagedFilesStopTheStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := idleDisk(t)
		for _, path := range []string{manifest, firstBase, firstTail} {
			without := disk.Kill()
			must(t, without.Remove(path))
			wantDamage(t, without, path, "removed")
			wantDamage(t, with(t, disk, path, nil), path, "emptied")
		}
		listed, base := readFile(t, disk, manifest), readFile(t, disk, firstBase)
		wantDamage(t, with(t, disk, manifest, listed[:bytes.LastIndex(listed, []byte("file "))]), manifest, "last line lost")
		wantDamage(t, with(t, disk, manifest, []byte("file ../dump.rdb seq 1 type b\n")), manifest, "a path")
		wantDamage(t, with(t, disk, firstBase, bytes.Replace(base, []byte("ctime"), []byte("Ctime"), 1)), firstBase, "changed")

		edited := "\ufeff" + strings.ReplaceAll(string(listed), "\n", "\r\n\r\n")
		start(t, with(t, disk, manifest, []byte(edited))).expect(t, "GET count", `$"3"`)
	})
}

func TestATornTailLoadsUnlessThatIsTurnedOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := idleDisk(t)
		sound := readFile(t, disk, firstTail)
		torn := sound[:bytes.LastIndex(sound, []byte("count"))]
		if _, err := open(t, with(t, disk, firstTail, torn), "aof-load-truncated", "no"); err == nil || !strings.Contains(err.Error(), "unfinished") {
			t.Errorf("got %v", err)
		}
		start(t, disk.Kill(), "aof-load-truncated", "no").expect(t, "GET count", `$"3"`)
		disk = with(t, disk, firstTail, torn)
		start(t, disk).expect(t, "INCR count", ":3")
		start(t, disk.Crash(nil), "aof-load-truncated", "no").expect(t, "GET count", `$"3"`)
	})
}

func TestAValueThatHoldsALogIsOnlyAValue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := idleDisk(t)
		n, inner := start(t, disk), string(readFile(t, disk, firstTail)[:256])
		n.run(client.AppendCommand(nil, "SET", "log", inner), 1)
		if got := start(t, disk.Crash(nil)).do("GET log").Text; got != inner {
			t.Errorf("got %q", got)
		}
	})
}

func TestCommandsWithoutSealsLoadToTheLastWholeTransaction(t *testing.T) {
	whole := slices.Concat(commands("SET a 1"), []byte("#TS:1700000000\r\n"), commands("MULTI; INCR a; INCR a; EXEC"))
	unfinished := commands("MULTI; INCR a; EXEC")
	for cut := 0; cut < len(unfinished); cut += 2 {
		for _, zeros := range []int{0, 100} {
			disk := with(t, newDisk(t), dataDir+"/appendonly.aof", slices.Concat(whole, unfinished[:cut], make([]byte, zeros)))
			n, err := open(t, disk)
			if err != nil {
				t.Fatalf("%q and %d zeros: %v", unfinished[:cut], zeros, err)
			}
			n.expect(t, "INCR a", ":4")
			start(t, disk.Crash(nil)).expect(t, "GET a", `$"4"`)
		}
	}
	wantDamage(t, with(t, newDisk(t), dataDir+"/appendonly.aof", slices.Concat(whole, []byte("junk"), whole)), dataDir+"/appendonly.aof", "junk")
	_, err := open(t, with(t, newDisk(t), dataDir+"/appendonly.aof", commands("JSON.SET a $ 1")))
	if err == nil || !strings.Contains(err.Error(), "unknown command 'JSON.SET'") {
		t.Errorf("got %v", err)
	}
}

func TestThePositionAndACleanShutdownAreRecovered(t *testing.T) {
	disk := newDisk(t)
	n := start(t, disk)
	n.do("SET a 1")
	end := n.engine.Keyspace.Journal().End()
	must(t, n.stop())
	for _, clean := range []bool{true, false} {
		n = start(t, disk)
		if c := n.store.Recovered().Log; c.Clean != clean || !c.Exact || c.Offset != end || n.engine.Keyspace.Journal().End() != end {
			t.Errorf("got %+v, want offset %d and clean %v", c, end, clean)
		}
		disk = disk.Crash(nil)
	}
}

func TestTwoServersCannotShareADirectory(t *testing.T) {
	disk := newDisk(t)
	first := start(t, disk)
	if _, err := open(t, disk); err == nil || !strings.Contains(err.Error(), "another server") {
		t.Errorf("got %v", err)
	}
	cache := start(t, disk, "appendonly", "no")
	cache.expect(t, "SAVE", "-ERR another server")
	must(t, first.stop())
	cache.expect(t, "SAVE", "+OK")
}

func TestSaveRulesAndFailedSaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := newDisk(t)
		n := start(t, disk, "appendonly", "no", "save", "5 2")
		n.do("SET a 1")
		if time.Sleep(10 * time.Second); n.info("rdb_saves") != "0" || n.info("rdb_changes_since_last_save") != "1" {
			t.Fatal("one change was enough")
		}
		disk.SetAvailable(0)
		n.do("SET b 1 PX 60000")
		time.Sleep(2 * time.Second)
		n.expect(t, "SET c 1", "-MISCONF")
		if n.store.PrepareShutdown(t.Context(), 0) == nil {
			t.Error("a shutdown went ahead without its snapshot")
		}
		must(t, n.engine.Config.Set("stop-writes-on-bgsave-error", "no"))
		n.expect(t, "SET c 1", "+OK")
		disk.SetAvailable(1 << 30)
		time.Sleep(time.Minute)
		if n.info("rdb_last_bgsave_status") != "ok" || n.info("rdb_changes_since_last_save") != "0" {
			t.Fatal("the save was not tried again")
		}
		loaded := start(t, disk.Crash(nil))
		loaded.expect(t, "DBSIZE", ":2")
	})
}

func TestTheLogIsRewrittenAsItGrows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := newDisk(t)
		n := start(t, disk, "auto-aof-rewrite-min-size", "10kb")
		for range 100 {
			n.do("SET k " + piece)
			time.Sleep(50 * time.Millisecond)
		}
		synctest.Wait()
		if names, _ := disk.List(strings.TrimSuffix(logDir, "/")); len(names) != 3 || n.info("aof_rewrites") != "6" {
			t.Errorf("%s rewrites left %q", n.info("aof_rewrites"), names)
		}
	})
}

func TestWritersShareASync(t *testing.T) {
	disk := newDisk(t)
	n := start(t, disk)
	const writers = 20
	var syncs atomic.Int64
	disk.Before(func(op crashfs.Op, _ string) error {
		if op == crashfs.Sync && syncs.Add(1) == 1 {
			for n.info("rdb_changes_since_last_save") != fmt.Sprint(writers) {
			}
		}
		return nil
	})
	var all sync.WaitGroup
	for range writers {
		all.Go(func() { n.do("INCR count") })
	}
	if all.Wait(); syncs.Load() > 2 {
		t.Errorf("%d syncs", syncs.Load())
	}
}

func TestAReplicatedWriteNeedsNoSyncUnderAuto(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := newDisk(t)
		n := start(t, disk)
		n.store.Log().SetReplicated(true)
		n.do("SET a 1")
		start(t, disk.Kill()).expect(t, "EXISTS a", ":1")
		start(t, disk.Crash(nil)).expect(t, "EXISTS a", ":0")
		must(t, n.store.Log().Sync())
		start(t, disk.Crash(nil)).expect(t, "EXISTS a", ":1")
	})
}

func TestWaitAOF(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := newDisk(t)
		n := start(t, disk, "appendfsync", "no")
		n.expect(t, "SET a 1; WAITAOF 1 0 5000", "*[:0 :0]")
		must(t, n.engine.Config.Set("appendfsync", "everysec"))
		n.expect(t, "SET a 2; WAITAOF 1 0 0", "*[:1 :0]")
		start(t, disk.Crash(nil)).expect(t, "GET a", `$"2"`)
	})
}

// brokenReads fails as a disk with a bad sector does.
type brokenReads struct{ vfs.FS }

type brokenFile struct{ vfs.File }

func (b brokenReads) Open(path string) (vfs.File, error) {
	f, err := b.FS.Open(path)
	if path == firstTail {
		f = brokenFile{f}
	}
	return f, err
}

func (f brokenFile) ReadAt(b []byte, offset int64) (int, error) {
	if offset > 0 {
		return 0, syscall.EIO
	}
	n, _ := f.File.ReadAt(b[:150], 0)
	return n, syscall.EIO
}

func TestAReadErrorIsNotATornTail(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if _, err := open(t, brokenReads{idleDisk(t)}); !errors.Is(err, syscall.EIO) {
			t.Errorf("got %v", err)
		}
	})
}

// The log is long enough to be replayed in many pieces, of which only some can be shared among cores.
func TestReplayOnSeveralCoresKeepsTheOrder(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	disk, r := newDisk(t), rand.New(rand.NewPCG(4, 4))
	n := start(t, disk, "appendfsync", "no")
	key := func() string { return fmt.Sprint("k", r.IntN(20)) }
	for round := range 30 {
		script := []string{"SELECT 1"}
		for i := range 60 {
			script = append(script, "SET filler "+piece, "MULTI", fmt.Sprint("APPEND ", key(), " ", i), "APPEND "+key()+" x", "EXEC")
		}
		if round%13 == 7 {
			script = append(script, "RENAME "+key()+" "+key(), "SWAPDB 1 2", "MSET k0 a k1 b k2 c k3 d")
		}
		n.do(strings.Join(script, "; "))
	}
	loaded := start(t, disk.Kill())
	for i := range 60 {
		get := fmt.Sprint("SELECT ", i/20, "; GET k", i%20)
		loaded.expect(t, get, n.do(get).String())
	}
}

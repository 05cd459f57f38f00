package persist_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"redkite.dev/redkite/server/vfs/crashfs"
)

// These tests run on synctest's clock, on which a sleep takes no time and lets the timers fire.

// The nth transaction makes a counter n, and a text n pieces long, in different partitions and databases.
var piece = strings.Repeat("0123456789", 60)

type workload struct {
	*node
	acked atomic.Int64
}

// write reports whether the transaction was acknowledged.
func (w *workload) write() bool {
	reply := w.do("MULTI; INCR count; SELECT 3; APPEND text " + piece + "; EXEC")
	if reply.Err() == nil {
		w.acked.Store(reply.Elems[0].Int())
	}
	return reply.Err() == nil
}

// during starts a job and writes while it runs.
func (w *workload) during(job string) {
	w.do(job)
	for range 3 {
		w.write()
	}
	synctest.Wait()
}

func (w *workload) run() {
	w.write()
	w.write()
	w.during("BGREWRITEAOF")
	w.write()
	time.Sleep(1500 * time.Millisecond)
	w.during("BGSAVE")
	w.write()
}

// verify wants whole transactions, and at least so many.
func verify(t *testing.T, disk *crashfs.FS, acked int64, when string, pairs ...string) {
	t.Helper()
	n, err := open(t, disk, pairs...)
	if err != nil {
		t.Fatalf("%s: %v", when, err)
	}
	count, text := n.do("GET count").Int(), n.do("SELECT 3; GET text").Text
	if count < acked || text != strings.Repeat(piece, int(count)) {
		t.Fatalf("%s: %d were acknowledged; the count is %d, and the text has %d bytes", when, acked, count, len(text))
	}
	must(t, n.stop())
}

type image struct {
	disk  *crashfs.FS
	acked int64
	when  string
}

// record takes images of a disk before each operation.
func record(disk *crashfs.FS, acked func() int64, take ...func() *crashfs.FS) (stop func() []image) {
	var mu sync.Mutex
	var images []image
	disk.Before(func(op crashfs.Op, path string) error {
		mu.Lock()
		defer mu.Unlock()
		for _, take := range take {
			before := acked()
			images = append(images, image{take(), before, fmt.Sprintf("image %d, before %s %s", len(images), op, path)})
		}
		return nil
	})
	return func() []image {
		disk.Before(nil)
		return images
	}
}

func powerCuts(disk *crashfs.FS, seed uint64) []func() *crashfs.FS {
	r := rand.New(rand.NewPCG(seed, 0))
	torn := func() *crashfs.FS { return disk.Crash(r) }
	return []func() *crashfs.FS{func() *crashfs.FS { return disk.Crash(nil) }, torn, torn}
}

func TestPowerLossAtEveryOperation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk, w := newDisk(t), &workload{}
		images := record(disk, w.acked.Load, powerCuts(disk, 1)...)
		w.node = start(t, disk)
		w.run()
		must(t, w.stop())
		for _, left := range images() {
			verify(t, left.disk.Kill(), 0, left.when+", from dump.rdb", "appendonly", "no")
			verify(t, left.disk, left.acked, left.when)
		}
		verify(t, disk.Crash(nil), 10, "after the shutdown")
	})
}

func TestWeakerPoliciesSurviveAKillAndStayWholeAfterPowerLoss(t *testing.T) {
	for _, policy := range []string{"everysec", "no"} {
		synctest.Test(t, func(t *testing.T) {
			disk, w := newDisk(t), &workload{}
			w.node = start(t, disk, "appendfsync", policy)
			images := record(disk, w.acked.Load, disk.Kill)
			w.run()
			r := rand.New(rand.NewPCG(2, 0))
			for _, left := range images() {
				verify(t, left.disk.Crash(r), 0, policy+", power lost, "+left.when)
				verify(t, left.disk, left.acked, policy+", killed, "+left.when)
			}
			if time.Sleep(1100 * time.Millisecond); policy == "everysec" {
				verify(t, disk.Crash(nil), w.acked.Load(), "a second later")
			}
		})
	}
}

func TestPowerLossDuringRecovery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk, w := newDisk(t), &workload{}
		w.node = start(t, disk)
		images := record(disk, w.acked.Load, disk.Kill)
		w.write()
		w.during("BGREWRITEAOF")
		for i, killed := range images() {
			var revealed atomic.Int64
			revealed.Store(killed.acked)
			again := record(killed.disk, revealed.Load, powerCuts(killed.disk, uint64(i))[1])
			n := start(t, killed.disk)
			revealed.Store(n.do("GET count").Int())
			verify(t, killed.disk.Crash(nil), revealed.Load(), killed.when+", after a read")
			resumed := &workload{node: n}
			resumed.write()
			verify(t, killed.disk.Crash(nil), resumed.acked.Load(), killed.when+", after a write")
			for _, left := range again() {
				verify(t, left.disk, left.acked, killed.when+", then "+left.when)
			}
			must(t, n.stop())
		}
	})
}

func TestAFailureOfEachOperation(t *testing.T) {
	for failing, reached := int64(1), true; reached; failing++ {
		synctest.Test(t, func(t *testing.T) {
			disk, w := newDisk(t), &workload{}
			var ops atomic.Int64
			when := "with no failure"
			disk.Before(func(op crashfs.Op, path string) error {
				if ops.Add(1) != failing {
					return nil
				}
				when = fmt.Sprintf("operation %d failed, %s %s", failing, op, path)
				return syscall.EIO
			})
			w.node = start(t, disk)
			w.run()
			reached = ops.Load() >= failing
			disk.Before(nil)
			synctest.Wait()
			verify(t, disk.Crash(nil), w.acked.Load(), when)
			time.Sleep(2 * time.Second)
			if !w.write() {
				t.Fatalf("%s: writes did not resume: %s", when, w.do("INCR other"))
			}
			verify(t, disk.Crash(nil), w.acked.Load(), when+", and writes resumed")
		})
	}
}

func TestNothingIsAcknowledgedWhileSyncsFail(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := newDisk(t)
		w := &workload{node: start(t, disk)}
		w.do("SET quiet 1")
		w.write()
		disk.Before(func(op crashfs.Op, _ string) error {
			if op == crashfs.Sync {
				return syscall.EIO
			}
			return nil
		})
		var held sync.WaitGroup
		held.Go(func() { w.write() })
		time.Sleep(10 * time.Second)
		if w.acked.Load() != 1 || w.info("aof_last_write_status") != "err" {
			t.Fatalf("%d acknowledged", w.acked.Load())
		}
		w.expect(t, "SET other 1", "-MISCONF Errors writing to the AOF file: sync "+logDir)
		w.expect(t, "GET quiet", `$"1"`)

		// A restart finds the bytes in the kernel's cache, and must not take them for durable.
		killed := disk.Kill()
		seen := start(t, killed).do("GET count").Int()
		verify(t, killed.Crash(nil), seen, "after a restart")

		disk.Before(nil)
		held.Wait()
		verify(t, disk.Crash(nil), 2, "after the disk came back")
	})
}

func TestAFullDiskRefusesWritesUntilThereIsSpace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := newDisk(t)
		n := start(t, disk)
		disk.SetAvailable(0)
		value, written := strings.Repeat("v", 50_000), 0
		for ; n.do(fmt.Sprint("SET ", written, " ", value)).Err() == nil; written++ {
		}
		n.expect(t, "DEL 0", "-MISCONF Errors writing to the AOF file: reserve "+logDir+"appendonly.aof.1.incr.aof: no space left on device")
		n.expect(t, "DBSIZE", fmt.Sprint(":", written))

		full := disk.Crash(nil)
		full.SetAvailable(0)
		restarted := start(t, full)
		restarted.expect(t, "DBSIZE", fmt.Sprint(":", written))
		restarted.expect(t, "DEL 0", "-MISCONF")

		// There is room for the log, and not yet for a rewrite.
		disk.SetAvailable(1500_000)
		time.Sleep(time.Second)
		n.expect(t, "SET a 1", "-MISCONF Errors writing to the AOF file: no space left on device")
		n.expect(t, "DEL 0", ":1")

		disk.SetAvailable(1 << 30)
		time.Sleep(time.Second)
		n.expect(t, "SET a 1", "+OK")
	})
}

// A write that ran while expiry is off would take an expired key for missing, and its replay would not.
func TestWritesResumeOnlyWithExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := newDisk(t)
		n := start(t, disk)
		n.expect(t, "SET brief 1 PX 500", "+OK")
		disk.SetAvailable(0)
		for n.do("SET filler "+strings.Repeat("v", 50_000)).Err() == nil {
		}
		time.Sleep(time.Second)
		disk.SetAvailable(1 << 30)
		for n.do("SET a 1").Err() != nil {
			time.Sleep(time.Millisecond)
		}
		n.expect(t, "EXISTS brief; DBSIZE", ":2")
	})
}

func TestASmallDiskIsKeptFromFillingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := newDisk(t)
		disk.SetAvailable(10 << 20)
		n := start(t, disk)
		for range 60 {
			n.expect(t, "SET k "+strings.Repeat("v", 200_000), "+OK")
			time.Sleep(100 * time.Millisecond)
		}
	})
}

func TestTheLogIsTurnedOnAndOffLive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := newDisk(t)
		w := &workload{node: start(t, disk, "appendonly", "no")}
		for range 2 {
			w.write()
			w.expect(t, "WAITAOF 1 0 0", "-ERR WAITAOF cannot be used")
			var durable atomic.Int64
			images := record(disk, durable.Load, powerCuts(disk, 3)[1])
			must(t, w.engine.Config.Set("appendonly", "yes"))
			w.write()
			w.expect(t, "SET a 1; WAITAOF 1 0 0", "*[:1 :0]")
			durable.Store(w.acked.Load())
			w.write()
			must(t, w.engine.Config.Set("appendonly", "no"))
			synctest.Wait()
			for _, left := range images() {
				verify(t, left.disk, left.acked, left.when)
			}
			verify(t, disk.Crash(nil), w.acked.Load(), "after it was turned off")
		}
	})
}

func TestASnapshotWaitsForTheMark(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := newDisk(t)
		w := &workload{node: start(t, disk)}
		replica := w.engine.Keyspace.Journal().NewGate(0)
		var held sync.WaitGroup
		held.Go(func() { w.write() })
		synctest.Wait()
		held.Go(func() { w.do("BGSAVE; BGREWRITEAOF") })
		time.Sleep(time.Second)
		for _, path := range []string{dataDir + "/dump.rdb", logDir + "appendonly.aof.2.base.rdb"} {
			if _, err := disk.Open(path); err == nil {
				t.Errorf("%s holds a write that is not committed", path)
			}
		}
		replica.Close()
		held.Wait()
		time.Sleep(time.Second)
		verify(t, disk.Crash(nil), 1, "from dump.rdb", "appendonly", "no")
		readFile(t, disk, logDir+"appendonly.aof.2.base.rdb")
	})
}

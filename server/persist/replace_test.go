package persist_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/rdb"
	"redkite.dev/redkite/server/vfs/crashfs"
)

// A primaryCopy is a snapshot at offset 0 of a stream that only ever sends INCR count, in database 3.
// The key "origin" has the stream's name.
type primaryCopy struct {
	replica  *node
	stream   string
	snapshot []byte
	staged   *keyspace.Keyspace
	adopted  bool
}

var increment = commands("INCR count")

func copyOf(t *testing.T, stream string) []byte {
	n := start(t, newDisk(t))
	n.do("SET origin " + stream)
	var snapshot *rdb.Snapshot
	must(t, rdb.WhenIdle(t.Context(), n.engine.Keyspace, func(tx *keyspace.Tx) (err error) {
		snapshot, err = rdb.Begin(tx, rdb.Extras{})
		return err
	}))
	defer snapshot.Close()
	var file bytes.Buffer
	must(t, snapshot.Save(t.Context(), &file))
	return file.Bytes()
}

func (c *primaryCopy) Receive(ctx context.Context, w io.Writer) (int64, error) {
	if _, err := w.Write(append(bytes.Clone(c.snapshot), "what follows"...)); err != nil {
		return 0, err
	}
	_, err := rdb.Loader{Into: c.staged, Settings: c.replica.engine.Config.Current()}.Load(ctx, bytes.NewReader(c.snapshot))
	return int64(len(c.snapshot)), err
}

func (c *primaryCopy) Adopt(tx *keyspace.Tx) error {
	j := tx.Keyspace().Journal()
	tx.Adopt(c.staged).Free()
	j.SetHistory(&journal.History{ID: c.stream, Shift: -j.Append(journal.NoDB, 3, nil)})
	c.adopted = true
	return nil
}

// replicate takes a full copy and some of its stream, and goes on with the stream after a rewrite.
func (n *node) replicate(t *testing.T, stream string, snapshot []byte) {
	c := &primaryCopy{replica: n, stream: stream, snapshot: snapshot, staged: keyspace.New(n.engine.Config, journal.New())}
	defer c.staged.Close()
	if err := n.store.Replace(t.Context(), c); err != nil && !c.adopted {
		return
	}
	s := n.engine.NewPrimarySession(nil, 3)
	defer s.Close()
	for i := range 4 {
		_, err := s.Replay(increment)
		must(t, err)
		if synctest.Wait(); i == 1 {
			n.do("BGREWRITEAOF")
		}
	}
}

// verifyCopy wants the data of one stream, at just the offset that the log claims, and returns both.
func verifyCopy(t *testing.T, disk *crashfs.FS, when string) string {
	t.Helper()
	n, err := open(t, disk)
	if err != nil {
		t.Fatalf("%s: %v", when, err)
	}
	var claimed journal.History
	log := n.store.Recovered().Log
	if log != nil && log.History() != nil {
		claimed = *log.History()
		claimed.Fork = log.Offset + claimed.Shift
	}
	origin, count := n.do("GET origin").Text, n.do("SELECT 3; GET count").Int()
	if origin != claimed.ID || count*int64(len(increment)) != claimed.Fork {
		t.Fatalf("%s: the data is %d writes into %q, and the log claims %+v", when, count, origin, claimed)
	}
	must(t, n.stop())
	return fmt.Sprint(origin, count)
}

func TestPowerLossDuringAFullCopyNeverMixesHistories(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk, first, second := newDisk(t), copyOf(t, "a"), copyOf(t, "b")
		n := start(t, disk)
		n.replicate(t, "a", first)
		images := record(disk, func() int64 { return 0 }, powerCuts(disk, 3)...)
		n.replicate(t, "b", second)
		seen := map[string]bool{}
		for _, left := range images() {
			seen[verifyCopy(t, left.disk, left.when)] = true
		}
		if !seen["a4"] || !seen["b0"] || !seen["b3"] || seen["0"] || seen["a3"] {
			t.Errorf("the crashes left %v", seen)
		}
	})
}

func TestAFailureOfEachOperationOfAFullCopy(t *testing.T) {
	for failing, reached := int64(1), true; reached; failing++ {
		synctest.Test(t, func(t *testing.T) {
			disk, first, second := newDisk(t), copyOf(t, "a"), copyOf(t, "b")
			n := start(t, disk)
			n.replicate(t, "a", first)
			var ops atomic.Int64
			disk.Before(func(crashfs.Op, string) error {
				if ops.Add(1) == failing {
					return syscall.EIO
				}
				return nil
			})
			n.replicate(t, "b", second)
			reached = ops.Load() >= failing
			when := fmt.Sprint("operation ", failing, " failed")
			verifyCopy(t, disk.Crash(nil), when)
			disk.Before(nil)
			time.Sleep(2 * time.Second)
			if got, want := verifyCopy(t, disk.Crash(nil), when), n.do("GET origin").Text+"4"; got != want {
				t.Fatalf("%s: the log has %s, and memory %s", when, got, want)
			}
		})
	}
}

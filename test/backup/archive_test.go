package backup

import (
	"errors"
	"path"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/managed"
	"redkite.dev/redkite/test/servers"
)

// A diary has what the data was at some times.
type diary struct {
	times  []time.Time
	states []contents
}

func (d *diary) note(in install, place admin.Bucket) {
	in.archive(place)
	d.noteUnarchived(in)
}

func (d *diary) noteUnarchived(in install) {
	d.states, d.times = append(d.states, in.contents()), append(d.times, moment(in.t))
}

func (d *diary) check(in install, place admin.Bucket) {
	in.t.Helper()
	for i, at := range d.times {
		in.t.Log("restoring moment", i)
		in.restore(place, admin.Point{Time: at})
		in.contents().shouldBe(in.t, d.states[i])
	}
}

func wantBases(t *testing.T, place admin.Bucket, n int) {
	t.Helper()
	if bases := objectsNamed(t, place, "journal", "base.rdb"); len(bases) != n {
		t.Errorf("the archive has the bases %q, want %d", bases, n)
	}
}

func TestAnArchiveOutlivesCrashesAndReachesTheMomentBeforeAFlush(t *testing.T) {
	t.Parallel()
	place := newPlace(t)
	source, server := standalone(t)
	load, d := newWorkload(true), new(diary)
	load.run(t, server.Addr, 200)
	// Nothing more is uploaded before the crash, so the rest has to come from the log.
	source.archive(place)
	call(t, server, admin.Archive, admin.ArchiveOrder{})
	load.run(t, server.Addr, 300)
	server.Connect(t).Must("FUNCTION", "LOAD", library)
	d.noteUnarchived(source)
	for range 2 {
		load.run(t, server.Addr, 100)
		server.Kill()
		must(t, server.Start())
	}
	source.archive(place)
	source.backUp(place, "later", "")
	load.run(t, server.Addr, 300)
	d.note(source, place)
	server.Connect(t).Must("FLUSHALL")
	load.run(t, server.Addr, 50)
	d.note(source, place)
	source.archive(place)
	wantBases(t, place, 1)

	two, _ := grouped(t, managed.Options{Shards: 2})
	d.check(two, place)
	one, _ := standalone(t)
	d.check(one, place)

	_, err := one.find(place, admin.Point{Time: time.Now().Add(time.Hour)})
	wantError(t, err, "reaches only to")
	_, err = one.find(place, admin.Point{Time: time.Now().Add(-time.Hour)})
	wantError(t, err, "does not reach back to")
}

func TestAGapIsRefused(t *testing.T) {
	t.Parallel()
	place := newPlace(t)
	source, server := standalone(t, "--repl-backlog-size", "16kb")
	load, d := newWorkload(true), new(diary)
	source.archive(place)
	for range 3 {
		load.run(t, server.Addr, 50)
		d.note(source, place)
	}
	source.archive(place)
	call(t, server, admin.Archive, admin.ArchiveOrder{})

	// A rewrite takes what was not archived out of the log, and a restart out of memory.
	must(t, server.Restart())
	load.run(t, server.Addr, 50)
	lost := moment(t)
	load.run(t, server.Addr, 50)
	c := server.Connect(t)
	c.Must("BGREWRITEAOF")
	c.AwaitInfo("aof_rewrite_in_progress", "0")
	must(t, server.Restart())
	source.archive(place)
	load.run(t, server.Addr, 50)
	d.note(source, place)
	source.archive(place)
	wantBases(t, place, 2)

	in, _ := standalone(t)
	d.check(in, place)
	_, err := in.find(place, admin.Point{Time: lost})
	wantError(t, err, "has a gap at")

	chunks := objectsNamed(t, place, "journal", ".aof")
	data := getObject(t, place, chunks[1])
	data[len(data)-3]++
	putObject(t, place, chunks[1], data)
	order := admin.LoadOrder{ID: "damaged", Restore: &admin.RestoreSource{Bucket: place, Point: admin.Point{Time: d.times[2]}}}
	in.hold(admin.HoldOrder{ID: order.ID})
	wantError(t, errors.New(in.load(order, over)[0].Failure), "does not match its checksum")
	must(t, storage.Client.RemoveObject(t.Context(), place.Name, path.Join(place.Prefix, chunks[1]), minio.RemoveObjectOptions{}))
	_, err = in.find(place, admin.Point{Time: d.times[2]})
	wantError(t, err, "has a gap")
}

func TestWritesThatWereNeverCommittedAreNotArchived(t *testing.T) {
	t.Parallel()
	place := newPlace(t)
	source, g := grouped(t, managed.Options{Replicas: 1, Args: []string{"--shutdown-timeout", "0"}})
	source.archive(place)
	primary, replica := g.Primary(0), g.Replica(0)
	primary.Client().Must("SET", "committed", "yes")
	source.archive(place)

	// With no voters the primary cannot drop its replica, so it runs the write and can never commit it.
	c, watcher := primary.Client(), primary.Client()
	for _, p := range append(g.Voters[:3:3], replica) {
		p.Kill()
	}
	c.Send("SET", "undone", "yes")
	must(t, c.Flush())
	servers.Eventually(t, "the write has run", func() bool {
		info, err := watcher.Info("keyspace")
		return err == nil && strings.HasPrefix(info["db0"], "keys=2,")
	})
	// Stopping has the archive take all that it may.
	must(t, primary.Signal(syscall.SIGTERM))
	must(t, primary.Wait())
	for _, name := range objectsNamed(t, place, "journal", ".aof") {
		if chunk := string(getObject(t, place, name)); strings.Contains(chunk, "undone") {
			t.Errorf("%s has %q", name, chunk)
		}
	}
	one, _ := standalone(t)
	one.restore(place, admin.Point{})
	one.contents().shouldBe(t, contents{"db0 committed": `string $"yes" volatile:false`})
}

func TestAShardThatReturnsWarnsOfAGapOnlyIfThereIsOne(t *testing.T) {
	t.Parallel()
	const warning = "has a gap"
	place := newPlace(t)
	source, g := grouped(t, managed.Options{Shards: 2})
	load, d, leaver := newWorkload(false), new(diary), g.Primary(1)
	write := func() {
		load.run(t, g.Primary(0).Addr, 50)
		d.note(source, place)
	}
	remove := func() {
		g.Move(1, 0, 8192, 16383)
		c := leaver.Client()
		servers.Eventually(t, "it has given its slots up", func() bool { return len(c.Must("CLUSTER", "SLOT-STATS", "SLOTSRANGE", "8192", "8192").Elems) == 0 })
		source.archive(place)
		g.RemoveShard()
	}
	source.archive(place)
	write()
	remove()
	write()
	leaver.SetAside()
	g.AddShard(leaver)
	source.archive(place)
	g.Move(0, 1, 8192, 16383)
	write()
	if strings.Contains(leaver.Log(), warning) {
		t.Error("it warned of a time in which it had no slot")
	}

	// This time it has slots before it is told to archive.
	remove()
	leaver.SetAside()
	g.AddShard(leaver)
	g.Move(0, 1, 8192, 16383)
	load.run(t, g.Primary(0).Addr, 50)
	lost := moment(t)
	source.archive(place)
	if !strings.Contains(leaver.Log(), warning) {
		t.Error("it did not warn of the time in which its slots were not archived")
	}
	one, _ := standalone(t)
	d.check(one, place)
	_, err := one.find(place, admin.Point{Time: lost})
	wantError(t, err, warning)
}

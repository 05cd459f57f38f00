package backup

import (
	"net"
	"strings"
	"testing"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/servers"
)

func TestNoKindOfWriteGetsPastAHold(t *testing.T) {
	t.Parallel()
	in, server := standalone(t)
	c, queued := server.Connect(t), server.Connect(t)
	c.Must("FUNCTION", "LOAD", "#!lua name=w\nredis.register_function('w', function() return redis.call('SET', 'k', 'v') end)")
	queued.Must("MULTI")
	queued.Must("SET", "k", "v")
	in.hold(admin.HoldOrder{ID: "import", Readable: true})
	if reply, err := queued.Do("EXEC"); err != nil || reply.Err() == nil {
		t.Errorf("EXEC: %v, %v", reply, err)
	}
	for _, command := range [][]string{
		{"EVAL", "return redis.call('SET', 'k', 'v')", "0"}, {"EVAL", "#!lua\nreturn redis.call('SET', 'k', 'v')", "0"},
		{"FCALL", "w", "0"}, {"FUNCTION", "FLUSH"}, {"FLUSHALL"}, {"SWAPDB", "0", "1"}, {"GETEX", "k", "EX", "1"},
	} {
		if reply, err := c.Do(command...); err != nil || reply.Err() == nil || !strings.Contains(reply.Text, "being imported") {
			t.Errorf("%q: %v, %v", command, reply, err)
		}
	}
	c.Expect(":0", "DBSIZE")
}

func TestDeadlinesThatPassedBeforeARestoreAreThoseOfItsMoment(t *testing.T) {
	t.Parallel()
	place := newPlace(t)
	source, server := standalone(t)
	c := server.Connect(t)
	c.Must("SET", "renewed", "1", "PX", "2000")
	c.Must("SET", "gone", "1", "PX", "2000")
	c.Must("HSETEX", "fields", "PX", "2000", "FIELDS", "2", "renewed", "1", "gone", "1")
	source.archive(place)
	c.Must("SET", "late", "1", "PX", "2000")
	for _, key := range []string{"renewed", "late"} {
		c.Must("INCR", key)
		c.Must("PERSIST", key)
	}
	c.Must("HINCRBY", "fields", "renewed", "1")
	c.Must("HPERSIST", "fields", "FIELDS", "1", "renewed")
	c.Must("SET", "last", "1", "PX", "2000")
	source.archive(place)
	call(t, server, admin.Archive, admin.ArchiveOrder{})
	servers.Eventually(t, "the deadlines have passed", func() bool { return c.Must("EXISTS", "last").Int() == 0 })

	in, _ := standalone(t)
	in.restore(place, admin.Point{})
	in.contents().shouldBe(t, source.contents())
}

func TestAShardWhoseCutOverIsCalledOffFollowsAgain(t *testing.T) {
	t.Parallel()
	source := startSource(t, servers.Redis)
	c := source.Connect(t)
	in, _ := standalone(t)
	order := in.startImport(admin.ImportSource{Addresses: []string{source.Addr}})
	isQuiet := func(s admin.LoadState) bool { return s.Quiet }
	in.load(order, isQuiet)
	in.load(order, func(s admin.LoadState) bool {
		c.Must("INCR", "busy")
		return !s.Quiet
	})
	order.CutOver = true
	in.load(order, over)
	c.Must("SET", "after", "a lull")
	order.CutOver = false
	in.load(order, caughtUp)
	in.cutOver(order)
	in.contents().shouldBe(t, read(t, c))
}

func TestRetentionByAgeKeepsTheArchiveFromBeforeTheFirstBackup(t *testing.T) {
	t.Parallel()
	place := newPlace(t)
	source, server := standalone(t)
	d := new(diary)
	server.Connect(t).Must("SET", "k", "v")
	d.note(source, place)
	server.Connect(t).Must("FLUSHALL")
	source.archive(place)
	source.backUp(place, "n1", "nightly")
	source.backUp(place, "h1", "hourly")
	call(t, server, admin.PruneBackups, admin.PruneOrder{Bucket: place, Schedule: "nightly", MaxAge: time.Hour})
	call(t, server, admin.PruneBackups, admin.PruneOrder{Bucket: place, Schedule: "hourly", Keep: 1, OthersMaxAge: time.Hour})
	in, _ := standalone(t)
	d.check(in, place)
}

func TestAnImportDoesNotPickOneOfSeveralServers(t *testing.T) {
	t.Parallel()
	first, second := startSource(t, servers.Redis), startSource(t, servers.Redis)
	first.Connect(t).Must("SET", "k", "v")
	in, _ := standalone(t)
	order := in.startImport(admin.ImportSource{Addresses: []string{first.Addr, second.Addr}})
	state := in.load(order, func(s admin.LoadState) bool { return s.Failure != "" || s.Stage == admin.Following })[0]
	if !strings.Contains(state.Failure, "both primaries") {
		t.Fatalf("got %+v", state)
	}
	host, port, err := net.SplitHostPort(first.Addr)
	must(t, err)
	second.Connect(t).Must("REPLICAOF", host, port)
	in.cutOver(order)
	in.contents().shouldBe(t, read(t, first.Connect(t)))
}

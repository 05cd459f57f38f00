//go:build chaos

package backup

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/cluster"
	"redkite.dev/redkite/test/managed"
	"redkite.dev/redkite/test/servers"
)

func TestAnArchiveOutlivesFailoversAndSlotMoves(t *testing.T) {
	t.Parallel()
	place := newPlace(t)
	source, g := grouped(t, managed.Options{Shards: 2, Replicas: 1})
	load, d := newWorkload(false), new(diary)
	write := func() {
		load.run(t, g.Primary(0).Addr, 200)
		d.note(source, place)
	}
	move := func(from, to, first, last int) {
		managed.Order(g, admin.MoveSlots, admin.Move{From: from, To: to, Slots: []admin.SlotRange{{First: first, Last: last}}})
		g.Settle()
		await(t, "the source has dropped the keys", func() (map[string]string, bool) {
			info, err := g.Primary(from).Client().Info("cluster")
			return info, err == nil && info["slot_moves_keys_hidden"] == "0"
		})
	}
	source.archive(place)
	write()
	source.backUp(place, "before", "")
	move(0, 1, 0, 3999)
	write()

	first := g.Primary(1)
	first.Kill()
	g.Await("another leads", func(shown admin.Topology) bool { return shown.Shards[1].Primary != first.Name })
	first.Revive()
	g.Settle()
	write()

	g.AddShard(g.NewMember())
	g.Settle()
	source.archive(place)
	move(1, 2, 2000, 3999)
	move(1, 0, 0, 999)
	write()
	g.Primary(1).Client().Must("FLUSHALL")
	write()
	source.archive(place)
	wantBases(t, place, 3)

	one, _ := standalone(t)
	d.check(one, place)
	d.check(source, place)
}

func TestAnImportFollowsASentinelFailoverAndIsNeverChosen(t *testing.T) {
	t.Parallel()
	old := startSource(t, servers.Redis)
	next := startSource(t, servers.Redis, "--replicaof", "127.0.0.1", strconv.Itoa(old.Port))
	load := newWorkload(true)
	load.run(t, old.Addr, 200)
	next.Connect(t).AwaitInfo("master_link_status", "up")
	conf := filepath.Join(t.TempDir(), "sentinel.conf")
	must(t, os.WriteFile(conf, fmt.Appendf(nil, "sentinel monitor shop 127.0.0.1 %d 1\nsentinel down-after-milliseconds shop 1000\n", old.Port), 0o600))

	in, _ := standalone(t)
	order := in.startImport(admin.ImportSource{Addresses: []string{old.Addr}})
	in.load(order, caughtUp) // so that the sentinel's first look at the primary shows the import
	sentinel := servers.Start(t, servers.Redis, conf, "--sentinel")
	order.Import = &admin.ImportSource{Addresses: []string{sentinel.Addr}}
	in.load(order, failing("is a sentinel"))
	order.Import.MasterName = "shop"
	in.load(order, caughtUp)
	load.run(t, old.Addr, 200)
	old.Connect(t).Must("WAIT", "1", "0")
	s := sentinel.Connect(t)
	await(t, "the sentinel knows the replica", func() (string, bool) {
		replicas := s.Must("SENTINEL", "REPLICAS", "shop").String()
		return replicas, strings.Contains(replicas, `$"master-link-status" $"ok"`)
	})

	old.Kill()
	await(t, "the replica leads", func() (string, bool) {
		port := s.Must("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "shop").Elems[1].Text
		return port, port == strconv.Itoa(next.Port)
	})
	load.run(t, next.Addr, 200)
	in.cutOver(order)
	in.contents().shouldBe(t, read(t, next.Connect(t)))
}

func TestAnImportFollowsAClusterThroughAFailoverAndAReshard(t *testing.T) {
	t.Parallel()
	source := cluster.Start(t, servers.Valkey, 2, 1, "--save", "")
	for _, primary := range source.Nodes[:2] {
		servers.Eventually(t, "its replica is online", func() bool { return strings.Contains(primary.Ask("INFO", "replication").Text, "state=online") })
	}
	load := newWorkload(false)
	load.run(t, source.Nodes[0].Addr, 300)
	in, _ := standalone(t)
	order := in.startImport(admin.ImportSource{Addresses: []string{source.Nodes[0].Addr}})
	in.load(order, caughtUp)

	from, to := source.Nodes[0], source.Nodes[1]
	key := cluster.KeyIn(7)
	from.Connect(t).Must("RPUSH", key, "moved")
	to.Connect(t).Must("CLUSTER", "SETSLOT", "7", "IMPORTING", from.ID)
	from.Connect(t).Must("CLUSTER", "SETSLOT", "7", "MIGRATING", to.ID)
	from.Connect(t).Must("MIGRATE", "127.0.0.1", strconv.Itoa(to.Port), key, "0", "60000")
	in.load(order, failing("moving slots"))
	for _, n := range []*cluster.Node{to, from} {
		n.Connect(t).Must("CLUSTER", "SETSLOT", "7", "NODE", to.ID)
	}
	source.Settle()
	in.load(order, caughtUp)

	successor := source.Nodes[2]
	successor.Connect(t).Must("CLUSTER", "FAILOVER")
	from.Connect(t).AwaitInfo("role", "slave")
	source.Settle()
	load.run(t, to.Addr, 300)
	successor.Connect(t).Must("FLUSHALL")
	load.run(t, to.Addr, 100)
	in.cutOver(order)
	in.contents().shouldBe(t, read(t, successor.Connect(t), to.Connect(t)))
}

func TestAnOutageAndBrokenDownloadsLoseNothing(t *testing.T) {
	t.Parallel()
	place := newPlace(t)
	var down atomic.Bool
	p := proxy()
	p.ErrorLog = quiet
	p.ModifyResponse = func(r *http.Response) error {
		r.Body = cutShort{io.LimitReader(r.Body, 3<<20), r.Body}
		return nil
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusForbidden)
		} else {
			p.ServeHTTP(w, r)
		}
	}))
	defer front.Close()
	place.Endpoint = front.URL

	source, server := standalone(t)
	source.archive(place)
	down.Store(true)
	await(t, "the archive fails", func() (admin.Archiving, bool) {
		state := call(t, server, admin.Archive, archiveOrder(place, 0))
		return state, state.Failure != ""
	})
	c, d := server.Connect(t), new(diary)
	c.AwaitInfo("archive_failing", "1")
	fill(c, 5)
	d.noteUnarchived(source)
	c.Must("EVAL", "for i = 0, 4 do redis.call('SET', 'copy:' .. i, redis.call('GET', 'blob:' .. i)) end", "0")
	d.noteUnarchived(source)
	down.Store(false)
	source.archive(place)
	wantBases(t, place, 1)
	in, _ := standalone(t)
	d.check(in, place)
}

type cutShort struct {
	io.Reader
	io.Closer
}

func TestAnArchiveWithNoLogGoesOnFromTheBacklog(t *testing.T) {
	t.Parallel()
	place := newPlace(t)
	source, g := grouped(t, managed.Options{Replicas: 1, Ephemeral: true})
	load, d := newWorkload(true), new(diary)
	load.run(t, g.Primary(0).Addr, 100)
	d.note(source, place)
	source.archive(place)
	first := g.Primary(0)
	call(t, first, admin.Archive, admin.ArchiveOrder{})
	load.run(t, first.Addr, 500)
	first.Kill()
	g.Await("another leads", func(shown admin.Topology) bool { return shown.Shards[0].Primary != first.Name })
	first.Revive()
	g.Settle()
	d.note(source, place)
	source.archive(place)
	wantBases(t, place, 1)
	one, _ := standalone(t)
	d.check(one, place)
}

func TestTimesUnderLoadGiveWholeTransactionsAndNoLaterOne(t *testing.T) {
	t.Parallel()
	place := newPlace(t)
	source, g := grouped(t, managed.Options{Replicas: 1})
	source.archive(place)

	// sent has, for each transaction, a time before it ran.
	var sent []time.Time
	var stop atomic.Bool
	ended, c := make(chan error), g.Primary(0).Client()
	go func() {
		var err error
		for padding := strings.Repeat("x", 20_000); err == nil && !stop.Load(); {
			sent = append(sent, time.Now())
			_, err = c.Call("EVAL", "redis.call('INCR', 'a') redis.call('SET', 'padding', ARGV[1]) redis.call('INCR', 'b')", "0", padding)
		}
		ended <- err
	}()
	var times []time.Time
	var least []int64
	for i := range 4 {
		least = append(least, g.Primary(0).Client().Must("INCRBY", "a", "0").Int())
		source.backUp(place, strconv.Itoa(i), "")
		source.archive(place)
		times = append(times, time.Now())
	}
	stop.Store(true)
	must(t, <-ended)
	source.archive(place)

	one, server := standalone(t)
	for i, at := range times {
		one.restore(place, admin.Point{Time: at})
		counts := server.Connect(t).Must("MGET", "a", "b").Elems
		if n := counts[0].Int(); n != counts[1].Int() || n < least[i] || n == 0 || sent[n-1].After(at) {
			t.Errorf("at moment %d the counts are %v, and %d had been acknowledged", i, counts, least[i])
		}
	}
}

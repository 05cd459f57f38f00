package cluster_test

import (
	"bufio"
	"bytes"
	"fmt"
	"log/slog"
	"math"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/server/cluster"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/command/clustercmd"
	"redkite.dev/redkite/server/command/configcmd"
	"redkite.dev/redkite/server/command/conncmd"
	"redkite.dev/redkite/server/command/keycmd"
	"redkite.dev/redkite/server/command/listcmd"
	"redkite.dev/redkite/server/command/pubsubcmd"
	"redkite.dev/redkite/server/command/scriptcmd"
	"redkite.dev/redkite/server/command/stringcmd"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/topology"
	"redkite.dev/redkite/server/tracking"
	"redkite.dev/redkite/server/words"
)

// The keys b and f are in slots 3300 and 3168.
const (
	slotOfB   = 3300
	movedB    = "-MOVED 3300 two.shop:6379"
	crossSlot = "-CROSSSLOT Keys in request don't hash to the same slot"
)

// A server is an engine with a Node, and no sockets.
type server struct {
	*cluster.Node
	t      testing.TB
	engine *command.Engine
}

func newServer(t testing.TB, change func(*config.Settings)) *server {
	settings, log := config.Default(), slog.New(slog.DiscardHandler)
	if change != nil {
		change(settings)
	}
	store := config.NewStore(settings)
	ks := keyspace.New(store, journal.New())
	t.Cleanup(ks.Close)
	e := command.NewEngine(store, ks)
	n := cluster.New(e, log)
	if err := e.Declare(
		stringcmd.Family(), listcmd.Family(), keycmd.Databases(), command.Transactions(), configcmd.Family(), conncmd.Family(tracking.New(e)),
		scriptcmd.New(e, log).Family(), pubsubcmd.Family(n.Relay().Forward), clustercmd.Family(clustercmd.Describing(e, n, func() int64 { return 0 })),
	); err != nil {
		t.Fatal(err)
	}
	return &server{n, t, e}
}

func seat(id topology.ID, name string) topology.Seat {
	address := topology.Address{Name: name + ".shop:6379", Hint: fmt.Sprintf("192.0.2.%d:6379", id)}
	return topology.Seat{ID: id, Profile: topology.Profile{Address: address}, InSync: true}
}

// chart has member 1 lead a shard with all slots but some, which member 2 has. Member 3 follows member 1.
func chart(others ...int) *topology.Map {
	var given topology.Slots
	for _, slot := range others {
		given = given.Union(topology.Slots{{First: slot, Last: slot}})
	}
	return &topology.Map{Whole: true, Quorate: true, Record: topology.Record{Shards: []*topology.Shard{
		{ID: 1, Epoch: 1, Primary: 1, Seats: []topology.Seat{seat(1, "one"), seat(3, "three")}, Slots: topology.AllSlots().Minus(given)},
		{ID: 2, Epoch: 1, Primary: 2, Seats: []topology.Seat{seat(2, "two")}, Slots: given},
	}}}
}

func (s *server) hold(held func(int) bool) {
	s.engine.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) { s.engine.HoldSlots(tx, held) })
}

func onlyB(slot int) bool { return slot == slotOfB }

// A conn drives a session as its connection would.
type conn struct {
	t       testing.TB
	session *command.Session
	unread  []byte
	woken   chan struct{}
	closed  atomic.Bool
	local   string
}

func (c *conn) Close()                     { c.closed.Store(true) }
func (c *conn) Buffered() (_, _ int64)     { return 0, 0 }
func (c *conn) Status() command.LinkStatus { return command.LinkStatus{LocalAddr: c.local} }

func (c *conn) Wake() {
	select {
	case c.woken <- struct{}{}:
	default:
	}
}

func (s *server) connect() *conn {
	c := &conn{t: s.t, woken: make(chan struct{}, 1)}
	c.session = s.engine.NewSession(c)
	s.t.Cleanup(c.session.Close)
	return c
}

// send adds a command, if there is one, and returns the replies that there are by now, joined by "; ".
func (c *conn) send(line string) string {
	if args, _ := words.SplitString(line); len(args) > 0 {
		c.unread = client.AppendCommand(c.unread, args...)
	}
	consumed, _ := c.session.Process(c.unread)
	c.unread = c.unread[consumed:]
	var replies []string
	for in := bufio.NewReader(bytes.NewReader(c.session.Reply.Bytes)); ; {
		reply, err := client.ReadReply(in)
		if err != nil {
			c.session.Reply.Reset()
			return strings.Join(replies, "; ")
		}
		replies = append(replies, reply.String())
	}
}

func (c *conn) expect(line, want string) {
	c.t.Helper()
	if got := c.send(line); got != want {
		c.t.Errorf("%s: got %q, want %q", line, got, want)
	}
}

func (c *conn) expectPart(line, want string) {
	c.t.Helper()
	if got := c.send(line); !strings.Contains(got, want) {
		c.t.Errorf("%s: got %q, want it to hold %q", line, got, want)
	}
}

// await returns the next replies, for which the connection has to be woken.
func (c *conn) await() (replies string) {
	for replies == "" {
		<-c.woken
		replies = c.send("")
	}
	return replies
}

func TestAManagedServerChangesModeUnderItsClients(t *testing.T) {
	s := newServer(t, nil)
	c, elsewhere := s.connect(), s.connect()
	c.expect("CLUSTER MYID", "-ERR This instance has cluster support disabled")
	elsewhere.expect("SELECT 1", "+OK")

	s.Show(1, chart())
	if !elsewhere.closed.Load() || c.closed.Load() {
		t.Error("only the client of database 1 is to be disconnected")
	}
	c.expectPart("HELLO 2", `$"mode" $"cluster"`)
	c.expect("CONFIG GET cluster-enabled", `*[$"cluster-enabled" $"yes"]`)
	c.expect("SELECT 1", "-ERR SELECT is not allowed in cluster mode")
	c.expect("MSET b 1 f 2", "+OK")
	c.expect(`EVAL "#!lua\nreturn redis.call('MGET', 'b', 'f')" 0`, `*[$"1" $"2"]`)

	moving := chart()
	moving.Shards[0].Move = &topology.Move{From: 1, To: 2}
	s.Show(1, moving)
	c.expect("MGET b f", crossSlot)
	s.Show(1, chart(slotOfB))
	c.expect("GET b", movedB)

	s.Show(1, nil)
	c.expectPart("HELLO 2", `$"mode" $"standalone"`)
	c.expect("MGET b f", `*[$"1" $"2"]`)
	c.expect("SELECT 1", "+OK")
}

func TestABareNodeKeepsToOneSlot(t *testing.T) {
	s := newServer(t, func(s *config.Settings) { s.ClusterEnabled = true })
	c := s.connect()
	c.expect("GET b", "-CLUSTERDOWN Hash slot not served")
	s.Show(1, chart())
	c.expect("MGET b f", crossSlot)
	s.Show(1, nil)
	c.expect("GET b", "-CLUSTERDOWN Hash slot not served")
	c.expect("CONFIG GET cluster-enabled", `*[$"cluster-enabled" $"yes"]`)
}

func TestHeldCommandsAreRoutedAfresh(t *testing.T) {
	for _, outcome := range []struct {
		chart             *topology.Map
		get, exec, script string
	}{
		{chart(), `$"1"`, `*[$"1"]`, `$"1"`},
		{chart(slotOfB), movedB, movedB, "-ERR Script attempted to access a non local key"},
	} {
		s := newServer(t, nil)
		s.Show(1, chart())
		reader, transaction, script, other := s.connect(), s.connect(), s.connect(), s.connect()
		other.expect("SET b 1", "+OK")
		transaction.expect("MULTI", "+OK")
		transaction.expect("GET b", "+QUEUED")
		s.hold(onlyB)
		reader.expect("GET b", "")
		transaction.expect("EXEC", "")
		script.expect(`EVAL "#!lua flags=no-writes\nreturn redis.call('GET', 'b')" 0`, "")
		other.expect("SET f 1", "+OK")

		s.Show(1, outcome.chart)
		reader.expect("", "")
		s.hold(nil)
		for c, want := range map[*conn]string{reader: outcome.get, transaction: outcome.exec, script: outcome.script} {
			if got := c.await(); !strings.HasPrefix(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		transaction.expect("EXEC", "-ERR EXEC without MULTI")
	}
}

func TestClientsAreToldWhenTheirSlotLeaves(t *testing.T) {
	s := newServer(t, nil)
	s.Show(1, chart())
	blocked, staying, watcher, subscriber, cache := s.connect(), s.connect(), s.connect(), s.connect(), s.connect()
	blocked.expect("BLPOP b 0", "")
	staying.expect("BLPOP f 0", "")
	watcher.expect("WATCH b", "+OK")
	subscriber.send("SSUBSCRIBE b")
	subscriber.send("SSUBSCRIBE f")
	cache.send("HELLO 3")
	cache.expect("CLIENT TRACKING ON", "+OK")
	cache.expect("GET b", "_")

	s.hold(onlyB)
	s.Show(1, chart(slotOfB))
	s.hold(nil)
	blocked.expect("", movedB)
	staying.expect("", "")
	subscriber.expect("", `*[$"sunsubscribe" $"b" :1]`)
	cache.expect("", `>[$"invalidate" _]`)
	watcher.send("MULTI")
	watcher.send("SET f 1")
	watcher.expect("EXEC", "*-1")
}

func TestNoWriteRunsOnASlotThatWasGivenAway(t *testing.T) {
	s := newServer(t, nil)
	s.Show(1, chart())
	length := func() (n int) {
		keys := []keyspace.Key{keyspace.NewKey([]byte("b"))}
		s.engine.Keyspace.Access().With(0, keys, func(tx *keyspace.Tx) {
			if e := tx.Peek(&keys[0]); e != 0 {
				_, n = e.Stored()
			}
		})
		return n
	}
	var writers sync.WaitGroup
	var done atomic.Bool
	// A script drops its lane to take all of them, which is when a slot can leave under a command.
	for _, write := range []string{"APPEND b x", `EVAL "return redis.call('APPEND', 'b', 'x')" 1 b`} {
		c := s.connect()
		writers.Go(func() {
			for !done.Load() {
				if got := c.send(write); got[0] != ':' && got != movedB {
					t.Errorf("%s: %s", write, got)
				}
				runtime.Gosched()
			}
		})
	}
	for range 100 {
		s.Show(1, chart(slotOfB))
		before := length()
		if runtime.Gosched(); length() != before {
			t.Error("the key changed after its slot had left")
		}
		for s.Show(1, chart()); length() == before; {
			runtime.Gosched()
		}
	}
	done.Store(true)
	writers.Wait()
}

func TestAShardWithNoPrimaryIsDownAlone(t *testing.T) {
	s, m := newServer(t, nil), chart(slotOfB)
	m.Shards[1].Primary = 0
	s.Show(1, m)
	c := s.connect()
	c.expect("GET b", "-CLUSTERDOWN The cluster is down")
	c.expect("GET f", "$-1")
	c.expectPart("CLUSTER NODES", "master,fail - 0 0 1 disconnected 3300")
	c.expectPart("CLUSTER SLOTS", `*[:3300 :3300 *[$"two.shop"`) // Jedis refuses a map with holes
	c.expectPart("CLUSTER INFO", "cluster_slots_fail:1")
	c.expect("CONFIG SET cluster-require-full-coverage yes", "+OK")
	c.expect("GET f", "-CLUSTERDOWN The cluster is down")
}

func TestAPrimaryThatHasSteppedDownServesNoRead(t *testing.T) {
	s := newServer(t, nil)
	s.Show(1, chart())
	s.engine.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) { tx.SetPassive(keyspace.WhileReplica, true) })
	s.connect().expect("GET b", "-CLUSTERDOWN The cluster is down")
}

func TestClientsGetThePortOfTheirKind(t *testing.T) {
	s, m := newServer(t, func(s *config.Settings) { s.TLSPort = 6380 }), chart(slotOfB)
	m.Shards[1].Seats[0].Card = cluster.Card(s.engine.Config.Current())
	s.Show(1, m)
	plain, secure := s.connect(), s.connect()
	plain.local, secure.local = "192.0.2.1:6379", "192.0.2.1:6380"
	plain.expect("GET b", movedB)
	secure.expect("GET b", "-MOVED 3300 two.shop:6380")
	secure.expectPart("CLUSTER SLOTS", `$"two.shop" :6380`)
	secure.expectPart("CLUSTER NODES", " two.shop:6380@16379,two.shop ")
	plain.expectPart("CLUSTER SHARDS", `$"port" :6379 $"tls-port" :6380`)
}

func TestAReplicaIsOfferedOnlyWhenInSync(t *testing.T) {
	s, m := newServer(t, nil), chart()
	m.Shards[0].Seats[1].InSync = false
	s.Show(1, m)
	c := s.connect()
	c.expectPart("CLUSTER SHARDS", `$"replica" $"replication-offset" :0 $"health" $"loading"`)
	if got := c.send("CLUSTER SLOTS"); strings.Contains(got, "three") {
		t.Error(got)
	}
	s.Show(1, chart())
	c.expectPart("CLUSTER SLOTS", "three.shop")
}

func TestRoutingAllocatesNothing(t *testing.T) {
	s := newServer(t, nil)
	c, input := s.connect(), client.AppendCommand(client.AppendCommand(nil, "GET", "f"), "MGET", "f", "{f}1")
	run := func() {
		c.session.Process(input)
		c.session.Reply.Truncate(0)
	}
	// The race detector has pools drop what they hold now and then, so the least of some runs counts.
	least := func() float64 {
		allocations := math.Inf(1)
		for range 20 {
			allocations = min(allocations, testing.AllocsPerRun(1, run))
		}
		return allocations
	}
	if s.Show(1, chart(slotOfB)); least() > 0 {
		t.Errorf("%v allocations", least())
	}
}

func TestMembersAreNamedAsTheirSettingsSay(t *testing.T) {
	s := newServer(t, func(s *config.Settings) { s.AnnounceMemberIP = true })
	s.Show(1, chart(slotOfB))
	s.connect().expect("GET b", "-MOVED 3300 192.0.2.2:6379")
}

func TestAReplicaLeavesReadsOfMovingSlotsToItsPrimary(t *testing.T) {
	s, moving := newServer(t, nil), chart()
	moving.Shards[0].Move = &topology.Move{From: 1, To: 2, Slots: topology.Slots{{First: slotOfB, Last: slotOfB}}}
	s.Show(3, moving)
	c := s.connect()
	c.expect("READONLY", "+OK")
	c.expect("GET b", "-MOVED 3300 one.shop:6379")
	c.expect("GET f", "$-1")
	s.Show(3, chart())
	c.expect("GET b", "$-1")
}

func TestAReplicaStopsReadingLeavingSlotsBeforeItHasTheLock(t *testing.T) {
	moving := chart(0)
	moving.Shards[0].Move = &topology.Move{From: 1, To: 2, Slots: topology.Slots{{First: slotOfB, Last: slotOfB}}}
	for _, next := range []*topology.Map{moving, chart(0, slotOfB)} {
		s := newServer(t, nil)
		s.Show(3, chart(0))
		c := s.connect()
		c.expect("READONLY", "+OK")
		s.engine.Keyspace.Access().Exclusively(func(*keyspace.Tx) { s.Foresee(next) })
		c.expect("GET b", "-MOVED 3300 one.shop:6379")
		c.expect("GET f", "$-1")
		s.Show(3, next)
		s.Show(3, chart(0))
		c.expect("GET b", "$-1")
	}
}

func TestAReplicaThatIsNotInSyncLeavesReadsToItsPrimary(t *testing.T) {
	s, m := newServer(t, nil), chart(0)
	m.Shards[0].Seats[1].InSync = false
	s.Show(3, m)
	c := s.connect()
	c.expect("READONLY", "+OK")
	c.expect("GET b", "-MOVED 3300 one.shop:6379")
	s.Show(3, chart(0))
	c.expect("GET b", "$-1")
}

func TestAReplicaOfTheOnlyShardServesPlainClients(t *testing.T) {
	s := newServer(t, nil)
	s.Show(3, chart())
	s.engine.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) { tx.SetPassive(keyspace.WhileReplica, true) })
	c := s.connect()
	c.expect("MGET b f", "*[$-1 $-1]")
	c.expect(`EVAL "return redis.call('GET', 'b')" 1 b`, "$-1")
	c.expect("SET b 1", "-MOVED 3300 one.shop:6379")
	s.Show(3, chart(0))
	c.expect("GET b", "-MOVED 3300 one.shop:6379")
}

func TestATransactionWaitsForTheSlotsThatItWatches(t *testing.T) {
	s := newServer(t, nil)
	s.Show(1, chart(0))
	c := s.connect()
	c.expect("WATCH b", "+OK")
	c.expect("MULTI", "+OK")
	c.expect("SET f 1", "+QUEUED")
	s.hold(onlyB)
	c.expect("EXEC", "")
	s.Show(1, chart(0, slotOfB))
	s.hold(nil)
	c.expect("", "*-1")
}

func TestAMemberThatKnowsOnlyItsOwnShardGivesNoMap(t *testing.T) {
	s, m := newServer(t, nil), chart(slotOfB)
	m.Whole, m.Shards = false, m.Shards[:1]
	c := s.connect()
	for _, partial := range []*topology.Map{cluster.Nowhere, m} {
		s.Show(1, partial)
		c.expectPart("HELLO 2", `$"mode" $"cluster"`)
		c.expectPart("CLUSTER SLOTS", "-LOADING")
		c.expectPart("CLUSTER SHARDS", "-LOADING")
	}
	c.expect("GET f", "$-1")
	m = chart()
	m.Whole = false
	s.Show(1, m)
	c.expectPart("CLUSTER SLOTS", ":0 :16383")
}

func BenchmarkGet(b *testing.B) {
	const pipeline = 32
	var input []byte
	for i := range pipeline {
		input = client.AppendCommand(input, "GET", fmt.Sprintf("key:%012d", i))
	}
	for name, m := range map[string]*topology.Map{"standalone": nil, "clustered": chart(slotOfB)} {
		b.Run(name, func(b *testing.B) {
			s := newServer(b, nil)
			s.Show(1, m)
			c := s.connect()
			for b.Loop() {
				c.session.Process(input)
				c.session.Reply.Truncate(0)
			}
		})
	}
}

package server

import (
	"runtime"
	"strings"
	"testing"
	"time"
	"weak"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
)

type wakingLink struct {
	idleLink
	woken chan struct{}
}

func (l wakingLink) Wake() {
	select {
	case l.woken <- struct{}{}:
	default:
	}
}

// process runs inline commands in one batch, and returns the replies and pushes that there are.
func process(s *command.Session, lines ...string) string {
	s.Process([]byte(strings.Join(append(lines, ""), "\n")))
	defer s.Reply.Reset()
	return string(s.Reply.Bytes)
}

func TestAPushWaitsForTheWholeOfItsTransaction(t *testing.T) {
	const spin = " for i = 1, 3e6 do end "
	for name, c := range map[string]struct {
		script    string
		meanwhile []string
	}{
		"published before the write": {"redis.call('PUBLISH', 'news', 1)" + spin + "redis.call('SET', 'k', 1)", nil},
		"collected by RESET":         {"redis.call('SET', 'k', 1) redis.call('PUBLISH', 'news', 1)" + spin, []string{"RESET"}},
		"collected beside BUSY":      {"redis.call('SET', 'k', 1) redis.call('PUBLISH', 'news', 1)" + spin, []string{"PING"}},
	} {
		t.Run(name, func(t *testing.T) {
			engine, _ := stalled(t)
			link := wakingLink{woken: make(chan struct{}, 1)}
			subscriber, writer := engine.NewSession(link), engine.NewSession(idleLink{})
			process(subscriber, "CONFIG SET busy-reply-threshold 1", "SUBSCRIBE news")
			pushed := make(chan string)
			go func() {
				<-link.woken
				pushed <- process(subscriber, c.meanwhile...)
			}()
			process(writer, `EVAL "`+c.script+`" 0`)
			if got := <-pushed; !strings.Contains(got, "message") || subscriber.Need() < writer.Need() || writer.Need() == 0 {
				t.Errorf("%q waits for offset %d, and the write ends at %d", got, subscriber.Need(), writer.Need())
			}
		})
	}
}

func TestAWaiterIsServedByTheFirstWriteAfterAFlush(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	engine := newEngine(t)
	waiter, pusher := engine.NewSession(idleLink{}), engine.NewSession(idleLink{})
	process(waiter, "SELECT 1", "BLMOVE from to LEFT LEFT 0")
	process(pusher, "SELECT 1")
	process(engine.NewSession(idleLink{}), "FLUSHALL")
	if got := process(pusher, "RPUSH from x", "LLEN to"); got != ":1\r\n:1\r\n" {
		t.Errorf("got %q", got)
	}
}

func TestEvictionUnderTheExclusiveLockServesWaiters(t *testing.T) {
	engine := newEngine(t)
	engine.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) { tx.SetPassive(keyspace.WhileLoading, false) })
	waiter := engine.NewSession(idleLink{})
	process(waiter, "XGROUP CREATE s g $ MKSTREAM", "XREADGROUP GROUP g c BLOCK 0 STREAMS s >")
	process(engine.NewSession(idleLink{}), "CONFIG SET maxmemory 1 maxmemory-policy allkeys-random", "SET k v")
	if waiter.Blocked() {
		t.Error("the client still waits for a stream that was evicted")
	}
}

func TestATimeoutDoesNotKeepAClientThatLeft(t *testing.T) {
	session := newEngine(t).NewSession(idleLink{})
	process(session, "BLPOP k 1000000")
	session.Close()
	for left, started := weak.Make(session), time.Now(); left.Value() != nil; runtime.GC() {
		if time.Since(started) > 10*time.Second {
			t.Fatal("the session is still in memory")
		}
	}
}

// stalled returns an engine whose journal is read, and whose commit mark moves only by the Gate.
func stalled(t *testing.T) (*command.Engine, *journal.Gate) {
	engine := newEngine(t)
	if _, err := engine.Keyspace.Journal().NewReader(0); err != nil {
		t.Fatal(err)
	}
	return engine, engine.Keyspace.Journal().NewGate(0)
}

func TestShortRequestsWithLargeEffectsWaitForTheMark(t *testing.T) {
	engine, gate := stalled(t)
	s, j := engine.NewSession(idleLink{}), engine.Keyspace.Journal()
	input := []byte(strings.Repeat(`EVAL "redis.call('SET', 'k', string.rep('x', 2e6))" 0`+"\n", 30))
	consumed, more := s.Process(input)
	if !more || !s.Outran() || j.End() > 20<<20 {
		t.Fatalf("%d bytes are uncommitted, and more is %t", j.End(), more)
	}
	gate.Pass(j.End())
	if next, _ := s.Process(input[consumed:]); next == 0 {
		t.Error("the client does not go on")
	}
}

func TestAFunctionIsRevealedOnlyOnceItsLibraryIsCommitted(t *testing.T) {
	engine, _ := stalled(t)
	loader, caller := engine.NewSession(idleLink{}), engine.NewSession(idleLink{})
	process(loader, `FUNCTION LOAD "#!lua name=l\nredis.register_function('f', function() return 7 end)"`)
	if got := process(caller, "FCALL f 0"); got != ":7\r\n" || caller.Need() != engine.Keyspace.Journal().End() {
		t.Errorf("%q waits for offset %d, and the library ends at %d", got, caller.Need(), loader.Need())
	}
}

func TestTheRoleChangesAfterAWriteInTheSameBatch(t *testing.T) {
	engine, _ := stalled(t)
	keys := []keyspace.Key{keyspace.NewKey([]byte("k"))}
	engine.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) {
		tx.PutString(&keys[0], nil, keyspace.NoDeadline)
		tx.Emit("SET").Text("k").Text("")
		if tx.Follow(true); engine.Keyspace.Journal().End() == 0 {
			t.Error("the write is not in the journal")
		}
	})
}

package network

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

// meddling is the commands by which one client reaches another's state.
var meddling = strings.Split(`SUBSCRIBE a b,SUBSCRIBE a,UNSUBSCRIBE a,UNSUBSCRIBE,PSUBSCRIBE *,PUNSUBSCRIBE,PUBLISH a x,PUBSUB NUMSUB a,`+
	`CLIENT TRACKING ON,CLIENT TRACKING ON BCAST,CLIENT TRACKING OFF,CLIENT SETNAME x,CLIENT LIST,CLIENT INFO,INFO ALL,MONITOR,`+
	`CLIENT KILL TYPE pubsub,CLIENT PAUSE 1 WRITE,CLIENT UNPAUSE,CLIENT REPLY SKIP,RESET,RESET,HELLO 3,HELLO 3,SELECT 1,`+
	`WATCH k l,MULTI,EXEC,EXEC,DISCARD,GET k,SET k v PX 1,LLEN m,RPUSH l x,BLPOP l m 0.002,BLMOVE l m LEFT LEFT 0.002,`+
	`XADD s * f v,XREAD BLOCK 2 STREAMS s $,FLUSHALL,SWAPDB 0 1,KEYS *,CONFIG RESETSTAT,SLOWLOG GET,LATENCY HISTOGRAM,`+
	`HOTKEYS START METRICS 1 CPU,HOTKEYS GET,HOTKEYS STOP,ACL SETUSER u on nopass +@all ~* &*,ACL SETUSER u resetkeys,AUTH u x,`+
	`ACL DELUSER u,ACL LOG,EVAL`, ",")

func TestACrowdOfMeddlingClientsLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	server := servers.Prepare(t, servers.Redkite, "--busy-reply-threshold", "1", "--notify-keyspace-events", "KA",
		"--slowlog-log-slower-than", "0", "--tracking-table-max-keys", "1", "--appendfsync", "no")
	server.Env = []string{"GOMAXPROCS=4"}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	var crowd sync.WaitGroup
	for seed := range uint64(8) {
		rng := rand.New(rand.NewPCG(seed, 0))
		crowd.Go(func() {
			for range 60 {
				conn, err := server.Dial()
				if err != nil {
					t.Error(err)
					return
				}
				if err := meddle(conn, rng); os.IsTimeout(err) { // any other comes of being killed
					t.Error(err)
					return
				}
			}
		})
	}
	crowd.Wait()
	conn := server.Connect(t)
	servers.Eventually(t, "the others have gone", func() bool {
		info, err := conn.Info() // refused while a script is still busy
		return err == nil && info["connected_clients"] == "1"
	})
	for field := range strings.FieldsSeq(`blocked_clients total_blocking_keys total_watched_keys pubsub_channels pubsub_patterns
		tracking_total_keys tracking_total_prefixes`) {
		conn.AwaitInfo(field, "0")
	}
}

// meddle sends some commands, and reads until the server has run them all or has closed the connection.
func meddle(conn *client.Conn, rng *rand.Rand) error {
	defer conn.Close()
	for range 30 {
		args := strings.Fields(meddling[rng.IntN(len(meddling))])
		if args[0] == "EVAL" {
			args = append(args, "for i = 1, 2000 do redis.call('SET', 'k', i) end", "0")
		}
		conn.Send(args...)
		if rng.IntN(3) == 0 {
			if err := conn.Flush(); err != nil {
				return err
			}
		}
	}
	conn.Send("QUIT")
	if err := errors.Join(conn.Flush(), conn.Socket().SetReadDeadline(time.Now().Add(servers.Patience))); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, conn.Socket())
	return err
}

// These writers give up their share of the outer lock to take all of it, which is where a pause can begin.
func TestNothingIsWrittenOnceAPauseHasBegun(t *testing.T) {
	server := start(t, "--appendfsync", "no")
	var writers sync.WaitGroup
	defer writers.Wait()
	for _, request := range []string{"EVAL \"return redis.call('INCR', 'n')\" 0\r\n", "MULTI\r\nINCR n\r\nDBSIZE\r\nEXEC\r\n"} {
		for range 3 {
			socket := server.Connect(t).Socket()
			defer socket.Close()
			writers.Go(func() {
				for err := error(nil); err == nil; {
					if _, err = io.WriteString(socket, request); err == nil {
						_, err = socket.Read(make([]byte, 256))
					}
				}
			})
		}
	}
	conn := server.Connect(t)
	for range 300 {
		conn.Send("CLIENT", "PAUSE", "100000", "WRITE")
		conn.Must("GET", "n") // the pause's reply
		before, err := conn.Receive()
		check(t, err)
		conn.Must("DBSIZE")
		conn.Expect(before.String(), "GET", "n")
		conn.Must("CLIENT", "UNPAUSE")
	}
}

func TestAPauseHoldsAWaiterThatWouldWrite(t *testing.T) {
	server := start(t)
	conn, waiter := server.Connect(t), server.Connect(t)
	waiter.Send("BLPOP", "list", "0")
	check(t, waiter.Flush())
	conn.AwaitInfo("blocked_clients", "1")
	conn.Must("MULTI")
	conn.Must("RPUSH", "list", "x")
	conn.Must("CLIENT", "PAUSE", "100000", "WRITE")
	conn.Must("EXEC")
	conn.Expect(":1", "LLEN", "list")
	conn.Must("CLIENT", "UNPAUSE")
	conn.Expect(":0", "LLEN", "list")
}

func TestABroadcastNamesOnlyKeysThatTheCurrentUserMayRead(t *testing.T) {
	server := start(t)
	conn, cache := server.Connect(t), server.Connect(t)
	conn.Must("ACL", "SETUSER", "narrow", "on", "nopass", "+@all", "~open")
	cache.Must("HELLO", "3")
	cache.Must("CLIENT", "TRACKING", "ON", "BCAST")
	cache.Must("AUTH", "narrow", "any")
	conn.Must("MSET", "open", "1", "secret", "1")
	push, err := cache.Receive()
	if want := `>[$"invalidate" *[$"open"]]`; err != nil || push.String() != want {
		t.Errorf("got %s (%v), want %s", push, err, want)
	}
}

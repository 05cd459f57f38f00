package linearizability

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

var rounds = flag.Uint64("rounds", 6, "histories to record and check")

const (
	clients            = 5
	operationsByClient = 120
	// padding draws an operation out between its first key and its last, so that others get the time to cut in.
	padding = 40
)

var epoch = time.Now()

// A recorder is one client and what it saw.
type recorder struct {
	t       *testing.T
	conn    *client.Conn
	history []porcupine.Operation
}

// exchange sends commands at once and returns the last one's reply.
func (r *recorder) exchange(commands ...[]string) (reply client.Reply) {
	for _, args := range commands {
		r.conn.Send(args...)
	}
	err := r.conn.Flush()
	for i := 0; i < len(commands) && err == nil; i++ {
		reply, err = r.conn.Receive()
	}
	if err != nil {
		r.t.Error(err)
	}
	return reply
}

func (r *recorder) record(op operation, run func() []string) {
	called := time.Since(epoch)
	replies := run()
	r.history = append(r.history, porcupine.Operation{Input: op, Output: replies, Call: int64(called), Return: int64(time.Since(epoch))})
}

func (r *recorder) command(args ...string) {
	r.record(operation{commands: [][]string{args}}, func() []string { return []string{r.exchange(args).String()} })
}

func (r *recorder) transaction(op operation) {
	r.record(op, func() (replies []string) {
		for _, reply := range r.exchange(slices.Concat([][]string{{"MULTI"}}, op.commands, [][]string{{"EXEC"}})...).Elems {
			replies = append(replies, reply.String())
		}
		return replies
	})
}

func padded(first, last []string) [][]string {
	return slices.Concat([][]string{first}, slices.Repeat([][]string{{"PING"}}, padding), [][]string{last})
}

func (r *recorder) step(rng *rand.Rand) {
	order, side := rng.Perm(stringKeys), rng.IntN(2)
	x, y, from, to := keys[order[0]], keys[order[1]], keys[stringKeys+side], keys[stringKeys+1-side]
	value := strconv.Itoa(1 + rng.IntN(1e9))
	switch rng.IntN(16) {
	case 0, 1:
		r.command(slices.Concat([]string{"MSET"}, slices.Repeat([]string{x, value}, padding), []string{y, value})...)
	case 2, 3:
		r.command(slices.Concat([]string{"MGET"}, slices.Repeat([]string{x}, padding), keys[:stringKeys])...)
	case 4:
		r.command("MSETNX", x, value, y, value)
	case 5:
		r.command([]string{"DEL", "RENAME"}[side], x, y)
	case 6:
		r.transaction(operation{commands: padded([]string{"INCR", x}, []string{"INCR", y})})
	case 7, 8:
		seen := r.exchange([]string{"WATCH", x}, []string{"GET", x}).String()
		r.transaction(operation{commands: [][]string{{"MSET", y, value}}, watched: x, seen: seen})
	case 9:
		r.command("EVAL", swap, "0", x, y)
	case 10:
		r.command("RPUSH", from, value)
	case 11, 12:
		r.command("BLPOP", from, to, "0.001")
	case 13:
		r.command("BLMOVE", from, to, "LEFT", "RIGHT", "0.001")
	case 14:
		r.command("EVAL", rotate, "2", from, to)
	case 15:
		r.transaction(operation{commands: padded([]string{"RPUSH", from, value}, []string{"LRANGE", to, "0", "-1"})})
	}
}

func check(recorders ...*recorder) porcupine.CheckResult {
	var history []porcupine.Operation
	for _, r := range recorders {
		history = append(history, r.history...)
	}
	return porcupine.CheckOperationsTimeout(model, history, servers.Patience)
}

func TestConcurrentClientsSeeOneOrder(t *testing.T) {
	// More threads than cores, so that the kernel interrupts commands at any point.
	server := servers.Prepare(t, servers.Redkite, "--appendonly", "yes", "--appendfsync", "no")
	server.Env = []string{"GOMAXPROCS=8"}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	control := server.Connect(t)
	for round := range *rounds {
		control.Must("FLUSHALL")
		var running sync.WaitGroup
		var recorders []*recorder
		for id := range uint64(clients) {
			r, rng := &recorder{t: t, conn: server.Connect(t).Conn}, rand.New(rand.NewPCG(round, id))
			recorders = append(recorders, r)
			running.Go(func() {
				defer r.conn.Close()
				for range operationsByClient {
					r.step(rng)
				}
			})
		}
		running.Wait()
		if result := check(recorders...); result != porcupine.Ok {
			for id, r := range recorders {
				for _, op := range r.history {
					t.Logf("client %d, %d to %d: %v gave %v", id, op.Call, op.Return, op.Input, op.Output)
				}
			}
			t.Fatalf("round %d: %s", round, result)
		}
	}
}

// Each case does in steps what it records as one operation, with another client's work between them.
func TestTheCheckCatches(t *testing.T) {
	server := servers.Start(t, servers.Redkite)
	for name, cheat := range map[string]func(own, other *recorder){
		"a torn write": func(own, other *recorder) {
			own.record(operation{commands: [][]string{{"MSET", "a", "1", "b", "1"}}}, func() []string {
				own.exchange([]string{"SET", "a", "1"})
				other.command("MGET", "a", "b")
				return []string{own.exchange([]string{"SET", "b", "1"}).String()}
			})
		},
		"a watch that misses a write": func(own, other *recorder) {
			seen := own.exchange([]string{"GET", "a"}).String()
			other.command("INCR", "a")
			own.transaction(operation{commands: [][]string{{"MSET", "b", "1"}}, watched: "a", seen: seen})
		},
		"an element popped twice": func(own, other *recorder) {
			other.command("RPUSH", "left", "1")
			own.record(operation{commands: [][]string{{"BLPOP", "left", "right", "0"}}}, func() []string {
				element := own.exchange([]string{"LINDEX", "left", "0"}).Text
				other.command("BLPOP", "left", "right", "0")
				return []string{array("left", element)}
			})
		},
	} {
		own, other := &recorder{t: t, conn: server.Connect(t).Conn}, &recorder{t: t, conn: server.Connect(t).Conn}
		own.exchange([]string{"FLUSHALL"})
		if cheat(own, other); check(own, other) != porcupine.Illegal {
			t.Errorf("%s passes", name)
		}
	}
}

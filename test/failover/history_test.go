//go:build chaos && linux

package failover

import (
	"context"
	"fmt"
	"hash/crc64"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/anishathalye/porcupine"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

const (
	lists    = 4
	lockTerm = 3 * time.Second
	// A new lock comes into use this often, so that every fault meets some that are fresh and some about to expire.
	lockInterval = 100 * time.Millisecond
	locksInUse   = 50
)

// An exchange is a command and what came of it.
type exchange struct {
	member           *servers.Process
	args             []string
	reply            client.Reply
	answered         bool
	called, returned time.Duration
}

func (e exchange) succeeded() bool { return e.answered && e.reply.Err() == nil }

func (e exchange) String() string {
	return fmt.Sprintf("%v to %v on %s: %v gave %.80s", e.called, e.returned, e.member.Addr, e.args, e.reply)
}

// A history is what clients saw. They ask no sentinel: each keeps to one member, and uses it whenever it claims to be
// the primary, so one that was replaced has clients for as long as it will serve them.
type history struct {
	group   *group
	prefix  string
	began   time.Time
	stop    context.CancelFunc
	running sync.WaitGroup
	tokens  atomic.Int64

	mu        sync.Mutex
	exchanges []exchange
}

func (g *group) record(prefix string) *history {
	ctx, stop := context.WithCancel(context.Background())
	h := &history{group: g, prefix: prefix, began: time.Now(), stop: stop}
	g.t.Cleanup(h.end)
	push := func() []string { return []string{"RPUSH", h.list(rand.IntN(lists)), h.token()} }
	lock := func() []string {
		key := fmt.Sprint(prefix, "lock", int(time.Since(h.began)/lockInterval)-rand.IntN(locksInUse))
		return []string{"SET", key, h.token(), "NX", "PX", fmt.Sprint(lockTerm.Milliseconds())}
	}
	clients := []func() []string{push, push, lock, lock}
	// There are more lists than writers, so some reader is left that no held write blocks, and only the lease stops.
	for i := range lists {
		clients = append(clients, func() []string {
			return [][]string{{"LLEN", h.list(i)}, {"LINDEX", h.list(i), "-1"}}[rand.IntN(2)]
		})
	}
	for _, member := range g.members {
		for _, next := range clients {
			h.running.Go(func() {
				for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
					h.use(ctx, member, next)
				}
			})
		}
	}
	return h
}

func (h *history) list(i int) string { return fmt.Sprint(h.prefix, "list", i) }

func (h *history) token() string { return strconv.FormatInt(h.tokens.Add(1), 10) }

func (h *history) end() {
	h.stop()
	h.running.Wait()
}

// use checks a member's role once, as a Sentinel client does, and then trusts the connection until a command fails.
func (h *history) use(ctx context.Context, member *servers.Process, next func() []string) {
	conn, err := member.Dial()
	if err != nil {
		return
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if role, err := conn.Call("ROLE"); err != nil || role.Elems[0].Text != "master" {
		return
	}
	for ok := true; ok; time.Sleep(rand.N(8 * time.Millisecond)) {
		e := exchange{member: member, args: next(), called: time.Since(h.began)}
		e.reply, err = conn.Do(e.args...)
		e.answered, e.returned = err == nil, time.Since(h.began)
		h.mu.Lock()
		h.exchanges = append(h.exchanges, e)
		h.mu.Unlock()
		ok = e.succeeded()
	}
}

// A listState stands for a list, whose copies would be too much for the checker to keep.
type listState struct {
	length int64
	last   string
	digest uint64
}

var digestTable = crc64.MakeTable(crc64.ECMA)

func (s listState) push(token string) listState {
	return listState{s.length + 1, token, crc64.Update(s.digest, digestTable, []byte(token+" "))}
}

// An operation's input is its command, and its output as much of the list's state as the reply shows.
var listModel = porcupine.Model{
	Init: func() any { return listState{} },
	Step: func(before, input, output any) (bool, any) {
		s, args, seen := before.(listState), input.([]string), output.(listState)
		switch args[0] {
		case "RPUSH":
			return s.length+1 == seen.length, s.push(args[2])
		case "LLEN":
			return s.length == seen.length, s
		case "LINDEX":
			return s.last == seen.last, s
		}
		return s == seen, s
	},
}

// operations returns one list's history, ending with a read of it all. That read settles each write of unknown
// outcome, since nothing is ever removed: it took effect at its place there, at any time after its call, or not at all.
// A refused write is left out, so that any sight of it is illegal.
func (h *history) operations(key string) []porcupine.Operation {
	var final listState
	places, called := map[string]int64{}, time.Since(h.began)
	for _, token := range h.group.settled("LRANGE", key, "0", "-1").Strings() {
		final = final.push(token)
		places[token] = final.length
	}
	ops := []porcupine.Operation{{Input: []string{"LRANGE"}, Output: final, Call: int64(called), Return: int64(time.Since(h.began))}}
	for _, e := range h.exchanges {
		op := porcupine.Operation{Input: e.args, Call: int64(e.called), Return: int64(e.returned), Metadata: e}
		switch {
		case e.args[1] != key:
			continue
		case e.succeeded():
			op.Output = listState{length: e.reply.Int(), last: e.reply.Text}
		case !e.answered && e.args[0] == "RPUSH" && places[e.args[2]] > 0:
			op.Output, op.Return = listState{length: places[e.args[2]]}, math.MaxInt64
		default:
			continue
		}
		ops = append(ops, op)
	}
	return ops
}

// disorders describes each list whose history is not linearizable.
func (h *history) disorders() (found []string) {
	for i := range lists {
		ops := h.operations(h.list(i))
		if len(ops) == 1 {
			h.group.t.Fatalf("nothing was done to %s", h.list(i))
		}
		switch result, info := porcupine.CheckOperationsVerbose(listModel, ops, servers.Patience); result {
		case porcupine.Unknown:
			h.group.t.Fatalf("the check of %s did not finish", h.list(i))
		case porcupine.Illegal:
			found = append(found, h.list(i)+" is not linearizable"+impasse(ops, info))
		}
	}
	return found
}

// impasse lists the operations around the end of the longest order that the checker found.
func impasse(ops []porcupine.Operation, info porcupine.LinearizationInfo) (text string) {
	var longest []int
	for _, order := range info.PartialLinearizations()[0] {
		if len(order) > len(longest) {
			longest = order
		}
	}
	placed := make([]bool, len(ops))
	for _, i := range longest {
		placed[i] = true
	}
	for _, i := range longest[max(0, len(longest)-3):] {
		text += fmt.Sprint("\n  ordered: ", ops[i].Metadata)
	}
	for i, shown := 1, 0; i < len(ops) && shown < 3; i++ {
		if !placed[i] {
			text, shown = text+fmt.Sprint("\n  left:    ", ops[i].Metadata), shown+1
		}
	}
	return text
}

// doubleGrants describes each two grants of a lock that were less than its term apart, wherever between call and
// return they took effect. It also counts the grants that another member was seen to honour.
func (h *history) doubleGrants() (found []string, inherited int) {
	const term = lockTerm - time.Millisecond // a deadline is in whole milliseconds
	attempts := map[string][]exchange{}
	for _, e := range h.exchanges {
		if e.args[0] == "SET" && e.succeeded() {
			attempts[e.args[1]] = append(attempts[e.args[1]], e)
		}
	}
	granted := func(e exchange) bool { return e.reply.Text == "OK" }
	for _, onLock := range attempts {
		for i, first := range onLock {
			if !granted(first) {
				continue
			}
			within := func(e exchange) bool { return e.returned-first.called < term && first.returned-e.called < term }
			for _, later := range onLock[i+1:] {
				if granted(later) && within(later) {
					found = append(found, fmt.Sprintf("a lock was granted twice\n  %v\n  %v", first, later))
				}
			}
			if slices.ContainsFunc(onLock[i+1:], func(e exchange) bool { return !granted(e) && within(e) && e.member != first.member }) {
				inherited++
			}
		}
	}
	return found, inherited
}

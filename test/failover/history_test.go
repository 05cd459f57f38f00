//go:build chaos && linux

package failover

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/test/servers"
	"redkite.dev/redkite/test/storm"
)

const (
	lists    = 4
	lockTerm = 3 * time.Second
	// A new lock comes into use this often, so that every fault meets some that are fresh and some about to expire.
	lockInterval = 100 * time.Millisecond
	locksInUse   = 50
)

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
	exchanges []storm.Exchange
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
		e := storm.Exchange{Member: member, Args: next(), Called: time.Since(h.began)}
		e.Reply, err = conn.Do(e.Args...)
		e.Answered, e.Returned = err == nil, time.Since(h.began)
		h.mu.Lock()
		h.exchanges = append(h.exchanges, e)
		h.mu.Unlock()
		ok = e.Succeeded()
	}
}

// disorders describes each list whose history is not linearizable.
func (h *history) disorders() (found []string) {
	for i := range lists {
		whole := storm.Exchange{Args: []string{"LRANGE", h.list(i), "0", "-1"}, Called: time.Since(h.began)}
		whole.Reply = h.group.settled(whole.Args...)
		whole.Returned = time.Since(h.began)
		if disorder := storm.Disorder(h.group.t, h.exchanges, whole); disorder != "" {
			found = append(found, disorder)
		}
	}
	return found
}

// doubleGrants describes each two grants of a lock that were less than its term apart, wherever between call and
// return they took effect. It also counts the grants that another member was seen to honour.
func (h *history) doubleGrants() (found []string, inherited int) {
	const term = lockTerm - time.Millisecond // a deadline is in whole milliseconds
	attempts := map[string][]storm.Exchange{}
	for _, e := range h.exchanges {
		if e.Args[0] == "SET" && e.Succeeded() {
			attempts[e.Args[1]] = append(attempts[e.Args[1]], e)
		}
	}
	granted := func(e storm.Exchange) bool { return e.Reply.Text == "OK" }
	for _, onLock := range attempts {
		for i, first := range onLock {
			if !granted(first) {
				continue
			}
			within := func(e storm.Exchange) bool { return e.Returned-first.Called < term && first.Returned-e.Called < term }
			for _, later := range onLock[i+1:] {
				if granted(later) && within(later) {
					found = append(found, fmt.Sprintf("a lock was granted twice\n  %v\n  %v", first, later))
				}
			}
			if slices.ContainsFunc(onLock[i+1:], func(e storm.Exchange) bool { return !granted(e) && within(e) && e.Member != first.Member }) {
				inherited++
			}
		}
	}
	return found, inherited
}

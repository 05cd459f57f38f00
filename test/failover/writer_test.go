package failover

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

// A writer appends numbers to one list, on whichever member the sentinels name, and records what it was told.
type writer struct {
	group   *group
	stop    context.CancelFunc
	running sync.WaitGroup
	target  atomic.Pointer[target]
	next    atomic.Int64

	mu      sync.Mutex
	acked   map[int64]int64 // each number's place in the list, from 1
	refused []int64
	unknown int
	latest  int64 // the highest acknowledged number
	ackedAt time.Time
	longest time.Duration
}

// A target is a primary, for as long as the sentinels name it.
type target struct {
	*servers.Process
	named context.Context
}

const list = "numbers"

func (g *group) write() *writer {
	g.t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	w := &writer{group: g, stop: stop, acked: map[int64]int64{}, ackedAt: time.Now()}
	g.t.Cleanup(w.end)
	w.running.Go(func() { w.watch(ctx) })
	for range 3 {
		w.running.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
				if to := w.target.Load(); to != nil {
					w.writeTo(to)
				}
			}
		})
	}
	w.resumes("the start")
	return w
}

func (w *writer) end() {
	w.stop()
	w.running.Wait()
}

func (w *writer) watch(ctx context.Context) {
	for primary := (*servers.Process)(nil); ctx.Err() == nil; {
		named, replaced := context.WithCancel(ctx)
		if primary != nil {
			w.target.Store(&target{primary, named})
		}
		for last := primary; ctx.Err() == nil && (primary == last || primary == nil); primary = w.group.named() {
			time.Sleep(10 * time.Millisecond)
		}
		replaced()
	}
}

// writeTo writes until one is not acknowledged.
func (w *writer) writeTo(to *target) {
	conn, err := to.Dial()
	if err != nil {
		return
	}
	defer conn.Close()
	defer context.AfterFunc(to.named, func() { conn.Close() })()
	for acked := true; acked; time.Sleep(2 * time.Millisecond) {
		number := w.next.Add(1)
		reply, err := conn.Do("RPUSH", list, strconv.FormatInt(number, 10))
		acked = w.record(number, reply, err)
	}
}

func (w *writer) record(number int64, reply client.Reply, err error) (acked bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case err != nil:
		w.unknown++
	case reply.Err() != nil:
		w.refused = append(w.refused, number)
	default:
		w.acked[number], w.latest = reply.Int(), max(w.latest, number)
		w.longest, w.ackedAt = max(w.longest, time.Since(w.ackedAt)), time.Now()
		return true
	}
	return false
}

// resumes waits until some writes that start from now on are acknowledged, and logs the longest gap since the last call.
func (w *writer) resumes(after string) {
	t := w.group.t
	t.Helper()
	wanted := w.next.Load() + 30
	w.group.await("writes are acknowledged after "+after, func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		return w.latest >= wanted
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	t.Logf("the longest gap around %s was %v", after, w.longest.Round(time.Millisecond))
	w.longest = 0
}

// audit ends the writing, and wants every member to hold each acknowledged number at the place that its reply
// gave, and no number whose write was refused.
func (w *writer) audit() {
	t := w.group.t
	t.Helper()
	w.end()
	places := map[int64]int64{}
	for i, element := range w.group.settled("LRANGE", list, "0", "-1").Elems {
		number, err := strconv.ParseInt(element.Text, 10, 64)
		if err != nil || places[number] != 0 {
			t.Fatalf("the list has %q twice, or was never given it", element.Text)
		}
		places[number] = int64(i) + 1
	}
	var lost int
	for number, place := range w.acked {
		if places[number] != place {
			lost++
		}
	}
	if lost > 0 {
		t.Errorf("%d of %d acknowledged writes are lost or out of place", lost, len(w.acked))
	}
	for _, number := range w.refused {
		if places[number] != 0 {
			t.Errorf("the write of %d was refused, and took effect", number)
		}
	}
	t.Logf("%d writes acknowledged, %d refused, %d with no answer", len(w.acked), len(w.refused), w.unknown)
}

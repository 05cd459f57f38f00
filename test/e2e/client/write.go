package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

const pace = 25 * time.Millisecond // leaves a small machine's cores to the cluster

// Each tag keeps a lane in another quarter of the slots, so that no shard's gap hides behind another's
// writes. The lane with none goes over all slots.
var tags = [...]string{"{b}", "{c}", "{d}", "{a}", ""}

// A writer writes new keys, and remembers those that were acknowledged.
type writer struct {
	value   string
	lanes   [len(tags)]lane
	stop    context.CancelFunc
	running sync.WaitGroup
}

// A lane has one write in flight.
type lane struct {
	count        atomic.Int64
	acknowledged []string
	longestGap   time.Duration
	failures     int
	lastFailure  error
}

func startWriter(client redis.UniversalClient) *writer {
	ctx, stop := context.WithCancel(context.Background())
	context.AfterFunc(ctx, func() { client.Close() })
	w := &writer{value: rand.Text()[:8], stop: stop}
	for i, tag := range tags {
		w.running.Go(func() { w.lanes[i].write(ctx, client, tag+w.value+":", w.value) })
	}
	return w
}

func (l *lane) write(ctx context.Context, client redis.UniversalClient, prefix, value string) {
	var last time.Time
	for n := 0; ctx.Err() == nil; n++ {
		key := prefix + strconv.Itoa(n)
		switch err := client.Set(ctx, key, value, 0).Err(); {
		case err == nil:
			if !last.IsZero() {
				l.longestGap = max(l.longestGap, time.Since(last))
			}
			l.acknowledged, last = append(l.acknowledged, key), time.Now()
			l.count.Add(1)
		case ctx.Err() == nil && !last.IsZero():
			l.failures, l.lastFailure = l.failures+1, err
		}
		time.Sleep(pace)
	}
}

// progress lists each lane's count.
func (w *writer) progress() (string, error) {
	var counts string
	for i := range w.lanes {
		counts += fmt.Sprint(w.lanes[i].count.Load(), " ")
	}
	return counts, nil
}

// finish reads back with another client, since the mode may have changed. It can be repeated.
func (w *writer) finish(ctx context.Context, client redis.UniversalClient) (string, error) {
	w.stop()
	w.running.Wait()
	var all lane
	for i := range w.lanes {
		l := &w.lanes[i]
		all.acknowledged, all.longestGap = append(all.acknowledged, l.acknowledged...), max(all.longestGap, l.longestGap)
		if l.failures > 0 {
			all.failures, all.lastFailure = all.failures+l.failures, l.lastFailure
		}
	}
	found, err := holding(ctx, client, all.acknowledged, w.value)
	if err != nil {
		return "", err
	}
	result := fmt.Sprintf("found all %d acknowledged writes", found)
	if lost := len(all.acknowledged) - found; lost > 0 {
		result = fmt.Sprintf("lost %d of %d acknowledged writes", lost, len(all.acknowledged))
	}
	result += fmt.Sprintf("; the longest gap was %s; %d failed", all.longestGap.Round(time.Millisecond), all.failures)
	if all.failures > 0 {
		result += ", as with: " + all.lastFailure.Error()
	}
	return result, nil
}

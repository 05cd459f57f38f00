package keyspace

import (
	"context"
	"sync"
	"time"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/pace"
)

// Run expires, evicts, compacts and gives memory back in the background, until ctx ends.
func (ks *Keyspace) Run(ctx context.Context) {
	var tasks sync.WaitGroup
	second := func() time.Duration { return time.Second }
	period := func() time.Duration { return time.Second / time.Duration(ks.config.Current().Hz) }
	expiry := expirer{ks: ks}
	tasks.Go(func() { every(ctx, second, arena.Release) })
	tasks.Go(func() { ks.compactRepeatedly(ctx) })
	every(ctx, period, func() {
		expiry.cycle(period())
		ks.expireOwn(period() / 4)
		ks.evictExcess(period() / 2)
	})
	tasks.Wait()
}

func every(ctx context.Context, pause func() time.Duration, work func()) {
	timer := time.NewTimer(pause())
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
			work()
			timer.Reset(pause())
		}
	}
}

// compactRepeatedly rests in proportion to its work, so that it takes a tenth of a core at most.
func (ks *Keyspace) compactRepeatedly(ctx context.Context) {
	var worked time.Duration
	every(ctx, func() time.Duration { return time.Second + 9*worked }, func() {
		started := time.Now()
		ks.Compact(ctx)
		worked = time.Since(started)
	})
}

// evictExcess finishes what commands' own budgets left, as after maxmemory is lowered.
func (ks *Keyspace) evictExcess(budget time.Duration) {
	for started, possible := time.Now(), true; possible && time.Since(started) < budget; pace.Yield() {
		if limit := ks.config.Current().MaxMemory; limit == 0 || ks.Memory() <= limit || ks.freeing.pending.Load() > 0 {
			return
		}
		ks.Access().With(0, nil, func(tx *Tx) { possible = !tx.ignoresLimit() && tx.MakeRoom() })
	}
}

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"redkite.dev/redkite/test/e2e/history"
)

// A lane comes back to a key after 100 s at the soonest. By then no copy of the last write, given up on after a
// timeout, can still be on its way, so a key has exactly one right value.
const (
	ledgerLanes = 8
	ledgerKeys  = ledgerLanes * 2500
	ledgerPace  = 40 * time.Millisecond
)

// A ledger overwrites and deletes a fixed set of keys, and keeps the history of each. It reads a key before each
// write, so that no loss is hidden by a later write, and it repeats a command until it is answered.
type ledger struct {
	client   redis.UniversalClient
	keys     []string
	stopping chan struct{}
	stop     func()
	running  sync.WaitGroup

	mutex     sync.Mutex
	histories []history.Key
	tally     history.Tally
}

func startLedger(ctx context.Context, client redis.UniversalClient, seedText string) (string, error) {
	seed, err := strconv.ParseUint(seedText, 10, 64)
	if err != nil {
		return "", err
	}
	l := &ledger{client: client, keys: numbered("ledger:", ledgerKeys), histories: make([]history.Key, ledgerKeys), stopping: make(chan struct{})}
	l.stop = sync.OnceFunc(func() { close(l.stopping) })
	for some := range slices.Chunk(l.keys, batch) {
		if err := setAll(ctx, client, some, history.Key{}.Latest()); err != nil {
			return "", err
		}
	}
	for lane := range ledgerLanes {
		l.running.Go(func() { l.write(context.WithoutCancel(ctx), lane, rand.New(rand.NewPCG(seed, uint64(lane)))) })
	}
	return ledgers.add(l), nil
}

func (l *ledger) write(ctx context.Context, lane int, random *rand.Rand) {
	for i := lane; ; i = (i + ledgerLanes) % ledgerKeys {
		select {
		case <-l.stopping:
			return
		case <-time.After(ledgerPace):
		}
		began, key, past := time.Now(), l.keys[i], &l.histories[i]
		found := l.insist(func() (string, error) { return l.client.Get(ctx, key).Result() })

		l.mutex.Lock()
		if err := past.Check(found, began, began); err != nil {
			l.tally.Fault(key, err)
		}
		value := past.Send(time.Now(), past.Latest() != "" && random.IntN(3) == 0)
		l.mutex.Unlock()

		l.insist(func() (string, error) { return "", setOne(ctx, l.client, key, value).Err() })

		l.mutex.Lock()
		past.Acknowledge(time.Now())
		l.tally.Count(value, began, time.Since(began))
		l.mutex.Unlock()
	}
}

func (l *ledger) insist(command func() (string, error)) string {
	for {
		reply, err := command()
		if err == nil || errors.Is(err, redis.Nil) {
			return reply
		}
		l.mutex.Lock()
		l.tally.Retries, l.tally.LastError = l.tally.Retries+1, err.Error()
		l.mutex.Unlock()
		time.Sleep(ledgerPace)
	}
}

func (l *ledger) report() (string, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	text, err := json.Marshal(l.tally)
	return string(text), err
}

func (l *ledger) halt() (string, error) {
	l.stop()
	l.running.Wait()
	return l.report()
}

// compare checks that servers hold each key as it was at some moment between two times, and no other key.
func (l *ledger) compare(ctx context.Context, client redis.UniversalClient, fromText, toText string) (string, error) {
	from, fromErr := time.Parse(time.RFC3339, fromText)
	to, toErr := time.Parse(time.RFC3339, toText)
	found, readErr := values(ctx, client, l.keys)
	size, sizeErr := client.DBSize(ctx).Result()
	if err := errors.Join(fromErr, toErr, readErr, sizeErr); err != nil {
		return "", err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	var tally history.Tally
	for i, value := range found {
		if err := l.histories[i].Check(value, from, to); err != nil {
			tally.Fault(l.keys[i], err)
		}
		if value != "" {
			size--
		}
	}
	if tally.Wrong > 0 || size != 0 {
		return fmt.Sprintf("differs: %d keys are wrong, and %d are left over\n%s", tally.Wrong, size, strings.Join(tally.Faults, "\n")), nil
	}
	return "agrees", nil
}

package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	connections = 4
	pace        = 2 * time.Millisecond // leaves a small machine's cores to the cluster
)

// ledger holds the keys whose writes were acknowledged. Each key's value is its own name.
type ledger struct {
	sync.Mutex
	keys       []string
	last       time.Time
	longestGap time.Duration
}

func (l *ledger) record(key string) {
	l.Lock()
	defer l.Unlock()
	if len(l.keys) > 0 {
		l.longestGap = max(l.longestGap, time.Since(l.last))
	}
	l.keys, l.last = append(l.keys, key), time.Now()
}

func (l *ledger) count() int {
	l.Lock()
	defer l.Unlock()
	return len(l.keys)
}

// write answers each line of input with the number of writes acknowledged so far. At the end of
// its input it reads them all back, and fails if any is missing.
func write(ctx context.Context, client *redis.Client) error {
	var acknowledged ledger
	var writers sync.WaitGroup
	writing, stop := context.WithCancel(ctx)
	for connection := range connections {
		writers.Go(func() {
			prefix := fmt.Sprintf("write:%d:%d:", os.Getpid(), connection)
			for n := 0; writing.Err() == nil; n++ {
				if key := prefix + strconv.Itoa(n); client.Set(writing, key, key, 0).Err() == nil {
					acknowledged.record(key)
				}
				time.Sleep(pace)
			}
		})
	}
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		fmt.Println(acknowledged.count())
	}
	stop()
	writers.Wait()

	lost := 0
	for keys := range slices.Chunk(acknowledged.keys, 1000) {
		values, err := client.MGet(ctx, keys...).Result()
		if err != nil {
			return err
		}
		for i, key := range keys {
			if values[i] != key {
				lost++
			}
		}
	}
	if lost > 0 {
		return fmt.Errorf("lost %d of %d acknowledged writes", lost, len(acknowledged.keys))
	}
	fmt.Printf("found all %d acknowledged writes; the longest gap was %s\n", len(acknowledged.keys), acknowledged.longestGap.Round(time.Millisecond))
	return nil
}

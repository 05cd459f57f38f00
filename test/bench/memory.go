package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"redkite.dev/redkite/client"
)

const (
	megabyte       = 1 << 20
	sampleInterval = 50 * time.Millisecond
)

// settled returns resident memory once a server has had time to finish resizing and to give back free pages.
func (s *subject) settled() (float64, error) {
	time.Sleep(4 * time.Second / time.Duration(s.settings.shrink))
	return s.resident()
}

func residentMemory(name string) row {
	return single(name, "MB", atMost(0.75), func(s *subject) (float64, error) {
		resident, err := s.settled()
		return resident / megabyte, err
	}).runs(1)
}

// snapshotMemory measures the peak above the level before, as a share of what the data takes.
func snapshotMemory(name string, writes traffic) row {
	return single(name, "%", under(5, "%"), func(s *subject) (float64, error) {
		resident, err := s.resident()
		if err != nil {
			return 0, err
		}
		var before, peak float64
		_, err = s.during(writes, func() (err error) {
			if before, err = s.footprint(); err != nil {
				return err
			}
			saved := make(chan error, 1)
			go func() { saved <- s.backgroundSave() }()
			for peak = before; ; {
				now, err := s.footprint()
				if peak = max(peak, now); err != nil {
					return err
				}
				select {
				case err := <-saved:
					return err
				case <-time.After(sampleInterval):
				}
			}
		})
		return 100 * (peak - before) / (resident - s.empty), err
	}).runs(1)
}

func memoryAfterFlush(name string, data dataset) row {
	return single(name, "MB", under(10, "MB"), func(s *subject) (float64, error) {
		if err := s.flush(); err != nil {
			return 0, err
		}
		time.Sleep(5 * time.Second / time.Duration(s.settings.shrink))
		resident, err := s.resident()
		return (resident - s.empty) / megabyte, err
	}).on(data).runs(1)
}

// missRate compares caches that grow by the same resident memory. Servers count maxmemory differently, so earlier
// passes, each on a server of its own, find the setting that takes that much.
func missRate(name, policy string) row {
	figures := []figure{{name: name, unit: "%", target: smaller}, {name: name + ": memory taken", unit: "MB", target: baseline}}
	return row{figures: figures, maxRuns: 1, measure: func(s *subject) ([]sample, error) {
		budget := float64(max(s.settings.size(24*megabyte), 4*megabyte))
		limit := s.empty + budget/2
		var misses, taken float64
		for range 3 {
			cache, err := s.settings.start(s.Program, serverCore, false, "--maxmemory-policy", policy, "--maxmemory", fmt.Sprint(int64(limit)))
			if err != nil {
				return nil, err
			}
			misses, err = cache.serveZipf()
			resident, residentErr := cache.resident()
			if err := errors.Join(err, residentErr, cache.close()); err != nil {
				return nil, err
			}
			taken = resident - cache.empty
			limit = max(limit+budget-taken, limit/2)
		}
		return []sample{{value: misses}, {value: taken / megabyte}}, nil
	}}
}

// serveZipf reads keys with Zipf's distribution, sets those that it misses, and returns the percentage of misses in
// the second half.
func (s *subject) serveZipf() (float64, error) {
	conn, err := s.Dial()
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	const batch = 200
	batches := s.settings.size(1e6) / batch
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.01, 1, 5e6)
	cached := strings.Repeat("v", 200)
	var misses, reads float64
	keys, sets := make([]string, batch), 0
	for round := range batches {
		for i := range keys {
			keys[i] = fmt.Sprintf("key:%012d", zipf.Uint64())
			conn.Send("GET", keys[i])
		}
		replies, err := receive(conn, sets+batch)
		if err != nil {
			return 0, err
		}
		replies, sets = replies[sets:], 0
		for i, reply := range replies {
			if reply.Nil {
				conn.Send("SET", keys[i], cached)
				sets++
			}
		}
		if round >= batches/2 {
			misses, reads = misses+float64(sets), reads+batch
		}
	}
	return 100 * misses / reads, nil
}

func receive(conn *client.Conn, n int) ([]client.Reply, error) {
	replies := make([]client.Reply, n)
	err := conn.Flush()
	for i := 0; i < n && err == nil; i++ {
		if replies[i], err = conn.Receive(); err == nil {
			err = replies[i].Err()
		}
	}
	return replies, err
}

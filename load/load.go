// Package load is the load generator of `redkite-cli bench` and `make bench`.
//
// It has to cost less than the server that it measures: requests are built once and patched in place, replies are
// counted where they land, a round trip on a plain socket is two system calls, and nothing is allocated along the way.
package load

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"redkite.dev/redkite/client"
)

// Spec describes a load.
type Spec struct {
	Server client.Options
	// Commands are sent in turn by each connection. In their arguments, {rand:LOW-HIGH} is a random number,
	// {zipf:LOW-HIGH} one that favours the low ones by Zipf's law,
	// {seq:LOW-HIGH} counts up with each request and wraps, and {last:LOW-HIGH} repeats the latest number.
	// Each is padded with zeros to as many digits as HIGH is written with.
	Commands [][]string
	Clients  int
	// Pipeline is how many requests a connection sends before it waits for all their replies.
	Pipeline int
	// Requests and Duration each end the load, unless they are zero.
	Requests int64
	Duration time.Duration
	// Timed, if set, keeps latencies only for round trips that start with this command.
	Timed string
	// Progress, if set, is called a few times a second with the number of requests sent so far.
	Progress func(sent int64, elapsed time.Duration)
}

// Result is what a load measured.
type Result struct {
	Replies int64
	// Nulls and Errors count at any depth of a reply.
	Nulls, Errors int64
	FirstError    string
	Elapsed       time.Duration
	// Latency has the time of each round trip.
	Latency *Histogram
}

// Rate returns replies per second.
func (r Result) Rate() float64 { return float64(r.Replies) / r.Elapsed.Seconds() }

const (
	progressInterval = 250 * time.Millisecond
	// drainTime is how long replies may take once the context has ended.
	drainTime = 30 * time.Second
)

// Load is a set of open connections, ready to run once.
type Load struct {
	spec    Spec
	workers []*worker
	start   time.Time
	claimed atomic.Int64
	stopped atomic.Bool
	latency Histogram
}

// Run connects, runs the load and closes.
func Run(ctx context.Context, spec Spec) (Result, error) {
	l, err := Connect(spec)
	if err != nil {
		return Result{}, err
	}
	defer l.Close()
	return l.Run(ctx)
}

// Connect opens a load's connections, so that their cost can be kept out of a measurement.
func Connect(spec Spec) (*Load, error) {
	if spec.Clients < 1 || spec.Pipeline < 1 || len(spec.Commands) == 0 {
		return nil, errors.New("a load needs a command, a client and a pipeline of at least 1")
	}
	if spec.Requests == 0 {
		spec.Requests = math.MaxInt64
	}
	batches, err := buildBatches(spec)
	if err != nil {
		return nil, err
	}
	l := &Load{spec: spec}
	for range spec.Clients {
		conn, err := spec.Server.Dial()
		if err != nil {
			l.Close()
			return nil, err
		}
		w := &worker{load: l, socket: conn.Socket(), batches: private(batches), buffer: make([]byte, bufferSize)}
		w.numbers.rng.Seed(rand.Uint64(), rand.Uint64())
		l.workers = append(l.workers, w)
	}
	return l, nil
}

// Close closes the connections.
func (l *Load) Close() {
	for _, w := range l.workers {
		w.socket.Close()
	}
}

// Run runs the load. When the context ends, it waits for the replies that are due and returns what it has.
func (l *Load) Run(ctx context.Context) (Result, error) {
	group, ctx := errgroup.WithContext(ctx)
	l.start = time.Now()
	for _, w := range l.workers {
		group.Go(w.run)
	}
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		l.watch(ctx)
	}()
	err := group.Wait()
	result := Result{Elapsed: time.Since(l.start), Latency: &l.latency}
	<-watched
	for _, w := range l.workers {
		result.Replies += w.replies
		result.Nulls += w.nulls
		if result.Errors += w.errors; w.errors > 0 {
			result.FirstError = w.firstError
		}
	}
	return result, err
}

func (l *Load) watch(ctx context.Context) {
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if l.spec.Progress != nil {
				l.spec.Progress(min(l.claimed.Load(), l.spec.Requests), time.Since(l.start))
			}
		case <-ctx.Done():
			l.stopped.Store(true)
			for _, w := range l.workers {
				_ = w.socket.SetDeadline(time.Now().Add(drainTime)) // It fails only on a socket that is closed already.
			}
			return
		}
	}
}

// claim takes the numbers of the next requests. A count of 0 means that the load is over.
func (l *Load) claim(elapsed time.Duration) (first, count int64) {
	size := int64(l.spec.Pipeline)
	if l.stopped.Load() || l.spec.Duration > 0 && elapsed > l.spec.Duration {
		return 0, 0
	}
	first = l.claimed.Add(size) - size
	return first, max(min(size, l.spec.Requests-first), 0)
}

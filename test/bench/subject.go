package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/load"
	"redkite.dev/redkite/test/servers"
)

// cores says where a server runs.
type cores int

const (
	serverCore cores = iota
	loadCore
	bothCores
)

// equalSettings switch off whatever would start by itself in the middle of a run.
var equalSettings = []string{
	"--save", "", "--appendonly", "no", "--auto-aof-rewrite-percentage", "0", "--repl-diskless-sync-delay", "0",
	"--client-output-buffer-limit", "pubsub 0 0 0", "--client-output-buffer-limit", "replica 0 0 0",
}

// subject is a server under measurement.
type subject struct {
	*servers.Process
	settings settings
	// target is where loads go.
	target client.Options
	// empty is the resident memory at the start.
	empty   float64
	loaded  map[dataset]bool
	replica *subject
}

func (s settings) cpuList(where cores) string {
	return [...]string{serverCore: s.serverCPU, loadCore: s.loadCPU, bothCores: s.serverCPU + "," + s.loadCPU}[where]
}

func (s settings) start(program servers.Program, where cores, tls bool, args ...string) (*subject, error) {
	process, err := servers.New(program, slices.Concat(equalSettings, args)...)
	if err != nil {
		return nil, err
	}
	process.Wrapper = []string{"taskset", "-c", s.cpuList(where)}
	sub := &subject{Process: process, settings: s, target: client.Options{Addr: process.Addr}, loaded: map[dataset]bool{}}
	if tls {
		sub.target, err = process.EnableTLS()
	}
	if err == nil {
		err = process.Start()
	}
	if err == nil {
		sub.empty, err = sub.resident()
	}
	if err != nil {
		return nil, errors.Join(err, process.Close())
	}
	return sub, nil
}

func (s *subject) close() error {
	if s.replica != nil {
		return errors.Join(s.replica.close(), s.Close())
	}
	return s.Close()
}

// call runs one command on a connection of its own, which no restart can break.
func (s *subject) call(args ...string) (client.Reply, error) {
	conn, err := s.Dial()
	if err != nil {
		return client.Reply{}, err
	}
	defer conn.Close()
	reply, err := conn.Call(args...)
	if err != nil {
		return reply, fmt.Errorf("%s: %w", args[0], err)
	}
	return reply, nil
}

// await waits until a field of an INFO section has a value.
func (s *subject) await(section, field, want string) error {
	conn, err := s.Dial()
	if err != nil {
		return err
	}
	defer conn.Close()
	timeout := servers.Until(field+" is "+want, func() bool {
		var info map[string]string
		info, err = conn.Info(section)
		return err != nil || info[field] == want
	})
	return errors.Join(err, timeout)
}

// ensure loads the datasets that are not there yet.
func (s *subject) ensure(data ...dataset) error {
	for _, d := range data {
		if s.loaded[d] {
			continue
		}
		// Few connections and small batches keep client buffers out of the memory figures.
		spec := s.spec(traffic{commands: d.command, clients: 4, pipeline: min(max(16_000/len(d.command), 1), 200)})
		spec.Requests = d.count
		if err := clean(load.Run(context.Background(), spec)); err != nil {
			return fmt.Errorf("loading: %w", err)
		}
		s.loaded[d] = true
	}
	return nil
}

func (s *subject) flush() error {
	clear(s.loaded)
	_, err := s.call("FLUSHALL")
	return err
}

func (s *subject) spec(t traffic) load.Spec {
	target := s.target
	target.RESP3 = t.resp3
	return load.Spec{
		Server: target, Commands: splitCommands(t.commands), Clients: t.clients, Pipeline: t.pipeline, Timed: t.timed,
		Duration: t.duration * time.Duration(max(s.settings.stretch, 1)) / time.Duration(min(s.settings.shrink, 20)),
	}
}

// clean refuses a run with errors or misses, which are cheaper than the work that a row is meant to measure.
func clean(r load.Result, err error) error {
	switch {
	case err != nil:
		return err
	case r.Errors > 0:
		return fmt.Errorf("%d error replies, such as %s", r.Errors, r.FirstError)
	case r.Nulls > 0:
		return fmt.Errorf("%d null replies", r.Nulls)
	case r.Replies == 0:
		return errors.New("no replies")
	}
	return nil
}

// drive returns the server's CPU time per command, and the p99 latency.
func (s *subject) drive(t traffic) (cpu, p99 sample, err error) {
	return s.driveUntil(s.spec(t), func(load.Result) error { return nil })
}

// driveUntil counts CPU time until settled returns, for work that goes on after the last reply.
func (s *subject) driveUntil(spec load.Spec, settled func(load.Result) error) (cpu, p99 sample, err error) {
	l, err := load.Connect(spec)
	if err != nil {
		return cpu, p99, err
	}
	defer l.Close()
	// The server has accepted the connections by the time that it answers a later one.
	if _, err := s.call("PING"); err != nil {
		return cpu, p99, err
	}
	before, err := s.cpuTime()
	if err != nil {
		return cpu, p99, err
	}
	r, err := l.Run(context.Background())
	if err := clean(r, err); err != nil {
		return cpu, p99, err
	}
	if err := settled(r); err != nil {
		return cpu, p99, err
	}
	after, err := s.cpuTime()
	return sample{float64(after-before) / float64(r.Replies), r.Rate()}, sample{value: float64(r.Latency.Quantile(0.99)) / 1e3}, err
}

// during runs traffic from just before some work until it ends, and returns the worst latency in milliseconds.
func (s *subject) during(t traffic, work func() error) (float64, error) {
	spec := s.spec(t)
	spec.Duration = 0
	started := make(chan struct{}, 1)
	spec.Progress = func(int64, time.Duration) {
		select {
		case started <- struct{}{}:
		default:
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	worked := make(chan error, 1)
	go func() {
		defer stop()
		select {
		case <-started:
			worked <- work()
		case <-ctx.Done():
			worked <- nil
		}
	}()
	r, err := load.Run(ctx, spec)
	stop()
	r.Nulls = 0 // The work may delete keys.
	if err := errors.Join(clean(r, err), <-worked); err != nil {
		return 0, err
	}
	return float64(r.Latency.Quantile(1)) / 1e6, nil
}

package sentinel

import (
	"context"
	"errors"
	"log/slog"
	"os/exec"
	"slices"
	"sync"
	"time"

	"redkite.dev/redkite/server/resp"
)

// The limits of scripts.
const (
	maxWaiting  = 256
	maxRunning  = 16
	maxAttempts = 10
	maxRunTime  = time.Minute
	firstRetry  = 30 * time.Second // it doubles each time
)

// scripts runs notification and reconfiguration scripts. One that exits with 1, or by a signal, is run again.
type scripts struct {
	log   *slog.Logger
	turns chan struct{}

	mu   sync.Mutex
	jobs []*job
}

type job struct {
	argv     []string
	cancel   context.CancelFunc
	pid      int       // 0 while it waits
	at       time.Time // when it started, or is to start
	attempts int
}

func newScripts(log *slog.Logger) *scripts {
	return &scripts{log: log, turns: make(chan struct{}, maxRunning)}
}

func (s *scripts) start(ctx context.Context, dir string, argv []string) {
	ctx, cancel := context.WithCancel(ctx)
	j := &job{argv: argv, cancel: cancel, at: time.Now()}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.jobs = append(s.jobs, j); len(s.jobs) > maxWaiting {
		oldest := s.jobs[slices.IndexFunc(s.jobs, func(j *job) bool { return j.pid == 0 })]
		s.log.Warn("Too many scripts wait, and the oldest is dropped", "script", oldest.argv[0])
		s.drop(oldest)
	}
	go func() {
		for wait := firstRetry; s.attempt(ctx, dir, j, wait); wait *= 2 {
			select {
			case <-ctx.Done():
			case <-time.After(wait):
			}
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.drop(j)
	}()
}

func (s *scripts) drop(j *job) {
	j.cancel()
	s.jobs = slices.DeleteFunc(s.jobs, func(other *job) bool { return other == j })
}

// attempt runs a job once, and reports whether it is to run again after a wait.
func (s *scripts) attempt(ctx context.Context, dir string, j *job, wait time.Duration) (again bool) {
	select {
	case <-ctx.Done():
		return false
	case s.turns <- struct{}{}:
		defer func() { <-s.turns }()
	}
	limited, cancel := context.WithTimeout(ctx, maxRunTime)
	defer cancel()
	cmd := exec.CommandContext(limited, j.argv[0], j.argv[1:]...)
	cmd.Dir = dir
	err := cmd.Start()
	if err == nil {
		s.mu.Lock()
		j.pid, j.at, j.attempts = cmd.Process.Pid, time.Now(), j.attempts+1
		s.mu.Unlock()
		err = cmd.Wait()
	}
	if err == nil || ctx.Err() != nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	exit, exited := errors.AsType[*exec.ExitError](err)
	j.pid, j.at = 0, time.Now().Add(wait)
	again = exited && exit.ExitCode() <= 1 && j.attempts < maxAttempts
	s.log.Warn("A script failed", "script", j.argv[0], "error", err, "retrying", again)
	return again
}

func (s *scripts) counts() (running, all int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.turns), len(s.jobs)
}

func (s *scripts) list(w *resp.Writer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Array(len(s.jobs))
	for _, j := range s.jobs {
		flags, field, span := "running", "run-time", time.Since(j.at)
		if j.pid == 0 {
			flags, field, span = "scheduled", "run-delay", max(time.Until(j.at), 0)
		}
		w.Map(5)
		w.Text("argv")
		w.Texts(j.argv...)
		w.TextField("flags", flags)
		w.TextField("pid", decimal(j.pid))
		w.TextField(field, millis(span))
		w.TextField("retry-num", decimal(j.attempts))
	}
}

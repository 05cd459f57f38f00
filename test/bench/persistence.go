package main

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"redkite.dev/redkite/load"
)

// heavyRuns bounds rows whose one run takes seconds.
const heavyRuns = 3

func wallTime(name string, work func(*subject) (time.Duration, error)) row {
	return single(name, "s", times(2), func(s *subject) (float64, error) {
		took, err := work(s)
		return took.Seconds(), err
	}).runs(heavyRuns)
}

func timed(work func() error) (time.Duration, error) {
	start := time.Now()
	err := work()
	return time.Since(start), err
}

func save(s *subject) (time.Duration, error) {
	return timed(func() error {
		_, err := s.call("SAVE")
		return err
	})
}

func loadSnapshot(s *subject) (time.Duration, error) {
	if saved := (dataset{command: "SAVE"}); !s.loaded[saved] {
		if _, err := save(s); err != nil {
			return 0, err
		}
		s.loaded[saved] = true
	}
	return restart(s)
}

// restart times a start until the server has all its keys back.
func restart(s *subject) (time.Duration, error) {
	keys, err := s.call("DBSIZE")
	if err != nil {
		return 0, err
	}
	if err := s.Stop(); err != nil {
		return 0, err
	}
	return timed(func() error {
		if err := s.Start(); err != nil {
			return err
		}
		return errors.Join(s.await("persistence", "loading", "0"), s.holds(keys.Int()))
	})
}

func (s *subject) holds(keys int64) error {
	size, err := s.call("DBSIZE")
	if err == nil && size.Int() != keys {
		return fmt.Errorf("%d keys arrived, of %d", size.Int(), keys)
	}
	return err
}

// attach starts a replica of the same program, and times its full sync.
func (s *subject) attach(where cores) (time.Duration, error) {
	keys, err := s.call("DBSIZE")
	if err != nil {
		return 0, err
	}
	if s.replica, err = s.settings.start(s.Program, where, false); err != nil {
		return 0, err
	}
	return timed(func() error {
		if _, err := s.replica.call("REPLICAOF", "127.0.0.1", strconv.Itoa(s.Port)); err != nil {
			return err
		}
		return errors.Join(s.replica.await("replication", "master_link_status", "up"), s.replica.holds(keys.Int()))
	})
}

func fullSync(s *subject) (time.Duration, error) {
	took, err := s.attach(bothCores)
	if s.replica != nil {
		err, s.replica = errors.Join(err, s.replica.close()), nil
	}
	return took, err
}

// replicated counts the primary's CPU time until the replica, which shares the load's core, has everything.
func replicated(name string, writes traffic) row {
	r := speed(name, times(2), writes)
	r.measure = func(s *subject) ([]sample, error) {
		if s.replica == nil {
			if _, err := s.attach(loadCore); err != nil {
				return nil, err
			}
		}
		cpu, _, err := s.driveUntil(s.spec(writes), func(load.Result) error { return s.awaitReplica() })
		return []sample{cpu}, err
	}
	return r
}

func (s *subject) awaitReplica() error {
	conn, err := s.Dial()
	if err != nil {
		return err
	}
	defer conn.Close()
	// WAIT waits for its own connection's last write.
	conn.Send("SET", "caught-up", "1")
	conn.Send("WAIT", "1", "0")
	_, err = receive(conn, 2)
	return err
}

func (s *subject) backgroundSave() error {
	if _, err := s.call("BGSAVE"); err != nil {
		return err
	}
	return errors.Join(s.await("persistence", "rdb_bgsave_in_progress", "0"), s.await("persistence", "rdb_last_bgsave_status", "ok"))
}

func snapshotLatency(name string, writes traffic) row {
	return single(name, "ms", atMost(0.5), func(s *subject) (float64, error) {
		return s.during(writes, s.backgroundSave)
	}).runs(heavyRuns)
}

// safely runs a row under Redkite's default durability, and the peers under the setting that promises as much.
func safely(r row) row {
	measure := r.measure
	r.measure = func(s *subject) ([]sample, error) {
		policy := "always"
		if s.isRedkite() {
			policy = "auto"
		}
		if _, err := s.call("CONFIG", "SET", "appendfsync", policy); err != nil {
			return nil, err
		}
		return measure(s)
	}
	return r
}

package main

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/load"
	"redkite.dev/redkite/test/servers"
)

// stall measures the worst latency of one client while another runs a slow command, and for a moment after it, when
// memory is freed in the background. The command may destroy the data, so there is one run.
func stall(name, probe string, slow ...string) row {
	return single(name, "ms", under(20, "ms"), func(s *subject) (float64, error) {
		return s.during(unpipelined(probe).from(1), func() error {
			_, err := s.call(slow...)
			time.Sleep(time.Second / time.Duration(s.settings.shrink))
			return err
		})
	}).runs(1)
}

// fanOut counts CPU time until every subscriber has every message.
func fanOut(name string, subscribers int) row {
	publishing := pipelined("PUBLISH channel " + value).from(4)
	publishing.duration = 0
	r := speed(name, times(1), publishing)
	r.measure = func(s *subject) ([]sample, error) {
		spec := s.spec(publishing)
		spec.Requests = s.settings.size(20_000)
		due := spec.Requests * int64(len(client.AppendCommand(nil, "message", "channel", value)))
		var readers errgroup.Group
		for range subscribers {
			conn, err := s.Dial()
			if err != nil {
				return nil, err
			}
			defer conn.Close()
			if _, err := conn.Call("SUBSCRIBE", "channel"); err != nil {
				return nil, err
			}
			readers.Go(func() error {
				_, err := io.CopyN(io.Discard, conn.Socket(), due)
				return err
			})
		}
		cpu, _, err := s.driveUntil(spec, func(load.Result) error { return readers.Wait() })
		return []sample{cpu}, err
	}
	return r
}

var benchmarkLine = regexp.MustCompile(`(?m)^BenchmarkInProcess\S+\s+\d+\s+([\d.]+) ns/op`)

// inProcess runs one of the engine's Go benchmarks on one core and on two.
func inProcess(name, variant string, want float64) row {
	one := figure{name: name + ", one core", unit: cpuUnit, target: baseline}
	two := figure{name: name + ", two cores", unit: cpuUnit, target: times(want).of("one core", one.name)}
	return row{figures: []figure{one, two}, alone: true, maxRuns: heavyRuns, measure: func(s *subject) ([]sample, error) {
		root, err := servers.Root()
		if err != nil {
			return nil, err
		}
		cmd := exec.Command("taskset", "-c", s.settings.cpuList(bothCores), "go", "test", "./server", "-run=^$", "-cpu=1,2",
			"-bench=^BenchmarkInProcess$/^"+variant+"$", fmt.Sprint("-benchtime=", longRun/time.Duration(s.settings.shrink)))
		cmd.Dir = root
		out, err := cmd.CombinedOutput()
		lines := benchmarkLine.FindAllSubmatch(out, -1)
		if err != nil || len(lines) != 2 {
			return nil, errors.Join(fmt.Errorf("%s gave no two results:\n%s", cmd, out), err)
		}
		samples := make([]sample, len(lines))
		for i, line := range lines {
			if samples[i].value, err = strconv.ParseFloat(string(line[1]), 64); err != nil {
				return nil, err
			}
		}
		return samples, nil
	}}
}

package main

import (
	"fmt"
	"strings"
	"time"
)

// A section is one table of the report.
type section struct {
	title  string
	suites []suite
}

// A suite is a run of rows on one set of servers. The rows share what they load.
type suite struct {
	name  string
	args  []string
	cores cores
	tls   bool
	rows  []row
}

// A row is one measurement, which gives a sample for each of its figures.
type row struct {
	figures []figure
	data    []dataset
	// config is a setting and its value, set before each run.
	config  []string
	measure func(*subject) ([]sample, error)
	maxRuns int
	alone   bool // the peers have no counterpart
}

// A figure is a line of the table.
type figure struct {
	name   string
	unit   string
	target target
	// family counts the figure into the geometric mean of that name.
	family string
	// brief shows only its ratio, on one line with the rest of its family.
	brief bool
}

// A sample is one run's value, with the commands per second beside it if there is such a thing.
type sample struct{ value, rate float64 }

// A dataset is loaded by sending a command with a {seq} placeholder count times.
type dataset struct {
	command string
	count   int64
}

func (r row) on(data ...dataset) row { r.data = data; return r }
func (r row) runs(n int) row         { r.maxRuns = n; return r }
func (r row) with(setting, value string) row {
	r.config = []string{"CONFIG", "SET", setting, value}
	return r
}

func (r row) run(s *subject) ([]sample, error) {
	if r.config != nil {
		if _, err := s.call(r.config...); err != nil {
			return nil, err
		}
	}
	if err := s.ensure(r.data...); err != nil {
		return nil, err
	}
	return r.measure(s)
}

// single makes a row of one figure.
func single(name, unit string, t target, measure func(*subject) (float64, error)) row {
	return row{figures: []figure{{name: name, unit: unit, target: t}}, measure: func(s *subject) ([]sample, error) {
		value, err := measure(s)
		return []sample{{value: value}}, err
	}}
}

// traffic is a load for a fixed time. Its commands are separated by semicolons.
type traffic struct {
	commands          string
	clients, pipeline int
	duration          time.Duration
	timed             string
	resp3             bool
}

func splitCommands(text string) [][]string {
	var commands [][]string
	for command := range strings.SplitSeq(text, ";") {
		commands = append(commands, strings.Fields(command))
	}
	return commands
}

const (
	longRun  = 700 * time.Millisecond
	shortRun = 200 * time.Millisecond
)

func pipelined(commands string) traffic {
	return traffic{commands: commands, clients: 50, pipeline: 32, duration: longRun}
}

func unpipelined(commands string) traffic {
	return traffic{commands: commands, clients: 50, pipeline: 1, duration: longRun}
}

func (t traffic) brief() traffic            { t.duration = shortRun; return t }
func (t traffic) from(clients int) traffic  { t.clients = clients; return t }
func (t traffic) timing(cmd string) traffic { t.timed = cmd; return t }

const (
	cpuUnit     = "ns"
	latencyUnit = "µs"
)

// speed measures the server's CPU time per command.
func speed(name string, want target, t traffic) row {
	return row{figures: []figure{{name: name, unit: cpuUnit, target: want}}, measure: func(s *subject) ([]sample, error) {
		cpu, _, err := s.drive(t)
		return []sample{cpu}, err
	}}
}

// speedAndP99 also wants a p99 latency no higher than the peers'.
func speedAndP99(name string, want target, t traffic) row {
	figures := []figure{{name: name, unit: cpuUnit, target: want}, {name: name + ": p99", unit: latencyUnit, target: atMost(1)}}
	return row{figures: figures, measure: func(s *subject) ([]sample, error) {
		cpu, p99, err := s.drive(t)
		return []sample{cpu, p99}, err
	}}
}

func p99(name string, want target, t traffic) row {
	return row{figures: []figure{{name: name, unit: latencyUnit, target: want}}, measure: func(s *subject) ([]sample, error) {
		_, p99, err := s.drive(t)
		return []sample{p99}, err
	}}
}

// memory measures by how much loading a dataset grows the resident set, per request that loads it.
func memory(name string, want target, data dataset) row {
	return single(name, "B", want, func(s *subject) (float64, error) {
		before, err := s.resident()
		if err != nil {
			return 0, err
		}
		if err := s.ensure(data); err != nil {
			return 0, err
		}
		after, err := s.settled()
		return (after - before) / float64(data.count), err
	}).runs(1)
}

// numbered returns a placeholder for the numbers below n, in 12 digits.
func numbered(source string, n int64) string { return fmt.Sprintf("{%s:0-%012d}", source, n-1) }

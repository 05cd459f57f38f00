// Command bench measures Redkite, Redis and Valkey side by side and prints a Markdown table. `make bench` runs it.
//
// All three get the same settings, data and load, and their runs are interleaved, so that a slow moment of the machine
// falls on each alike. Every figure is one where less is better. docs/benchmarks.md has the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"time"

	"redkite.dev/redkite/test/servers"
)

// settings hold for a whole run.
type settings struct {
	programs           []servers.Program // Redkite first
	serverCPU, loadCPU string
	runs               int
	// shrink divides data sizes and durations.
	shrink int64
	// stretch multiplies the time of each load.
	stretch  int
	churnFor time.Duration
}

func (s settings) size(full int64) int64 { return max(full/s.shrink, 1) }

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	s := settings{shrink: 1}
	binary := flag.String("server", "bin/redkite-server", "the Redkite binary")
	pattern := flag.String("rows", "", "measure only the rows whose SUITE/NAME matches this regular expression, in any case")
	quick := flag.Bool("quick", false, "use 1/50 of the data and time and one run: shows that the rows work, not how fast")
	detail := flag.Bool("detail", false, "give each row of the commands group a line of its own")
	drawing := flag.String("chart", "", "a file to draw the headline rows in, as SVG")
	list := flag.Bool("list", false, "print each row's SUITE/NAME")
	flag.IntVar(&s.runs, "runs", 5, "runs of each row on each server")
	flag.IntVar(&s.stretch, "stretch", 1, "how many times longer each load runs, for less noise or for a profile")
	flag.DurationVar(&s.churnFor, "churn", time.Minute, "how long the row on churn runs")
	flag.StringVar(&s.serverCPU, "server-cpu", "0", "the core for the servers")
	flag.StringVar(&s.loadCPU, "load-cpu", "1", "the core for the load")
	flag.Parse()
	if *quick {
		s.shrink, s.runs = 50, 1
	}
	if s.runs < 1 {
		return errors.New("-runs must be at least 1")
	}
	s.programs = []servers.Program{servers.Binary("Redkite", *binary), servers.Redis, servers.Valkey}

	filter, err := regexp.Compile("(?i)" + *pattern)
	if err != nil {
		return fmt.Errorf("-rows: %w", err)
	}
	chosen := choose(s.sections(), filter)
	if len(chosen) == 0 {
		return fmt.Errorf("no row matches %q: see -list", *pattern)
	}
	if *list {
		for _, section := range chosen {
			for _, suite := range section.suites {
				for _, r := range suite.rows {
					fmt.Println(suite.name + "/" + r.figures[0].name)
				}
			}
		}
		return nil
	}

	if out, err := exec.Command("taskset", "-a", "-p", "-c", s.loadCPU, strconv.Itoa(os.Getpid())).CombinedOutput(); err != nil {
		return fmt.Errorf("pinning the load to core %s: %w: %s", s.loadCPU, err, out)
	}
	runtime.GOMAXPROCS(1)
	start := time.Now()
	var results []*result
	var failures error
	for _, section := range chosen {
		first := len(results)
		for _, suite := range section.suites {
			measured, err := s.runSuite(suite)
			results, failures = append(results, measured...), errors.Join(failures, err)
		}
		fmt.Printf("### %s\n\n%s\n", section.title, report(results[first:], *detail))
	}
	fmt.Printf("Medians of up to %d runs on %s, in %s.\n", s.runs, machine(), time.Since(start).Round(time.Second))
	if *quick {
		fmt.Println("This was a quick run: its figures mean nothing.")
	}
	if *drawing != "" {
		failures = errors.Join(failures, os.WriteFile(*drawing, []byte(chart(bars(results))), 0o644))
	}
	return failures
}

func choose(sections []section, filter *regexp.Regexp) []section {
	for i, section := range sections {
		for j, s := range section.suites {
			section.suites[j].rows = slices.DeleteFunc(s.rows, func(r row) bool {
				return !slices.ContainsFunc(r.figures, func(f figure) bool { return filter.MatchString(s.name + "/" + f.name) })
			})
		}
		sections[i].suites = slices.DeleteFunc(section.suites, func(s suite) bool { return len(s.rows) == 0 })
	}
	return slices.DeleteFunc(sections, func(s section) bool { return len(s.suites) == 0 })
}

// runSuite goes on after a row fails, and returns all failures.
func (s settings) runSuite(suite suite) (results []*result, failures error) {
	var subjects []*subject
	defer func() {
		for _, sub := range subjects {
			failures = errors.Join(failures, sub.close())
		}
	}()
	for _, program := range s.programs {
		sub, err := s.start(program, suite.cores, suite.tls, suite.args...)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", suite.name, err)
		}
		subjects = append(subjects, sub)
	}
	for _, r := range suite.rows {
		fmt.Fprintf(os.Stderr, "%s %s/%s\n", time.Now().Format(time.TimeOnly), suite.name, r.figures[0].name)
		measured, err := s.runRow(r, subjects)
		if results = append(results, measured...); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s/%s: %w", suite.name, r.figures[0].name, err))
		}
	}
	return results, failures
}

func (s settings) runRow(r row, subjects []*subject) ([]*result, error) {
	results := make([]*result, len(r.figures))
	for i, f := range r.figures {
		results[i] = &result{figure: f, samples: make([][]sample, len(subjects))}
	}
	if r.alone {
		subjects = subjects[:1]
	}
	runs := s.runs
	if r.maxRuns > 0 {
		runs = min(runs, r.maxRuns)
	}
	for run := range runs {
		for turn := range subjects {
			// Each run starts with another server, so that none always follows the same one.
			at := (run + turn) % len(subjects)
			samples, err := r.run(subjects[at])
			if at > 0 && errors.Is(err, errNoCounterpart) {
				continue
			} else if err != nil {
				for _, res := range results {
					res.failed = true
				}
				return results, fmt.Errorf("%s: %w", subjects[at].Program.Name, err)
			}
			for i, res := range results {
				res.samples[at] = append(res.samples[at], samples[i])
			}
		}
	}
	return results, nil
}

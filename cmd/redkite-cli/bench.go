package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"time"

	"redkite.dev/redkite/client/shell"
	"redkite.dev/redkite/load"
)

// A benchTest is a load under the name that redis-benchmark gives it. DATA stands for the value.
type benchTest struct {
	name    string
	command []string
}

const randomMark = "__rand_int__"

func standardTests() []benchTest {
	var tests []benchTest
	add := func(name, command string) { tests = append(tests, benchTest{name, strings.Fields(command)}) }
	add("PING_MBULK", "PING")
	add("SET", "SET key:__rand_int__ DATA")
	add("GET", "GET key:__rand_int__")
	add("INCR", "INCR counter:__rand_int__")
	add("LPUSH", "LPUSH mylist DATA")
	add("RPUSH", "RPUSH mylist DATA")
	add("LPOP", "LPOP mylist")
	add("RPOP", "RPOP mylist")
	add("SADD", "SADD myset element:__rand_int__")
	add("HSET", "HSET myhash element:__rand_int__ DATA")
	add("SPOP", "SPOP myset")
	add("ZADD", "ZADD myzset __rand_int__ element:__rand_int__")
	add("ZPOPMIN", "ZPOPMIN myzset")
	for _, n := range []int{100, 300, 500, 600} {
		add(fmt.Sprint("LRANGE_", n), fmt.Sprint("LRANGE mylist 0 ", n-1))
	}
	add("MSET", "MSET"+strings.Repeat(" key:__rand_int__ DATA", 10))
	add("XADD", "XADD mystream * myfield DATA")
	return tests
}

// chooseTests takes a test's whole name, or the part before the underscore.
func chooseTests(names, value string) ([]benchTest, error) {
	tests := standardTests()
	for _, test := range tests {
		for i, arg := range test.command {
			if arg == "DATA" {
				test.command[i] = value
			}
		}
	}
	if names == "" {
		return tests, nil
	}
	chosen := map[string]bool{}
	for name := range strings.SplitSeq(strings.ToUpper(names), ",") {
		found := false
		for _, test := range tests {
			if strings.HasPrefix(test.name+"_", strings.TrimSpace(name)+"_") {
				chosen[test.name], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("-t: no test is named %q", name)
		}
	}
	return slices.DeleteFunc(tests, func(test benchTest) bool { return !chosen[test.name] }), nil
}

type benchFlags struct {
	connectFlags
	spec                  load.Spec
	size, threads         int
	keyspace              int64
	tests                 string
	quiet, csv, keepGoing bool
}

func (f *benchFlags) declare(flags *flag.FlagSet) {
	f.connectFlags.declare(flags, "dbnum")
	flags.IntVar(&f.spec.Clients, "c", 50, "`connections`")
	flags.Int64Var(&f.spec.Requests, "n", 100_000, "`requests` in each test")
	flags.DurationVar(&f.spec.Duration, "duration", 0, "run each test for this long, such as 10s, in place of -n")
	flags.IntVar(&f.spec.Pipeline, "P", 1, "`requests` that a connection sends at once")
	flags.IntVar(&f.size, "d", 3, "`bytes` in a value")
	flags.Int64Var(&f.keyspace, "r", 0, "replace "+randomMark+" by a random number below this `limit`")
	flags.StringVar(&f.tests, "t", "", "the `tests` to run, such as set,get")
	flags.IntVar(&f.threads, "threads", 1, "`cores` to use")
	flags.BoolVar(&f.quiet, "q", false, "print one line for each test")
	flags.BoolVar(&f.csv, "csv", false, "print CSV")
	flags.BoolVar(&f.keepGoing, "l", false, "repeat the tests until interrupted")
}

func runBench(con shell.Console, args []string) (err error) {
	var f benchFlags
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	f.declare(flags)
	if err := parse(con, flags, "redkite-cli bench [OPTION]... [COMMAND [ARG]...]", args); err != nil {
		return err
	}
	if f.spec.Requests < 1 || f.threads < 1 || f.size < 0 || f.size > 512<<20 || f.keyspace < 0 || f.keyspace > 1e12 {
		return errors.New("-n and --threads must be at least 1, -d from 0 to 512 MB, and -r from 0 to 10^12")
	}
	if f.spec.Duration > 0 {
		f.spec.Requests = 0
	}
	if f.spec.Server, err = f.options(con); err != nil {
		return err
	}
	tests := []benchTest{{strings.Join(flags.Args(), " "), flags.Args()}}
	if flags.NArg() == 0 {
		if tests, err = chooseTests(f.tests, strings.Repeat("x", f.size)); err != nil {
			return err
		}
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(f.threads))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the program at once.

	if f.csv {
		fmt.Fprintln(con.Out, `"test","rps","avg_latency_ms","min_latency_ms","p50_latency_ms","p95_latency_ms","p99_latency_ms","max_latency_ms"`)
	}
	for i := 0; (i < len(tests) || f.keepGoing) && ctx.Err() == nil; i++ {
		if err := f.runTest(ctx, con, tests[i%len(tests)], flags.NArg() == 0); err != nil {
			return err
		}
	}
	return nil
}

func (f *benchFlags) runTest(ctx context.Context, con shell.Console, test benchTest, standard bool) error {
	spec := f.spec
	if standard && test.command[0] == "LRANGE" {
		fill := load.Spec{Server: spec.Server, Clients: 1, Pipeline: 1, Requests: 600}
		fill.Commands = [][]string{{"LPUSH", "mylist", strings.Repeat("x", f.size)}}
		if _, err := load.Run(ctx, fill); err != nil {
			return err
		}
	}
	command := slices.Clone(test.command)
	for i, arg := range command {
		if f.keyspace > 0 {
			command[i] = strings.ReplaceAll(arg, randomMark, fmt.Sprintf("{rand:0-%012d}", f.keyspace-1))
		} else if standard && arg == randomMark {
			command[i] = "0"
		}
	}
	spec.Commands = [][]string{command}
	spec.Progress = func(sent int64, elapsed time.Duration) {
		con.Progress(fmt.Sprintf("%.40s: %d requests, %.0f per second", test.name, sent, float64(sent)/elapsed.Seconds()))
	}
	result, err := load.Run(ctx, spec)
	con.Progress("")
	if err != nil {
		return fmt.Errorf("%s: %w", test.name, err)
	}
	if result.Errors > 0 {
		return fmt.Errorf("%s: %d errors in %d replies, such as: %s", test.name, result.Errors, result.Replies, result.FirstError)
	}
	_, err = fmt.Fprint(con.Out, f.summary(test.name, result))
	return err
}

func (f *benchFlags) summary(name string, r load.Result) string {
	millis := func(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()*1000) }
	latencies := []string{millis(r.Latency.Mean())}
	for _, q := range []float64{0, 0.5, 0.95, 0.99, 1} {
		latencies = append(latencies, millis(r.Latency.Quantile(q)))
	}
	switch {
	case f.csv:
		return fmt.Sprintf(`"%s","%.2f","%s"`+"\n", strings.ReplaceAll(name, `"`, `""`), r.Rate(), strings.Join(latencies, `","`))
	case f.quiet:
		return fmt.Sprintf("%s: %.2f requests per second, p50=%s msec\n", name, r.Rate(), millis(r.Latency.Quantile(0.5)))
	}
	columns := func(cells ...string) (line string) {
		for _, cell := range cells {
			line += fmt.Sprintf("%10s", cell)
		}
		return line
	}
	return fmt.Sprintf(`====== %s ======
  %d requests completed in %.2f seconds
  %d parallel clients, pipeline %d
  throughput summary: %.2f requests per second
  latency summary (msec):
   %s
   %s

`, name, r.Replies, r.Elapsed.Seconds(), f.spec.Clients, f.spec.Pipeline, r.Rate(),
		columns("avg", "min", "p50", "p95", "p99", "max"), columns(latencies...))
}

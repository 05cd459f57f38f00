package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"redkite.dev/redkite/server/words"
	"redkite.dev/redkite/version"
)

// clientFlags are the flags of redis-cli that Redkite's client takes.
type clientFlags struct {
	connectFlags
	cluster, failOnError, lastFromStdin bool
	resp2, noAuthWarning, version       bool
	raw, noRaw, csv, json               bool
	repeat, scanCount                   int
	interval, timeout                   float64
	scan, pipe                          bool
	pattern, script                     string
}

func (f *clientFlags) declare(flags *flag.FlagSet) {
	f.connectFlags.declare(flags, "n")
	flags.BoolVar(&f.cluster, "c", false, "follow a cluster's MOVED and ASK redirections")
	flags.BoolVar(&f.failOnError, "e", false, "exit with status 1 on an error reply")
	flags.BoolVar(&f.lastFromStdin, "x", false, "read the last argument from standard input")
	flags.IntVar(&f.repeat, "r", 1, "run the command this many `times`; -1 is for ever")
	flags.Float64Var(&f.interval, "i", 0, "`seconds` to wait between repeats, and between the pages of --scan")
	flags.Float64Var(&f.timeout, "t", 0, "`seconds` to wait for a reply; 0 is for ever")
	flags.BoolVar(&f.resp2, "2", false, "speak RESP2, even with --json")
	flags.BoolVar(&f.raw, "raw", false, "print replies bare, as when output is not a terminal")
	flags.BoolVar(&f.noRaw, "no-raw", false, "print replies quoted and numbered, as on a terminal")
	flags.BoolVar(&f.csv, "csv", false, "print replies as CSV")
	flags.BoolVar(&f.json, "json", false, "print replies as JSON, over RESP3")
	flags.BoolVar(&f.scan, "scan", false, "list keys with SCAN")
	flags.StringVar(&f.pattern, "pattern", "*", "the `glob` for --scan")
	flags.IntVar(&f.scanCount, "count", 1000, "the COUNT for --scan")
	flags.BoolVar(&f.pipe, "pipe", false, "send standard input as it is, and count the replies")
	flags.StringVar(&f.script, "eval", "", "run the Lua script in a `file`; the arguments are KEY... , ARG...")
	flags.BoolVar(&f.noAuthWarning, "no-auth-warning", false, "do not warn of a password on the command line")
	flags.BoolVar(&f.version, "version", false, "print the version")
	flags.BoolVar(&f.version, "v", false, "print the version")
}

func (f *clientFlags) format(con console) format {
	switch {
	case f.json:
		return formatJSON
	case f.csv:
		return formatCSV
	case f.raw || !f.noRaw && !isTerminal(con.out):
		return formatRaw
	}
	return formatTerminal
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

func runClient(con console, args []string) error {
	var f clientFlags
	flags := flag.NewFlagSet("redkite-cli", flag.ContinueOnError)
	f.declare(flags)
	usage := "redkite-cli [OPTION]... [COMMAND [ARG]...]"
	for _, sub := range subcommands {
		usage += fmt.Sprintf("\n       redkite-cli %-10s %s", sub.name, sub.summary)
	}
	if err := con.parse(flags, usage, args); err != nil {
		return err
	}
	if f.version {
		_, err := fmt.Fprintln(con.out, "redkite-cli", version.Release)
		return err
	}
	if f.password != "" && !f.noAuthWarning {
		fmt.Fprintln(con.err, "Warning: other users can see a password on the command line. Set REDISCLI_AUTH or use --askpass.")
	}
	options, err := f.options(con)
	if err != nil {
		return err
	}
	options.RESP3, options.Timeout = !f.resp2 && (f.resp3 || f.json), seconds(f.timeout)
	s := &session{con: con, options: options, format: f.format(con), cluster: f.cluster, failOnError: f.failOnError}
	defer s.disconnect()

	command, err := f.command(con, flags.Args())
	switch {
	case err != nil:
		return err
	case f.scan:
		return s.scan(f.pattern, f.scanCount, seconds(f.interval))
	case f.pipe:
		return s.pipe()
	case len(command) > 0:
		return s.repeat(command, f.repeat, seconds(f.interval))
	case isTerminal(con.in):
		return s.interact()
	}
	return s.runLines()
}

// command completes the arguments with what -x and --eval ask for.
func (f *clientFlags) command(con console, args []string) ([]string, error) {
	if (f.scan || f.pipe) && len(args) > 0 {
		return nil, fmt.Errorf("--scan and --pipe take no command, and %q is not an option", args[0])
	}
	if f.lastFromStdin {
		last, err := io.ReadAll(con.in)
		if err != nil {
			return nil, err
		}
		args = append(args, string(last))
	}
	if f.script == "" {
		return args, nil
	}
	script, err := os.ReadFile(f.script)
	keys, rest := args, []string(nil)
	if comma := slices.Index(args, ","); comma >= 0 {
		keys, rest = args[:comma], args[comma+1:]
	}
	return slices.Concat([]string{"EVAL", strings.TrimPrefix(string(script), byteOrderMark), strconv.Itoa(len(keys))}, keys, rest), err
}

const byteOrderMark = "\uFEFF"

func (s *session) repeat(command []string, times int, interval time.Duration) error {
	for i := 0; i != times; i++ {
		if i > 0 {
			time.Sleep(interval)
		}
		if err := s.execute(command); err != nil {
			return err
		}
	}
	return nil
}

// runLines runs a command for each line of standard input. A line that cannot be read as one stops the run, because
// those after it may depend on it.
func (s *session) runLines() error {
	in := bufio.NewReader(s.con.in)
	for number := 1; ; number++ {
		line, readErr := in.ReadString('\n')
		if number == 1 {
			line = strings.TrimPrefix(line, byteOrderMark)
		}
		args, err := words.SplitString(line)
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
		if isExit(args) {
			return nil
		}
		if len(args) > 0 {
			if err := s.execute(args); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return readErr
		}
	}
}

package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"redkite.dev/redkite/client/shell"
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

func (f *clientFlags) format(con shell.Console) shell.Format {
	switch {
	case f.json:
		return shell.FormatJSON
	case f.csv:
		return shell.FormatCSV
	case f.raw || !f.noRaw && !shell.IsTerminal(con.Out):
		return shell.FormatRaw
	}
	return shell.FormatTerminal
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

func runClient(con shell.Console, args []string) error {
	var f clientFlags
	flags := flag.NewFlagSet("redkite-cli", flag.ContinueOnError)
	f.declare(flags)
	usage := "redkite-cli [OPTION]... [COMMAND [ARG]...]"
	for _, sub := range subcommands {
		usage += fmt.Sprintf("\n       redkite-cli %-10s %s", sub.name, sub.summary)
	}
	if err := parse(con, flags, usage, args); err != nil {
		return err
	}
	if f.version {
		_, err := fmt.Fprintln(con.Out, "redkite-cli", version.Release)
		return err
	}
	if f.password != "" && !f.noAuthWarning {
		fmt.Fprintln(con.Err, "Warning: other users can see a password on the command line. Set REDISCLI_AUTH or use --askpass.")
	}
	options, err := f.options(con)
	if err != nil {
		return err
	}
	options.RESP3, options.Timeout = !f.resp2 && (f.resp3 || f.json), seconds(f.timeout)
	s := &shell.Session{Console: con, Options: options, Format: f.format(con), FollowRedirections: f.cluster, FailOnError: f.failOnError}
	defer s.Close()

	command, err := f.command(con, flags.Args())
	switch {
	case err != nil:
		return err
	case f.scan:
		return s.Scan(f.pattern, f.scanCount, seconds(f.interval))
	case f.pipe:
		return s.Pipe()
	case len(command) > 0:
		return s.Repeat(command, f.repeat, seconds(f.interval))
	}
	return s.Run(nil)
}

// command completes the arguments with what -x and --eval ask for.
func (f *clientFlags) command(con shell.Console, args []string) ([]string, error) {
	if (f.scan || f.pipe) && len(args) > 0 {
		return nil, fmt.Errorf("--scan and --pipe take no command, and %q is not an option", args[0])
	}
	if f.lastFromStdin {
		last, err := io.ReadAll(con.In)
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
	return slices.Concat([]string{"EVAL", strings.TrimPrefix(string(script), shell.ByteOrderMark), strconv.Itoa(len(keys))}, keys, rest), err
}

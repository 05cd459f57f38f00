// Command redkite-cli is a client, a load generator and a file checker for Redkite and Redis.
//
// It takes the everyday flags of Redis's tools and prints as they do, and it answers to their names, so that habits and
// scripts keep working. Replies go to standard output, and progress to standard error when that is a terminal.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"redkite.dev/redkite/client/shell"
)

// A subcommand runs as `redkite-cli NAME`, or when the program is called by its alias.
type subcommand struct {
	name, alias, summary string
	run                  func(con shell.Console, args []string) error
}

var subcommands = []subcommand{
	{"bench", "redis-benchmark", "measure a server under load", runBench},
	{"check-rdb", "redis-check-rdb", "verify a snapshot", runCheckRDB},
	{"check-aof", "redis-check-aof", "verify a log, or cut it where it is damaged", runCheckAOF},
}

func main() {
	os.Exit(run(shell.Console{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}, os.Args))
}

func run(con shell.Console, argv []string) (status int) {
	command, args := runClient, argv[1:]
	for _, sub := range subcommands {
		if filepath.Base(argv[0]) == sub.alias {
			command, args = sub.run, argv[1:]
			break
		}
		if len(argv) > 1 && argv[1] == sub.name {
			command, args = sub.run, argv[2:]
		}
	}
	err := command(con, args)
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return 0
	}
	if !errors.Is(err, shell.ErrReported) {
		fmt.Fprintln(con.Err, err)
	}
	return 1
}

// parse reads flags. It prints the usage for --help, and for a mistake only names the mistake.
func parse(con shell.Console, flags *flag.FlagSet, usage string, args []string) error {
	flags.SetOutput(io.Discard)
	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprintf(con.Out, "Usage: %s\n\nOptions:\n", usage)
		flags.SetOutput(con.Out)
		flags.PrintDefaults()
	}
	if err != nil {
		return fmt.Errorf("%w: see --help", err)
	}
	return nil
}

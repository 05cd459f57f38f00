// Package process is the server's life as an operating system process: its command
// line, its log, detaching, its pid file, its CPUs and its service manager.
//
// Nothing else in the server touches what is global to the process, so tests can
// run many servers in one.
package process

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"redkite.dev/redkite/server/budget"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/version"
)

const usage = `Usage: %[1]s [FILE] [--NAME VALUE...]... [--sentinel] [-]
       %[1]s --version | --help

FILE is a redis.conf, and - reads one from standard input. Any of its settings
can be an option, which wins over the file. docs/settings.md lists them.

  %[1]s
  %[1]s --port 7000 --dir /data --maxmemory 1gb
  %[1]s /etc/redis/redis.conf --loglevel verbose
`

// Process is what a server gets from the process that it runs in.
type Process struct {
	Settings *config.Store
	Log      *slog.Logger

	parent *os.File // of a daemon, until it is told how the start went
}

// Main runs serve as the command line says, and returns the exit status.
func Main(release string, serve func(*Process) error) int {
	program, args := filepath.Base(os.Args[0]), os.Args[1:]
	switch strings.Join(args, " ") {
	case "-v", "--version":
		// Test fixtures and installers look for the part in parentheses.
		fmt.Printf("Redkite %s (Redis server v=%s)\n", release, version.Redis)
		return 0
	case "-h", "--help":
		fmt.Printf(usage, program)
		return 0
	}
	if strings.HasSuffix(program, "-sentinel") {
		args = withSentinel(args)
	}
	p := &Process{parent: inheritParent()}
	if err := p.run(args, serve); err != nil {
		p.report(err)
		return 1
	}
	return 0
}

// withSentinel adds --sentinel, before a final "-".
func withSentinel(args []string) []string {
	if n := len(args); n > 0 && args[n-1] == "-" {
		return append(args[:n-1:n-1], "--sentinel", "-")
	}
	return append(args, "--sentinel")
}

func (p *Process) run(args []string, serve func(*Process) error) (err error) {
	var input bytes.Buffer
	if p.Settings, err = config.Load(args, io.TeeReader(os.Stdin, &input)); err != nil {
		return err
	}
	s := p.Settings.Current()
	if s.Daemonize && p.parent == nil && supervisor(s) == config.SupervisorNone {
		return detach(&input)
	}
	if p.Log, err = NewLogger(p.Settings, os.Stdout); err != nil {
		return err
	}
	if err := pin(s.ServerCPUList); err != nil {
		return fmt.Errorf("server-cpulist: %w", err)
	}
	if err := budget.Set(s.MemoryLimit); err != nil {
		return fmt.Errorf("memory-limit: %w", err)
	}
	defer p.removePIDFile()
	go trimHeapRepeatedly()
	return serve(p)
}

// report puts a fatal error where whoever started the server will see it, and in the log.
func (p *Process) report(err error) {
	if p.Log != nil && p.Settings.Current().LogFile != "" {
		p.Log.Error("stopping", "error", err)
	}
	if p.parent != nil {
		fmt.Fprint(p.parent, err)
	} else {
		fmt.Fprintf(os.Stderr, "%s: %v\n", filepath.Base(os.Args[0]), err)
	}
}

// Ready says that the server has started: it writes the pid file, tells the service
// manager, and lets the command that started a daemon return. Until then a second
// server that fails to start cannot touch the first one's pid file.
func (p *Process) Ready() {
	s := p.Settings.Current()
	if s.PIDFile != "" {
		// The redis.conf that Redis ships names a file that only root can write.
		if err := os.WriteFile(s.Path(s.PIDFile), pidLine(), 0o644); err != nil {
			p.Log.Warn("running without a pid file", "error", err)
		}
	}
	if err := tellSupervisor(s); err != nil {
		p.Log.Warn("the service manager was not told that the server is ready", "error", err)
	}
	if p.parent != nil {
		fmt.Fprint(p.parent, readyMark)
		p.parent.Close()
		p.parent = nil
	}
}

func pidLine() []byte { return fmt.Appendln(nil, os.Getpid()) }

func (p *Process) removePIDFile() {
	s := p.Settings.Current()
	path := s.Path(s.PIDFile)
	if text, err := os.ReadFile(path); err != nil || !bytes.Equal(text, pidLine()) {
		return
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		p.Log.Warn("the pid file stays", "error", err)
	}
}

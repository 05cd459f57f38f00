// Command redkite-server is the Redis-compatible server. It takes redis-server's command line.
package main

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"redkite.dev/redkite/server"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/managed"
	"redkite.dev/redkite/server/process"
	"redkite.dev/redkite/version"
)

func main() { os.Exit(process.Main(version.Release, serve)) }

type service interface {
	Run(ready func()) error
	Shutdown(config.ShutdownFlags) error
}

func build(p *process.Process) (service, error) {
	if p.Settings.Current().Sentinel {
		return server.NewSentinel(p.Settings, p.Log)
	}
	return server.New(p.Settings, p.Log)
}

func serve(p *process.Process) error {
	s, err := build(p)
	if err != nil {
		return err
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT)
	signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
	go func() {
		for received := range signals {
			flags := p.Settings.Current().ShutdownOnSigterm
			if received == syscall.SIGINT {
				flags = p.Settings.Current().ShutdownOnSigint
			}
			if err := s.Shutdown(flags); err != nil {
				p.Log.Error("cannot shut down, so the server goes on", "signal", received.String(), "error", err)
			}
		}
	}()
	if err = s.Run(p.Ready); errors.Is(err, managed.ErrRestart) {
		return errors.Join(err, restart())
	}
	return err
}

// restart keeps the process id, so that whatever supervises the server sees no exit and adds no delay.
func restart() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	return syscall.Exec(program, os.Args, os.Environ())
}

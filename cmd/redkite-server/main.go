// Command redkite-server is the Redis-compatible server. It takes redis-server's command line.
package main

import (
	"os"
	"os/signal"
	"syscall"

	"redkite.dev/redkite/server"
	"redkite.dev/redkite/server/process"
	"redkite.dev/redkite/version"
)

func main() { os.Exit(process.Main(version.Release, serve)) }

func serve(p *process.Process) error {
	s, err := server.New(p.Settings, p.Log)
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
	return s.Run(p.Ready)
}

package process

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"

	"redkite.dev/redkite/server/config"
)

// A Go program cannot fork, so a daemon is the same command run again with
// daemonVariable set. On descriptor 3 it sends readyMark, or why it failed.
const (
	daemonVariable = "REDKITE_DAEMON"
	readyMark      = "\n"
)

func inheritParent() *os.File {
	if os.Getenv(daemonVariable) == "" {
		return nil
	}
	return os.NewFile(3, "parent")
}

// detach starts the daemon, with input as its standard input, and waits until it is ready.
func detach(input io.Reader) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	fromDaemon, toParent, err := os.Pipe()
	if err != nil {
		return err
	}
	defer fromDaemon.Close()
	daemon := &exec.Cmd{
		Path: program, Args: os.Args, Env: append(os.Environ(), daemonVariable+"=1"),
		Stdin: input, ExtraFiles: []*os.File{toParent}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	err = daemon.Start()
	toParent.Close()
	if err != nil {
		return err
	}
	switch report, err := io.ReadAll(fromDaemon); {
	case err != nil || string(report) == readyMark:
		return err
	case len(report) > 0:
		return errors.New(string(report))
	}
	if err := daemon.Wait(); err != nil {
		return fmt.Errorf("the daemon stopped before it was ready: %w", err)
	}
	return nil
}

// supervisor returns the service manager that the settings allow and the environment shows.
func supervisor(s *config.Settings) config.Supervisor {
	for kind, variable := range map[config.Supervisor]string{config.SupervisorSystemd: "NOTIFY_SOCKET", config.SupervisorUpstart: "UPSTART_JOB"} {
		if (s.Supervised == kind || s.Supervised == config.SupervisorAuto) && os.Getenv(variable) != "" {
			return kind
		}
	}
	return config.SupervisorNone
}

func tellSupervisor(s *config.Settings) error {
	switch supervisor(s) {
	case config.SupervisorUpstart:
		return syscall.Kill(os.Getpid(), syscall.SIGSTOP)
	case config.SupervisorSystemd:
		conn, err := net.Dial("unixgram", os.Getenv("NOTIFY_SOCKET"))
		if err != nil {
			return err
		}
		defer conn.Close()
		_, err = io.WriteString(conn, "READY=1\n")
		return err
	}
	return nil
}

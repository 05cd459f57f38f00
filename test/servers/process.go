// Package servers runs Redis, Valkey and Redkite as real processes, for tests and for the benchmark.
//
// A server listens on loopback only, keeps its files in a directory of its own, and is ended by its process id.
// Tests call Start; other callers use New, Process.Start and Process.Close.
package servers

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"redkite.dev/redkite/client"
)

// Patience bounds every wait. It is long because tests share a loaded machine, and is spent only on a failure.
const Patience = 60 * time.Second

const pollInterval = 2 * time.Millisecond

var crashReport = regexp.MustCompile(`(?m)^(WARNING: DATA RACE|panic: |fatal error: |=== \w+ BUG REPORT START)`)

// Process is a server that can be started, ended and started again with the same port and directory.
type Process struct {
	Program Program
	// Args follow the arguments that set the port and directory, so they can override those.
	// A first argument that is not an option is the configuration file.
	Args []string
	// Wrapper is a command that executes the server in its own place, such as taskset.
	Wrapper []string
	// Env is added to the server's environment.
	Env  []string
	Dir  string
	Port int
	Addr string

	logPath string
	cmd     *exec.Cmd
	exited  chan struct{}
	exitErr error
}

// New gives a server a port and an empty directory, and does not start it.
func New(program Program, args ...string) (*Process, error) {
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp("", "redkite-test-")
	if err != nil {
		return nil, err
	}
	p := &Process{Program: program, Args: args, Port: port, Addr: loopback(port)}
	p.Dir, p.logPath = filepath.Join(home, "data"), filepath.Join(home, "log")
	return p, os.Mkdir(p.Dir, 0o755)
}

// Start starts the server and waits until it has loaded its data. If it exits instead, the error holds its log.
func (p *Process) Start() error {
	if p.running() {
		return fmt.Errorf("%s is already running", p.Program.Name)
	}
	path, err := p.Program.Path()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(p.logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()

	file, options := []string(nil), p.Args
	if len(options) > 0 && !strings.HasPrefix(options[0], "--") {
		file, options = options[:1], options[1:]
	}
	place := []string{"--bind", "127.0.0.1", "--port", strconv.Itoa(p.Port), "--dir", p.Dir}
	argv := slices.Concat(p.Wrapper, []string{path}, file, place, options)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = p.Dir, log, log, dieWithParent()
	// The race detector would otherwise sleep for a second at exit.
	cmd.Env = slices.Concat(os.Environ(), []string{"GORACE=atexit_sleep_ms=0"}, p.Env)
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd, p.exited = cmd, make(chan struct{})
	go func() {
		p.exitErr = cmd.Wait()
		close(p.exited)
	}()

	if err := Until("it serves", func() bool { return !p.running() || p.serves() }); err != nil {
		p.Kill()
		return fmt.Errorf("%s: %w\n%s", p.Program.Name, err, p.Log())
	}
	if !p.running() {
		return fmt.Errorf("%s ended while starting (%s):\n%s", p.Program.Name, cmd.ProcessState, p.Log())
	}
	return nil
}

// serves takes any answer but LOADING for a yes, because a server may want a password.
func (p *Process) serves() bool {
	conn, err := p.Dial()
	if err != nil {
		return false
	}
	defer conn.Close()
	reply, err := conn.Do("PING")
	return err == nil && !strings.HasPrefix(reply.Text, "LOADING")
}

func (p *Process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.cmd != nil
	}
}

// Dial opens a RESP2 connection whose reads and writes give up after Patience.
func (p *Process) Dial() (*client.Conn, error) {
	return client.Options{Addr: p.Addr, Timeout: Patience}.Dial()
}

// Pid returns the process id of the latest start.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Signal sends a signal, such as SIGSTOP to freeze the server.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Kill is kill -9, and returns when the process is gone.
func (p *Process) Kill() {
	if p.running() {
		_ = p.cmd.Process.Kill() // It fails only if the process has just ended.
		<-p.exited
	}
}

// Stop sends SIGTERM and waits for a clean exit.
func (p *Process) Stop() error {
	if err := p.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return p.Wait()
}

// Wait waits for the server to end by itself, and returns an error unless it exits with status 0.
func (p *Process) Wait() error {
	select {
	case <-p.exited:
		if p.exitErr != nil {
			return fmt.Errorf("%s: %w\n%s", p.Program.Name, p.exitErr, p.Log())
		}
		return nil
	case <-time.After(Patience):
		return fmt.Errorf("%s still runs after %s", p.Program.Name, Patience)
	}
}

// Restart stops the server cleanly, if it runs, and starts it again.
func (p *Process) Restart() error {
	if p.running() {
		if err := p.Stop(); err != nil {
			return err
		}
	}
	return p.Start()
}

// Log returns what the server has printed, over all its starts.
func (p *Process) Log() string {
	log, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(log)
}

// Close kills the server and removes its files. It returns an error if the log shows a race or a crash.
func (p *Process) Close() error {
	p.Kill()
	var crash error
	log := p.Log()
	if at := crashReport.FindStringIndex(log); at != nil {
		crash = fmt.Errorf("%s's log:\n%.8000s", p.Program.Name, log[at[0]:])
	}
	return errors.Join(crash, os.RemoveAll(filepath.Dir(p.logPath)))
}

// Until polls a condition for up to Patience. The error reads "gave up waiting until <what>".
func Until(what string, holds func() bool) error {
	for start := time.Now(); !holds(); time.Sleep(pollInterval) {
		if time.Since(start) > Patience {
			return fmt.Errorf("gave up waiting until %s", what)
		}
	}
	return nil
}

package servers

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// Program is a server that takes redis-server's command line.
type Program struct {
	Name string
	path func() (string, error)
}

var (
	// Redis is Redis 8.8, installed on first use.
	Redis = Program{"Redis", sync.OnceValues(func() (string, error) { return Tool("redis", "redis-server") })}
	// Valkey is Valkey 9.1, installed on first use.
	Valkey = Program{"Valkey", sync.OnceValues(func() (string, error) { return Tool("valkey", "valkey-server") })}
	// Redkite is this tree's server as a checked build, with the race detector if the caller has it.
	Redkite = Program{"Redkite", sync.OnceValues(func() (string, error) { return Build("redkite-server") })}
	// Shipped is this tree's server as users get it, for tests of how much memory it takes.
	Shipped = Program{"Redkite", sync.OnceValues(func() (string, error) {
		return build("redkite-server", "shipped", "CGO_ENABLED=0", "go", "build", "-trimpath")
	})}
)

// Binary is the program at a path.
func Binary(name, path string) Program {
	return Program{name, func() (string, error) { return filepath.Abs(path) }}
}

// Path returns the program's executable, installing or building it first if need be.
func (p Program) Path() (string, error) { return p.path() }

// Root returns the top directory of the repository.
var Root = sync.OnceValues(func() (string, error) {
	goMod, err := output(".", "go", "env", "GOMOD")
	return filepath.Dir(goMod), err
})

// Tool returns the path of one program of a pinned tool, such as Tool("redis", "redis-cli").
func Tool(tool, program string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	dir, err := output(root, "hack/tool.sh", tool)
	return filepath.Join(dir, program), err
}

// Build compiles cmd/NAME for tests and returns its path under bin/. An unchanged tree is not linked again.
func Build(name string) (string, error) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return build(name, "race", "go", "build", "-tags=checked", "-race")
	}
	return build(name, "checked", "go", "build", "-tags=checked")
}

func build(name, variant string, command ...string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	path := filepath.Join(root, "bin", variant, name)
	// Test packages run in parallel, and none may start a file that another is still writing.
	unlock, err := lockDir(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	defer unlock()
	if _, err := output(root, "env", append(command, "-buildvcs=false", "-o", path, "./cmd/"+name)...); err != nil {
		return "", err
	}
	// `go test` reuses a result until a file that the test looked at changes.
	for _, dir := range []string{"cmd", "server"} {
		_ = filepath.Walk(filepath.Join(root, dir), func(string, os.FileInfo, error) error { return nil })
	}
	return path, nil
}

func output(dir, program string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

func lockDir(path string) (unlock func(), err error) {
	if err := os.MkdirAll(path, 0o755); err != nil {
		return nil, err
	}
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return func() { dir.Close() }, nil
}

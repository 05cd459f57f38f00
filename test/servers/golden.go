package servers

import (
	"flag"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// Releases returns the directories in testdata that earlier releases wrote, each of which every later one has
// to open: add to them, and never change one. Given a name, it first has this tree write another.
func Releases(t testing.TB, add string, write func(dir string)) []string {
	t.Helper()
	if add != "" {
		write(filepath.Join("testdata", add))
	}
	entries, err := os.ReadDir("testdata")
	var dirs []string
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, filepath.Join("testdata", entry.Name()))
		}
	}
	if len(dirs) == 0 {
		t.Fatalf("testdata has no release: %v", err)
	}
	return dirs
}

// NewGoldenFlag declares the flag that names a directory for Releases to add.
func NewGoldenFlag() *string {
	return flag.String("new-golden", "", "add a directory of this name to testdata, written by this tree")
}

// ClaimPort waits until no other test uses a port that stored state names, and keeps it until the test ends.
// The port is below those of FreePort.
func ClaimPort(t testing.TB, port int) {
	t.Helper()
	Eventually(t, "port "+strconv.Itoa(port)+" is free", func() bool {
		claim, err := net.ListenPacket("udp", loopback(port))
		if err == nil {
			t.Cleanup(func() { claim.Close() })
		}
		return err == nil
	})
}

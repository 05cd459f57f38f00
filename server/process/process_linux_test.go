package process

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"redkite.dev/redkite/server/config"
)

// The test binary doubles as a server, which runs until the test hangs up on it.
func TestMain(m *testing.M) {
	control := os.Getenv("TEST_CONTROL")
	if control == "" {
		os.Exit(m.Run())
	}
	os.Exit(Main("v1", func(p *Process) error {
		conn, err := net.Dial("unix", control)
		if err != nil {
			return errors.New("cannot start")
		}
		p.Log.Info("started", "cores", runtime.GOMAXPROCS(0))
		p.Ready()
		_, err = io.Copy(io.Discard, conn)
		return err
	}))
}

func server(dir, input string, args ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env = append(os.Environ(), "GOMAXPROCS=", "NOTIFY_SOCKET="+filepath.Join(dir, "notify"), "TEST_CONTROL="+filepath.Join(dir, "control"))
	cmd.Stdin = strings.NewReader(config.Line("dir", dir) + "\n" + input)
	return cmd
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func read(dir, name string) string { return string(must(os.ReadFile(filepath.Join(dir, name)))) }

func TestDaemon(t *testing.T) {
	dir := t.TempDir()
	cpu := regexp.MustCompile(`Cpus_allowed_list:\s*(\d+)`).FindStringSubmatch(read("/proc/self", "status"))[1]
	settings := "daemonize yes\npidfile pid\nlogfile log\nlog-format json\nserver-cpulist " + cpu
	if out, err := server(dir, settings, "-").CombinedOutput(); err == nil || !strings.HasSuffix(string(out), ": cannot start\n") {
		t.Errorf("a failed start gave %q, %v", out, err)
	}

	control := must(net.Listen("unix", filepath.Join(dir, "control")))
	defer control.Close()
	if out, err := server(dir, settings, "-").CombinedOutput(); err != nil {
		t.Fatalf("%s, %v", out, err)
	}
	conn := must(control.Accept()).(*net.UnixConn)
	defer conn.Close()
	pid := must(strconv.Atoi(strings.TrimSpace(read(dir, "pid"))))
	if must(unix.Getsid(pid)) != pid || !strings.Contains(read(dir, "log"), `"msg":"started","cores":1}`) {
		t.Errorf("not detached, or not pinned: %s", read(dir, "log"))
	}
	if err := conn.CloseWrite(); err != nil {
		t.Fatal(err)
	}
	must(io.ReadAll(conn))
	if _, err := os.Stat(filepath.Join(dir, "pid")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the pid file outlived the server: %v", err)
	}
}

// Debian's unit file relies on this.
func TestSystemdIsToldAndNotLeft(t *testing.T) {
	dir := t.TempDir()
	control, notify := must(net.Listen("unix", filepath.Join(dir, "control"))), must(net.ListenPacket("unixgram", filepath.Join(dir, "notify")))
	defer control.Close()
	defer notify.Close()
	cmd := server(dir, "daemonize yes\nsupervised auto\npidfile pid", "-")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	message := make([]byte, 100)
	n, _, err := notify.ReadFrom(message)
	if err != nil || string(message[:n]) != "READY=1\n" || read(dir, "pid") != strconv.Itoa(cmd.Process.Pid)+"\n" {
		t.Errorf("%q, %v", message[:n], err)
	}
	if err := errors.Join(must(control.Accept()).Close(), cmd.Wait()); err != nil {
		t.Error(err)
	}
}

func TestVersionAndHelp(t *testing.T) {
	for arg, want := range map[string]string{"--version": "Redkite v1 (Redis server v=8.8.0)\n", "-h": "Usage: "} {
		if out, err := server(t.TempDir(), "", arg).Output(); err != nil || !strings.HasPrefix(string(out), want) {
			t.Errorf("%s: %q, %v", arg, out, err)
		}
	}
}

func TestLogFollowsItsLevelAndRotation(t *testing.T) {
	dir := t.TempDir()
	store := must(config.Load([]string{"--dir", dir, "--logfile", "log"}, nil))
	log := must(NewLogger(store, nil))
	log.Debug("hidden")
	if err := errors.Join(os.Rename(filepath.Join(dir, "log"), filepath.Join(dir, "log.1")), store.Set("loglevel", "verbose")); err != nil {
		t.Fatal(err)
	}
	log.Debug("shown")
	if read(dir, "log.1") != "" || !strings.Contains(read(dir, "log"), "msg=shown") {
		t.Errorf("%q, then %q", read(dir, "log.1"), read(dir, "log"))
	}
}

func FuzzParseCPUs(f *testing.F) {
	f.Add("0-7:2,9")
	f.Add("0-7:0")
	f.Fuzz(func(t *testing.T, list string) {
		set, err := parseCPUs(list + ",3-1023:510")
		if err == nil && (!set.IsSet(3) || !set.IsSet(513) || !set.IsSet(1023)) || list == "0-7:2,9" && set.Count() != 8 {
			t.Errorf("%q gave %v, %v", list, set, err)
		}
	})
}

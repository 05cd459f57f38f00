package sentinel

import (
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/vfs"
	"redkite.dev/redkite/server/voter"
	"redkite.dev/redkite/server/words"
)

func parse(lines ...string) (*conf, error) {
	var settings config.Settings
	for _, line := range lines {
		if args, err := words.SplitString(strings.TrimPrefix(line, "sentinel ")); err == nil && len(args) > 0 {
			settings.SentinelLines = append(settings.SentinelLines, config.Directive{Args: args, Where: "here"})
		}
	}
	return parseConf(&settings)
}

const monitorLine = "monitor m ::1 6379 2"

func TestBadLinesNameTheirCause(t *testing.T) {
	for line, want := range map[string]string{
		monitorLine:                      "here: sentinel monitor: Duplicate master name.",
		"monitor n example.com 1 1":      "resolve-hostnames yes",
		"monitor 'a b' ::1 1 1":          "no blank",
		"monitor n ::1 0 1":              "Invalid port",
		"monitor n ::1 1":                "wrong number of arguments",
		"auth-pass other secret":         "No such master",
		"auth-pass m secret more":        "wrong number of arguments",
		"down-after-milliseconds m 0":    "from 1 to 86400000",
		"notification-script m /no/such": "must exist and be executable",
		"resolve-hostnames maybe":        "yes or no",
		"myid short":                     "40 letters",
		"auth-pass\u00a0m\u00a0secret":   "unknown directive",
		"something m":                    "unknown directive",
	} {
		if _, err := parse(monitorLine, line); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestLinesComeInAnyOrderAndCase(t *testing.T) {
	c, err := parse("DOWN-AFTER-MILLISECONDS m 100", "Monitor m example.com 6379 2", "resolve-hostnames YES")
	if err != nil {
		t.Fatal(err)
	}
	if m := c.masters["m"]; m.address != "example.com:6379" || m.shared != (shared{2, 500 * time.Millisecond}) {
		t.Errorf("got %+v", m)
	}
}

func TestChangeIsRefusedIfItCannotBeSaved(t *testing.T) {
	file := filepath.Join(t.TempDir(), "sentinel.conf")
	for want, args := range map[string][]string{
		"without a config file":   {"--sentinel"},
		"outside the config file": {file, "--sentinel", "--sentinel", "announce-port", "1"},
	} {
		if err := os.WriteFile(file, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		settings, err := config.Load(args, nil)
		if err != nil {
			t.Fatal(err)
		}
		if err := defaultConf().write(settings.Current()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzConfReadsBackAsWritten(f *testing.F) {
	f.Add(monitorLine + "\nauth-pass m 'a b'\nknown-slave m 127.0.0.1 1\nannounce-port 7\nfailover-timeout m 5\ncurrent-epoch 3")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parse(words.Lines(text)...)
		if err != nil {
			return
		}
		if again, err := parse(c.lines()...); err != nil || !reflect.DeepEqual(again, c) {
			t.Errorf("%q reads back as %+v (%v), not %+v", c.lines(), again, err, c)
		}
	})
}

func FuzzChangedStateIsRefused(f *testing.F) {
	s, want := &store{files: vfs.OS{}, dir: f.TempDir()}, state{Name: "m", State: voter.State{Voter: []byte("log")}, Settled: shared{Quorum: 2}}
	if err := s.save(want); err != nil {
		f.Fatal(err)
	}
	saved, err := os.ReadFile(s.path("m"))
	if err != nil {
		f.Fatal(err)
	}
	for at := range uint(len(saved)) {
		f.Add(at, byte(at%3))
	}
	f.Fuzz(func(t *testing.T, at uint, flip byte) {
		data := slices.Clone(saved)
		data[at%uint(len(data))] ^= flip
		if got, err := decodeState(data); (err == nil) != (flip == 0) || err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v, %v", data, got, err)
		}
	})
}

func TestScriptRunsAgainOnlyAfterOneOrASignal(t *testing.T) {
	s := newScripts(slog.New(slog.DiscardHandler))
	for script, want := range map[string]bool{"exit 0": false, "exit 1": true, "exit 2": false, "kill -9 $$": true} {
		j := &job{argv: []string{"/bin/sh", "-c", script}, attempts: maxAttempts - 2}
		if again := s.attempt(t.Context(), "", j, 0); again != want {
			t.Errorf("%s: again is %t", script, again)
		}
		if s.attempt(t.Context(), "", j, 0) {
			t.Errorf("%s runs again after its last attempt", script)
		}
	}
}

package auth

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/config"
)

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func start(t *testing.T, args ...string) (*acl.Registry, *config.Store, error) {
	t.Helper()
	store, err := config.Load(args, nil)
	if err != nil {
		t.Fatal(err)
	}
	users := acl.New([]acl.Command{{Name: "get"}})
	return users, store, Configure(t.Context(), users, store, slog.New(slog.DiscardHandler))
}

func TestPasswordFilesRotateWithAnOverlap(t *testing.T) {
	for setting, user := range map[string]string{"--requirepass-file": acl.DefaultName, "--operator-pass-file": acl.OperatorName} {
		synctest.Test(t, func(t *testing.T) {
			path := write(t, filepath.Join(t.TempDir(), "password"), "\xef\xbb\xbf one \r\n")
			users, _, err := start(t, setting, path)
			if err != nil {
				t.Fatal(err)
			}
			after := func(wait time.Duration, want ...string) {
				t.Helper()
				time.Sleep(wait)
				got := slices.DeleteFunc([]string{"", " one ", "two"}, func(p string) bool { return users.Authenticate(user, []byte(p)) == nil })
				if !slices.Equal(got, want) {
					t.Errorf("%s accepts %q, want %q", user, got, want)
				}
			}
			after(0, " one ")
			write(t, path, "two\n")
			after(9*time.Minute, " one ", "two")
			write(t, path, "\n")
			after(2*time.Minute, "two")
			if err := os.Remove(path); err != nil {
				t.Fatal(err)
			}
			after(time.Minute, "two")
		})
	}
}

func TestNoStartWithoutThePassword(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{filepath.Join(dir, "missing"), write(t, filepath.Join(dir, "empty"), "\r\n")} {
		if _, _, err := start(t, "--requirepass-file", path); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestRewriteSavesUsers(t *testing.T) {
	dir := t.TempDir()
	included := write(t, filepath.Join(dir, "users.conf"), "user a on >old")
	file := write(t, filepath.Join(dir, "redis.conf"), config.Line("include", included))
	users, store, err := start(t, file)
	if err = errors.Join(err, store.Set("requirepass", "p"), users.SetUser("a", "<old", ">new", "(+get ~k)"), Rewrite(users, store)); err != nil {
		t.Fatal(err)
	}
	again, _, err := start(t, file)
	if err != nil || !slices.Equal(again.List(), users.List()) || again.Default().NoPassword() {
		t.Errorf("%q, %v", again.List(), err)
	}
	// The default user was not written out, so the setting still decides its password.
	if again, _, err = start(t, file, "--requirepass", "q"); err != nil || again.Authenticate(acl.DefaultName, []byte("q")) == nil {
		t.Errorf("%q, %v", again.List(), err)
	}
}

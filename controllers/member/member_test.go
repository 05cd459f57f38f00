package member

import (
	"crypto/tls"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"redkite.dev/redkite/controllers/settings"
	"redkite.dev/redkite/test/servers"
)

func start(t *testing.T, args ...string) (*servers.Process, Member) {
	passwordFile := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(passwordFile, []byte("operator"), 0o600); err != nil {
		t.Fatal(err)
	}
	server := servers.Start(t, servers.Redkite, append(args, "--operator-pass-file", passwordFile)...)
	return server, Member{IP: "127.0.0.1", Port: server.Port, Password: "operator"}
}

func TestKeysAreCountedBySlot(t *testing.T) {
	server, member := start(t, "--cluster-enabled", "yes")
	application := server.Connect(t)
	if err := member.order(t.Context(), "CLUSTER", "ADDSLOTSRANGE", 0, 16383); err != nil {
		t.Fatal(err)
	}
	servers.Eventually(t, "the slots are served", func() bool {
		_, err := application.Call("MSET", "{b}1", "v", "{b}2", "v")
		return err == nil
	})
	if counts, err := member.SlotKeys(t.Context()); err != nil || len(counts) != 16384 || counts[3300] != 2 || counts[3301] != 0 {
		t.Errorf("%d slots, and %d keys in that of {b}: %v", len(counts), counts[3300], err)
	}
}

func TestAServerWithoutTLSIsToldFromASilentOne(t *testing.T) {
	_, member := start(t)
	member.TLS = &tls.Config{ServerName: "shop"}
	_, err := member.Do(t.Context(), "PING")
	if _, plain := errors.AsType[tls.RecordHeaderError](err); !plain {
		t.Errorf("the error is %v", err)
	}
}

func TestAServerIsSeenAsItIsAndRestartsIntoFewerDatabases(t *testing.T) {
	server, member := start(t, "--appendonly", "yes")
	observe := func() *State {
		t.Helper()
		state, err := member.Observe(t.Context(), nil, "any")
		if err != nil {
			t.Fatal(err)
		}
		return state
	}

	application := server.Connect(t)
	application.Must("CONFIG", "SET", settings.KeyspaceEvents, "Egx")
	application.Must("SET", "kept", "1")
	application.Must("SELECT", "12")
	application.Must("SET", "high", "1")
	if got := observe(); got.Databases != 16 || got.HighestDatabase != 12 || got.RewriteFailed || got.Settings[settings.KeyspaceEvents] != "gxE" {
		t.Errorf("%+v", got)
	}
	if _, refused := errors.AsType[Refusal](member.Configure(t.Context(), settings.Settings{{Name: "databases", Value: "4"}})); !refused {
		t.Error("databases changed without a restart")
	}

	application.Must("DEL", "high")
	if got := observe().HighestDatabase; got != 0 {
		t.Errorf("database %d still counts", got)
	}
	if err := member.RewriteLog(t.Context()); err != nil {
		t.Fatal(err)
	}
	servers.Eventually(t, "the rewrite ends", func() bool { return !observe().Rewriting })
	server.Args = append(server.Args, "--databases", "4")
	if err := server.Restart(); err != nil {
		t.Fatal(err)
	}
	server.Connect(t).Expect(`$"1"`, "GET", "kept")
}

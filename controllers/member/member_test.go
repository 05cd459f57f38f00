package member

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"redkite.dev/redkite/controllers/settings"
	"redkite.dev/redkite/test/servers"
)

func TestAServerIsSeenAsItIsAndRestartsIntoFewerDatabases(t *testing.T) {
	passwordFile := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(passwordFile, []byte("operator"), 0o600); err != nil {
		t.Fatal(err)
	}
	server := servers.Start(t, servers.Redkite, "--appendonly", "yes", "--operator-pass-file", passwordFile)
	member := Member{IP: "127.0.0.1", Port: server.Port, Password: "operator"}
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

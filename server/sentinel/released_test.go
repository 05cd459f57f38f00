package sentinel

import (
	"context"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/vfs"
)

// The files are those of one of three sentinels of release 0.1.0, after a switchover from port 12737 to 13369.
func TestTheStateOfTheFirstReleaseOpens(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/released")); err != nil {
		t.Fatal(err)
	}
	settings, err := config.Load([]string{filepath.Join(dir, "sentinel.conf"), "--sentinel"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	s, err := New(command.NewEngine(settings, keyspace.New(settings, journal.New())), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	ctx, end := context.WithCancelCause(t.Context())
	defer s.Close()
	defer end(nil)
	if err := s.Start(ctx, end, vfs.OS{}, func(context.Context, string) (net.Conn, error) { return nil, syscall.ECONNREFUSED }); err != nil {
		t.Fatal(err)
	}
	m := s.named("shop")
	m.group.Lock()
	defer m.group.Unlock()
	if s.id != "0cf8c76eec8d1d996bcb8d947ea3224341b86acc" || m.state.Primary != "127.0.0.1:13369" || len(m.state.Charter.Secret) != 32 {
		t.Errorf("the sentinel %s names %s", s.id, m.state.Primary)
	}
	var members []string
	for _, seat := range m.seats() {
		members = append(members, seat.Name)
	}
	if slices.Sort(members); !slices.Equal(members, []string{"127.0.0.1:12737", "127.0.0.1:13369"}) || len(m.others()) != 2 || m.shared().Quorum != 2 {
		t.Errorf("the record is %+v, with members %v", m.group.Record(), members)
	}
}

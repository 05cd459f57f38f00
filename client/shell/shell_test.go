package shell

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

func TestSessionComesBackAsItWas(t *testing.T) {
	server := servers.Start(t, servers.Redis, "--requirepass", "pw")
	var out strings.Builder
	s := &Session{Console: Console{Out: &out}, Options: client.Options{Addr: server.Addr}, Format: FormatRaw}
	defer s.Close()
	for _, line := range []string{"AUTH pw", "SELECT 4", "HELLO 3", "MULTI"} {
		if err := s.execute(strings.Fields(line)); err != nil {
			t.Fatal(err)
		}
	}
	if got, want := s.prompt(), server.Addr+"[4](TX)> "; got != want {
		t.Errorf("the prompt is %q, want %q", got, want)
	}
	if err := server.Restart(); err != nil {
		t.Fatal(err)
	}
	if err := s.execute([]string{"PING"}); err == nil {
		t.Error("the lost connection went unreported")
	}
	if err := s.execute([]string{"CLIENT", "INFO"}); err != nil || !regexp.MustCompile(` db=4 .* resp=3 `).MatchString(out.String()) {
		t.Errorf("error %v, output %s", err, &out)
	}
	docs, err := s.docs()
	if got := complete(docs, "help client getn"); err != nil || !slices.Equal(got, []string{"help client getname"}) {
		t.Errorf("completed to %q, error %v", got, err)
	}
}

func TestHistoryHoldsNoSecret(t *testing.T) {
	for line, want := range map[string]bool{
		"auth pw": true, "HELLO 3 AUTH u pw": true, "config set RequirePass pw": true, "CONFIG SET masterauth pw": true,
		"ACL SETUSER u >pw": true, "MIGRATE h 1 k 0 1 AUTH2 u pw": true, "CONFIG SET hz 10": false, "GET password": false,
	} {
		if holdsSecret(strings.Fields(line)) != want {
			t.Errorf("%s: want %t", line, want)
		}
	}
}

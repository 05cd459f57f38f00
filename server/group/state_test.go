package group

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/replication"
	"redkite.dev/redkite/server/topology"
)

func TestStateIsKeptAndPrivate(t *testing.T) {
	dir := t.TempDir()
	if f, err := openState(dir); f != nil || err != nil {
		t.Fatalf("an empty directory gave %v, %v", f, err)
	}
	created, err := createState(dir, state{ID: 1<<64 - 1, Charter: bus.Charter{Group: topology.Group{ID: 7}, Secret: []byte{0, 255}}})
	if err == nil {
		err = created.update(func(s *state) { s.Ceiling, s.Streams[0] = new(int64), "stream" })
	}
	if err != nil {
		t.Fatal(err)
	}
	if opened, err := openState(dir); err != nil || !reflect.DeepEqual(opened.current(), created.current()) {
		t.Errorf("%+v came back as %+v, %v", created.current(), opened, err)
	}
	if info, err := os.Stat(filepath.Join(dir, stateDir)); err != nil || info.Mode().Perm()&0o077 != 0 {
		t.Errorf("others can read the secret: %v, %v", info, err)
	}
}

func TestAddressFollowsTheSettings(t *testing.T) {
	bound := state{Address: "[::1]:9000", Port: 7000} // as through a proxy
	for want, settings := range map[string]*config.Settings{
		"[::1]:9000":    {Port: 7000},
		"[::1]:7001":    {Port: 7001},
		"shop.test:100": {Port: 7001, ReplicaAnnounceIP: "shop.test", ReplicaAnnouncePort: 100},
	} {
		if got, err := bound.address(settings); got != want || err != nil {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	}
}

func TestStateThatCannotBeUsed(t *testing.T) {
	for text, want := range map[string]string{
		`{"Format": 2, "ID": "another type"}`: "format 2",
		`{"Format": 1, "ID"`:                  "end of JSON",
		`{}`:                                  "lacks",
		`{"Format": 1, "ID": 1, "Charter": {"Group": {"ID": 1}, "Secret": "AA=="}, "Topology": "AAAAAAAA"}`: "checksum",
	} {
		if _, err := parseState([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestDataThatCannotBePlacedCountsForNothing(t *testing.T) {
	in := func(id string) replication.Position {
		return replication.Position{End: 100, History: journal.History{ID: id}, Resumable: id != ""}
	}
	member := state{Topology: []byte("record"), Streams: [2]string{"new", "parent"}}
	cut := member
	cut.Ceiling = new(int64(40))
	const none = -1
	for name, c := range map[string]struct {
		saved         state
		at            replication.Position
		logged, empty bool
		want          int64
	}{
		"a founder with data":              {state{}, in(""), false, false, none},
		"an empty server":                  {state{}, in(""), true, true, 0},
		"a log":                            {member, in("newer"), true, false, none},
		"a log that was cut":               {cut, in("new"), true, false, 40},
		"a log that has lost its stream":   {member, in(""), true, false, 0},
		"a snapshot of the group's":        {member, in("parent"), false, false, none},
		"a snapshot from before the group": {member, in("foreign"), false, false, 0},
	} {
		got := int64(none)
		if ceiling := firstCeiling(c.saved, c.at, c.logged, c.empty); ceiling != nil {
			got = *ceiling
		}
		if got != c.want {
			t.Errorf("%s: the ceiling is %d, want %d", name, got, c.want)
		}
	}
}

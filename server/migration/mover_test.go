package migration

import (
	"log/slog"
	"testing"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/command/conncmd"
	"redkite.dev/redkite/server/command/stringcmd"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/topology"
	"redkite.dev/redkite/server/tracking"
)

func newEngine(t *testing.T) *command.Engine {
	store := config.NewStore(config.Default())
	ks := keyspace.New(store, journal.New())
	t.Cleanup(ks.Close)
	e := command.NewEngine(store, ks)
	if err := e.Declare(stringcmd.Family(), conncmd.Family(tracking.New(e))); err != nil {
		t.Fatal(err)
	}
	return e
}

// A key can be written to another database just as its server enters cluster mode, and expire during a move.
func TestTheTailHasOnlyTheWritesOfDatabaseZero(t *testing.T) {
	e := newEngine(t)
	j, other, own := e.Keyspace.Journal(), resp.AppendCommand(nil, "GETDEL", "k"), resp.AppendCommand(nil, "SET", "k", "v")
	j.Append(3, 3, other)
	tail, err := newTail(e, SlotSet(topology.AllSlots()))
	if err != nil {
		t.Fatal(err)
	}
	tail.admit(int(keyspace.Slot([]byte("k")))%keyspace.Partitions, j.End())
	j.Append(3, 3, other)
	j.Append(0, 0, own)
	j.Append(3, 3, other)
	var sent string
	if err := tail.drain(func(commands []byte) error { sent = string(commands); return nil }); err != nil || sent != string(own) {
		t.Errorf("it sent %q, %v", sent, err)
	}
}

func TestAMoveInAnEarlierClusterEndsNoneInThisOne(t *testing.T) {
	m := New(newEngine(t), nil, nil, slog.New(slog.DiscardHandler))
	in := func(group uint64, move *topology.Move) View {
		own := &topology.Shard{ID: 1, Move: move}
		return View{Map: &topology.Map{Record: topology.Record{Group: topology.Group{ID: group}}}, Own: own, Leading: true, Ready: true}
	}
	m.Show(in(1, &topology.Move{ID: 100, From: 2, To: 1, Slots: topology.AllSlots()}))
	for group, want := range map[uint64]string{1: "the move is over", 2: "it has not heard of the move"} {
		m.Show(in(group, nil))
		if _, err := m.awaitImport(5, 7, 0); err == nil || err.Error() != want {
			t.Errorf("in group %d: %v, want %q", group, err, want)
		}
	}
}

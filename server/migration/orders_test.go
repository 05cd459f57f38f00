package migration

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"redkite.dev/redkite/server/topology"
)

// A refuser is a group whose record is ahead of the Mover's view.
type refuser struct {
	Group
	refusal error
}

func (r refuser) Submit(topology.Entry) error { return r.refusal }

// viewWith is that of shard 1 of two, with one of them owning slot 7, or with 0 neither.
func viewWith(owner topology.ShardID) View {
	shards := []*topology.Shard{{ID: 1}, {ID: 2}}
	if owner != 0 {
		shards[owner-1].Slots = topology.Slots{{First: 7, Last: 7}}
	}
	return View{Map: &topology.Map{Record: topology.Record{Shards: shards}}, Own: shards[0], Leading: true}
}

func TestARefusalIsBelievedOnlyOnceTheViewHasCaughtUp(t *testing.T) {
	refusal, engine := errors.New("refused"), newEngine(t)
	for name, c := range map[string]struct {
		before, after topology.ShardID
		order         func(*Mover) error
	}{
		"taking a slot": {2, 1, func(m *Mover) error { return m.moveSlot(context.Background(), 2, 1, 7) }},
		"giving a slot": {1, 2, func(m *Mover) error { return m.moveSlot(context.Background(), 1, 2, 7) }},
		"assigning one": {0, 1, func(m *Mover) error { return m.assign(context.Background(), 7) }},
		"importing": {2, 1, func(m *Mover) error {
			_, err := m.start(context.Background(), false, 2, 1, topology.Slots{{First: 7, Last: 7}})
			return err
		}},
	} {
		for lag, want := range map[time.Duration]error{catchUp / 2: nil, 2 * catchUp: refusal} {
			synctest.Test(t, func(t *testing.T) {
				m := &Mover{engine: engine, group: refuser{refusal: refusal}, log: slog.New(slog.DiscardHandler), changed: make(chan struct{})}
				m.Show(viewWith(c.before))
				defer time.AfterFunc(lag, func() { m.Show(viewWith(c.after)) }).Stop()
				if err := c.order(m); !errors.Is(err, want) {
					t.Errorf("%s with a lag of %v: got %v, want %v", name, lag, err, want)
				}
			})
		}
	}
}

package migration

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"redkite.dev/redkite/server/topology"
)

const (
	// orderPatience is how long the voters have to take an order up.
	orderPatience = 10 * time.Second
	orderAgain    = 200 * time.Millisecond
	// catchUp is how long a view may lag what the voters have agreed, and what other nodes have told a client.
	catchUp = time.Second
)

var errNoCluster = errors.New("this node is in no cluster")

func (m *Mover) latestTasks() []*task {
	m.mu.Lock()
	defer m.mu.Unlock()
	tasks := slices.Clone(m.tasks)
	slices.Reverse(tasks)
	return tasks
}

// order submits what next returns for each new view, until that is done. An order that has to wait for another
// move does so if it is patient. Any other refusal is believed only if it lasts while the view catches up: the
// order may just have been carried out, or have become possible.
func (m *Mover) order(ctx context.Context, patient bool, next func(View) (e topology.Entry, done bool, err error)) error {
	var last topology.Version
	var sent, refused time.Time
	for expires := time.Now().Add(orderPatience); time.Now().Before(expires); {
		v, changed := m.current()
		if v.Map == nil {
			return errNoCluster
		}
		e, done, err := next(v)
		if done {
			return err
		}
		if err == nil && e.Change != nil && (e.Version != last || time.Since(sent) >= orderAgain) {
			if err = m.group.Submit(e); err == nil {
				last, sent = e.Version, time.Now()
			}
		}
		switch {
		case err == nil:
			refused = time.Time{}
		case patient && errors.Is(err, topology.ErrMoving):
			refused, expires = time.Time{}, time.Now().Add(orderPatience)
		case refused.IsZero():
			refused = time.Now()
		case time.Since(refused) >= catchUp:
			return err
		}
		select {
		case <-changed:
		case <-time.After(orderAgain):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return errors.New("the voters have not taken the order up in time; it may still take effect")
}

// start returns this server's task in a move of some slots, which it orders unless that is open already. If the
// slots have got there meanwhile, the task is the one that took them, or nil.
func (m *Mover) start(ctx context.Context, patient bool, from, to topology.ShardID, slots topology.Slots) (started *task, err error) {
	earlier := slices.DeleteFunc(m.latestTasks(), func(t *task) bool { return t.ctx.Err() == nil })
	matches := func(move *topology.Move) bool {
		return move != nil && move.From == from && move.To == to && len(slots.Minus(move.Slots)) == 0
	}
	err = m.order(ctx, patient, func(v View) (e topology.Entry, done bool, err error) {
		target := v.Map.Shard(to)
		arrived := target != nil && len(slots.Minus(target.Slots)) == 0
		for _, t := range m.latestTasks() {
			if matches(&t.move) && (!slices.Contains(earlier, t) || arrived && t.status().State == stateCompleted) {
				started = t
				return e, true, nil
			}
		}
		switch source := v.Map.Shard(from); {
		case arrived:
			done = true
		case source == nil:
			err = errors.New("the source has left the cluster")
		case !v.Leading:
			err = errors.New("this node no longer leads its shard")
		case !matches(v.Own.Move):
			e = topology.Entry{Shard: from, Version: source.Version, Change: &topology.BeginMove{To: to, Slots: slots}}
		}
		return e, done, err
	})
	return started, err
}

// moveSlot returns when a slot has moved.
func (m *Mover) moveSlot(ctx context.Context, from, to topology.ShardID, slot int) error {
	t, err := m.start(ctx, true, from, to, topology.Slots{{First: slot, Last: slot}})
	if t == nil {
		return err
	}
	select {
	case <-t.ctx.Done():
	case <-ctx.Done():
		return ctx.Err()
	}
	if failure := t.status().Failure; failure != nil {
		return fmt.Errorf("slot %d was not moved: %w", slot, failure)
	}
	return nil
}

// assign gives this server's shard a slot that has no owner.
func (m *Mover) assign(ctx context.Context, slot int) error {
	slots := topology.Slots{{First: slot, Last: slot}}
	return m.order(ctx, true, func(v View) (e topology.Entry, done bool, err error) {
		if !m.Dropping(slots) {
			e = topology.Entry{Shard: v.Own.ID, Version: v.Own.Version, Change: &topology.Assign{Slots: slots}}
		}
		return e, v.Own.Slots.Has(slot), nil
	})
}

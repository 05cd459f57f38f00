package voter

import (
	"context"
	"errors"
	"time"

	"redkite.dev/redkite/server/topology"
)

// RepeatEvery is how often an order is given until the record shows it, since any may be lost.
const RepeatEvery = 250 * time.Millisecond

// ErrNoGroup ends a wait on a voter that is in no group.
var ErrNoGroup = errors.New("this voter is in no group")

// Give carries out the actions of an order, and returns why it was refused.
func (r *Runtime) Give(actions topology.VoterActions, refusal error) error {
	r.carryOut(actions)
	return refusal
}

// Submit orders a change of a shard as it is now.
func (r *Runtime) Submit(shard *topology.Shard, change topology.Change) error {
	return r.Give(r.voter.Submit(r.Now(), topology.Entry{Shard: shard.ID, Version: shard.Version, Change: change}))
}

// Until takes the lock and calls step: at once, when the record, the leader or a member's health changes, and
// every RepeatEvery, until it is done or fails. A step gives its order unless the record shows it already.
// The errors that only mean "not now" do not end it.
func (r *Runtime) Until(ctx context.Context, step func() (done bool, err error)) error {
	ticker := time.NewTicker(RepeatEvery)
	defer ticker.Stop()
	for {
		done, err, changed := false, ErrNoGroup, (<-chan struct{})(nil)
		r.Drive(func() {
			changed = r.changed
			done, err = step()
		})
		if done || err != nil && !errors.Is(err, topology.ErrBusy) && !errors.Is(err, topology.ErrStale) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-changed:
		case <-ticker.C:
		}
	}
}

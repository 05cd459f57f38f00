package voter

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/managed"
	"redkite.dev/redkite/server/topology"
)

// maxWait bounds a Watch.
const maxWait = 5 * time.Minute

func (r *Runtime) watch(ctx context.Context, request admin.WatchRequest) (shown admin.Topology, err error) {
	ctx, cancel := context.WithTimeout(ctx, min(request.Wait, maxWait))
	defer cancel()
	err = r.Until(ctx, func() (done bool, err error) {
		shown, err = r.topology()
		return shown.Revision != request.Revision, err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return shown, nil
	} else if errors.Is(err, ErrNoGroup) {
		return shown, admin.TryAgain.Errorf("%v", err)
	}
	return shown, err
}

func (r *Runtime) topology() (admin.Topology, error) {
	record := r.Record()
	if len(record.Peers) == 0 {
		return admin.Topology{}, admin.TryAgain.Errorf("this voter waits for the others to admit it")
	}
	shown := admin.Topology{Group: admin.Group(record.Group)}
	for _, peer := range record.Peers {
		contact, name := r.Contact(peer), managed.Name(peer.Name)
		shown.Voters = append(shown.Voters, admin.Voter{Name: name, Learner: peer.Learner, Down: contact.Refused || contact.Silence > topology.DefaultDownAfter})
		if peer.ID == r.Leader() {
			shown.Leader = name
		}
	}
	slices.SortStableFunc(shown.Voters, func(a, b admin.Voter) int { return cmp.Compare(a.Name, b.Name) })
	for _, shard := range record.Shards {
		shown.Shards = append(shown.Shards, r.showShard(shard))
		if move := shard.Move; move != nil && move.From == shard.ID {
			shown.Moves = append(shown.Moves, admin.Move{From: managed.Index(move.From), To: managed.Index(move.To), Slots: managed.ShowSlots(move.Slots)})
		}
	}
	encoded, err := json.Marshal(shown)
	shown.Revision = fmt.Sprintf("%.12x", sha256.Sum256(encoded))
	for i, shard := range record.Shards { // only now, since they are no part of the revision
		for j, member := range shown.Shards[i].Members {
			shown.Shards[i].Members[j].Offset = max(r.voter.Position(seatNamed(shard, member.Name).ID).Offset-1, 0)
		}
	}
	return shown, err
}

func (r *Runtime) showShard(shard *topology.Shard) admin.Shard {
	shown := managed.ShowShard(shard)
	for i, member := range shown.Members {
		shown.Members[i].Down = r.voter.Down(seatNamed(shard, member.Name).ID)
	}
	for _, id := range r.voter.Awaited(shard.ID) {
		if address := r.book[id].Name; address != "" {
			shown.Awaited = append(shown.Awaited, managed.Name(address))
		} else if !managed.Unfounded(shard) {
			shown.Awaited = append(shown.Awaited, fmt.Sprintf("%x", uint64(id)))
		}
	}
	return shown
}

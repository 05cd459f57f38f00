// Package transfer carries out the parts of a RedisCluster that move its data in and out: bootstrap, a
// restore in place, and the archive. It runs between a plan and that plan's orders, and amends both.
//
// What the members have stored decides, and the status only remembers, so a resource that is applied again
// neither repeats a load nor serves half of one.
//
// # Invariants
//
//   - No member is told to load until every member refuses clients, and has saved what it is to lose.
//   - No member is released until every shard has loaded the slots that it has now.
//   - A bootstrap never replaces a key.
//   - A resource reads only Secrets and backups of its own namespace.
package transfer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/plan"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/topology"
)

// Server is a data server or a voter that has answered.
type Server struct {
	admin.Conn
	Pod      string
	Shard    int // negative for a voter
	Process  *admin.Process
	Topology *admin.Topology
}

// A member is a data server and its part in the latest load.
type member struct {
	Server
	load admin.LoadState
	err  error // of the last call
}

func (m *member) heldFor(id string) bool { return m.load.ID == id && m.load.Stage != admin.Released }
func (m *member) released(id string) bool {
	return m.load.ID == id && m.load.Stage == admin.Released
}

// A pass is one reconcile's work.
type pass struct {
	reader  client.Reader
	cluster *redkitev1.RedisCluster
	*plan.Plan
	members []*member
	group   *admin.Topology // the leader's
	// sound says that the cluster is as its spec has it, and every member answers.
	sound bool
}

// Advance takes a cluster's loads and its archive one step on.
func Advance(ctx context.Context, reader client.Reader, cluster *redkitev1.RedisCluster, servers []Server, outcome *plan.Plan) {
	p := &pass{reader: reader, cluster: cluster, Plan: outcome}
	for _, s := range servers {
		if s.Shard >= 0 {
			if s.Process.Data == nil { // of a release that has no Ops
				s.Process = &admin.Process{Standing: s.Process.Standing, Data: &admin.Data{}}
			}
			p.members = append(p.members, &member{Server: s})
		} else if s.Topology != nil && s.Topology.Leader == s.Process.Name {
			p.group = s.Topology
		}
	}
	err := each(ctx, p.members, func(ctx context.Context, m *member) (err error) {
		m.load, err = admin.DescribeLoad.Call(ctx, m, admin.None{})
		return err
	})
	p.sound = err == nil && outcome.Verdict.Condition == redkitev1.ConditionReady
	if verdict := p.advanceLoads(ctx, err); verdict != nil {
		// A cluster that cannot serve for another reason says that first.
		if now := outcome.Verdict.Condition; now == redkitev1.ConditionReady || now == redkitev1.ConditionReconciling && verdict.Condition == redkitev1.ConditionStalled {
			outcome.Verdict = *verdict
		}
	}
	p.keepArchive(ctx)
}

// each makes a call on members side by side, and returns the first failure.
func each(ctx context.Context, members []*member, call func(context.Context, *member) error) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var calls errgroup.Group
	calls.SetLimit(64)
	for _, m := range members {
		calls.Go(func() error {
			if m.err = call(ctx, m); m.err != nil {
				return fmt.Errorf("pod %s: %w", m.Pod, m.err)
			}
			return nil
		})
	}
	return calls.Wait()
}

// those returns the members that match, of those that gave their last answer.
func (p *pass) those(matches func(*member) bool) []*member {
	return slices.DeleteFunc(slices.Clone(p.members), func(m *member) bool { return m.err != nil || !matches(m) })
}

func (p *pass) some(matches func(*member) bool) bool { return len(p.those(matches)) > 0 }

var errUnsettled = errors.New("the shards are not all open, or slots are moving")

// primaries returns each shard's primary and slots, if they hold all slots and none is about to move.
func (p *pass) primaries() (map[*member][]admin.SlotRange, error) {
	spec := &p.cluster.Spec
	if p.Status.Mode != spec.EffectiveMode() || p.Status.Resharding != nil {
		return nil, errUnsettled
	}
	all := []admin.SlotRange{{First: 0, Last: topology.SlotCount - 1}}
	if p.Status.Mode == redkitev1.ModeStandalone {
		lone := p.those(func(m *member) bool {
			return m.Process.Standing == admin.Standalone && m.Process.Data.Role == admin.Primary
		})
		if len(lone) != 1 {
			return nil, errUnsettled
		}
		return map[*member][]admin.SlotRange{lone[0]: all}, nil
	}
	if p.group == nil || len(p.group.Moves) > 0 || len(p.group.Shards) != spec.ShardCount() {
		return nil, errUnsettled
	}
	primaries, slots := map[*member][]admin.SlotRange{}, 0
	for _, shard := range p.group.Shards {
		leading := p.those(func(m *member) bool { return m.Process.Name == shard.Primary && m.Process.Data.Role == admin.Primary })
		if len(leading) != 1 {
			return nil, fmt.Errorf("shard %d has no primary", shard.Index)
		}
		if primaries[leading[0]] = all; shard.Clustered {
			primaries[leading[0]] = shard.Slots
		}
		for _, r := range primaries[leading[0]] {
			slots += r.Last - r.First + 1
		}
	}
	if slots != topology.SlotCount {
		return nil, errUnsettled
	}
	return primaries, nil
}

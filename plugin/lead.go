package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/plugin/picture"
	"redkite.dev/redkite/plugin/reach"
	"redkite.dev/redkite/server/admin"
)

const leadTime = 2 * time.Minute

// succession is the result of switchover and promote.
type succession struct {
	Shard int    `json:"shard"`
	From  string `json:"from,omitempty"`
	To    string `json:"to"`
	// Abandoned were in sync, and are taken out of the shard.
	Abandoned []string `json:"abandoned,omitempty"`
}

var (
	errAlone    = errors.New("a standalone server has no replica: set spec.mode to sentinel for some")
	errNoLeader = errors.New("no sentinel that answers leads, so none can take the order: see `kubectl redkite status`")
)

const anyShard = -1

func (p *program) switchover() *cobra.Command {
	command := &cobra.Command{
		Use:     "switchover CLUSTER [MEMBER]",
		Short:   "Have a primary hand over to a replica, with no write lost",
		Long:    "Has a shard's primary hand over to the named replica, or else to the one that is furthest. Its clients reconnect.",
		Example: "  kubectl redkite switchover shop\n  kubectl redkite switchover shop shop-shard-2-1\n  kubectl redkite switchover shop --shard 2",
	}
	shard := command.Flags().Uint16("shard", 0, "The shard's `number`, if there are several and no member is named")
	leave, limit := confirmation(command), declareTimeout(command, leadTime)
	return p.runs(command, 0, 1, func(ctx context.Context, c call) error {
		v, err := c.lookClosely(ctx)
		if err != nil {
			return err
		}
		index := anyShard
		if command.Flags().Changed("shard") {
			index = int(*shard)
		}
		next, err := planSwitchover(v.Report, index, c.member())
		if err != nil {
			return err
		} else if next.From == next.To {
			return finish(c, next, "%s already leads shard %d", next.To, next.Shard)
		}
		if v.OperatorDown && v.Mode != v1.ModeCluster {
			plan := fmt.Sprintf("The operator is down, so Service %s will not follow the new primary. Only clients that ask the sentinels will be served.", c.cluster)
			if err := c.obtain(leave, plan); err != nil {
				return err
			}
		}
		if err := c.install(ctx, limit, v, admin.Switchover, next); err != nil {
			return err
		}
		return finish(c, next, "%s now leads shard %d, in place of %s", next.To, next.Shard, next.From)
	})
}

func planSwitchover(r *picture.Report, index int, name string) (succession, error) {
	if r.Mode == v1.ModeStandalone {
		return succession{}, errAlone
	}
	to, shard := r.Member(name)
	at := slices.IndexFunc(r.Shards, func(s picture.Shard) bool { return s.Index == index || index == anyShard && len(r.Shards) == 1 })
	switch {
	case name != "" && to == nil:
		return succession{}, noMember(r, name)
	case to != nil && index != anyShard && index != shard.Index:
		return succession{}, misused.errorf("%s is in shard %d, not %d", name, shard.Index, index)
	case to == nil && index == anyShard && at < 0:
		return succession{}, misused.errorf("%s has %d shards: name a member, or give --shard", r.Name, len(r.Shards))
	case to == nil && at < 0:
		return succession{}, misused.errorf("%s has no shard %d", r.Name, index)
	case to == nil:
		shard = &r.Shards[at]
		to = picture.Furthest(shard.Those(func(m picture.Member) bool { return m.State == picture.InSync }))
	}
	switch {
	case shard.Primary == "":
		return succession{}, fmt.Errorf("shard %d has no primary to hand over: see `%s`", shard.Index, r.Command("status"))
	case to == nil:
		return succession{}, fmt.Errorf("shard %d has no replica that is in sync", shard.Index)
	case to.State != picture.InSync && to.State != picture.Serving:
		return succession{}, fmt.Errorf("%s is %s, and only a replica that is in sync can take over", to.Name, to.State)
	case r.Leader == "":
		return succession{}, errNoLeader
	}
	return succession{Shard: shard.Index, From: shard.Primary, To: to.Name}, nil
}

func (p *program) promote() *cobra.Command {
	command := &cobra.Command{
		Use:   "promote CLUSTER MEMBER --accept-data-loss",
		Short: "Open a shard that is down with a member that may lack writes",
		Long: "Makes a member the primary of a shard that stays down because every member with all its writes is gone.\n" +
			"The writes that only those had are lost. Should one return, it sets its files aside and refills.",
	}
	leave, limit := acceptanceOfLoss(command), declareTimeout(command, leadTime)
	return p.runs(command, 1, 1, func(ctx context.Context, c call) error {
		v, err := c.lookClosely(ctx)
		if err != nil {
			return err
		}
		next, plan, err := planPromotion(v.Report, c.member())
		if err != nil {
			return err
		} else if next.From == next.To {
			return finish(c, next, "%s already leads shard %d", next.To, next.Shard)
		}
		if err := c.obtain(leave, plan); err != nil {
			return err
		}
		if err := c.install(ctx, limit, v, admin.Promote, next); err != nil {
			return err
		}
		return finish(c, next, "%s now leads shard %d", next.To, next.Shard)
	})
}

func planPromotion(r *picture.Report, name string) (next succession, plan string, err error) {
	to, shard := r.Member(name)
	switch {
	case r.Mode == v1.ModeStandalone:
		return next, "", errAlone
	case to == nil:
		return next, "", noMember(r, name)
	case shard.Primary == name:
		return succession{Shard: shard.Index, From: name, To: name}, "", nil
	case shard.Primary != "":
		return next, "", fmt.Errorf("shard %d is served by %s. To change that with no loss: %s", shard.Index, shard.Primary, r.Command("switchover", name))
	case to.Figures == nil || to.State == picture.Absent:
		return next, "", fmt.Errorf("%s is %s, and cannot lead", name, to.State)
	case r.Leader == "":
		return next, "", errNoLeader
	}
	next = succession{Shard: shard.Index, To: name}
	plan = fmt.Sprintf("%s will lead shard %d with the %s that it has. Every write that it lacks is lost.", name, shard.Index, picture.Count(to.Keys, "key"))
	for _, m := range shard.Members {
		switch {
		case m.Name == name:
		case m.InSync && (m.State == picture.Absent || m.State == picture.Damaged):
			next.Abandoned = append(next.Abandoned, m.Name)
			plan += fmt.Sprintf("\n%s was in sync and is %s. It is taken out of the shard; should it return, it sets its files aside and refills.", m.Name, m.State)
			if m.State == picture.Damaged {
				plan += " A repair may lose less: " + r.Command("repair", m.Name)
			}
		case m.InSync && m.Figures == nil:
			return next, "", fmt.Errorf("%s was in sync and is %s, so the shard may yet open with nothing lost", m.Name, m.State)
		case m.InSync && m.HasData() && (!to.InSync || m.Offset > to.Offset):
			return next, "", fmt.Errorf("%s was in sync and runs, so it has more than %s: promote that one", m.Name, name)
		case m.HasData() && m.Offset > to.Offset:
			plan += fmt.Sprintf("\n%s has come %s further, with %s: promoting it may lose less.", m.Name, picture.Bytes(m.Offset-to.Offset), picture.Count(m.Keys, "key"))
		}
	}
	return next, plan, nil
}

// seatName is a pod's name in its group.
func (v view) seatName(pod string) string {
	return objects.Names(v.Name).MemberName(pod, v.Host)
}

// install gives an order until the sentinels have carried it out, and waits until the Services have followed.
func (c call) install(ctx context.Context, limit *patience, v view, op admin.Op[admin.MemberOrder, admin.None], next succession) error {
	give := func(ctx context.Context, op admin.Op[admin.MemberOrder, admin.None], pod string) error {
		_, err := reach.Call(ctx, v.servers, v.Leader, op, admin.MemberOrder{Shard: next.Shard, Member: v.seatName(pod)})
		return err
	}
	tried, ordered, fresh := false, false, true
	return c.follow(ctx, limit, func(ctx context.Context) (_ step, err error) {
		if !fresh {
			if v, err = c.lookClosely(ctx); err != nil {
				return step{}, err
			}
		}
		fresh = false
		_, shard := v.Member(next.To)
		switch {
		case shard == nil:
			return step{}, noMember(v.Report, next.To)
		case shard.Primary == next.To && !objects.Serving(v.seen.Pods[next.To]):
			return step{stage: "Waiting for Kubernetes to see that " + next.To + " is ready"}, nil
		case shard.Primary == next.To:
			labelled := v.seen.Pods[next.To].Labels[v1.RoleLabel] == v1.RolePrimary
			return step{over: labelled || v.OperatorDown, stage: "Waiting for the operator to move the Services"}, nil
		case shard.Primary != "" && shard.Primary != next.From:
			return step{}, fmt.Errorf("%s has taken over shard %d meanwhile", shard.Primary, next.Shard)
		case v.Leader == "" && !ordered:
			return step{stage: "Waiting for the sentinels to choose a leader", unbegun: !tried}, nil
		case !ordered:
			tried = true
			for _, pod := range next.Abandoned {
				if err := give(ctx, admin.Retire, pod); err != nil {
					return step{}, fmt.Errorf("taking %s out of the shard: %w", pod, err)
				}
			}
			err = give(ctx, op, next.To)
			ordered = err == nil
		}
		return step{stage: "Waiting for " + next.To + " to serve"}, err
	})
}

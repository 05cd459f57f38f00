package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/plugin/picture"
	"redkite.dev/redkite/plugin/reach"
	"redkite.dev/redkite/server/admin"
)

// repaired is the result of repair.
type repaired struct {
	Member string       `json:"member"`
	Damage admin.Damage `json:"damage"`
	// Kept are the files, in the member's volume, with what was cut off.
	Kept []string `json:"kept,omitempty"`
	Keys int64    `json:"keys"`
}

func (p *program) repair() *cobra.Command {
	command := &cobra.Command{
		Use:   "repair CLUSTER [MEMBER] --accept-data-loss",
		Short: "Load what precedes the damage in a member's log",
		Long: "For a member that stays unready because its log is damaged, and whose data no other member has.\n" +
			"It cuts the log at the damage and loads the rest. What is cut off stays in the volume.",
	}
	empty := command.Flags().Bool("start-empty", false, "Where nothing can be loaded, set all the files aside and start with no data")
	leave, limit := acceptanceOfLoss(command), declareTimeout(command, 0)
	return p.runs(command, 0, 1, func(ctx context.Context, c call) error {
		v, err := c.lookClosely(ctx)
		if err != nil {
			return err
		}
		member, shard, err := chooseDamaged(v.Report, c.member())
		if err != nil {
			return err
		}
		result, run := repaired{Member: member.Name}, v.seen.Servers[member.Name].Process.RunID
		if result.Damage, err = reach.Call(ctx, v.servers, member.Name, admin.DescribeDamage, admin.None{}); err != nil {
			return fmt.Errorf("%s: %w", member.Name, err)
		}
		plan, err := planRepair(member.Name, shard, result.Damage, *empty)
		if err != nil {
			return err
		}
		if err := c.obtain(leave, plan); err != nil {
			return err
		}
		if result.Damage.Repairable {
			result.Kept, err = reach.Call(ctx, v.servers, member.Name, admin.Repair, admin.RepairOrder{RunID: run})
		} else {
			_, err = reach.Call(ctx, v.servers, member.Name, admin.SetAside, admin.SetAsideOrder{RunID: run})
		}
		if err != nil {
			return fmt.Errorf("%s: %w", member.Name, err)
		}
		err = c.follow(ctx, limit, func(ctx context.Context) (_ step, err error) {
			if v, err = c.look(ctx); err != nil {
				return step{}, err
			}
			return v.recovery(member.Name, run)
		})
		if err != nil {
			return err
		}
		member, shard = v.Member(member.Name)
		result.Keys = member.Keys
		text := fmt.Sprintf("%s has loaded %s. ", member.Name, picture.Count(result.Keys, "key"))
		if result.Damage.Membership {
			text += "The damaged file is now " + strings.Join(result.Kept, ", ")
		} else if len(result.Kept) > 0 {
			text += "What was cut off is in " + strings.Join(result.Kept, ", ")
		} else {
			text += "Its old files are in a directory named set-aside-DATE-TIME in its volume"
		}
		if shard.Primary == "" {
			text += fmt.Sprintf("\nShard %d does not serve yet. For what it needs: %s", shard.Index, v.Command("status"))
		}
		return finish(c, result, "%s", text)
	})
}

func chooseDamaged(r *picture.Report, name string) (*picture.Member, *picture.Shard, error) {
	if name == "" {
		var damaged []picture.Member
		for _, shard := range r.Shards {
			damaged = append(damaged, shard.Those(func(m picture.Member) bool { return m.State == picture.Damaged })...)
		}
		if len(damaged) == 0 {
			return nil, nil, errors.New("no member that answers is damaged")
		} else if len(damaged) > 1 {
			return nil, nil, misused.errorf("%s are damaged: name each in turn without --accept-data-loss, and repair the one of a shard that loses least", picture.Names(damaged))
		}
		name = damaged[0].Name
	}
	member, shard := r.Member(name)
	switch {
	case member == nil:
		return nil, nil, noMember(r, name)
	case member.State != picture.Damaged:
		return nil, nil, fmt.Errorf("%s is %s, not damaged", name, member.State)
	case shard.OtherCopy(name) != nil:
		return nil, nil, fmt.Errorf("%s has every write, so %s needs no repair: it sets its files aside and refills", shard.OtherCopy(name).Name, name)
	}
	return member, shard, nil
}

func planRepair(name string, shard *picture.Shard, damage admin.Damage, empty bool) (string, error) {
	plan := fmt.Sprintf("On %s, %s is damaged at offset %d: %s.\n", name, damage.File, damage.Offset, damage.Cause)
	switch {
	case damage.Repairable && empty:
		return "", misused.errorf("%sWhat precedes that can be loaded: leave out --start-empty", plan)
	case damage.Membership:
		plan = fmt.Sprintf("On %s, %s.\nIts data is not touched. A repair moves that file aside, and the member takes its seat again with all that it has.", name, damage.Cause)
	case damage.Repairable:
		plan += fmt.Sprintf("A repair loads the %s before that, and loses every write from there on: about %s, %s. They are kept in the volume, in files named *.cut.",
			picture.Bytes(damage.KeptBytes), picture.Count(damage.LostCommands, "command"), picture.Bytes(damage.LostBytes))
	case empty:
		plan += "All of its data is lost. Its files are set aside in the volume, and it starts with none."
	default:
		return "", fmt.Errorf("%sNothing before that can be loaded alone. To set all its files aside, so that a backup can be restored, add --start-empty", plan)
	}
	for _, other := range shard.Those(func(m picture.Member) bool { return m.Name != name }) {
		if other.InSync {
			plan += fmt.Sprintf("\n%s was in sync and is %s: it may have more.", other.Name, other.State)
		} else if other.HasData() {
			plan += fmt.Sprintf("\n%s was not in sync, and has %s. It can be promoted in place of a repair.", other.Name, picture.Count(other.Keys, "key"))
		}
	}
	return plan, nil
}

// recovery is over once another run of the member has loaded, and its shard serves or needs more than time.
func (v view) recovery(name, repairedRun string) (step, error) {
	member, shard := v.Member(name)
	switch process := v.seen.Servers[name].Process; {
	case member == nil:
		return step{}, noMember(v.Report, name)
	case process == nil || process.RunID == repairedRun:
		return step{stage: "Waiting for " + name + " to restart"}, nil
	case member.State == picture.Damaged:
		return step{}, fmt.Errorf("%s still %s", name, member.Cause)
	case member.Figures == nil:
		info := v.seen.Servers[name]
		return step{stage: name + " is loading", done: info.Number("loading_loaded_bytes"), total: info.Number("loading_total_bytes")}, nil
	}
	missing := shard.Those(func(m picture.Member) bool { return m.InSync && m.State == picture.Absent })
	stuck := len(missing) > 0 || v.Mode != v1.ModeStandalone && (member.Blank || !member.InSync || v.Leader == "")
	return step{over: shard.Primary != "" || stuck, stage: fmt.Sprintf("Waiting for shard %d to open", shard.Index)}, nil
}

package backup

import (
	"fmt"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/topology"
)

// ParseSlots returns the set that some ranges make.
func ParseSlots(ranges []admin.SlotRange) (topology.Slots, error) {
	converted := make([]topology.SlotRange, len(ranges))
	for i, r := range ranges {
		converted[i] = topology.SlotRange(r)
	}
	return topology.NewSlots(converted...)
}

// ownedSlots returns those of a Router's shard. With no Router, that is all.
func ownedSlots(router command.Router) []admin.SlotRange {
	owned := []admin.SlotRange{}
	for slot := range topology.SlotCount {
		switch last := len(owned) - 1; {
		case router != nil && !router.Owns(slot):
		case last >= 0 && owned[last].Last == slot-1:
			owned[last].Last = slot
		default:
			owned = append(owned, admin.SlotRange{First: slot, Last: slot})
		}
	}
	return owned
}

// A coverage collects the slots of several shards, which should hold every slot once.
type coverage struct{ once, twice topology.Slots }

func (c *coverage) add(slots topology.Slots) {
	c.once, c.twice = c.once.Union(slots), c.twice.Union(c.once.Intersect(slots))
}

func (c *coverage) check() error {
	if missing := topology.AllSlots().Minus(c.once); len(missing) > 0 {
		return fmt.Errorf("no shard has the slots %.100s", missing)
	}
	if len(c.twice) > 0 {
		return fmt.Errorf("two shards have the slots %.100s", c.twice)
	}
	return nil
}

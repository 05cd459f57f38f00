package cluster

import (
	"slices"

	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/topology"
)

// ParseSlots reads single slots, or with a width of 2 their ranges.
func ParseSlots(args [][]byte, width int) (topology.Slots, error) {
	numbers := make([]int, len(args))
	for i, arg := range args {
		slot, ok := numeric.ParseInt(arg)
		if !ok || slot < 0 || slot >= keyspace.Slots {
			return nil, resp.Error("ERR Invalid or out of range slot")
		}
		numbers[i] = int(slot)
	}
	var named [keyspace.Slots]bool
	var ranges topology.Slots
	for ends := range slices.Chunk(numbers, width) {
		r := topology.SlotRange{First: ends[0], Last: ends[len(ends)-1]}
		if r.First > r.Last {
			return nil, resp.Errorf("ERR start slot number %d is greater than end slot number %d", r.First, r.Last)
		}
		for slot := r.First; slot <= r.Last; slot++ {
			if named[slot] {
				return nil, resp.Errorf("ERR Slot %d specified multiple times", slot)
			}
			named[slot] = true
		}
		ranges = append(ranges, r)
	}
	return topology.NewSlots(ranges...)
}

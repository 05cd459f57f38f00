package config

// SlotStats is cluster-slot-stats-enabled.
type SlotStats uint8

// What is counted for each slot.
const (
	SlotStatsAll SlotStats = 1 << iota
	SlotStatsCPU
	SlotStatsNet
)

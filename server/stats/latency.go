package stats

import (
	"maps"
	"slices"
	"sync"
	"time"

	"redkite.dev/redkite/server/config"
)

const maxSpikes = 160

// Spike is the worst delay of one kind in one second.
type Spike struct {
	Second  int64 // Unix time
	Elapsed time.Duration
}

// Series is the latest spikes of one kind, oldest first, and the worst there ever was.
type Series struct {
	Spikes []Spike
	Worst  time.Duration
}

// LatencyMonitor keeps the delays that reach latency-monitor-threshold. The zero value is ready.
type LatencyMonitor struct {
	mu     sync.Mutex
	events map[string]Series
}

// Record notes that an event took this long, if the settings call that a spike.
func (m *LatencyMonitor) Record(event string, elapsed time.Duration, s *config.Settings) {
	if s.LatencyMonitorThreshold > 0 && elapsed >= s.LatencyMonitorThreshold {
		m.add(event, Spike{time.Now().Unix(), elapsed})
	}
}

func (m *LatencyMonitor) add(event string, spike Spike) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.events == nil {
		m.events = map[string]Series{}
	}
	series := m.events[event]
	kept := series.Spikes[max(len(series.Spikes)-maxSpikes+1, 0):]
	if last := len(kept) - 1; last >= 0 && kept[last].Second == spike.Second {
		spike.Elapsed, kept = max(spike.Elapsed, kept[last].Elapsed), kept[:last]
	}
	m.events[event] = Series{append(slices.Clone(kept), spike), max(series.Worst, spike.Elapsed)}
}

// Events returns every series by its event's name.
func (m *LatencyMonitor) Events() map[string]Series {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.events)
}

// Reset forgets some events, or with no names all, and returns how many there were.
func (m *LatencyMonitor) Reset(names ...string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := len(m.events)
	maps.DeleteFunc(m.events, func(name string, _ Series) bool { return len(names) == 0 || slices.Contains(names, name) })
	return before - len(m.events)
}

package stats

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"redkite.dev/redkite/server/config"
)

// SlowEntry is one slow command.
type SlowEntry struct {
	ID         int64
	At         time.Time
	Elapsed    time.Duration
	Args       []string
	Addr, Name string
}

// SlowLog keeps the latest slow commands. The zero value is ready.
type SlowLog struct {
	mu      sync.Mutex
	entries []SlowEntry // oldest first
	nextID  int64
}

// Add records a command, with its arguments cut as the settings say.
func (l *SlowLog) Add(entry SlowEntry, args [][]byte, s *config.Settings) {
	for i, arg := range args {
		if i == s.SlowlogEntryMaxArgc-1 && len(args) > s.SlowlogEntryMaxArgc {
			entry.Args = append(entry.Args, fmt.Sprintf("... (%d more arguments)", len(args)-i))
			break
		}
		if limit := s.SlowlogEntryMaxStringLen; len(arg) > limit {
			arg = fmt.Appendf(nil, "%s... (%d more bytes)", arg[:limit], len(arg)-limit)
		}
		entry.Args = append(entry.Args, string(arg))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	entry.ID, l.nextID = l.nextID, l.nextID+1
	l.entries = append(l.entries, entry)
	l.entries = l.entries[max(len(l.entries)-s.SlowlogMaxLen, 0):]
}

// Latest returns up to n entries, newest first.
func (l *SlowLog) Latest(n int) []SlowEntry {
	l.mu.Lock()
	defer l.mu.Unlock()
	latest := slices.Clone(l.entries[max(len(l.entries)-n, 0):])
	slices.Reverse(latest)
	return latest
}

// Len returns the number of entries.
func (l *SlowLog) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.entries)
}

// Reset drops the entries.
func (l *SlowLog) Reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = nil
}

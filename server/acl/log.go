package acl

import (
	"slices"
	"sync"
	"time"
)

// Context is where a denied command came from.
type Context string

// The contexts.
const (
	TopLevel      Context = "toplevel"
	InTransaction Context = "multi"
	InScript      Context = "lua"
)

const (
	// A denial joins an equal entry among the latest few, if that one is recent.
	groupAmong  = 10
	groupWithin = time.Minute
	// maxObjectLength keeps a refused huge key from staying in memory.
	maxObjectLength = 16 << 10
)

// Entry is one denial, or several equal ones.
type Entry struct {
	Denial
	Context          Context
	Client           string // the latest one's line of CLIENT LIST
	ID, Count        int64
	Created, Updated time.Time
}

// Log is ACL LOG, and the counts of denials. Its zero value is ready to use.
type Log struct {
	mu      sync.Mutex
	entries []Entry // oldest first
	nextID  int64
	counts  [reasons]int64
}

// Add records a denial, and keeps at most limit entries.
func (l *Log) Add(denial Denial, context Context, client string, limit int) {
	if len(denial.Object) > maxObjectLength {
		denial.Object = denial.Object[:maxObjectLength] + "..."
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.counts[denial.Reason]++
	now := time.Now()
	entry := Entry{Denial: denial, Context: context, ID: l.nextID, Created: now}
	for i := len(l.entries) - 1; i >= max(0, len(l.entries)-groupAmong); i-- {
		if old := l.entries[i]; old.Denial == denial && old.Context == context && now.Sub(old.Updated) <= groupWithin {
			entry, l.entries = old, slices.Delete(l.entries, i, i+1)
			break
		}
	}
	if entry.Count == 0 {
		l.nextID++
	}
	entry.Count++
	entry.Client, entry.Updated = client, now
	l.entries = append(l.entries, entry)
	l.entries = l.entries[max(0, len(l.entries)-limit):]
}

// Latest returns up to n entries, newest first.
func (l *Log) Latest(n int) []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	latest := slices.Clone(l.entries[len(l.entries)-min(max(n, 0), len(l.entries)):])
	slices.Reverse(latest)
	return latest
}

// Clear drops the entries, and keeps the counts.
func (l *Log) Clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = nil
}

// Count returns how many denials there have been for a reason.
func (l *Log) Count(reason Reason) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.counts[reason]
}

// ResetCounts zeroes the counts, and keeps the entries.
func (l *Log) ResetCounts() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.counts = [reasons]int64{}
}

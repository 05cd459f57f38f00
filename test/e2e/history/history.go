// Package history says which values a key may have, given what one client wrote to it and when.
//
// A key has at most one write in flight. No two writes set the same value, and "" stands for no key.
package history

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	// valueSize gives moves, copies and uploads enough to do that faults can meet them.
	valueSize  = 400
	keptFaults = 20
)

// Key is the writes to one key. Before the first it has the value of version 0.
type Key struct{ writes []write }

type write struct {
	sent, acknowledged time.Time
	deletes            bool
}

func (k Key) value(version int) string {
	if version > 0 && k.writes[version-1].deletes {
		return ""
	}
	return fmt.Sprintf("%-*d", valueSize, version)
}

// Latest is the value after every write so far.
func (k Key) Latest() string { return k.value(len(k.writes)) }

// Send notes a write, and returns its value.
func (k *Key) Send(now time.Time, deletes bool) string {
	k.writes = append(k.writes, write{sent: now, deletes: deletes})
	return k.Latest()
}

// Acknowledge notes the reply to the latest write.
func (k *Key) Acknowledge(now time.Time) { k.writes[len(k.writes)-1].acknowledged = now }

// Check returns an error unless the key may have had the value at some moment between two times.
func (k Key) Check(value string, from, to time.Time) error {
	var oldest, newest int
	for i, w := range k.writes {
		if !w.acknowledged.IsZero() && !w.acknowledged.After(from) {
			oldest = i + 1
		}
		if !w.sent.After(to) {
			newest = i + 1
		}
	}
	for version := oldest; version <= newest; version++ {
		if k.value(version) == value {
			return nil
		}
	}
	story := fmt.Sprintf("has %q, and should have a version from %d to %d", strings.TrimSpace(value), oldest, newest)
	for i := max(oldest-1, 0); i < min(newest+1, len(k.writes)); i++ {
		w := k.writes[i]
		story += fmt.Sprintf("; %d (a deletion: %t) was sent at %s and acknowledged at %s", i+1, w.deletes, w.sent.Format(time.StampMilli), w.acknowledged.Format(time.StampMilli))
	}
	return errors.New(story)
}

// Tally is what a client has seen of all its keys.
type Tally struct {
	// Writes were acknowledged, and include the Deletions.
	Writes, Deletions, Retries int
	LastError                  string
	// LongestGap is the longest that it took to read a key and write it.
	LongestGap   time.Duration
	LongestGapAt time.Time
	// Wrong counts the values that failed their check, and Faults describes the first few.
	Wrong  int
	Faults []string
}

// Count adds an acknowledged write.
func (t *Tally) Count(value string, began time.Time, took time.Duration) {
	if t.Writes++; value == "" {
		t.Deletions++
	}
	if took > t.LongestGap {
		t.LongestGap, t.LongestGapAt = took, began
	}
}

// Fault adds a failed check.
func (t *Tally) Fault(key string, err error) {
	if t.Wrong++; len(t.Faults) < keptFaults {
		t.Faults = append(t.Faults, key+" "+err.Error())
	}
}

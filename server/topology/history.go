package topology

import (
	"cmp"
	"slices"
)

// maxHistory bounds a History. A member that shares none of these epochs is refilled.
const maxHistory = 1024

// Log is how far a member's log has come, in offsets of the journal: Synced <= Written <= End.
// With no log on disk, all three are End.
type Log struct {
	End     int64 // in memory
	Written int64 // survives the process
	Synced  int64 // survives the machine
}

// Position orders the logs of a shard: one holds every acknowledged write that any lower one does.
type Position struct {
	Epoch  Epoch
	Offset int64
}

func (p Position) compare(q Position) int {
	return cmp.Or(cmp.Compare(p.Epoch, q.Epoch), cmp.Compare(p.Offset, q.Offset))
}

// History is where each epoch in a log began, oldest first. It may run ahead of the log.
type History []Position

func (h History) upTo(end int64) History {
	for len(h) > 0 && h[len(h)-1].Offset > end {
		h = h[:len(h)-1]
	}
	return h
}

func (h History) position(end int64) Position {
	if h = h.upTo(end); len(h) > 0 {
		return Position{h[len(h)-1].Epoch, end}
	}
	return Position{Offset: end}
}

func (h History) begin(epoch Epoch, end int64) History {
	h = h.upTo(end)
	return append(slices.Clone(h[max(0, len(h)+1-maxHistory):]), Position{epoch, end})
}

// shared returns how much of a log that ends at end is also in the log with the other history.
func (h History) shared(end int64, other History) int64 {
	for i, began := range slices.Backward(h) {
		if at := slices.Index(other, began); at >= 0 {
			if at+1 < len(other) {
				end = min(end, other[at+1].Offset)
			}
			return end
		}
		end = min(end, h[i].Offset)
	}
	return 0
}

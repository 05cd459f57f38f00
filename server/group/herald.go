package group

import (
	"sync"
	"time"

	"redkite.dev/redkite/server/migration"
)

// news is what changes within one role, and may take the exclusive lock to put in force. All of it is safe to
// put in force late, and each replaces the last.
type news struct {
	migration.View
	writable bool
}

// A herald puts news in force on a goroutine of its own, so that a script which holds the keyspace does not
// silence the member.
type herald struct {
	enforce func(news)

	mu   sync.Mutex
	next *news
	done chan struct{} // nil while it is idle
}

// tell returns when the news is in force, unless that takes longer than patience or earlier news still waits.
func (h *herald) tell(n news, patience time.Duration) {
	h.mu.Lock()
	if h.next = &n; h.done != nil {
		h.mu.Unlock()
		return
	}
	done := make(chan struct{})
	h.done = done
	h.mu.Unlock()
	go h.run()
	select {
	case <-done:
	case <-time.After(patience):
	}
}

func (h *herald) run() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for h.next != nil {
		n := *h.next
		h.next = nil
		h.mu.Unlock()
		h.enforce(n)
		h.mu.Lock()
	}
	close(h.done)
	h.done = nil
}

// flush returns when all that it was told is in force.
func (h *herald) flush() {
	h.mu.Lock()
	done := h.done
	if h.mu.Unlock(); done != nil {
		<-done
	}
}

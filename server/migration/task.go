package migration

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/topology"
)

const keptTasks = 32

// The states of a task, of which the last three are final.
const (
	stateConnecting = "connecting"
	stateCopying    = "copying"
	stateCatchingUp = "catching-up"
	stateHandingOff = "handoff"
	stateCompleted  = "completed"
	stateCanceled   = "canceled"
	stateFailed     = "failed"
)

var (
	errCanceled = errors.New("canceled by an order")
	errAborted  = errors.New("aborted by the other side, by an order, or by a change of primary")
	errDeposed  = errors.New("this server stopped leading its shard before it saw the outcome")
)

// A task is one side of a move.
type task struct {
	id        string
	group     topology.Group // within which the ids of moves only grow
	move      topology.Move
	slots     *keyspace.SlotSet
	exporting bool
	// ctx ends, under the exclusive lock, when the move leaves the server's view.
	ctx    context.Context
	cancel context.CancelFunc

	keys, copied, bytes atomic.Int64
	held                atomic.Int64 // nanoseconds
	heldSince           time.Time    // under the exclusive lock; zero while there is no hold

	// An import's.
	absence   *time.Timer
	receiving sync.Mutex

	mu      sync.Mutex
	shown   status
	doomed  bool
	attempt int64
	hangUp  context.CancelFunc // ends an import's attempt
}

type status struct {
	State, Source, Target string
	Failure               error
	Retries               int64
	Created, Ended        time.Time
}

func newTask(v View) *task {
	move := *v.Own.Move
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %d", v.Map.Group.ID, move.ID))
	t := &task{id: hex.EncodeToString(sum[:20]), group: v.Map.Group, move: move, slots: SlotSet(move.Slots), exporting: move.From == v.Own.ID}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	t.shown = status{State: stateConnecting, Created: time.Now()}
	if seat := primaryOf(v.Map, move.From); seat != nil {
		t.shown.Source = seat.NodeID()
	}
	if seat := primaryOf(v.Map, move.To); seat != nil {
		t.shown.Target = seat.NodeID()
	}
	return t
}

func primaryOf(m *topology.Map, id topology.ShardID) *topology.Seat {
	if m == nil || m.Shard(id) == nil {
		return nil
	}
	return m.Shard(id).Seat(m.Shard(id).Primary)
}

// is takes nil for no task and for no move.
func (t *task) is(move *topology.Move) bool {
	if t == nil || move == nil {
		return t == nil && move == nil
	}
	return t.move.ID == move.ID
}

func (t *task) operation() string {
	if t.exporting {
		return "migrate"
	}
	return "import"
}

func (t *task) status() status {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.shown
}

func (t *task) update(change func(*status)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.shown.Ended.IsZero() && !t.doomed {
		change(&t.shown)
	}
}

func (t *task) enter(state string) { t.update(func(s *status) { s.State = state }) }

// doom keeps the first cause of an abort.
func (t *task) doom(cause error) {
	t.update(func(s *status) { s.Failure, t.doomed = cause, true })
}

func (t *task) end(v View) {
	defer t.cancel()
	t.mu.Lock()
	defer t.mu.Unlock()
	s := &t.shown
	s.Ended, s.State = time.Now(), stateFailed
	switch over := v.Own != nil && !t.is(v.Own.Move); {
	case over && v.Own.Slots.Has(t.move.Slots[0].First) != t.exporting:
		s.State, s.Failure = stateCompleted, nil
	case errors.Is(s.Failure, errCanceled):
		s.State = stateCanceled
	case t.doomed:
	case over:
		s.Failure = errAborted
	default:
		s.Failure = errDeposed
	}
}

// pause reports false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

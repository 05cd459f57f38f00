package command

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/pubsub"
	"redkite.dev/redkite/server/stats"
)

// Engine is what the sessions of one server share.
type Engine struct {
	Keyspace *keyspace.Keyspace
	Config   *config.Store
	// Table and Users are set by Declare.
	Table *Table
	Users *acl.Registry

	ACLLog  acl.Log
	Broker  pubsub.Broker
	Info    info.Registry
	SlowLog stats.SlowLog
	// CommitWaits are the times that replies waited for the commit mark, when they had to.
	CommitWaits stats.Waits
	Latency     stats.LatencyMonitor
	Errors      stats.Errors

	renames      bool
	counters     [][]stats.Command // by lane, then by command
	sessions     sessionSet
	restrictions atomic.Pointer[restrictions] // nil while there are none
	taps         atomic.Pointer[[]Tap]        // nil while there are none
	guard        atomic.Pointer[Guard]        // nil outside a group
	routes       atomic.Pointer[routes]       // nil outside a cluster
	mu           sync.Mutex                   // for changing restrictions and taps
	busyError    error
}

// NewEngine returns an engine that needs its commands declared.
func NewEngine(settings *config.Store, ks *keyspace.Keyspace) *Engine {
	e := &Engine{Keyspace: ks, Config: settings}
	ks.SetNotifier(&e.Broker)
	e.Info.OnReset(func() {
		e.Errors.Reset()
		e.ACLLog.ResetCounts()
		for _, lane := range e.counters {
			clear(lane)
		}
	})
	return e
}

// Declare gives the engine its commands, once, before any session starts.
func (e *Engine) Declare(families ...Family) error {
	e.Table = NewTable(families...)
	e.Users = acl.New(e.Table.ACLCommands())
	for range e.Keyspace.Lanes() {
		e.counters = append(e.counters, make([]stats.Command, len(e.Table.all)))
	}
	for _, rename := range e.Config.Current().RenameCommands {
		e.renames = true
		if err := e.Table.Rename(rename.Args[0], rename.Args[1]); err != nil {
			return fmt.Errorf("%s: rename-command: %w", rename.Where, err)
		}
	}
	return nil
}

// CommandStats returns the totals of each command, by ID. The Tx has to be exclusive.
func (e *Engine) CommandStats(_ *keyspace.Tx) []stats.Command {
	totals := make([]stats.Command, len(e.Table.all))
	for _, lane := range e.counters {
		for id := range lane {
			totals[id].Add(&lane[id])
		}
	}
	return totals
}

// Processed returns the number of commands that have run. The Tx has to be exclusive.
func (e *Engine) Processed(_ *keyspace.Tx) (total int64) {
	for _, lane := range e.counters {
		for id := range lane {
			total += lane[id].Calls
		}
	}
	return total
}

// A Tap sees every command after it has run, with its keys still locked. Commands cost more while there is one.
type Tap interface {
	Ran(c *Call, elapsed time.Duration, replyBytes int)
}

// SetTap adds or removes a Tap.
func (e *Engine) SetTap(tap Tap, on bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var taps []Tap
	if current := e.taps.Load(); current != nil {
		taps = slices.DeleteFunc(slices.Clone(*current), func(other Tap) bool { return other == tap })
	}
	if on {
		taps = append(taps, tap)
	}
	if len(taps) == 0 {
		e.taps.Store(nil)
	} else {
		e.taps.Store(&taps)
	}
}

// SetBusy lets other clients in, to be refused with err, while the call goes on with a long script.
// The call has to be exclusive, and calls end before it returns.
func (c *Call) SetBusy(err error) (end func()) {
	c.Engine().busyError = err
	return c.Tx.SetBusy()
}

// BusyError returns what SetBusy was given, for a call that is Busy.
func (e *Engine) BusyError() error { return e.busyError }

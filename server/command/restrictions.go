package command

import (
	"time"

	"redkite.dev/redkite/server/keyspace"
)

// Reason is why the server refuses some commands for now. The first that applies is reported.
type Reason uint8

// The reasons.
const (
	LogFailed Reason = iota
	SaveFailed
	TooFewReplicas
	IsReplica
	IsStale
	IsUnconfirmed
	IsLoading
	IsBeingFilled
	reasons
)

// A Refusal applies to commands that have one of the flags With, or lack one of the flags Without.
type Refusal struct {
	With, Without Flag
	Err           error
}

// Pauser is who holds commands back.
type Pauser uint8

// The pausers.
const (
	PausedByClient Pauser = iota
	PausedForFailover
	PausedForShutdown
	PausedByGroup
	PausedUntilFormed
	pausers
)

type pause struct {
	all   bool // and not only writes
	until time.Time
	timer *time.Timer
}

// restrictions is replaced whole.
type restrictions struct {
	refusals [reasons]Refusal
	pauses   [pausers]*pause
}

func (e *Engine) restrict(change func(*restrictions)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var next restrictions
	if current := e.restrictions.Load(); current != nil {
		next = *current
	}
	if change(&next); next == (restrictions{}) {
		e.restrictions.Store(nil)
	} else {
		e.restrictions.Store(&next)
	}
}

// Refuse has clients' commands refused before they run, until Allow. It takes no keyspace lock.
func (e *Engine) Refuse(reason Reason, refusal Refusal) {
	e.restrict(func(r *restrictions) { r.refusals[reason] = refusal })
}

// Allow undoes Refuse.
func (e *Engine) Allow(reason Reason) { e.Refuse(reason, Refusal{}) }

// Refused returns the error of a reason that is in force, or nil.
func (e *Engine) Refused(reason Reason) error {
	if r := e.restrictions.Load(); r != nil {
		return r.refusals[reason].Err
	}
	return nil
}

// refuse judges one or more commands, by the flags that any and that all of them have.
func (r *restrictions) refuse(ofAny, ofAll Flag) error {
	for _, refusal := range r.refusals {
		if ofAny&refusal.With != 0 || ofAll&refusal.Without != refusal.Without {
			return refusal.Err
		}
	}
	return nil
}

func (r *restrictions) pausing(flags Flag) bool {
	for _, p := range r.pauses {
		if p != nil && (p.all || flags&(Write|MayReplicate) != 0) {
			return true
		}
	}
	return false
}

// Paused reports whether writes are held back, and whether everything is.
func (e *Engine) Paused() (writes, all bool) {
	r := e.restrictions.Load()
	return r != nil && r.pausing(Write), r != nil && r.pausing(0)
}

// Pause holds back writes, or all commands, and stops expiry and eviction, until a time or until Resume.
// A pause never shortens or narrows the pauser's last one. The Tx has to be exclusive.
func (e *Engine) Pause(tx *keyspace.Tx, by Pauser, all bool, until time.Time) {
	tx.SetPassive(keyspace.WhilePaused, true)
	e.restrict(func(r *restrictions) {
		p := &pause{all: all, until: until}
		if old := r.pauses[by]; old != nil {
			old.timer.Stop()
			if p.all = all || old.all; old.until.After(until) {
				p.until = old.until
			}
		}
		p.timer = time.AfterFunc(time.Until(p.until), func() {
			e.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) {
				if r := e.restrictions.Load(); r != nil && r.pauses[by] == p {
					e.Resume(tx, by)
				}
			})
		})
		r.pauses[by] = p
	})
}

// Resume ends a pause. The Tx has to be exclusive.
func (e *Engine) Resume(tx *keyspace.Tx, by Pauser) {
	e.restrict(func(r *restrictions) {
		if p := r.pauses[by]; p != nil {
			p.timer.Stop()
		}
		r.pauses[by] = nil
	})
	writes, _ := e.Paused()
	tx.SetPassive(keyspace.WhilePaused, writes)
	for _, s := range e.Sessions() {
		if s.lookAgain(tx); s.paused.Load() {
			s.link.Wake()
		}
	}
}

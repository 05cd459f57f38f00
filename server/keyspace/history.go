package keyspace

import (
	"math/rand/v2"
	"time"

	"redkite.dev/redkite/server/config"
)

// historyKind is what an entry's 24 bits of access history mean under the eviction policy.
type historyKind uint8

const (
	lastAccess historyKind = iota // seconds
	lastWrite                     // seconds
	frequency                     // 16 bits of minutes, then a logarithmic counter
)

const (
	clockMask        = 1<<24 - 1
	minuteMask       = 1<<16 - 1
	maxFrequency     = 255
	initialFrequency = 5 // so that a new key has time to be used before it is the first to go
)

func historyFor(policy config.EvictionPolicy) historyKind {
	switch {
	case policy.LFU():
		return frequency
	case policy == config.AllKeysLRM || policy == config.VolatileLRM:
		return lastWrite
	}
	return lastAccess
}

func (e Entry) history() uint32 { return *e.header() >> flagBits }

func (e Entry) setHistory(history uint32) {
	if header := e.header(); *header>>flagBits != history { // a read need not dirty the cache line
		*header = *header&flagMask | history<<flagBits
	}
}

func (tx *Tx) seconds() uint32 { return uint32(uint64(tx.now)/1000) & clockMask }
func (tx *Tx) minutes() uint32 { return uint32(uint64(tx.now)/60_000) & minuteMask }

func (tx *Tx) freshHistory() uint32 {
	if tx.history == frequency {
		return tx.minutes()<<8 | initialFrequency
	}
	return tx.seconds()
}

func (tx *Tx) recordAccess(e Entry) {
	if tx.history != frequency {
		e.setHistory(tx.seconds())
		return
	}
	count := tx.Frequency(e)
	if count < maxFrequency && rand.IntN(max(count-initialFrequency, 0)*tx.Settings.LFULogFactor+1) == 0 {
		count++
	}
	tx.SetFrequency(e, count)
}

// Frequency returns a key's logarithmic access count under an LFU policy.
func (tx *Tx) Frequency(e Entry) int {
	count := int(e.history() & maxFrequency)
	if period := int(tx.Settings.LFUDecayTime / time.Minute); period > 0 {
		count -= int((tx.minutes()-e.history()>>8)&minuteMask) / period
	}
	return max(count, 0)
}

// SetFrequency sets what Frequency returns, if the policy is LFU.
func (tx *Tx) SetFrequency(e Entry, count int) {
	if tx.history == frequency {
		e.setHistory(tx.minutes()<<8 | uint32(count))
	}
}

// Idle returns the seconds since a key was used, under any other policy.
func (tx *Tx) Idle(e Entry) int64 {
	// Another core's clock may be a moment ahead of this one's.
	if idle := (tx.seconds() - e.history()) & clockMask; idle < clockMask-60 {
		return int64(idle)
	}
	return 0
}

// SetIdle sets what Idle returns, unless the policy is LFU.
func (tx *Tx) SetIdle(e Entry, seconds int64) {
	if tx.history != frequency {
		e.setHistory((tx.seconds() - uint32(min(seconds, clockMask-61))) & clockMask)
	}
}

package keyspace

import (
	"slices"
	"sync"
	"sync/atomic"

	"redkite.dev/redkite/server/checked"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/resp"
)

// slotWrites has, for each hash slot, the journal's offset after its last write. While that write is
// still in a lane's buffer it has the complement of the lane's number instead.
// It is used atomically, except by a Tx that is alone.
type slotWrites [Slots]int64

// effects is what a lane has emitted and not yet published. A lane publishes once a batch, so that cores
// do not meet at the journal for every command. Whoever comes to one of its slots sooner publishes for
// it, which keeps the journal in the order in which each slot was changed.
type effects struct {
	// mu is held by whoever publishes, and by the lane from a transaction's first effect to its Commit.
	// A Tx that is alone keeps it until it has published, since no one can come to its slots meanwhile.
	mu              sync.Mutex
	buffer          []byte
	firstDB, lastDB int
	slots           []uint16
	published       int64
	waiting         atomic.Bool // mu is held by the lane, or buffer is not empty

	// The rest is the lane's alone.
	locked   bool // mu is held
	open     bool // a transaction has begun
	dirty    bool // something was emitted in this batch
	start    int  // of the transaction in buffer
	commands int  // in the transaction
	head     int  // where the last command starts
	args     int  // in the last command
	touched  []uint16
	need     int64
	needAll  bool
	wroteAll bool
}

const (
	multi         = "*1\r\n$5\r\nMULTI\r\n"
	exec          = "*1\r\n$4\r\nEXEC\r\n"
	maxKeptBuffer = 1 << 20
)

// Effect is a command being added to the journal. It is finished by the next one, so no key may be
// looked up between its parts. While the journal has no reader its methods do nothing.
type Effect struct {
	to     *effects
	serial int
}

// Journalled reports whether effects are kept, for a handler that has work to do to find its effect.
func (tx *Tx) Journalled() bool { return tx.journalled && !tx.replay }

// Emit starts a deterministic command that has the same effect as what the handler did.
func (tx *Tx) Emit(name string) Effect {
	if !tx.Journalled() {
		return Effect{}
	}
	f := tx.startCommand()
	f.head, f.args = len(f.buffer), 1
	f.buffer = resp.AppendBulk(append(f.buffer, "*0\r\n"...), name)
	return Effect{f, f.commands}
}

// EmitArgs emits a whole command.
func (tx *Tx) EmitArgs(args [][]byte) {
	if tx.Journalled() {
		f := tx.startCommand()
		f.buffer = resp.AppendCommand(f.buffer, args...)
	}
}

// Bytes adds arguments.
func (e Effect) Bytes(args ...[]byte) Effect {
	if e.to != nil {
		e.addAll(args)
	}
	return e
}

// Inlined into another package, the generic call would make every argument escape to the heap.
//
//go:noinline
func (e Effect) addAll(args [][]byte) {
	for _, arg := range args {
		addArg(e, arg)
	}
}

// Text adds an argument.
func (e Effect) Text(arg string) Effect {
	if e.to != nil {
		addArg(e, arg)
	}
	return e
}

// Int adds an argument.
func (e Effect) Int(n int64) Effect {
	if e.to != nil {
		var text [numeric.MaxIntLen]byte
		addArg(e, numeric.AppendInt(text[:0], n))
	}
	return e
}

func addArg[T string | []byte](e Effect, arg T) {
	if checked.Enabled && (e.serial != e.to.commands || e.to.args == 0) {
		panic("keyspace: an effect was continued after another began")
	}
	e.to.buffer = resp.AppendBulk(e.to.buffer, arg)
	e.to.args++
}

// openEffects makes anyone who settles the journal wait for this transaction.
func (tx *Tx) openEffects() {
	f := &tx.effects
	if !f.locked {
		f.mu.Lock()
		if f.locked, f.dirty = true, true; !f.waiting.Load() {
			f.waiting.Store(true)
		}
	}
	if !f.open {
		f.open, f.start = true, len(f.buffer)
	}
}

func (tx *Tx) startCommand() *effects {
	f := &tx.effects
	tx.openEffects()
	f.finishCommand()
	if len(f.buffer) == 0 {
		f.firstDB, f.lastDB = tx.index, tx.index
	} else if f.lastDB != tx.index {
		f.buffer, f.lastDB = journal.AppendSelect(f.buffer, tx.index), tx.index
	}
	f.commands++
	return f
}

// finishCommand writes the count of arguments, for which Emit left one digit.
func (f *effects) finishCommand() {
	switch {
	case f.args >= 10:
		var text [numeric.MaxIntLen]byte
		f.buffer = slices.Replace(f.buffer, f.head+1, f.head+2, numeric.AppendInt(text[:0], int64(f.args))...)
	case f.args > 0:
		f.buffer[f.head+1] = '0' + byte(f.args)
	}
	f.args = 0
}

// touch notes a slot that the transaction may change.
func (tx *Tx) touch(k *Key) {
	if f := &tx.effects; tx.journalled && (len(f.touched) == 0 || f.touched[len(f.touched)-1] != k.slot) {
		f.touched = append(f.touched, k.slot)
	}
}

func (f *effects) hasTouched(k *Key) bool {
	for _, slot := range slices.Backward(f.touched) {
		if slot == k.slot {
			return true
		}
	}
	return false
}

// Commit ends a transaction: what was emitted since the last one is replayed all or none.
func (tx *Tx) Commit() {
	if tx.ks.tracker != nil {
		tx.ks.tracker.Committed(tx)
	}
	if tx.effects.open {
		tx.commit()
	}
	tx.effects.touched = tx.effects.touched[:0]
}

func (tx *Tx) commit() {
	f := &tx.effects
	if f.finishCommand(); f.commands > 0 && tx.Following() {
		tx.withhold()
	}
	if f.commands > 1 {
		f.buffer = append(slices.Insert(f.buffer, f.start, []byte(multi)...), exec...)
	}
	if f.commands > 0 {
		for _, slot := range f.touched {
			if f.slots = append(f.slots, slot); !tx.alone {
				atomic.StoreInt64(&tx.ks.writes[slot], ^int64(tx.lane))
			}
		}
	}
	if f.open, f.commands = false, 0; !tx.alone {
		f.locked = false
		f.mu.Unlock()
	}
}

// publishOwn is for the lane itself, between transactions.
func (tx *Tx) publishOwn() (end int64) {
	if !tx.effects.locked {
		return tx.publish()
	}
	tx.effects.locked = false
	defer tx.effects.mu.Unlock()
	return tx.publishLocked()
}

// publish is for any goroutine that holds no lane's effects.
func (tx *Tx) publish() (end int64) {
	tx.effects.mu.Lock()
	defer tx.effects.mu.Unlock()
	return tx.publishLocked()
}

func (tx *Tx) publishLocked() (end int64) {
	f := &tx.effects
	if len(f.buffer) > 0 {
		f.published = tx.ks.journal.Append(f.firstDB, f.lastDB, f.buffer)
		for _, slot := range f.slots {
			if tx.alone {
				tx.ks.writes[slot] = f.published
			} else {
				atomic.CompareAndSwapInt64(&tx.ks.writes[slot], ^int64(tx.lane), f.published)
			}
		}
		if f.buffer, f.slots = f.buffer[:0], f.slots[:0]; cap(f.buffer) > maxKeptBuffer {
			f.buffer, f.slots = nil, nil
		}
	}
	f.waiting.Store(false)
	return f.published
}

// Observe makes the reply wait for the last write to keys that a nested command names. Unless the Tx is
// exclusive, Lock has done so already.
func (tx *Tx) Observe(keys []Key) {
	if tx.journalled && tx.exclusive {
		tx.observe(keys)
	}
}

func (tx *Tx) observe(keys []Key) {
	for i := range keys {
		tx.observeSlot(keys[i].slot)
	}
}

func (tx *Tx) observeSlot(slot uint16) {
	last := atomic.LoadInt64(&tx.ks.writes[slot])
	if last < 0 && int(^last) != tx.lane {
		last = tx.ks.lanes[^last].tx.publish()
	}
	tx.effects.need = max(tx.effects.need, last, tx.ks.floor)
}

// ObserveAll makes the reply wait for every write so far, as it must when it reveals keys that it does not name.
func (tx *Tx) ObserveAll() { tx.effects.needAll = true }

// ChangedShared notes a change to something that is not a key, such as the function libraries. Every
// later read of a key waits for it, as does ObserveShared. The Tx has to be exclusive.
func (tx *Tx) ChangedShared() { tx.effects.wroteAll = tx.journalled }

// ObserveShared makes the reply wait for the last ChangedShared.
func (tx *Tx) ObserveShared() { tx.effects.need = max(tx.effects.need, tx.ks.floor) }

// Unpublished returns the bytes that the batch has emitted. The Tx has to be exclusive.
func (tx *Tx) Unpublished() int {
	if !tx.effects.locked {
		return 0
	}
	return len(tx.effects.buffer)
}

// Settle publishes every transaction that has begun to emit, and returns the journal's end.
// The caller holds no Tx.
func (ks *Keyspace) Settle() int64 {
	if !ks.journal.Active() {
		return 0
	}
	for tx := range ks.transactions {
		if tx.effects.waiting.Load() {
			tx.publish()
		}
	}
	return ks.journal.End()
}

// finish ends a batch, and returns the offset that its replies wait for.
func (tx *Tx) finish() (need int64) {
	f := &tx.effects
	if need = f.need; f.dirty {
		need = max(need, tx.publishOwn())
	}
	if f.needAll && tx.ks.busy == nil {
		need = tx.ks.Settle()
	}
	if f.wroteAll {
		tx.ks.floor = tx.ks.journal.End()
	}
	f.need, f.dirty, f.needAll, f.wroteAll = 0, false, false, false
	return need
}

// RestartJournal empties the journal and has it go on from another offset. The Tx has to be exclusive.
func (tx *Tx) RestartJournal(offset int64) {
	tx.assertExclusive()
	tx.Commit()
	tx.finish()
	tx.ks.journal.Restart(offset)
	tx.ks.writes, tx.ks.floor = new(slotWrites), 0
	for other := range tx.ks.transactions {
		other.effects.mu.Lock()
		other.effects.published = 0
		other.effects.mu.Unlock()
	}
}

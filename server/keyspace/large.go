package keyspace

import (
	"slices"
	"sync"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/pace"
	"redkite.dev/redkite/server/types"
)

// A value that takes milliseconds to encode is not copied under its partition's lock. It is frozen, and a
// goroutine that holds no lock encodes it. Readers go on. A command that names it to write waits with no lock
// held, and never for the sink: the rest of the copy then goes to a spool. Whoever comes to change it by
// another way, as a script that did not declare it, waits under the lock.

// A LargeEncoder is called like an Encoder, and returns the work of encoding the key. That runs with no lock,
// and so may use the value's root but not the Entry or the name. write keeps nothing of what it is given.
type LargeEncoder func(tx *Tx, name []byte, e Entry) (encode func(write func([]byte)))

const (
	largeBytes    = 1 << 20
	largeElements = 8 << 10
)

func (e Entry) isLarge() bool {
	const samples = 4
	if e.Type() == types.String {
		return e.has(flagLongString) && e.longString().length > largeBytes
	}
	ops, root := Ops(e.Type()), *e.Root()
	return root != 0 && (ops.Len(root) > largeElements || ops.Size(root, samples) > largeBytes)
}

// A largeCopy is a frozen value on its way to one reader.
type largeCopy struct {
	db      int // in the reader's numbering
	root    arena.Ref
	direct  chan []byte
	hurry   func()
	hurried chan struct{}
	rest    spool
	done    chan struct{}
}

// freeze starts the copy of an entry of db, in a locked partition.
func (tx *Tx) freeze(db *database, partition int, name []byte, e Entry, encoder LargeEncoder) *largeCopy {
	c := &largeCopy{
		db: db.snapshotIndex, root: *e.Root(), rest: spool{dir: tx.Settings.Dir},
		direct: make(chan []byte), hurried: make(chan struct{}), done: make(chan struct{}),
	}
	c.hurry = sync.OnceFunc(func() { close(c.hurried) })
	p := &tx.ks.partitions[partition]
	p.frozen = append(slices.DeleteFunc(p.frozen, (*largeCopy).finished), c)
	encode := encoder(tx, name, e)
	db.copiers.Go(func() { c.produce(encode) })
	return c
}

func (c *largeCopy) produce(encode func(write func([]byte))) {
	defer close(c.done)
	var pacer pace.Pacer
	var current, lent []byte // the reader is done with one when it takes the other
	spilling := false
	encode(func(data []byte) {
		for piece := range slices.Chunk(data, spoolRunSize) {
			if !spilling {
				current = append(current[:0], piece...)
				select {
				case c.direct <- current:
					current, lent = lent, current
				case <-c.hurried:
					spilling = true
				}
			}
			if spilling {
				c.rest.add(c.db, func(dst []byte) []byte { return append(dst, piece...) })
			}
			pacer.Step()
		}
	})
}

func (c *largeCopy) finished() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// await returns when the value may be changed.
func (c *largeCopy) await() {
	c.hurry()
	<-c.done
}

// drain emits the pieces in order, and ends the copy.
func (c *largeCopy) drain(emit func(db int, records []byte) error) error {
	defer c.abandon()
	for {
		select {
		case piece := <-c.direct:
			if err := emit(c.db, piece); err != nil {
				return err
			}
		case <-c.done:
			return c.rest.drain(emit)
		}
	}
}

func (c *largeCopy) abandon() {
	c.rest.close()
	c.await()
}

// largeCopies is those that their reader has yet to drain.
type largeCopies struct {
	mu    sync.Mutex
	queue []*largeCopy
}

func (q *largeCopies) add(c *largeCopy) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.queue = append(q.queue, c)
}

// take returns nil if there is none.
func (q *largeCopies) take() *largeCopy {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.queue) == 0 {
		return nil
	}
	c := q.queue[0]
	q.queue = q.queue[1:]
	return c
}

func (q *largeCopies) abandon() {
	for c := q.take(); c != nil; c = q.take() {
		c.abandon()
	}
}

// thawing reports whether a locked partition has a frozen value.
func (p *partition) thawing() bool {
	p.frozen = slices.DeleteFunc(p.frozen, (*largeCopy).finished)
	return len(p.frozen) > 0
}

// copyOf returns a copy in progress of a key's value, or nil.
func (tx *Tx) copyOf(k *Key, e Entry) *largeCopy {
	if p := &tx.ks.partitions[k.Partition()]; len(p.frozen) > 0 && p.thawing() && e.has(typeMask|flagLongString) {
		for _, c := range p.frozen {
			if c.root == *e.Root() {
				return c
			}
		}
	}
	return nil
}

func (tx *Tx) owes(k *Key, e Entry) bool {
	return *e.header()&flagParity != tx.db.parity || tx.ks.export.owes(tx, k)
}

// pay gives the snapshot and the export what they are owed of a key, and returns a copy in progress, or nil.
func (tx *Tx) pay(k *Key, e Entry) *largeCopy {
	if *e.header()&flagParity != tx.db.parity {
		tx.ks.snapshot.preserve(tx, k, e)
	}
	if tx.ks.export.owes(tx, k) {
		tx.ks.export.preserve(tx, k, e)
	}
	return tx.copyOf(k, e)
}

// preserve is called before a key is changed while anything is being copied.
func (tx *Tx) preserve(k *Key, e Entry) {
	for c := tx.pay(k, e); c != nil; c = tx.copyOf(k, e) {
		c.await()
	}
}

// wouldStall reports whether changing a key means waiting for a large copy.
func (tx *Tx) wouldStall(k *Key, e Entry) bool {
	return tx.ks.copying && e.has(typeMask|flagLongString) && (tx.owes(k, e) && e.isLarge() || tx.copyOf(k, e) != nil)
}

// obstacle returns a copy that has to end before some locked keys are changed, or nil.
func (tx *Tx) obstacle(keys []Key) *largeCopy {
	for i := range keys {
		if _, e := tx.locate(&keys[i]); e != 0 && tx.wouldStall(&keys[i], e) {
			if c := tx.pay(&keys[i], e); c != nil {
				return c
			}
		}
	}
	return nil
}

// relock is Lock again, after a wait with no lock held.
func (a *Access) relock(after *largeCopy, db int, keys []Key) *Tx {
	exclusive := a.tx.exclusive
	a.Unlock()
	a.Leave()
	after.await()
	if a.Enter(); a.Busy() || exclusive && a.LockAll() == nil {
		return nil
	}
	return a.Lock(db, keys, true)
}

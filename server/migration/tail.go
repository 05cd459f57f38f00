package migration

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
)

// A tail picks out of the journal the writes to slots that have been copied.
type tail struct {
	engine *command.Engine
	slots  *keyspace.SlotSet
	// points has, for each partition, the offset as of which it was copied.
	points [keyspace.Partitions]atomic.Int64
	spare  []byte // drain's

	mu      sync.Mutex
	reader  *journal.Reader // nil once it is closed
	parser  resp.Parser
	unread  []byte // from the journal, up to the reader's offset
	pending []byte
	pieces  [][]byte
	args    [][]byte
	keys    []command.KeyArg
	astray  bool // the journal has another database than 0 selected
	err     error
}

// newTail is called under the exclusive lock.
func newTail(engine *command.Engine, slots *keyspace.SlotSet) (*tail, error) {
	j := engine.Keyspace.Journal()
	j.Reselect()
	reader, err := j.NewReader(j.End())
	t := &tail{engine: engine, slots: slots, reader: reader, parser: resp.Parser{MaxBulk: math.MaxInt64}}
	for i := range t.points {
		t.points[i].Store(math.MaxInt64)
	}
	return t, err
}

// admit is called before the journal has anything past the point.
func (t *tail) admit(partition int, point int64) { t.points[partition].Store(point) }

// follow keeps the journal short while the sender is busy or stuck, and closes the tail when it returns.
func (t *tail) follow(ctx context.Context) (err error) {
	for err == nil && pause(ctx, 10*time.Millisecond) {
		t.mu.Lock()
		err = t.collect()
		t.mu.Unlock()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.reader.Close()
	t.err = errors.Join(t.err, ctx.Err())
	return err
}

// drain gives write all that has been published.
func (t *tail) drain(write func([]byte) error) error {
	t.mu.Lock()
	err := t.collect()
	t.spare, t.pending = t.pending, t.spare[:0]
	if t.mu.Unlock(); err != nil {
		return err
	}
	return write(t.spare)
}

func (t *tail) collect() error {
	const step = 256 << 10
	for end := t.engine.Keyspace.Journal().End(); t.err == nil && t.reader.Offset() < end; {
		var reached int64
		t.pieces, reached = t.reader.Peek(t.pieces[:0], min(end, t.reader.Offset()+step))
		for _, piece := range t.pieces {
			t.unread = append(t.unread, piece...)
		}
		t.reader.Advance(reached)
		t.err = t.sift(reached - int64(len(t.unread)))
	}
	return t.err
}

// sift goes through the whole commands in unread, which starts at an offset.
func (t *tail) sift(offset int64) error {
	rest := t.unread
	for len(rest) > 0 {
		args, size, err := t.parser.Next(rest, t.args[:0])
		if err != nil {
			return fatalError{fmt.Errorf("read the journal: %w", err)}
		}
		if size == 0 {
			break
		}
		wanted, err := t.wants(args, offset)
		if err != nil {
			return err
		}
		if wanted {
			t.pending = append(t.pending, rest[:size]...)
		}
		t.args, rest, offset = args, rest[size:], offset+int64(size)
	}
	if len(rest) < len(t.unread) {
		t.unread = append(t.unread[:0], rest...)
	}
	if limit := t.engine.Config.Current().ClientOutputBufferLimit.Replica.Hard; limit > 0 && int64(len(t.pending)) > limit {
		return errors.New("the writes that the target has yet to take are past the replicas' client-output-buffer-limit")
	}
	return nil
}

func (t *tail) wants(args [][]byte, offset int64) (bool, error) {
	spec, err := t.engine.Table.ResolveOriginal(args)
	switch {
	case err != nil:
		return false, fatalError{fmt.Errorf("read the journal: %w", err)}
	case spec.Name == "select":
		t.astray = string(args[1]) != "0"
		return false, nil
	case spec.Flags&(command.Write|command.MayReplicate) == 0 || spec.Flags&command.PubSub != 0:
		return false, nil
	case spec.Name == "flushall" || spec.Name == "flushdb" || spec.Name == "swapdb":
		return false, keyspace.ErrFlushed
	}
	// While a move is open, the keys of one command are in one slot.
	if t.keys = spec.KeyArgs(args, t.keys[:0]); len(t.keys) == 0 || t.astray {
		return false, nil
	}
	slot := int(keyspace.Slot(args[t.keys[0].Index]))
	return t.slots.Has(slot) && offset >= t.points[slot%keyspace.Partitions].Load(), nil
}

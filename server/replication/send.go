package replication

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/rdb"
)

// sendCopy sends a snapshot, and then what was written meanwhile, until the feed's reader can go on from memory.
func (f *feed) sendCopy(id string) error {
	n, started := f.node, time.Now()
	var snapshot *rdb.Snapshot
	var point int64
	var empty *keyspace.Keyspace
	if f.NoKeys {
		empty = keyspace.New(n.engine.Config, journal.New())
		defer empty.Close()
	}
	err := f.patiently(func() error {
		// If the mark is stuck, the rewrite that frees it needs a snapshot more.
		f.awaitSendable(n.journal.End())
		return rdb.WhenIdle(f.ctx, n.engine.Keyspace, func(tx *keyspace.Tx) (err error) {
			n.locked(func() { snapshot, point, err = f.begin(tx, empty) })
			return err
		})
	})
	if snapshot == nil {
		return err
	}
	var meanwhile *overflow
	if f.reader != nil {
		meanwhile = f.startOverflow()
		defer meanwhile.close()
	}
	if err == nil {
		err = f.patiently(func() error {
			f.awaitSendable(point)
			return f.ctx.Err()
		})
	}
	if err == nil && f.request.ID != "" {
		_, err = fmt.Fprintf(f.wire, "+FULLRESYNC %s %d\r\n", id, point+f.shift)
	}
	if err != nil {
		snapshot.Close()
		return err
	}
	if err := f.sendSnapshot(snapshot); err != nil {
		return err
	}
	if f.SnapshotOnly {
		return errDelivered
	}
	n.log.Info("Sent a full copy", "replica", f.String(), "bytes", f.wire.sent.Load(), "took", time.Since(started).Round(time.Millisecond))
	n.locked(func() { n.setOnline(f) })
	if f.Marked {
		// Redis finds the mark only at the very end of what it has read, so nothing follows until it answers.
		select {
		case <-f.started:
		case <-f.ctx.Done():
			return f.ctx.Err()
		}
	}
	return meanwhile.sendTo(f.wire)
}

// begin is called with the keyspace locked and mu held. The keys are those of empty, if that is given.
func (f *feed) begin(tx *keyspace.Tx, empty *keyspace.Keyspace) (snapshot *rdb.Snapshot, point int64, err error) {
	n := f.node
	if err := f.ctx.Err(); err != nil {
		return nil, 0, err
	}
	var extras rdb.Extras
	if !f.NoFunctions {
		extras.Functions = n.functions.Libraries(tx)
	}
	if empty != nil {
		empty.Access().Exclusively(func(tx *keyspace.Tx) { snapshot, err = rdb.Begin(tx, extras) })
	} else {
		snapshot, err = rdb.Begin(tx, extras)
	}
	if err != nil {
		return nil, 0, err
	}
	f.state, point = Copying, n.journal.End()
	if !f.SnapshotOnly {
		f.warnOfLimits(snapshot)
		f.reader, err = n.journal.NewReader(point)
	}
	return snapshot, point, err
}

func (f *feed) warnOfLimits(snapshot *rdb.Snapshot) {
	log := f.node.log.With("replica", f.String())
	switch {
	case f.Redkite:
	case f.Valkey && slices.ContainsFunc(snapshot.Sizes, func(c keyspace.Census) bool { return c.TimedValues > 0 }):
		log.Warn("Valkey will refuse this copy: it cannot load hash fields with deadlines in Redis's format (RDB 12)")
	default:
		log.Info("The replica is not Redkite: it cannot take Bloom filters without the module for them, and skips commands that it lacks")
	}
}

// patiently runs work, which does not use the wire, while empty lines tell the replica to go on waiting.
func (f *feed) patiently(work func() error) error {
	done := make(chan error)
	go func() { done <- work() }()
	ticker := time.NewTicker(time.Second / 2)
	defer ticker.Stop()
	for {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
			if _, err := io.WriteString(f.wire, "\n"); err != nil {
				f.drop(err)
			}
		}
	}
}

// sendSnapshot closes the snapshot. It goes through a file only for a replica that needs its size first.
func (f *feed) sendSnapshot(snapshot *rdb.Snapshot) error {
	save := func(ctx context.Context, w io.Writer, before, after string) error {
		defer snapshot.Close()
		_, err := io.WriteString(w, before)
		if err == nil {
			err = snapshot.Save(ctx, w)
		}
		if err == nil {
			_, err = io.WriteString(w, after)
		}
		return err
	}
	if f.Marked {
		mark := newID()
		return save(f.ctx, f.wire, markedPrefix+mark+"\r\n", mark)
	}
	file := &scratch{dir: f.node.settings().Dir}
	err := f.patiently(func() error { return save(f.ctx, file, "", "") })
	if err == nil {
		_, err = fmt.Fprintf(f.wire, "$%d\r\n", file.size.Load())
	}
	if err == nil {
		_, err = file.sendTo(f.wire)
	}
	return errors.Join(err, file.close())
}

const markedPrefix = "$EOF:"

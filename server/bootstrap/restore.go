package bootstrap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"redkite.dev/redkite/server/backup"
	"redkite.dev/redkite/server/bucket"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/topology"
)

// restore takes, of each source shard, the slots that it had at the point and that are this shard's now.
// So whatever a source's journal says of slots that came and went is left out.
func (t *target) restore(ctx context.Context) error {
	source := *t.job.order.Restore
	source.Clustered = t.job.order.Clustered
	b, err := bucket.Open(source.Bucket)
	if err != nil {
		return err
	}
	defer b.Close()
	plan, err := backup.Find(ctx, b, source)
	if err != nil {
		return err
	}
	parts := slices.DeleteFunc(plan.Parts, func(p backup.Part) bool { return len(p.Slots.Intersect(t.job.slots)) == 0 })
	// Only the first can borrow keys and use whole databases, and only one shard was ever not part of a cluster.
	if at := slices.IndexFunc(parts, func(p backup.Part) bool { return !p.Clustered }); at > 0 {
		parts[0], parts[at] = parts[at], parts[0]
	}
	for _, part := range parts {
		snapshot, journal := part.Sizes()
		t.job.total.Add(snapshot + journal)
	}
	if err := t.empty(ctx); err != nil {
		return err
	}
	for i, part := range parts {
		s := t.newSieve(part.Slots.Intersect(t.job.slots), i == 0, i == 0 || len(source.Files) > 0)
		if err := t.restorePart(ctx, part, s); err != nil {
			return err
		}
	}
	return nil
}

func (t *target) restorePart(ctx context.Context, part backup.Part, s *sieve) (err error) {
	size, journalSize := part.Sizes()
	if s.alone && !s.all && !part.Clustered && journalSize > 0 {
		if s.borrowed, err = t.findEntangled(ctx, part); err != nil {
			return err
		}
	}
	err = part.ReadSnapshot(ctx, func(r io.Reader) error {
		_, err := t.loadSnapshot(ctx, r, size, part.Checked(), s)
		return err
	})
	if err != nil {
		return err
	}
	err = part.ReadJournal(ctx, func(commands []byte) error {
		t.job.bytes.Add(int64(len(commands)))
		_, err := s.feed(ctx, commands)
		return err
	})
	if err == nil && len(s.cutter.pending) > 0 {
		err = errors.New("it ends in the middle of a command")
	}
	if err != nil {
		return fmt.Errorf("the journal after %s: %w", part.Name(), err)
	}
	if s.borrowed != nil {
		return t.purge(ctx, topology.AllSlots().Minus(s.slots))
	}
	return nil
}

// findEntangled returns the keys that a journal's commands use together, as RENAME does. Those commands can
// be replayed only with all of their keys, whichever shards they are to end up on.
func (t *target) findEntangled(ctx context.Context, part backup.Part) (*keyFilter, error) {
	entangled := new(keyFilter)
	var c cutter
	var keys []command.KeyArg
	return entangled, part.ReadJournal(ctx, func(commands []byte) error {
		_, err := c.cut(commands, func(args [][]byte, _ []byte) error {
			// The replay reports a command that is not known.
			if spec, err := t.Engine.Table.ResolveOriginal(args); err == nil && stride(spec) == 0 {
				if keys = spec.KeyArgs(args, keys[:0]); len(keys) > 1 {
					for _, k := range keys {
						entangled.add(args[k.Index])
					}
				}
			}
			return nil
		})
		return err
	})
}

// A keyFilter is a set of names in 4 MB. It may have more than were added, which costs only their replay.
type keyFilter [1 << 19]uint64

func (f *keyFilter) place(name []byte) (word *uint64, bit uint64) {
	hash := xxh3.Hash(name)
	return &f[hash>>6%uint64(len(f))], 1 << (hash % 64)
}

func (f *keyFilter) add(name []byte) {
	word, bit := f.place(name)
	*word |= bit
}

func (f *keyFilter) has(name []byte) bool {
	word, bit := f.place(name)
	return *word&bit != 0
}

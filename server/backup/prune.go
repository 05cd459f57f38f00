package backup

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/bucket"
)

// abandonedAfter is when the files of a backup or a leg that was never finished are given up.
const abandonedAfter = 7 * 24 * time.Hour

// expired returns the backups, given newest first, that an order lets go.
func expired(backups []admin.Manifest, order admin.PruneOrder, now time.Time) (names []string) {
	// The first backup past MaxAge stays, since the start of that window is restored from it.
	count, windowOpen := 0, order.MaxAge > 0
	for _, m := range backups {
		if m.Schedule != order.Schedule {
			continue
		}
		if count++; count > max(order.Keep, 1) && !windowOpen {
			names = append(names, m.Name)
		}
		windowOpen = windowOpen && now.Sub(finished(m)) < order.MaxAge
	}
	return names
}

func prune(ctx context.Context, b *bucket.Bucket, order admin.PruneOrder) (remaining []string, err error) {
	if order.Schedule == "" || order.Keep <= 0 && order.MaxAge <= 0 {
		return nil, errors.New("pruning needs a schedule and a limit")
	}
	// What cannot be read may need any of the journal, so it stops all pruning until it is mended or deleted.
	found, err := listBackups(ctx, b)
	if err = cmp.Or(err, found.damage); err != nil {
		return nil, err
	}
	histories, err := readHistories(ctx, b)
	for _, h := range histories {
		err = errors.Join(err, h.damage)
	}
	if err != nil {
		return nil, err
	}
	backups := found.whole
	// A damaged backup must not push a sound one out.
	if newest := slices.IndexFunc(backups, func(m admin.Manifest) bool { return m.Schedule == order.Schedule }); newest < 0 {
		return nil, nil
	} else if err := checkFiles(ctx, b, backups[newest]); err != nil {
		return nil, err
	}
	gone := expired(backups, order, time.Now())
	for _, name := range gone {
		if err := removeDir(ctx, b, backupDir(name), manifestName); err != nil {
			return nil, err
		}
	}
	// Only schedules' backups count for the journal: one made by hand may be kept for years.
	backups = slices.DeleteFunc(backups, func(m admin.Manifest) bool { return m.Schedule == "" || slices.Contains(gone, m.Name) })
	for _, m := range backups {
		if m.Schedule == order.Schedule {
			remaining = append(remaining, m.Name)
		}
	}
	for _, name := range found.unsealed {
		if err := removeAbandoned(ctx, b, backupDir(name)); err != nil {
			return nil, err
		}
	}
	return remaining, pruneJournal(ctx, b, histories, backups, max(order.MaxAge, order.OthersMaxAge))
}

// removeDir first deletes the record that makes a directory count.
func removeDir(ctx context.Context, b *bucket.Bucket, dir, record string) error {
	if err := b.Remove(ctx, dir, record); err != nil {
		return err
	}
	entries, err := b.List(ctx, dir)
	if err != nil {
		return err
	}
	return b.Remove(ctx, dir, objectNames(entries)...)
}

func objectNames(entries []bucket.Entry) (names []string) {
	for _, e := range entries {
		if !e.Dir {
			names = append(names, e.Name)
		}
	}
	return names
}

func removeAbandoned(ctx context.Context, b *bucket.Bucket, dir string) error {
	entries, err := b.List(ctx, dir)
	if err != nil || slices.ContainsFunc(entries, func(e bucket.Entry) bool { return time.Since(e.Modified) < abandonedAfter }) {
		return err
	}
	return b.Remove(ctx, dir, objectNames(entries)...)
}

// pruneJournal keeps all that is needed to restore any time from the oldest of some backups on, and any
// within a window, which the first backups do not span yet.
func pruneJournal(ctx context.Context, b *bucket.Bucket, histories []*history, backups []admin.Manifest, window time.Duration) error {
	horizon := slices.MinFunc([]time.Time{finished(backups[len(backups)-1]), time.Now().Add(-window)}, time.Time.Compare)
	for _, h := range histories {
		for _, legs := range h.shards {
			if err := legs.prune(ctx, b, horizon, backups); err != nil {
				return err
			}
		}
		for _, dir := range h.unfinished {
			if err := removeAbandoned(ctx, b, dir); err != nil {
				return err
			}
		}
	}
	return nil
}

func (legs shardLegs) prune(ctx context.Context, b *bucket.Bucket, horizon time.Time, backups []admin.Manifest) error {
	// needed has, for each leg that stays, the offset from which it does.
	needed, bases := map[*leg]int64{}, map[string]bool{}
	for _, l := range legs {
		// The last leg may still be written to, however far it lags.
		open := l == legs[len(legs)-1] && (l.Until.IsZero() || time.Since(l.Until) < abandonedAfter)
		if !open && l.Until.Before(horizon) {
			continue
		}
		first := horizon
		if l.Since.After(horizon) {
			first = l.Since
		}
		r, err := legs.route(l, first, backups)
		if bases[r.dir] = true; err != nil {
			r.base.Offset = 0 // a later backup may yet make use of what there is
		}
		for _, on := range r.legs {
			if from, seen := needed[on]; !seen || r.base.Offset < from {
				needed[on] = r.base.Offset
			}
		}
	}
	for _, l := range legs {
		from, stays := needed[l]
		if !stays {
			if err := removeDir(ctx, b, l.dir, legName); err != nil {
				return err
			}
			continue
		}
		chunks, err := listChunks(ctx, b, l.dir)
		if err != nil {
			return err
		}
		var names []string
		if l.Base != nil && !bases[l.dir] {
			names = append(names, baseName)
		}
		for _, c := range chunks {
			if c.to < from {
				names = append(names, c.name())
			}
		}
		if err := b.Remove(ctx, l.dir, names...); err != nil {
			return err
		}
	}
	return nil
}

package backup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/bucket"
)

// handoverTime is how long two shards may disagree on who has a slot that is changing hands. A restore that
// is asked for such a moment gives the last one before it.
const handoverTime = time.Second

// A history is the archive of one cluster's shards, from when its data was last replaced.
type history struct {
	name   string
	shards []shardLegs
	// unfinished are the directories of legs that never got a record.
	unfinished []string
	// damage is that of the legs whose records cannot be read.
	damage error
}

// shardLegs are in the order in which they were begun.
type shardLegs []*leg

func readHistories(ctx context.Context, b *bucket.Bucket) (histories []*history, err error) {
	names, err := directories(ctx, b, journalDir)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		h, err := readHistory(ctx, b, name)
		if err != nil {
			return nil, err
		}
		histories = append(histories, h)
	}
	return histories, nil
}

func readHistory(ctx context.Context, b *bucket.Bucket, name string) (*history, error) {
	h := &history{name: name}
	shards, err := directories(ctx, b, path.Join(journalDir, name))
	if err != nil {
		return nil, err
	}
	for _, shard := range shards {
		dir := path.Join(journalDir, name, shard)
		found, err := readAll[leg](ctx, b, dir, legName)
		if err != nil {
			return nil, err
		}
		var legs shardLegs
		for _, name := range slices.Sorted(maps.Keys(found.records)) {
			l := found.records[name]
			l.dir, legs = path.Join(dir, name), append(legs, &l)
		}
		for _, name := range slices.Sorted(maps.Keys(found.damage)) {
			h.damage = errors.Join(h.damage, found.damage[name])
			for _, l := range legs {
				if l.name() < name {
					l.doubt = found.damage[name]
				}
			}
		}
		h.shards = append(h.shards, legs)
		for _, name := range found.lacking {
			h.unfinished = append(h.unfinished, path.Join(dir, name))
		}
	}
	return h, nil
}

// at returns the leg that gives the shard's state at a time, or nil.
func (legs shardLegs) at(t time.Time) *leg {
	for _, l := range slices.Backward(legs) {
		if l.covers(t) {
			return l
		}
	}
	return nil
}

// parentOf returns nil if there is none. A parent is always earlier, so a walk ends.
func (legs shardLegs) parentOf(child *leg) *leg {
	for _, l := range legs[:slices.Index(legs, child)] {
		if l.name() == child.Parent {
			return l
		}
	}
	return nil
}

// span returns the first and last times that any leg covers.
func (h *history) span() (since, until time.Time) {
	for _, l := range slices.Concat(h.shards...) {
		if !l.Since.IsZero() && (since.IsZero() || l.Since.Before(since)) {
			since = l.Since
		}
		if l.Until.After(until) {
			until = l.Until
		}
	}
	return since, until
}

// wholeAt returns why the shards that cover a time do not have every slot once.
func (h *history) wholeAt(t time.Time) error {
	var covered coverage
	for _, legs := range h.shards {
		if l := legs.at(t); l != nil {
			slots, err := ParseSlots(l.Slots)
			if err != nil {
				return err
			}
			covered.add(slots)
		}
	}
	return covered.check()
}

// wholeBy returns the last time, not after t, at which the history is whole, or zero.
func (h *history) wholeBy(t time.Time) time.Time {
	times := []time.Time{t}
	for _, l := range slices.Concat(h.shards...) {
		times = append(times, l.Until, l.Since.Add(-time.Millisecond))
	}
	slices.SortFunc(times, func(a, b time.Time) int { return b.Compare(a) })
	for _, candidate := range times {
		if !candidate.After(t) && h.wholeAt(candidate) == nil {
			return candidate
		}
	}
	return time.Time{}
}

// reach returns the time that a restore to t gives.
func (h *history) reach(t time.Time) (time.Time, error) {
	since, until := h.span()
	whole := h.wholeBy(t)
	if whole.Equal(t) || h.handingOver(whole, t) {
		return whole, nil
	}
	switch {
	case since.IsZero():
		return t, fmt.Errorf("the history %s has nothing yet", h.name)
	case whole.IsZero():
		return t, fmt.Errorf("the history %s does not reach back to %s: it begins at %s or later", h.name, stamp(t), stamp(since))
	case !h.wholeBy(until).After(t):
		return t, fmt.Errorf("the history %s reaches only to %s, and not to %s", h.name, stamp(whole), stamp(t))
	}
	return t, fmt.Errorf("the history %s has a gap at %s (%w): the last time before that which it holds is %s", h.name, stamp(t), h.wholeAt(t), stamp(whole))
}

// handingOver tells slots that are changing hands at t from a gap: the history is whole just before and just
// after, and no shard's archive breaks off, or begins only after it has been given slots.
func (h *history) handingOver(whole, t time.Time) bool {
	again := h.wholeBy(t.Add(handoverTime))
	unarchived := slices.ContainsFunc(h.shards, func(legs shardLegs) bool {
		later := legs.at(again)
		return legs.at(t) == nil && (legs.at(whole) != nil || later != nil && len(later.Slots) > 0)
	})
	return !unarchived && t.Sub(whole) <= handoverTime && again.After(t)
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

// A route is how to get to a leg's state at some time: a snapshot, then the legs from its point on.
type route struct {
	dir  string
	base admin.File
	legs []*leg
}

// route starts at the latest snapshot that will do, of a backup or a leg.
func (legs shardLegs) route(last *leg, t time.Time, backups []admin.Manifest) (route, error) {
	var r route
	for l, end := last, last.To; ; l, end = legs.parentOf(l), l.From {
		if l == nil || l.To < end {
			return r, fmt.Errorf("the journal that %s goes on from is gone", r.legs[0].dir)
		}
		r.legs = slices.Insert(r.legs, 0, l)
		if l.Base != nil {
			r.dir, r.base = l.dir, *l.Base
		}
		for _, m := range backups {
			for _, f := range m.Files {
				if f.Stream == l.Stream && l.From <= f.Offset && f.Offset <= end && !f.Time.After(t) && (r.dir == "" || f.Offset >= r.base.Offset) {
					r.dir, r.base = backupDir(m.Name), f
				}
			}
		}
		if r.dir != "" {
			return r, nil
		}
	}
}

// pieces returns the journal from the route's snapshot to a time, and refuses one with anything missing.
func (r route) pieces(ctx context.Context, b *bucket.Bucket, t time.Time) (pieces []piece, err error) {
	at := r.base.Offset
	for i, l := range r.legs {
		chunks, err := listChunks(ctx, b, l.dir)
		if err != nil {
			return nil, err
		}
		var end int64
		if i+1 < len(r.legs) {
			end = r.legs[i+1].From
		} else if end, err = offsetAt(ctx, b, l, chunks, t); err != nil {
			return nil, err
		}
		for _, c := range chunks {
			if c.from <= at && at < min(c.to, end) {
				pieces, at = append(pieces, piece{c, at, min(c.to, end)}), min(c.to, end)
			}
		}
		if at < end {
			return nil, fmt.Errorf("%s has a gap: the journal from offset %d on is missing", b.URL(l.dir), at)
		}
	}
	return pieces, nil
}

// offsetAt returns how far a leg had been committed at a time that it covers.
func offsetAt(ctx context.Context, b *bucket.Bucket, l *leg, chunks []chunk, t time.Time) (int64, error) {
	millis := t.UnixMilli()
	next := slices.IndexFunc(chunks, func(c chunk) bool { return c.time > millis })
	if next < 0 {
		return l.To, l.doubt // only a later commit proves that its writer still led
	}
	samples, _, err := chunks[next].read(ctx, b)
	if err != nil {
		return 0, err
	}
	for _, s := range slices.Backward(samples) {
		if s.Time != 0 && s.Time <= millis {
			return min(s.Offset, l.To), nil
		}
	}
	return 0, fmt.Errorf("%s has a gap: the journal of %s is missing", b.URL(l.dir), stamp(t))
}

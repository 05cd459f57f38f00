package backup

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/bucket"
	"redkite.dev/redkite/server/topology"
)

// A Plan is what a restore reads. The same Point gives the same data on every shard that asks.
type Plan struct {
	Point admin.Point
	Parts []Part
}

// A Part is one source shard: a snapshot, and the journal that follows it. Only its Slots count.
type Part struct {
	Slots topology.Slots
	// Clustered says that no command of its journal reads a key of one slot to write one of another.
	Clustered bool

	bucket *bucket.Bucket
	name   string
	file   admin.File
	pieces []piece
}

// A piece is the part of a chunk that is wanted.
type piece struct {
	chunk    chunk
	from, to int64
}

// Find works out a restore, and refuses one for which the bucket lacks anything.
func Find(ctx context.Context, b *bucket.Bucket, source admin.RestoreSource) (plan Plan, err error) {
	switch point := source.Point; {
	case len(source.Files) > 0:
		plan, err = planFiles(ctx, b, source.Files)
	case point.Backup != "":
		plan, err = planBackup(ctx, b, point.Backup)
	default:
		plan, err = planTime(ctx, b, point)
	}
	for _, part := range plan.Parts {
		if db := part.file.LastDatabase; err == nil && source.Clustered && db > 0 {
			err = fmt.Errorf("%s has keys in database %d, and a cluster has only database 0", b.URL(part.name), db)
		}
	}
	return plan, err
}

func planFiles(ctx context.Context, b *bucket.Bucket, names []string) (plan Plan, err error) {
	for _, name := range names {
		size, err := b.Size(ctx, name)
		if err != nil {
			return plan, err
		}
		plan.Parts = append(plan.Parts, Part{Slots: topology.AllSlots(), bucket: b, name: name, file: admin.File{Size: size}})
	}
	return plan, nil
}

func planBackup(ctx context.Context, b *bucket.Bucket, name string) (plan Plan, err error) {
	if err := CheckName("backup", name); err != nil {
		return plan, err
	}
	read, err := getRecord[manifest](ctx, b, manifestPath(name))
	m := admin.Manifest(read)
	if errors.Is(err, fs.ErrNotExist) {
		return plan, fmt.Errorf("there is no finished backup at %s", b.URL(backupDir(name)))
	}
	if m.Name = name; err == nil {
		err = checkFiles(ctx, b, m)
	}
	if err != nil {
		return plan, err
	}
	plan.Point = admin.Point{Backup: name, Time: finished(m)}
	for _, f := range m.Files {
		slots, _ := ParseSlots(f.Slots) // checkFiles has parsed them
		plan.Parts = append(plan.Parts, Part{Slots: slots, Clustered: f.Clustered, bucket: b, name: path.Join(backupDir(name), f.Name), file: f})
	}
	return plan, nil
}

func planTime(ctx context.Context, b *bucket.Bucket, point admin.Point) (Plan, error) {
	backups, err := listBackups(ctx, b)
	if err != nil {
		return Plan{}, err
	}
	histories, err := readHistories(ctx, b)
	if err != nil {
		return Plan{}, err
	}
	if point.History != "" {
		histories = slices.DeleteFunc(histories, func(h *history) bool { return h.name != point.History })
	}
	var h *history
	var t time.Time
	if !point.Time.IsZero() {
		h, t, err = historyAt(histories, point.Time.Truncate(time.Millisecond))
	} else if damage := hidesLatest(point, backups, histories); damage != nil {
		err = fmt.Errorf("the latest state is not known, so name a backup or a time, or delete what is damaged: %w", damage)
	} else if h, t = latest(histories); point.History == "" && len(backups.whole) > 0 && finished(backups.whole[0]).After(t) {
		return planBackup(ctx, b, backups.whole[0].Name)
	}
	switch {
	case err != nil:
		return Plan{}, err
	case h != nil:
		// A backup only shortens the way to a time, so one that cannot be read matters only if there is no other way.
		plan, err := h.plan(ctx, b, t, backups.whole)
		if err != nil {
			err = errors.Join(err, backups.damage, h.damage)
		}
		return plan, err
	case point.History != "":
		return Plan{}, fmt.Errorf("%s has no history %.100q", b.URL(journalDir), point.History)
	case point.Time.IsZero():
		return Plan{}, fmt.Errorf("%s holds no backup and no archive", b.URL(""))
	}
	return Plan{}, fmt.Errorf("%s holds no archive, so only whole backups can be restored", b.URL(""))
}

// hidesLatest returns the damage to records that may be later than all that can be read.
func hidesLatest(point admin.Point, backups catalogue, histories []*history) (damage error) {
	if point.History == "" {
		damage = backups.damage
	}
	for _, h := range histories {
		damage = errors.Join(damage, h.damage)
	}
	return damage
}

func latest(histories []*history) (newest *history, t time.Time) {
	for _, h := range histories {
		if _, until := h.span(); h.wholeBy(until).After(t) {
			newest, t = h, h.wholeBy(until)
		}
	}
	return newest, t
}

// historyAt returns the one history that holds a time, and the time that it gives for it.
func historyAt(histories []*history, asked time.Time) (found *history, t time.Time, _ error) {
	var refusals []error
	var unsure *history
	for _, h := range histories {
		switch reached, err := h.reach(asked); {
		case err != nil:
			if refusals = append(refusals, err, h.damage); h.damage != nil {
				unsure = h
			}
		case found != nil:
			return nil, t, fmt.Errorf("both the histories %s and %s hold %s: name one", found.name, h.name, stamp(asked))
		default:
			found, t = h, reached
		}
	}
	if found == nil {
		return nil, t, errors.Join(refusals...)
	} else if unsure != nil {
		return nil, t, fmt.Errorf("the history %s holds %s, and %s may too, so name one: %w", found.name, stamp(asked), unsure.name, unsure.damage)
	}
	return found, t, nil
}

func (h *history) plan(ctx context.Context, b *bucket.Bucket, t time.Time, backups []admin.Manifest) (Plan, error) {
	plan := Plan{Point: admin.Point{History: h.name, Time: t.UTC()}}
	for _, legs := range h.shards {
		l := legs.at(t)
		if l == nil || len(l.Slots) == 0 {
			continue
		}
		part, err := legs.part(ctx, b, l, t, backups)
		if err != nil {
			return plan, fmt.Errorf("the history %s cannot give %s: %w", h.name, stamp(t), err)
		}
		plan.Parts = append(plan.Parts, part)
	}
	return plan, nil
}

// soundRoute passes over the backups whose files are lost.
func (legs shardLegs) soundRoute(ctx context.Context, b *bucket.Bucket, l *leg, t time.Time, backups []admin.Manifest) (route, error) {
	var losses error
	for {
		r, err := legs.route(l, t, backups)
		if err == nil {
			err = checkFile(ctx, b, r.dir, r.base)
		}
		if err == nil {
			return r, nil
		}
		others := slices.DeleteFunc(slices.Clone(backups), func(m admin.Manifest) bool { return backupDir(m.Name) == r.dir })
		if losses = errors.Join(losses, err); !isLost(err) || len(others) == len(backups) {
			return r, losses
		}
		backups = others
	}
}

func (legs shardLegs) part(ctx context.Context, b *bucket.Bucket, l *leg, t time.Time, backups []admin.Manifest) (Part, error) {
	r, err := legs.soundRoute(ctx, b, l, t, backups)
	if err != nil {
		return Part{}, err
	}
	part := Part{bucket: b, name: path.Join(r.dir, r.base.Name), file: r.base}
	part.Slots, _ = ParseSlots(l.Slots) // the history was found whole with them
	part.Clustered = !slices.ContainsFunc(r.legs, func(l *leg) bool { return !l.Clustered })
	part.pieces, err = r.pieces(ctx, b, t)
	return part, err
}

// Name is the snapshot's URL.
func (p Part) Name() string { return p.bucket.URL(p.name) }

// Sizes returns those of the snapshot and of the journal.
func (p Part) Sizes() (snapshot, journal int64) {
	for _, piece := range p.pieces {
		journal += piece.to - piece.from
	}
	return p.file.Size, journal
}

// Checked reports whether ReadSnapshot has a checksum to go by, which makes the file's own needless.
func (p Part) Checked() bool { return p.file.SHA256 != "" }

// ReadSnapshot has load read the snapshot, and then checks that it was the one that was uploaded.
func (p Part) ReadSnapshot(ctx context.Context, load func(io.Reader) error) error {
	sum := sha256.New()
	err := p.bucket.Stream(ctx, p.name, func(download io.Reader) error {
		if p.Checked() {
			download = io.TeeReader(download, sum)
		}
		if err := load(download); err != nil {
			return fmt.Errorf("%s: %w", p.Name(), err)
		}
		_, err := io.Copy(io.Discard, download)
		return err
	})
	if err != nil {
		return err
	}
	if p.Checked() && hex.EncodeToString(sum.Sum(nil)) != p.file.SHA256 {
		return damaged(p.bucket, p.name, errChecksum)
	}
	return nil
}

// ReadJournal hands on the journal, checked and in order, while it fetches what comes next. It ends between
// two transactions, but one call may end anywhere.
func (p Part) ReadJournal(ctx context.Context, take func(commands []byte) error) error {
	const ahead = 4
	type fetched struct {
		commands []byte
		err      error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var queue []chan fetched
	for rest := p.pieces; len(rest)+len(queue) > 0; queue = queue[1:] {
		for ; len(rest) > 0 && len(queue) < ahead; rest = rest[1:] {
			wanted, result := rest[0], make(chan fetched, 1)
			queue = append(queue, result)
			go func() {
				_, commands, err := wanted.chunk.read(ctx, p.bucket)
				if err == nil {
					commands = commands[wanted.from-wanted.chunk.from : wanted.to-wanted.chunk.from]
				}
				result <- fetched{commands, err}
			}()
		}
		next := <-queue[0]
		if next.err != nil {
			return next.err
		}
		if err := take(next.commands); err != nil {
			return err
		}
	}
	return nil
}

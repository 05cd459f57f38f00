package bootstrap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/backup"
)

const (
	probeEvery = 250 * time.Millisecond
	// quietTime is how long the source must have taken no write before a cut-over.
	quietTime = time.Second
)

var errStillWritten = errors.New("the source is still being written to")

// importAll follows the source until it is cut over.
func (t *target) importAll(ctx context.Context) error {
	src, err := newSource(*t.job.order.Import)
	if err != nil {
		return err
	}
	for {
		l, err := src.discover(ctx)
		if err == nil && !l.elected {
			err = src.checkSole(ctx, l.primaries[0].address)
		}
		if err == nil {
			// A key that migrates is written on one primary and deleted on another, and their streams have no
			// order between them. So other slots call for another copy.
			if err = t.importLayout(ctx, src, l); !errors.Is(err, errResharding) {
				return err
			}
		}
		t.job.report(reading{stage: admin.Loading, trouble: err})
		if err := backup.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
}

// importLayout follows those of the source's primaries that have this shard's slots, while they have them.
func (t *target) importLayout(ctx context.Context, src *source, l layout) error {
	if err := t.empty(ctx); err != nil {
		return err
	}
	t.job.bytes.Store(0)
	var followers []*follower
	for i, p := range l.primaries {
		if slots := p.slots.Intersect(t.job.slots); len(slots) > 0 {
			followers = append(followers, &follower{
				target: t, source: src, index: i, slots: slots, functions: len(followers) == 0, clustered: l.clustered, address: p.address,
			})
		}
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for _, f := range followers {
		f.alone = len(followers) == 1
		running.Go(func() { f.run(ctx) })
	}
	for {
		if err := backup.Sleep(ctx, probeEvery); err != nil {
			return err
		}
		cuttingOver := t.job.cutOver.Load()
		now, trouble := src.discover(ctx)
		if trouble == nil && !now.sameSlots(l) {
			return errResharding
		} else if trouble == nil {
			l = now
		}
		total := reading{stage: admin.Following, quiet: true, ready: true}
		for _, f := range followers {
			total = total.and(f.probe(ctx, l))
		}
		trouble = cmp.Or(total.trouble, trouble)
		if cuttingOver && (total.ready && trouble == nil || t.job.force.Load() && total.stage != admin.Loading) {
			stop()
			running.Wait()
			return whole(followers)
		}
		if cuttingOver && total.written {
			trouble = cmp.Or(trouble, errStillWritten)
		}
		total.trouble = trouble
		t.job.report(total)
	}
}

// whole returns an error if a follower had begun another copy by the time that it was stopped.
func whole(followers []*follower) error {
	for _, f := range followers {
		if f.now().stage == admin.Loading {
			return errors.New("the source sent another copy at the moment of the cut-over")
		}
	}
	return nil
}

// A reading is how one follower stands, or several.
type reading struct {
	stage admin.Stage
	lag   int64
	// written says that the source took a write lately, and ready that a cut-over would lose nothing.
	// quiet says that no other shard's cut-over need wait for this one.
	written, ready, quiet bool
	trouble               error
}

func (r reading) and(other reading) reading {
	if other.stage == admin.Loading || r.stage == admin.Following {
		r.stage = other.stage
	}
	return reading{r.stage, r.lag + other.lag, r.written || other.written, r.ready && other.ready, r.quiet && other.quiet, cmp.Or(r.trouble, other.trouble)}
}

// probe asks the follower's primary how far its stream has come.
func (f *follower) probe(ctx context.Context, l layout) reading {
	address := l.primaries[f.index].address
	f.redirect(address)
	info, err := f.askPrimary(ctx, address, l)
	at := f.now()
	r := reading{stage: at.stage, quiet: f.scanning.Load(), trouble: cmp.Or(at.trouble, err)}
	switch end, _ := strconv.ParseInt(info["master_repl_offset"], 10, 64); {
	case r.trouble != nil || at.stage == admin.Loading:
	case at.stage == admin.Copied:
		r.ready = at.final
	case info["master_replid"] != at.stream:
		r.trouble = fmt.Errorf("%s has begun another stream", address)
	default:
		r.lag, r.written = max(end-at.offset, 0)+int64(at.stale), time.Since(at.written) < quietTime
		r.ready, r.quiet = r.lag == 0 && !r.written, !r.written
	}
	return r
}

func (f *follower) askPrimary(ctx context.Context, address string, l layout) (map[string]string, error) {
	conn, err := f.source.dial(ctx, address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	info, err := conn.Info("replication")
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: INFO: %w", address, err)
	case info["role"] != "master" && (l.elected || info["master_link_status"] != "up"):
		return nil, fmt.Errorf("%s is not a primary", address)
	case l.clustered:
		return info, checkSettled(conn, address, l)
	}
	return info, nil
}

package backup

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/journal"
)

// sampleEvery is how finely a restore can choose its time.
const sampleEvery = 20 * time.Millisecond

// leastAllowance is how much of the journal memory holds for the bucket, or more if maxmemory is large.
const leastAllowance = 16 << 20

var errBehind = errors.New("the bucket is too far behind for memory to hold the rest")

// An ownership is a shard's slots. A new one is made only when they change.
type ownership struct {
	slots     []admin.SlotRange
	clustered bool
}

func (o *ownership) is(l *leg) bool {
	return o.clustered == l.Clustered && slices.Equal(o.slots, l.Slots)
}

// A sighting is a sample in the journal's offsets, with the slots that the shard had then.
type sighting struct {
	sample
	owned *ownership
}

// A watch keeps a primary's journal in memory from some point on, and notes how far it is committed as time
// goes by, however long the bucket takes.
type watch struct {
	service  *Service
	standing standing
	start    int64
	due      chan struct{} // yields when there is a chunk's worth, or the watch has ended
	stop     func()

	router command.Router
	owned  *ownership

	mu        sync.Mutex
	reader    *journal.Reader
	sightings []sighting
	ended     error
}

// startWatch takes the reader over. The caller stops the watch.
func (s *Service) startWatch(at standing, reader *journal.Reader) *watch {
	w := &watch{service: s, standing: at, start: reader.Offset(), reader: reader, due: make(chan struct{}, 1)}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		ticker := time.NewTicker(sampleEvery)
		defer ticker.Stop()
		for w.look() {
			select {
			case <-ticker.C:
			case <-ctx.Done():
				return
			}
		}
	})
	w.stop = func() {
		cancel()
		running.Wait()
		if w.reader != nil {
			w.reader.Close()
		}
	}
	return w
}

// look takes one sighting, and returns false if there will be no more.
func (w *watch) look() bool {
	engine := w.service.Engine
	j := engine.Keyspace.Journal()
	// The mark counts only if, after it was read, the server still leads the same stream with the same slots.
	router, mark, now := engine.Router(), j.Mark(), nowMillis()
	sure, changed := engine.Cleared() && router == engine.Router(), w.service.standing() != w.standing || w.service.unsound() != nil
	if w.owned == nil || router != w.router {
		if next := (&ownership{ownedSlots(router), router != nil}); w.owned == nil || !w.owned.is(&leg{Slots: next.slots, Clustered: next.clustered}) {
			w.owned = next
		}
		w.router = router
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	n, next := len(w.sightings), sighting{sample{now, mark}, w.owned}
	switch {
	case changed:
		w.ended = errRoleChanged
	case j.End()-w.reader.Offset() > max(leastAllowance, engine.Config.Current().MaxMemory/16):
		w.reader.Close()
		w.reader, w.sightings, w.ended = nil, nil, errBehind
	case !sure || mark < w.start:
	case n >= 2 && w.sightings[n-2].Offset == mark && w.sightings[n-2].owned == w.owned:
		w.sightings[n-1] = next // of a quiet spell, only the ends matter
	default:
		w.sightings = append(w.sightings, next)
	}
	if w.ended != nil || mark-w.reader.Offset() >= maxChunkBytes || n > 0 && w.sightings[n-1].owned != w.owned {
		select {
		case w.due <- struct{}{}:
		default:
		}
	}
	return w.ended == nil
}

// take returns the sightings since the last call, and why there will be no more.
func (w *watch) take() (sightings []sighting, ended error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	sightings, w.sightings = w.sightings, nil
	return sightings, w.ended
}

// read returns, in buffer, the journal's next bytes up to an offset. It returns none when it is there.
func (w *watch) read(buffer []byte, to int64) ([]byte, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.reader == nil {
		return nil, w.ended
	}
	pieces, end := w.reader.Peek(nil, min(to, w.reader.Offset()+int64(cap(buffer))))
	buffer = buffer[:0]
	for _, piece := range pieces {
		buffer = append(buffer, piece...)
	}
	w.reader.Advance(end)
	return buffer, nil
}

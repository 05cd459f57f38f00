package journal

import (
	"errors"
	"slices"
)

// ErrNotKept means that the journal does not have the bytes at an offset.
var ErrNotKept = errors.New("the offset is not in the journal")

// A Reader follows the journal for one goroutine.
type Reader struct {
	journal *Journal
	offset  int64
	ready   chan struct{}
	asleep  bool
	passive bool
}

// NewReader returns a Reader that starts at an offset.
func (j *Journal) NewReader(offset int64) (*Reader, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if offset < j.start() || offset > j.End() {
		return nil, ErrNotKept
	}
	r := &Reader{journal: j, offset: offset, ready: make(chan struct{}, 1)}
	j.readers = append(j.readers, r)
	j.keepersChanged()
	return r, nil
}

// NewWatcher returns a Reader at the end that does not make the journal Active, and so sees only what others have kept.
func (j *Journal) NewWatcher() *Reader {
	j.mu.Lock()
	defer j.mu.Unlock()
	r := &Reader{journal: j, offset: j.End(), ready: make(chan struct{}, 1), passive: true}
	j.readers = append(j.readers, r)
	return r
}

// Offset returns where the next Peek starts.
func (r *Reader) Offset() int64 { return r.offset }

// Ready returns a channel that yields once when there is something to Peek. It may yield early.
func (r *Reader) Ready() <-chan struct{} {
	r.journal.mu.Lock()
	defer r.journal.mu.Unlock()
	if r.asleep = true; r.offset < r.journal.End() {
		r.signal()
	}
	return r.ready
}

func (r *Reader) signal() {
	if r.asleep {
		r.asleep = false
		select {
		case r.ready <- struct{}{}:
		default:
		}
	}
}

// Peek appends views of the bytes from Offset up to limit, or to the journal's end if that is sooner,
// and returns where they end. The views are valid until Advance or Close.
func (r *Reader) Peek(pieces [][]byte, limit int64) (_ [][]byte, end int64) {
	j := r.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	end = max(r.offset, min(limit, j.End()))
	for at := r.offset; at < end; {
		c := j.chunks[(at-j.start())/chunkSize]
		piece := c.data[at-c.offset : min(end-c.offset, chunkSize)]
		pieces, at = append(pieces, piece), at+int64(len(piece))
	}
	return pieces, end
}

// Advance lets go of the bytes before an offset.
func (r *Reader) Advance(offset int64) {
	r.journal.mu.Lock()
	defer r.journal.mu.Unlock()
	r.offset = offset
	r.journal.trim()
}

// Close lets go of everything.
func (r *Reader) Close() {
	j := r.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	j.readers = slices.DeleteFunc(j.readers, func(other *Reader) bool { return other == r })
	j.keepersChanged()
}

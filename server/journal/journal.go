// Package journal is the ordered log of writes, in the form of Redis's replication stream.
//
// A position is an offset in bytes. Each Append is whole transactions, so the end is always a point
// between two. Bytes are kept until every Reader has passed them and they have left the backlog.
// The commit mark is the offset up to which every Gate vouches for the writes; replies wait on it.
package journal

import (
	"math"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"redkite.dev/redkite/server/resp"
)

// NoDB stands for a database that is not known, or does not matter.
const NoDB = -1

const (
	chunkSize      = 128 << 10
	maxSpareChunks = 8
)

type chunk struct {
	offset int64
	data   []byte
}

// Journal is safe for concurrent use.
type Journal struct {
	mark       atomic.Int64
	active     atomic.Bool
	replicated atomic.Bool
	history    atomic.Pointer[History]
	_          [64]byte // every batch reads the fields above, and every append writes what follows

	end     atomic.Int64
	mu      sync.Mutex
	chunks  []chunk
	spare   [][]byte
	db      int
	named   bool // a reader that starts at the end would know db
	backlog int64
	readers []*Reader

	commitMu sync.Mutex
	gates    []*Gate
	waiters  []*Waiter
}

// New returns an empty journal with no readers and no gates.
func New() *Journal {
	j := new(Journal)
	j.mark.Store(math.MaxInt64)
	return j
}

// Active reports whether anything keeps what is appended. While nothing does, writers encode nothing.
// Writers look once a batch, so the first Reader or backlog is added with the keyspace locked.
func (j *Journal) Active() bool { return j.active.Load() }

// Replicated reports whether there is a backlog, as there is for replicas and never for the log alone.
func (j *Journal) Replicated() bool { return j.replicated.Load() }

// End returns the offset after the last byte.
func (j *Journal) End() int64 { return j.end.Load() }

// Append adds transactions that start in database firstDB and leave lastDB selected, and returns the
// new end. With NoDB as firstDB the bytes are taken as they are, and as lastDB they select nothing.
func (j *Journal) Append(firstDB, lastDB int, commands []byte) int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	if firstDB != NoDB && (firstDB != j.db || !j.named) {
		j.write(AppendSelect(make([]byte, 0, 48), firstDB))
		j.named = true
	}
	if lastDB != NoDB {
		j.db = lastDB
	}
	j.write(commands)
	for _, r := range j.readers {
		r.signal()
	}
	if len(j.readers) == 0 {
		j.trim()
	}
	return j.End()
}

// AppendSelect appends the command that selects a database.
func AppendSelect(dst []byte, db int) []byte {
	return resp.AppendCommand(dst, "SELECT", strconv.Itoa(db))
}

// Reselect makes the next append name its database, so that a reader can start at the present end.
func (j *Journal) Reselect() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.named = false
}

// Restart drops what is kept and goes on from another offset. There must be no Reader and no Gate.
func (j *Journal) Restart(offset int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.chunks, j.named = nil, false
	j.end.Store(offset)
}

func (j *Journal) write(data []byte) {
	end := j.End()
	for len(data) > 0 {
		if len(j.chunks) == 0 || len(j.chunks[len(j.chunks)-1].data) == chunkSize {
			j.chunks = append(j.chunks, chunk{end, j.newChunk()})
		}
		last := &j.chunks[len(j.chunks)-1]
		n := min(len(data), chunkSize-len(last.data))
		last.data, data, end = append(last.data, data[:n]...), data[n:], end+int64(n)
	}
	j.end.Store(end)
}

func (j *Journal) newChunk() []byte {
	if n := len(j.spare); n > 0 {
		data := j.spare[n-1]
		j.spare = j.spare[:n-1]
		return data
	}
	return make([]byte, 0, chunkSize)
}

// SetBacklog keeps the last size bytes even when no Reader needs them.
func (j *Journal) SetBacklog(size int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.backlog = size
	j.replicated.Store(size > 0)
	j.keepersChanged()
}

// Start returns the first offset that is kept.
func (j *Journal) Start() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.start()
}

func (j *Journal) start() int64 {
	if len(j.chunks) == 0 {
		return j.End()
	}
	return j.chunks[0].offset
}

func (j *Journal) keepersChanged() {
	j.active.Store(j.backlog > 0 || slices.ContainsFunc(j.readers, func(r *Reader) bool { return !r.passive }))
	j.trim()
}

func (j *Journal) trim() {
	needed := j.End() - j.backlog
	for _, r := range j.readers {
		needed = min(needed, r.offset)
	}
	for len(j.chunks) > 0 && j.chunks[0].offset+chunkSize <= needed {
		if len(j.spare) < maxSpareChunks {
			j.spare = append(j.spare, j.chunks[0].data[:0])
		}
		j.chunks[0], j.chunks = chunk{}, j.chunks[1:]
	}
}

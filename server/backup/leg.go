package backup

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/bucket"
)

const (
	journalDir = "journal"
	legName    = "leg.json"
	baseName   = "base.rdb"
)

func shardDir(history string, shard int) string {
	return path.Join(journalDir, history, fmt.Sprintf("shard-%d", shard))
}

// A leg is the record in a leg.json. Offsets are those of the shard's stream.
type leg struct {
	// Number is one more than that of the last leg that its writer found.
	Number int `json:"number"`
	// It goes on from the leg named Parent, or from its Base.
	Parent string      `json:"parent,omitempty"`
	Base   *admin.File `json:"base,omitempty"`

	Stream    string            `json:"stream"`
	Slots     []admin.SlotRange `json:"slots"`
	Clustered bool              `json:"clustered,omitempty"`
	From      int64             `json:"from"`
	To        int64             `json:"to"`
	// It can give the shard's state at any time from Since to Until, and at Until that is To. They are zero
	// while it has only writes of which it is not known when they were made, or to which slots.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`

	dir string
	// doubt is the damage of a later leg of the shard, which may have taken over from this one at any time.
	doubt error
}

func (l leg) check() error {
	if l.Number < 1 || l.To < l.From || l.Base == nil && l.Parent == "" {
		return errors.New("it lacks a number, a start or an end")
	}
	_, err := ParseSlots(l.Slots)
	return err
}

func (l *leg) name() string { return path.Base(l.dir) }

func (l *leg) covers(t time.Time) bool {
	return !l.Since.IsZero() && !t.Before(l.Since) && !t.After(l.Until)
}

// place gives a new leg its directory. Names sort as legs were begun.
func (l *leg) place(shardDir string) {
	l.dir = path.Join(shardDir, fmt.Sprintf("%08d-%s-%s", l.Number, time.Now().UTC().Format("20060102T150405.000Z"), strings.ToLower(rand.Text()[:6])))
}

// lastLeg returns nil if the shard has none. One that is damaged has only its number, so nothing goes on from it.
func lastLeg(ctx context.Context, b *bucket.Bucket, shardDir string) (*leg, error) {
	names, err := directories(ctx, b, shardDir)
	for _, name := range slices.Backward(names) {
		l, err := getRecord[leg](ctx, b, path.Join(shardDir, name, legName))
		if errors.Is(err, errDamaged) {
			l = leg{doubt: err}
			_, err = fmt.Sscanf(name, "%d-", &l.Number)
		}
		if l.dir = path.Join(shardDir, name); !errors.Is(err, fs.ErrNotExist) {
			return &l, err
		}
	}
	return nil, err
}

// A sample says that the stream was committed up to an offset at a time, in Unix milliseconds, or 0 if
// that is not known. The offset is between two transactions.
type sample struct {
	Time   int64 `json:"t"`
	Offset int64 `json:"o"`
}

// A chunk is an object that holds the stream from one offset to another, after a line of samples: the last
// one before it, and those within it. Its name has the time of the last of these, and its checksum.
type chunk struct {
	dir            string
	from, to, time int64
	crc            uint32
}

const (
	chunkFormat   = "%020d-%020d-%d-%08x.aof"
	samplesPrefix = "#SAMPLES "
	// A chunk ends at the first of these limits.
	maxChunkBytes   = 4 << 20
	maxChunkSamples = 1 << 16
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (c chunk) name() string { return fmt.Sprintf(chunkFormat, c.from, c.to, c.time, c.crc) }

func writeChunk(ctx context.Context, b *bucket.Bucket, dir string, from int64, samples []sample, commands []byte) error {
	line, err := json.Marshal(samples)
	if err != nil {
		return err
	}
	data := slices.Concat([]byte(samplesPrefix), line, []byte("\r\n"), commands)
	c := chunk{dir, from, from + int64(len(commands)), samples[len(samples)-1].Time, crc32.Checksum(data, castagnoli)}
	return b.Put(ctx, path.Join(dir, c.name()), data)
}

// listChunks returns a leg's chunks in order.
func listChunks(ctx context.Context, b *bucket.Bucket, dir string) (chunks []chunk, err error) {
	entries, err := b.List(ctx, dir)
	slices.SortFunc(entries, func(a, b bucket.Entry) int { return strings.Compare(a.Name, b.Name) })
	for _, e := range entries {
		c := chunk{dir: dir}
		if _, err := fmt.Sscanf(e.Name, chunkFormat, &c.from, &c.to, &c.time, &c.crc); err == nil && c.name() == e.Name && c.from < c.to {
			chunks = append(chunks, c)
		}
	}
	return chunks, err
}

func (c chunk) read(ctx context.Context, b *bucket.Bucket) ([]sample, []byte, error) {
	name := path.Join(c.dir, c.name())
	data, err := b.Get(ctx, name, 4*maxChunkBytes)
	if err != nil {
		return nil, nil, err
	}
	samples, commands, err := c.parse(data)
	if err != nil {
		return nil, nil, damaged(b, name, err)
	}
	return samples, commands, nil
}

func (c chunk) parse(data []byte) (samples []sample, commands []byte, err error) {
	if crc32.Checksum(data, castagnoli) != c.crc {
		return nil, nil, errChecksum
	}
	line, commands, _ := bytes.Cut(data, []byte("\r\n"))
	if int64(len(commands)) != c.to-c.from {
		return nil, nil, errors.New("its size is not what its name says")
	}
	return samples, commands, json.Unmarshal(bytes.TrimPrefix(line, []byte(samplesPrefix)), &samples)
}

// A legWriter adds to a leg. After an error it is not used again.
type legWriter struct {
	bucket *bucket.Bucket
	leg    leg
	saved  func(until time.Time)

	last     sample   // the latest of all
	samples  []sample // for the next chunk
	commands []byte   // likewise
	from     int64    // where those begin
}

func newLegWriter(b *bucket.Bucket, l leg, saved func(time.Time)) *legWriter {
	w := &legWriter{bucket: b, leg: l, saved: saved, from: l.From, last: sample{Offset: l.From}}
	if w.leg.To, w.leg.Until = l.From, l.Since; !l.Since.IsZero() {
		w.last.Time = l.Since.UnixMilli()
	}
	w.samples = []sample{w.last}
	return w
}

func (w *legWriter) end() int64 { return w.from + int64(len(w.commands)) }

// write adds the stream's next bytes.
func (w *legWriter) write(ctx context.Context, commands []byte) error {
	for len(commands) > 0 {
		if len(w.commands) == maxChunkBytes || len(w.samples) >= maxChunkSamples {
			if err := w.flush(ctx); err != nil {
				return err
			}
		}
		n := min(len(commands), maxChunkBytes-len(w.commands))
		w.commands, commands = append(w.commands, commands[:n]...), commands[n:]
	}
	return nil
}

// note says that what has been written is whole transactions, and was all there was at a time.
func (w *legWriter) note(millis int64) {
	if millis != 0 && w.leg.Since.IsZero() {
		w.leg.Since = time.UnixMilli(millis).UTC()
	}
	if w.end() == w.last.Offset && w.last.Time != 0 {
		w.last.Time = max(w.last.Time, millis)
		return
	}
	// A restore may already have been given the state at Until, so that stays as it was.
	if !w.leg.Until.IsZero() {
		millis = max(millis, w.leg.Until.UnixMilli()+1)
	}
	w.last = sample{max(millis, w.last.Time), w.end()}
	if n := len(w.samples); n > 1 && w.samples[n-1].Time == w.last.Time {
		w.samples = w.samples[:n-1]
	}
	w.samples = append(w.samples, w.last)
}

// flush makes all that has been noted count.
func (w *legWriter) flush(ctx context.Context) error {
	if len(w.commands) > 0 {
		if err := writeChunk(ctx, w.bucket, w.leg.dir, w.from, w.samples, w.commands); err != nil {
			return err
		}
		w.from, w.commands, w.samples = w.end(), w.commands[:0], []sample{w.samples[len(w.samples)-1]}
	}
	if w.leg.To = w.last.Offset; w.last.Time != 0 {
		w.leg.Until = time.UnixMilli(w.last.Time).UTC()
	}
	if err := putRecord(ctx, w.bucket, path.Join(w.leg.dir, legName), w.leg); err != nil {
		return err
	}
	w.saved(w.leg.Until)
	return nil
}

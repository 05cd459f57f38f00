package aof

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math/rand/v2"
	"sync"
	"time"

	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/vfs"
)

// A tail is the file that batches are appended to. The Log's lock guards all of it but sync.
type tail struct {
	part
	file vfs.File
	salt uint32
	// listed says that the manifest on disk leads to it.
	listed bool
	// history is what its last note says.
	history *journal.History

	// Places in the file, where these end.
	size     int64
	commands int64 // the last batch that was not empty
	synced   int64
	vouched  int64 // what a seal says is synced
	padded   int64
	reserved int64

	buffer []byte

	// Syncs go one at a time, since the kernel reports a failure to only one of them.
	syncMu  sync.Mutex
	syncErr error
}

// createTail makes a durable file whose commands will start at a position.
func (d Directory) createTail(listed manifest, at Position) (*tail, error) {
	p, err := d.newPart(tailKind, listed)
	if err != nil {
		return nil, err
	}
	f, err := d.Files.Create(d.path(p.name))
	if err != nil {
		return nil, err
	}
	t := &tail{part: p, file: f, salt: rand.Uint32()}
	err = t.append(fmt.Sprintf("%s%d %d\r\n", headerPrefix, formatVersion, t.salt), nil, seal{Position: at})
	if err == nil {
		err = t.sync()
	}
	if err == nil {
		err = d.Files.SyncDir(d.Path)
	}
	if err != nil {
		return nil, errors.Join(err, d.discard(t))
	}
	t.synced = t.size
	return t, nil
}

// discard removes a tail that no manifest lists.
func (d Directory) discard(t *tail) error {
	return errors.Join(t.close(), d.Files.Remove(d.path(t.name)))
}

// append writes a batch and its seal, in one call unless it is large. After an error the file is as before.
func (t *tail) append(prefix string, commands [][]byte, s seal) error {
	const largestWrite = 256 << 10
	at, crc, buffer := t.size, uint32(0), append(t.buffer[:0], prefix...)
	for _, piece := range commands {
		if len(buffer) >= largestWrite {
			if _, err := t.file.WriteAt(buffer, at); err != nil {
				return errors.Join(err, t.trim())
			}
			at, crc, buffer = at+int64(len(buffer)), crc32.Update(crc, castagnoli, buffer), buffer[:0]
		}
		buffer = append(buffer, piece...)
	}
	s.synced, s.time, s.crc = t.synced, time.Now().UnixMilli(), int64(crc32.Update(crc, castagnoli, buffer))
	t.buffer = appendSeal(buffer, s, t.salt, at+int64(len(buffer)))
	if _, err := t.file.WriteAt(t.buffer, at); err != nil {
		return errors.Join(err, t.trim())
	}
	if t.size, t.vouched = at+int64(len(t.buffer)), t.synced; len(commands) > 0 {
		t.commands = t.size
	}
	return nil
}

// trim drops whatever lies past the last seal.
func (t *tail) trim() error {
	t.padded, t.reserved = 0, 0
	return t.file.Truncate(t.size)
}

// pad writes ahead of the log if batches of this size would soon reach the file's end. For large ones,
// writing every byte twice would cost more than it saves.
func (t *tail) pad(batch int64) error {
	from := max(t.size, t.padded)
	if batch > paddingSize/16 || from-t.size > 2*batch+paddingLine || from+paddingSize > t.reserved {
		return nil
	}
	padding := paddingFrom(from, max(t.size, 16*batch))
	if _, err := t.file.WriteAt(padding, from); err != nil {
		return errors.Join(err, t.trim())
	}
	t.padded = from + int64(len(padding))
	return nil
}

// The log keeps between half of and all of a step reserved ahead, for the writes that are under way
// when the disk turns out to be full.
const (
	leastReserveStep    = 2 << 20
	greatestReserveStep = 64 << 20
)

func (t *tail) reserve(d Directory) error {
	step := min(max(t.size/4, leastReserveStep), greatestReserveStep)
	if t.reserved-t.size >= step/2 {
		return nil
	}
	free, err := d.Files.Available(d.Path)
	if step = max(min(step, free/8), leastReserveStep); err != nil || t.reserved-t.size >= step/2 {
		return err
	}
	if err := t.file.Reserve(t.size, step); err != nil {
		return err
	}
	t.reserved = t.size + step
	return nil
}

// sync fails for good once it has failed.
func (t *tail) sync() error {
	t.syncMu.Lock()
	defer t.syncMu.Unlock()
	if t.syncErr == nil {
		t.syncErr = t.file.Sync()
	}
	return t.syncErr
}

func (t *tail) close() error {
	t.syncMu.Lock()
	defer t.syncMu.Unlock()
	t.syncErr = fs.ErrClosed
	return t.file.Close()
}

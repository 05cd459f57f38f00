package aof

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io/fs"

	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/vfs"
)

// A Batch is a piece of the journal as the log has it.
type Batch struct {
	// Commands are valid during the call, and end at the journal's offset End.
	Commands []byte
	End      int64
	// Time is when it was written, in Unix milliseconds.
	Time int64
	// History is the journal's at that time, and Before that of the batch before.
	History, Before *journal.History
}

// Recall reads the journal back from the log, which may be in use. It visits the batches that hold the
// offsets from one up to another, and returns journal.ErrNotKept if the log does not have them all.
func (l *Log) Recall(from, to int64, visit func(Batch) error) error {
	if err := l.Sync(); err != nil {
		return err
	}
	m, err := l.readManifest()
	if err != nil {
		return err
	}
	// An open file outlives the rewrite that deletes it.
	var files []vfs.File
	for _, p := range m {
		if !p.sealed || p.kind != tailKind {
			continue
		}
		f, err := l.Files.Open(l.path(p.name))
		if errors.Is(err, fs.ErrNotExist) {
			return journal.ErrNotKept
		} else if err != nil {
			return err
		}
		defer f.Close()
		files = append(files, f)
	}
	r := recollection{next: from, to: to, visit: visit}
	for _, f := range files {
		if err := r.read(f); err != nil {
			return err
		}
	}
	if r.next < to {
		return journal.ErrNotKept
	}
	return nil
}

type recollection struct {
	next, to int64
	history  *journal.History
	visit    func(Batch) error
}

func (r *recollection) read(f vfs.File) error {
	source, err := vfs.Reader(f)
	if err != nil {
		return err
	}
	s := scanner{ending: ending{size: source.Size()}, source: source}
	if err := s.readHeader(); err != nil {
		return err
	}
	for start := int64(-1); r.next < r.to; {
		found, at, size := s.nextSeal()
		batch := s.unread()[:at]
		if size == 0 || found.crc != int64(crc32.Checksum(batch, castagnoli)) {
			return nil // the end, so far
		}
		s.history, batch = cutNote(bytes.TrimPrefix(batch, []byte(batchPrefix)), s.history)
		// The header, and the batch that names a tail's database, are no part of the journal.
		if start >= 0 && found.Offset > start {
			if found.Offset > r.next {
				if start > r.next || int64(len(batch)) != found.Offset-start {
					return journal.ErrNotKept
				}
				if err := r.visit(Batch{batch, found.Offset, found.time, s.history, r.history}); err != nil {
					return err
				}
				r.next = found.Offset
			}
			r.history = s.history
		}
		start = found.Offset
		s.consume(at + size)
	}
	return nil
}

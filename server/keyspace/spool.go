package keyspace

import (
	"fmt"
	"os"
	"sync"
)

const (
	spoolRunSize   = 64 << 10
	maxSpoolMemory = 2 << 20
)

// A spool holds the records that writers copied until the walker takes them. Past a bound they go to a
// file, so that a slow sink neither stalls writers nor grows the process.
type spool struct {
	dir string

	mu       sync.Mutex
	open     map[int][]byte // by database
	runs     []spooledRun
	spare    [][]byte
	inMemory int
	file     *os.File
	fileSize int64
	closed   bool
	err      error
}

// A spooledRun is in records, or else in the file.
type spooledRun struct {
	db      int
	records []byte
	offset  int64
	size    int
}

func (s *spool) add(db int, appendRecord func([]byte) []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.err != nil {
		return
	}
	if s.open == nil {
		s.open = map[int][]byte{}
	}
	records := s.open[db]
	if last := len(s.spare) - 1; records == nil && last >= 0 {
		records, s.spare = s.spare[last], s.spare[:last]
	}
	if s.open[db] = appendRecord(records); len(s.open[db]) >= spoolRunSize {
		s.seal(db)
	}
}

func (s *spool) seal(db int) {
	records := s.open[db]
	delete(s.open, db)
	if s.inMemory+len(records) <= maxSpoolMemory {
		s.inMemory += len(records)
		s.runs = append(s.runs, spooledRun{db: db, records: records})
		return
	}
	if err := s.spill(records); err != nil {
		s.err = fmt.Errorf("set aside keys that changed during the snapshot: %w", err)
	}
	s.runs = append(s.runs, spooledRun{db: db, offset: s.fileSize, size: len(records)})
	s.fileSize += int64(len(records))
	s.recycle(records)
}

func (s *spool) spill(records []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.dir, "temp-snapshot-*"); err != nil {
			return err
		}
		if err = os.Remove(s.file.Name()); err != nil {
			return err
		}
	}
	_, err = s.file.WriteAt(records, s.fileSize)
	return err
}

func (s *spool) recycle(records []byte) {
	if cap(records) <= 2*spoolRunSize && len(s.spare) < 8 {
		s.spare = append(s.spare, records[:0])
	}
}

// drain emits what has been added so far.
func (s *spool) drain(emit func(db int, records []byte) error) error {
	s.mu.Lock()
	for db := range s.open {
		s.seal(db)
	}
	runs, file, err := s.runs, s.file, s.err
	s.runs = nil
	s.mu.Unlock()
	for i := 0; i < len(runs) && err == nil; i++ {
		run := runs[i]
		records := run.records
		if records == nil {
			records = make([]byte, run.size)
			_, err = file.ReadAt(records, run.offset)
		}
		if err == nil {
			err = emit(run.db, records)
		}
		s.mu.Lock()
		s.inMemory -= len(run.records)
		s.recycle(records)
		s.mu.Unlock()
	}
	return err
}

func (s *spool) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file != nil {
		s.file.Close()
	}
	s.open, s.runs, s.spare, s.file, s.closed, s.err = nil, nil, nil, nil, true, nil
}

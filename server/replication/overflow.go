package replication

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/vfs"
)

// A scratch is a file without a name, made on first use. One goroutine writes while another sends.
type scratch struct {
	dir  string
	file *os.File
	size atomic.Int64
	sent int64
}

func (s *scratch) Write(p []byte) (n int, err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.dir, vfs.TempPrefix+"replica-*"); err != nil {
			return 0, err
		}
		if err = os.Remove(s.file.Name()); err != nil {
			return 0, err
		}
	}
	n, err = s.file.Write(p)
	s.size.Add(int64(n))
	return n, err
}

// sendTo sends what was written since the last call, and returns its size.
func (s *scratch) sendTo(w io.Writer) (int64, error) {
	unsent := s.size.Load() - s.sent
	if unsent == 0 {
		return 0, nil
	}
	n, err := io.CopyBuffer(w, io.NewSectionReader(s.file, s.sent, unsent), make([]byte, 256<<10))
	s.sent += n
	return n, err
}

func (s *scratch) close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}

// An overflow moves the journal to disk while a replica takes its snapshot and catches up. Held in memory,
// heavy writes would pass the replica's limit during every copy, and none would ever finish.
type overflow struct {
	feed *feed
	file scratch
	stop context.CancelFunc
	done chan struct{}
}

const (
	// overflowMemory is how much of the journal a feed holds in memory before it turns to the disk.
	overflowMemory = 8 << 20
	// The file may grow to some times the size of the data, by when a new copy would be less work.
	leastOverflowBound, overflowPerByteOfData = 1 << 30, 8
)

// startOverflow takes the feed's reader until sendTo or close.
func (f *feed) startOverflow() *overflow {
	ctx, stop := context.WithCancel(f.ctx)
	o := &overflow{feed: f, file: scratch{dir: f.node.settings().Dir}, stop: stop, done: make(chan struct{})}
	go func() {
		defer close(o.done)
		if err := o.fill(ctx); err != nil {
			// From here on the journal stays in memory, under the usual limit.
			f.taken.Store(f.reader.Offset())
			if errors.Is(err, errNoRoom) {
				f.node.log.Warn("Keeping a replica's share of the writes in memory", "replica", f.String(), "cause", err)
			} else {
				f.drop(fmt.Errorf("set writes aside during the copy: %w", err))
			}
		}
	}()
	return o
}

var errNoRoom = errors.New("no more can be set aside on disk")

func (o *overflow) fill(ctx context.Context) (err error) {
	f, n := o.feed, o.feed.node
	ticker := time.NewTicker(10 * time.Millisecond)
	defer ticker.Stop()
	var pieces [][]byte
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		for n.journal.Mark()-f.reader.Offset() > overflowMemory && ctx.Err() == nil {
			// The log needs its disk more than a replica does.
			free, err := vfs.OS{}.Available(o.file.dir)
			if bound := max(leastOverflowBound, overflowPerByteOfData*n.engine.Keyspace.Memory()); err != nil || o.file.size.Load() > min(free/4, bound) {
				return errors.Join(errNoRoom, err)
			}
			before := o.file.size.Load()
			if pieces, err = f.forward(&o.file, pieces); err != nil && o.file.size.Load() == before && f.ctx.Err() == nil {
				return errors.Join(errNoRoom, err)
			} else if err != nil {
				return err
			}
		}
	}
}

// sendTo sends the file until it has caught up with it, and gives the reader back.
func (o *overflow) sendTo(w io.Writer) error {
	for {
		sent, err := o.file.sendTo(w)
		if err != nil {
			return err
		}
		if sent == 0 {
			break
		}
	}
	o.stop()
	<-o.done
	if err := o.feed.ctx.Err(); err != nil {
		return err
	}
	o.feed.taken.Store(o.feed.reader.Offset())
	_, err := o.file.sendTo(w)
	return err
}

func (o *overflow) close() {
	o.stop()
	<-o.done
	if err := o.file.close(); err != nil {
		o.feed.node.log.Warn("Cannot close a temporary file", "error", err)
	}
}

package aof

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/vfs"
)

// A batch may start with a note of the journal's History, which holds for it and for the rest of its file:
//
//	#HISTORY "id" shift "parent" fork
const (
	notePrefix = "#HISTORY "
	noteFormat = notePrefix + "%q %d %q %d\r\n"
)

// cutNote parses and removes a batch's note. Without one, it returns the History that it was given.
func cutNote(batch []byte, before *journal.History) (*journal.History, []byte) {
	if !bytes.HasPrefix(batch, []byte(notePrefix)) {
		return before, batch
	}
	line, commands, _ := bytes.Cut(batch, []byte("\n"))
	var h journal.History
	if _, err := fmt.Sscanf(string(line)+"\n", noteFormat, &h.ID, &h.Shift, &h.Parent, &h.Fork); err != nil || h.ID == "" {
		return nil, commands
	}
	return &h, commands
}

// appendBatch writes commands that were in the journal before the call, after a note if one is due.
func (l *Log) appendBatch(t *tail, commands [][]byte, at Position) error {
	prefix, history := batchPrefix, l.journal.History()
	if history != t.history {
		var h journal.History
		if history != nil {
			h = *history
		}
		prefix += fmt.Sprintf(noteFormat, h.ID, h.Shift, h.Parent, h.Fork)
	}
	err := t.append(prefix, commands, seal{Position: at})
	if err == nil {
		t.history = history
	}
	return err
}

// databaseToName is called at a cut, with the keyspace locked. A file starts in database 0, and a replica's
// journal does not name its database again for the sake of a new file, so the tail has to. Any other
// journal does, and naming one that is empty would keep `databases` from being lowered.
func (l *Log) databaseToName() int {
	if l.journal.History() == nil {
		return journal.NoDB
	}
	return l.journal.Selected()
}

// startTail creates the next tail, which names a database unless that is NoDB.
func (l *Log) startTail(db int) (*tail, error) {
	t, err := l.createTail(l.manifest, l.position())
	if err != nil || db == journal.NoDB {
		return t, err
	}
	if err = l.appendBatch(t, [][]byte{journal.AppendSelect(nil, db)}, l.position()); err == nil {
		err = t.sync()
	}
	if err != nil {
		return nil, errors.Join(err, l.discard(t))
	}
	t.synced = t.size
	return t, nil
}

var errOutdated = errors.New("the log lacks what the server wrote as a replica")

// Outdate says that the data holds more than the log leads to. Nothing that is appended afterwards is
// acknowledged until a rewrite has ended. It may be called with the keyspace locked.
func (l *Log) Outdate() {
	l.outdated.Store(true)
	l.wakeWriter()
}

// A Replacement is data from another server, which is to take the place of all there is.
type Replacement interface {
	// Receive copies the snapshot to w as it comes, and returns its size. What follows that is ignored.
	Receive(ctx context.Context, w io.Writer) (size int64, err error)
	// Adopt puts it in place, and sets the journal's History, or fails and changes nothing.
	Adopt(*keyspace.Tx) error
}

// Replace is Rewrite with a snapshot from elsewhere as the base. The manifest leads to the old data until
// the new is durable, and nothing that follows the new is written before that. The caller holds no lock.
func (l *Log) Replace(ctx context.Context, with Replacement) error {
	l.status.setRewriting(true)
	defer l.status.setRewriting(false)
	if err := l.syncAhead(); err != nil {
		return err
	}
	base, err := l.newPart(baseKind, l.manifest)
	if err != nil {
		return err
	}
	size, err := receiveFile(ctx, l.Files, l.path(base.name), with)
	if err != nil {
		return err
	}
	if adopted, err := l.switchTo(base, size, with); !adopted {
		return errors.Join(err, l.Files.Remove(l.path(base.name)))
	} else if err != nil {
		return err
	}
	l.tidy(l.manifest)
	return nil
}

func receiveFile(ctx context.Context, files vfs.FS, path string, from Replacement) (int64, error) {
	draft, err := vfs.NewDraft(files, path)
	if err != nil {
		return 0, err
	}
	defer draft.Close()
	size, err := from.Receive(ctx, draft)
	if err == nil {
		err = draft.Truncate(size)
	}
	if err != nil {
		return 0, err
	}
	return size, draft.Publish()
}

// switchTo holds the writer off from before the data changes until the manifest has.
func (l *Log) switchTo(base part, size int64, with Replacement) (adopted bool, err error) {
	l.mu.Lock()
	defer l.unlock()
	defer l.wakeWriter()
	var db int
	l.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) {
		if err = with.Adopt(tx); err != nil {
			return
		}
		l.outdated.Store(false)
		if l.written, db = l.journal.End(), l.databaseToName(); l.reader == nil {
			l.start(l.attach(l.written))
		}
	})
	if err != nil {
		return false, err
	}
	l.reader.Advance(l.written)
	l.fail(errOutdated)
	if l.tail, err = l.startTail(db); err == nil {
		err = l.writeManifest(manifest{base, l.tail.part})
	}
	if err != nil {
		l.fail(err)
		return true, err
	}
	l.list(l.tail)
	l.manifest, l.earlier = manifest{base, l.tail.part}, size
	l.status.rebased(size, size, l.Keyspace.Memory())
	return true, nil
}

package replication

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/rdb"
	"redkite.dev/redkite/server/script"
)

// An incoming is a full copy on its way in. It is loaded beside the old data, which clients go on reading.
type incoming struct {
	*link
	id     string
	offset int64
	staged *keyspace.Keyspace
	loaded *rdb.Loaded
}

func (l *link) receiveCopy(ctx context.Context, id string, offset int64) error {
	n, started := l.node, time.Now()
	n.log.Info("Taking a full copy", "primary", l.upstream.primary.String())
	n.locked(func() {
		l.upstream.copySize = -1
		l.upstream.setState(Syncing)
	})
	in := &incoming{link: l, id: id, offset: offset, staged: keyspace.New(n.engine.Config, journal.New())}
	defer in.staged.Close()
	defer n.locked(func() { l.upstream.adopting = false })
	if err := n.store.Replace(ctx, in); err != nil {
		return costlyError{fmt.Errorf("take a full copy: %w", err)}
	}
	n.log.Info("Took a full copy", "keys", in.loaded.Keys, "bytes", in.loaded.Size, "took", time.Since(started).Round(time.Millisecond))
	return nil
}

// parseFrame reads the line before a snapshot, which gives either its size or the mark that ends it.
func parseFrame(line string) (size int64, mark string, err error) {
	if mark, marked := strings.CutPrefix(line, markedPrefix); marked && len(mark) == idSize {
		return -1, mark, nil
	}
	if digits, sized := strings.CutPrefix(line, "$"); sized {
		if size, err := strconv.ParseUint(digits, 10, 62); err == nil {
			return int64(size), "", nil
		}
	}
	return 0, "", fmt.Errorf("the primary sent %.200q in place of a snapshot", line)
}

// assumedSize stands for that of a marked snapshot, in judging how far to believe its counts of keys.
const assumedSize = 1 << 30

func (in *incoming) Receive(ctx context.Context, w io.Writer) (_ int64, err error) {
	defer context.AfterFunc(ctx, func() { in.wire.Close() })()
	n := in.node
	in.loaded, in.early, err = readCopy(in.lines, func(source io.Reader, size int64) (*rdb.Loaded, error) {
		n.locked(func() { in.upstream.copySize = size })
		if size < 0 {
			size = assumedSize
		}
		copied := &stickyWriter{Writer: w}
		loaded, err := rdb.Loader{Into: in.staged, Settings: n.settings(), KeepExpired: true, Size: size}.Load(ctx, io.TeeReader(source, copied))
		return loaded, errors.Join(copied.err, err)
	})
	if err != nil {
		return 0, err
	}
	for _, module := range in.loaded.SkippedModules {
		n.log.Warn("Skipped the auxiliary record of a module", "module", module)
	}
	return in.loaded.Size, nil
}

// readCopy has load read the snapshot that a primary sends, and returns what that took of the stream after it.
func readCopy(from *bufio.Reader, load func(r io.Reader, size int64) (*rdb.Loaded, error)) (_ *rdb.Loaded, early []byte, err error) {
	line, err := readLine(from)
	if err != nil {
		return nil, nil, err
	}
	size, mark, err := parseFrame(line)
	if err != nil {
		return nil, nil, err
	}
	var source io.Reader = from
	if mark == "" {
		source = io.LimitReader(source, size)
	}
	loaded, err := load(source, size)
	if err != nil {
		return nil, nil, err
	}
	after := bytes.NewReader(loaded.Unread)
	end := make([]byte, len(mark))
	if _, err := io.ReadFull(io.MultiReader(after, source), end); err != nil {
		return nil, nil, err
	}
	if string(end) != mark || mark == "" && loaded.Size != size {
		return nil, nil, errors.New("the snapshot does not end where the primary said")
	}
	return loaded, loaded.Unread[len(loaded.Unread)-after.Len():], nil
}

// A stickyWriter keeps its first error, which a reader of a tee may miss if it comes with some bytes.
type stickyWriter struct {
	io.Writer
	err error
}

func (w *stickyWriter) Write(p []byte) (n int, _ error) {
	if w.err == nil {
		n, w.err = w.Writer.Write(p)
	}
	return n, w.err
}

func (in *incoming) Adopt(tx *keyspace.Tx) error {
	n := in.node
	if err := in.upstream.ctx.Err(); err != nil {
		return err
	}
	if err := n.functions.LoadLibraries(tx, in.loaded.Functions, script.Flush); err != nil {
		return err
	}
	ks := tx.Keyspace()
	tx.Adopt(in.staged).FreeLater()
	tx.Count().Changes += in.loaded.Keys + 1
	ks.SetStrayed(in.loaded.Strayed())
	n.locked(func() {
		n.dropFeeds(errNewHistory)
		// A member's copy may not be committed yet, so it gets an offset that the mark has not passed.
		var filler []byte
		if in.upstream.adopting = true; n.member != nil {
			filler = pingCommand
		}
		end := n.journal.Append(journal.NoDB, in.loaded.StreamDB(ks.Databases()), filler)
		n.takeUp(journal.History{ID: in.id, Shift: in.offset - end})
	})
	return nil
}

package replication

import (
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

func (in *incoming) Receive(ctx context.Context, w io.Writer) (int64, error) {
	defer context.AfterFunc(ctx, func() { in.wire.Close() })()
	line, err := readLine(in.lines)
	if err != nil {
		return 0, err
	}
	size, mark, err := parseFrame(line)
	if err != nil {
		return 0, err
	}
	n := in.node
	n.locked(func() { in.upstream.copySize = size })
	loader := rdb.Loader{Into: in.staged, Settings: n.settings(), KeepExpired: true, Size: assumedSize}
	var source io.Reader = in.lines
	if mark == "" {
		source, loader.Size = io.LimitReader(source, size), size
	}
	copied := &stickyWriter{Writer: w}
	if in.loaded, err = loader.Load(ctx, io.TeeReader(source, copied)); err != nil || copied.err != nil {
		return 0, errors.Join(copied.err, err)
	}
	for _, module := range in.loaded.SkippedModules {
		n.log.Warn("Skipped the auxiliary record of a module", "module", module)
	}
	after := bytes.NewReader(in.loaded.Unread)
	end := make([]byte, len(mark))
	if _, err := io.ReadFull(io.MultiReader(after, source), end); err != nil {
		return 0, err
	}
	if string(end) != mark || mark == "" && in.loaded.Size != size {
		return 0, errors.New("the snapshot does not end where the primary said")
	}
	in.early = in.loaded.Unread[len(in.loaded.Unread)-after.Len():]
	return in.loaded.Size, nil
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

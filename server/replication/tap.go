package replication

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"strconv"
	"strings"

	"redkite.dev/redkite/server/rdb"
	"redkite.dev/redkite/server/resp"
)

// A Tap reads another server's stream as a replica would, for a server that is not its replica.
//
// It names no port, so no sentinel can reach it.
type Tap struct {
	// ID and Offset say where the stream that follows begins.
	ID     string
	Offset int64
	// Full says that ReadCopy comes before the stream.
	Full bool

	link   *link
	stream io.Reader
}

// ErrNoSync means that a server will never let this user replicate from it.
var ErrNoSync = errors.New("the server does not allow PSYNC")

// Tap asks for the stream from an offset, or with an empty id for a full copy, on a connection that has logged in.
func (n *Node) Tap(conn net.Conn, id string, offset int64) (*Tap, error) {
	w := n.newWire(conn)
	l := &link{node: n, wire: w, lines: bufio.NewReader(w)}
	for _, option := range [][]string{{"REPLCONF", "capa", "eof", "capa", "psync2", "capa", "redkite"}, {"REPLCONF", "version", valkeyRelease}} {
		if _, err := l.call(option...); err != nil && !errors.As(err, new(refusal)) {
			return nil, err
		}
	}
	request := []string{"PSYNC", "?", "-1"}
	if id != "" {
		request = []string{"PSYNC", id, strconv.FormatInt(offset+1, 10)}
	}
	answer, err := l.call(request...)
	if r, refused := errors.AsType[refusal](err); refused && (strings.HasPrefix(r.reply, `"-ERR`) || strings.HasPrefix(r.reply, `"-NOPERM`)) {
		return nil, errors.Join(ErrNoSync, err)
	} else if err != nil {
		return nil, err
	}
	t := &Tap{link: l, stream: l.lines}
	if t.ID, t.Offset, err = parseSync(answer); err != nil {
		return nil, err
	}
	if t.Full = t.Offset >= 0; !t.Full && id == "" {
		return nil, refusal{"PSYNC", "CONTINUE, though there is nothing to continue"}
	} else if !t.Full {
		t.Offset = offset
	}
	if t.ID == "" {
		t.ID = id
	}
	return t, nil
}

// ReadCopy has load read the snapshot, whose size is negative if the server does not say.
func (t *Tap) ReadCopy(load func(r io.Reader, size int64) (*rdb.Loaded, error)) error {
	_, early, err := readCopy(t.link.lines, load)
	t.stream = io.MultiReader(bytes.NewReader(early), t.link.lines)
	return err
}

func (t *Tap) Read(p []byte) (int, error) { return t.stream.Read(p) }

// Acknowledge has to be called after ReadCopy, and at least every second from then on.
func (t *Tap) Acknowledge(offset int64) error {
	_, err := t.link.wire.Write(resp.AppendCommand(nil, "REPLCONF", "ACK", strconv.FormatInt(offset, 10)))
	return err
}

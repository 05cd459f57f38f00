package bus

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"redkite.dev/redkite/server/dial"
)

// Greeting opens a connection to the bus, and is followed by a version and the end of the line. To a
// server with no bus it is an unknown command.
const Greeting = "REDKITE-BUS "

const (
	version = "1"
	// maxControl bounds the frames of handshakes and enrolment, which strangers may send.
	maxControl = 64 << 10
	// patience is how long a handshake, a write or a silence may last.
	patience = 2 * time.Second
)

// ErrNoBus means that the server at an address is not Redkite.
var ErrNoBus = errors.New("it is not a Redkite server: Redkite's sentinels cannot monitor Redis or Valkey")

// A wire is a connection that carries frames: four bytes of length, and that many of content.
type wire struct {
	net.Conn
	in    *bufio.Reader
	frame []byte
	end   func() // from any goroutine
	// challenge is the acceptor's part of what the proofs cover.
	challenge string
}

// open dials an address and exchanges greetings. The wire ends with ctx.
func open(ctx context.Context, connect dial.Func, address string) (*wire, error) {
	dialling, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := connect(dialling, address)
	if err != nil {
		return nil, err
	}
	release := context.AfterFunc(ctx, func() { conn.Close() })
	w := &wire{Conn: conn, in: bufio.NewReader(conn), end: func() { release(); conn.Close() }}
	if err := w.greet(); err != nil {
		w.end()
		return nil, err
	}
	return w, nil
}

func (w *wire) greet() error {
	if err := w.write([]byte(Greeting + version + "\r\n")); err != nil {
		return err
	}
	line, err := w.readLine()
	if err != nil {
		return err
	}
	var greeted bool
	if w.challenge, greeted = strings.CutPrefix(line, "+"+Greeting); greeted {
		return nil
	} else if strings.HasPrefix(line, "-ERR unknown command") || strings.HasPrefix(line, "-NOAUTH") {
		return ErrNoBus
	}
	return fmt.Errorf("it answered %.200q", line)
}

func (w *wire) readLine() (string, error) {
	if err := w.SetReadDeadline(time.Now().Add(patience)); err != nil {
		return "", err
	}
	line, err := w.in.ReadSlice('\n')
	return strings.TrimRight(string(line), "\r\n"), err
}

func (w *wire) write(data []byte) error {
	if err := w.SetWriteDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	_, err := w.Write(data)
	return err
}

func appendFrame(dst, content []byte) []byte {
	return append(binary.BigEndian.AppendUint32(dst, uint32(len(content))), content...)
}

// readFrame returns content that is valid until the next call.
func (w *wire) readFrame(limit uint32) ([]byte, error) {
	if err := w.SetReadDeadline(time.Now().Add(patience)); err != nil {
		return nil, err
	}
	w.frame = slices.Grow(w.frame[:0], 4)[:4]
	if _, err := io.ReadFull(w.in, w.frame); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(w.frame)
	if size > limit {
		return nil, fmt.Errorf("a frame of %d bytes is past the limit of %d", size, limit)
	}
	w.frame = slices.Grow(w.frame[:0], int(size))[:size]
	_, err := io.ReadFull(w.in, w.frame)
	return w.frame, err
}

// control is a frame of a handshake or of enrolment. It is JSON, so that later releases can add to it.
type control struct {
	Hello    *hello    `json:",omitempty"`
	Sideline *sideline `json:",omitempty"`
	Request  *Request  `json:",omitempty"`
	Login    *Login    `json:",omitempty"`
	Standing *Standing `json:",omitempty"`
	Refusal  refusal   `json:",omitempty"`
}

// A refusal is the other end's reason for going no further.
type refusal string

func (r refusal) Error() string { return string(r) }

func (w *wire) tell(c control) error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return w.write(appendFrame(nil, data))
}

func (w *wire) hear() (c control, err error) {
	data, err := w.readFrame(maxControl)
	if err == nil {
		err = json.Unmarshal(data, &c)
	}
	if err == nil && c.Refusal != "" {
		err = c.Refusal
	}
	return c, err
}

func (w *wire) ask(c control) (control, error) {
	if err := w.tell(c); err != nil {
		return control{}, err
	}
	return w.hear()
}

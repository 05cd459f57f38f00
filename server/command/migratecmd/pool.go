package migratecmd

import (
	"bufio"
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/dial"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
)

const (
	keepIdleFor = 10 * time.Second
	maxIdle     = 64

	errWriting resp.Error = "IOERR error or timeout writing to target instance"
	errReading resp.Error = "IOERR error or timeout reading to target instance"
)

// A target has the login in it, so that no caller gets a connection that another has authenticated.
type target struct{ address, login string }

// Pool keeps the connections of recent calls.
type Pool struct {
	dial dial.Func

	mu   sync.Mutex
	idle map[target]*conn
}

type conn struct {
	net.Conn
	replies *bufio.Reader
	expiry  *time.Timer
}

// New returns a Pool that needs Open before any command runs.
func New(engine *command.Engine) *Pool {
	p := &Pool{idle: map[target]*conn{}}
	engine.Info.Add(info.Stats, func(_ *keyspace.Tx, s *info.Section) {
		p.mu.Lock()
		defer p.mu.Unlock()
		s.Int("migrate_cached_sockets", len(p.idle))
	})
	return p
}

// Open says how to connect.
func (p *Pool) Open(dial dial.Func) { p.dial = dial }

func (p *Pool) take(to target) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.idle[to]
	if delete(p.idle, to); c == nil || !c.expiry.Stop() {
		return nil
	}
	return c
}

func (p *Pool) keep(to target, c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle[to] != nil || len(p.idle) == maxIdle {
		c.Close()
		return
	}
	p.idle[to] = c
	c.expiry = time.AfterFunc(keepIdleFor, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if c.Close(); p.idle[to] == c {
			delete(p.idle, to)
		}
	})
}

// exchange sends requests, and returns the error of each reply that came, or "" for one that is none.
func (p *Pool) exchange(to target, timeout time.Duration, requests []byte, count int) (refusals []string, failure error) {
	c := p.take(to)
	for kept := c != nil; ; kept = false {
		if !kept {
			ctx, cancel := context.WithTimeout(context.Background(), timeout)
			opened, err := p.dial(ctx, to.address)
			if cancel(); err != nil {
				return nil, errWriting
			}
			c = &conn{Conn: opened, replies: bufio.NewReader(opened)}
		}
		var cause error
		if failure, cause = errWriting, c.write(requests, timeout); cause == nil {
			failure = errReading
			refusals, cause = c.read(count, timeout)
		}
		if cause == nil {
			p.keep(to, c)
			return refusals, nil
		}
		// The other end may have closed a connection while it was idle.
		if c.Close(); !kept || len(refusals) > 0 || errors.Is(cause, os.ErrDeadlineExceeded) {
			return refusals, failure
		}
	}
}

func (c *conn) write(requests []byte, timeout time.Duration) error {
	for piece := range slices.Chunk(requests, 64<<10) {
		if err := c.SetWriteDeadline(time.Now().Add(timeout)); err != nil {
			return err
		}
		if _, err := c.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

func (c *conn) read(count int, timeout time.Duration) (refusals []string, err error) {
	for range count {
		if err := c.SetReadDeadline(time.Now().Add(timeout)); err != nil {
			return refusals, err
		}
		line, err := c.replies.ReadSlice('\n')
		switch text := strings.TrimRight(string(line), "\r\n"); {
		case err != nil:
			return refusals, err
		case text == "+OK":
			refusals = append(refusals, "")
		case len(text) > 1 && text[0] == '-':
			refusals = append(refusals, text[1:])
		default:
			return refusals, errors.New("the reply is not a Redis server's")
		}
	}
	return refusals, nil
}

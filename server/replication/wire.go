package replication

import (
	"net"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/config"
)

// A wire is a connection that counts its bytes, and on which a read or a write fails once it has made no
// progress for repl-timeout.
type wire struct {
	net.Conn
	settings *config.Store
	totals   *counts

	received, sent atomic.Int64
	heard          atomic.Int64 // Unix milliseconds
}

func (n *Node) newWire(conn net.Conn) *wire {
	w := &wire{Conn: conn, settings: n.engine.Config, totals: &n.counts}
	w.heard.Store(time.Now().UnixMilli())
	return w
}

func (w *wire) deadline() time.Time { return time.Now().Add(w.settings.Current().ReplTimeout) }

func (w *wire) silence() time.Duration { return time.Since(time.UnixMilli(w.heard.Load())) }

func (w *wire) Read(p []byte) (int, error) {
	if err := w.SetReadDeadline(w.deadline()); err != nil {
		return 0, err
	}
	n, err := w.Conn.Read(p)
	w.heard.Store(time.Now().UnixMilli())
	w.received.Add(int64(n))
	w.totals.received.total.Add(int64(n))
	return n, err
}

func (w *wire) Write(p []byte) (total int, err error) {
	const piece = 256 << 10
	for total < len(p) && err == nil {
		if err = w.SetWriteDeadline(w.deadline()); err == nil {
			var n int
			n, err = w.Conn.Write(p[total:min(len(p), total+piece)])
			total += n
		}
	}
	w.sent.Add(int64(total))
	w.totals.sent.total.Add(int64(total))
	return total, err
}

package managed

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

// A Writer sets one new key after another, on whichever of a group's data servers will take it, so that one
// which acknowledges what it should not is found out.
type Writer struct {
	group   *Group
	stop    context.CancelFunc
	running sync.WaitGroup
	conns   map[string]*client.Conn
	turn    int
	prefix  string

	count atomic.Int64
	acked []string
}

var writers atomic.Int64

// Write starts a Writer, and waits until it has been acknowledged.
func (g *Group) Write() *Writer {
	g.t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	w := &Writer{group: g, stop: stop, conns: map[string]*client.Conn{}, prefix: strconv.FormatInt(writers.Add(1), 10) + ":"}
	g.t.Cleanup(w.end)
	w.running.Go(func() {
		for n := 0; ctx.Err() == nil; n++ {
			key := w.prefix + strconv.Itoa(n)
			if _, ok := w.do("SET", key, key); ok {
				w.acked = append(w.acked, key)
				w.count.Add(1)
			}
			time.Sleep(3 * time.Millisecond)
		}
	})
	w.Resumes()
	return w
}

// do tries each server once, beginning with the last that did not fail.
func (w *Writer) do(args ...string) (reply client.Reply, ok bool) {
	var addresses []string
	w.group.places.Lock()
	for _, p := range w.group.data {
		addresses = append(addresses, p.Addr)
	}
	w.group.places.Unlock()
	for range addresses {
		address := addresses[w.turn%len(addresses)]
		var err error
		if w.conns[address] == nil {
			w.conns[address], err = client.Options{Addr: address, Password: w.group.Password, Timeout: 2 * time.Second}.Dial()
		}
		if err == nil {
			if reply, err = w.conns[address].Do(args...); err != nil {
				w.conns[address].Close()
			}
		}
		if err != nil {
			delete(w.conns, address)
		} else if reply.Err() == nil {
			return reply, true
		}
		w.turn++
	}
	return reply, false
}

func (w *Writer) end() {
	w.stop()
	w.running.Wait()
	for _, conn := range w.conns {
		conn.Close()
	}
	clear(w.conns)
}

// Resumes waits until more writes are acknowledged.
func (w *Writer) Resumes() {
	w.group.t.Helper()
	wanted := w.count.Load() + 20
	servers.Eventually(w.group.t, "writes are acknowledged", func() bool { return w.count.Load() >= wanted })
}

// Audit waits for more writes, ends the writing, and wants each key that was acknowledged from a server that takes writes.
func (w *Writer) Audit() {
	t := w.group.t
	t.Helper()
	w.Resumes()
	w.end()
	defer w.end()
	var lost []string
	for _, key := range w.acked {
		servers.Eventually(t, key+" can be read", func() bool {
			reply, ok := w.do("GETEX", key)
			if ok && reply.Text != key {
				lost = append(lost, key)
			}
			return ok
		})
	}
	if len(lost) > 0 {
		t.Errorf("%d of %d acknowledged writes are lost: %.200s", len(lost), len(w.acked), strings.Join(lost, " "))
	}
}

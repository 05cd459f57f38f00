package cluster

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/pubsub"
	"redkite.dev/redkite/server/topology"
)

const (
	// RelayPurpose names the Relay's connections on the bus.
	RelayPurpose = "publish"
	// defaultBacklog stands for a cluster-link-sendbuf-limit of 0.
	defaultBacklog = 64 << 20
	// A frame is its pubsub.Kind, the lengths of a channel and a message, and then those.
	frameHeader = 1 + 4 + 4
)

// Relay carries published messages to other members, in order and at most once. It has connections of its
// own, made on first use, so no amount of messages delays a heartbeat. Nothing waits for a slow member:
// past cluster-link-sendbuf-limit, it loses what was waiting for it.
type Relay struct {
	engine *command.Engine
	view   func() *View
	log    *slog.Logger
	dial   Dialler

	Sent, Received, Overflows atomic.Int64

	mu sync.Mutex
	// pending wait for the writes that came before them to be committed.
	pending      []parcel
	pendingBytes int64
	dispatching  bool
	abandoned    chan struct{} // closed when those writes may be undone
	outlets      map[topology.ID]*outlet
	inlets       map[*Link]topology.ID
}

// A parcel is frames of one kind, which the outlets share.
type parcel struct {
	kind     pubsub.Kind
	frames   []byte
	messages int64
}

// Link describes one of the Relay's connections.
type Link struct {
	Node     string
	Outbound bool
	Created  time.Time
	Unsent   int64
}

func newRelay(engine *command.Engine, view func() *View, log *slog.Logger) *Relay {
	return &Relay{
		engine: engine, view: view, log: log,
		abandoned: make(chan struct{}), outlets: map[topology.ID]*outlet{}, inlets: map[*Link]topology.ID{},
	}
}

// Dialler connects to a member's Relay.Receive, as bus.Port's Sideline does.
type Dialler func(ctx context.Context, group uint64, to topology.ID, at topology.Address, purpose string) (net.Conn, error)

// Attach gives the relay its way to the other members, before the server listens.
func (r *Relay) Attach(dial Dialler) { r.dial = dial }

func (r *Relay) limit() int64 {
	return cmp.Or(r.engine.Config.Current().ClusterLinkSendbufLimit, defaultBacklog)
}

// Forward sends a message to every other member, or that of a shard channel to those of this shard.
func (r *Relay) Forward(kind pubsub.Kind, channel, message []byte) {
	const parcelSize = 64 << 10
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pendingBytes > max(r.limit(), defaultBacklog) {
		r.Overflows.Add(1)
		r.pending, r.pendingBytes = nil, 0
	}
	if last := len(r.pending) - 1; last < 0 || r.pending[last].kind != kind || len(r.pending[last].frames) >= parcelSize {
		r.pending = append(r.pending, parcel{kind: kind})
	}
	p := &r.pending[len(r.pending)-1]
	p.frames, p.messages = appendFrame(p.frames, kind, channel, message), p.messages+1
	if r.pendingBytes += int64(frameHeader + len(channel) + len(message)); !r.dispatching {
		r.dispatching = true
		go r.dispatch()
	}
}

// dispatch passes messages on once the writes that they may tell of are committed, until there are none.
func (r *Relay) dispatch() {
	var waiter journal.Waiter
	for {
		r.mu.Lock()
		parcels, abandoned := r.pending, r.abandoned
		r.pending, r.pendingBytes, r.dispatching = nil, 0, len(parcels) > 0
		if r.mu.Unlock(); len(parcels) == 0 {
			return
		}
		ks := r.engine.Keyspace
		ks.Access().With(0, nil, func(*keyspace.Tx) {}) // a long script that published has then ended
		if ks.Journal().Await(&waiter, ks.Settle(), abandoned) {
			r.distribute(parcels, abandoned)
		}
	}
}

// dropUncommitted is called when the shard's primary changes, after which the commit mark may pass writes
// that were undone.
func (r *Relay) dropUncommitted() {
	r.mu.Lock()
	defer r.mu.Unlock()
	close(r.abandoned)
	r.pending, r.pendingBytes, r.abandoned = nil, 0, make(chan struct{})
}

func (r *Relay) distribute(parcels []parcel, abandoned chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	v := r.view()
	if v == nil || v.Self == nil || abandoned != r.abandoned {
		return
	}
	for m := range v.Members {
		for _, p := range parcels {
			if m != v.Self && (p.kind != pubsub.Shard || m.Shard == v.Self.Shard) {
				r.enqueue(v.group, m, p)
			}
		}
	}
}

// An outlet is one connection to a member. One that fails is dropped with its backlog, and the next message
// makes another. Relay.mu guards it.
type outlet struct {
	Link
	address topology.Address
	backlog []parcel
	linked  bool
	wake    chan struct{}
	end     context.CancelFunc
}

func (r *Relay) enqueue(group uint64, to *Member, p parcel) {
	o := r.outlets[to.seat]
	if o != nil && o.Unsent > r.limit() {
		r.log.Warn("A member is too slow for the published messages, and loses some", "member", to.address.Name)
		r.Overflows.Add(1)
		o.end()
		o = nil
	}
	if o == nil {
		ctx, end := context.WithCancel(context.Background())
		o = &outlet{Link: Link{Node: to.ID, Outbound: true, Created: time.Now()}, address: to.address, wake: make(chan struct{}, 1), end: end}
		r.outlets[to.seat] = o
		go r.run(ctx, group, to.seat, o)
	}
	o.backlog, o.Unsent = append(o.backlog, p), o.Unsent+int64(len(p.frames))
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

func (r *Relay) run(ctx context.Context, group uint64, to topology.ID, o *outlet) {
	const redialAfter = 100 * time.Millisecond
	defer o.end()
	conn, err := r.dial(ctx, group, to, o.address, RelayPurpose)
	if err == nil {
		err = r.send(ctx, conn, o)
	} else {
		time.Sleep(redialAfter)
	}
	r.log.Debug("no connection for published messages", "member", o.address.Name, "cause", err)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.outlets[to] == o {
		delete(r.outlets, to)
	}
}

func (r *Relay) send(ctx context.Context, conn net.Conn, o *outlet) error {
	defer conn.Close()
	go func() { // the member sends nothing, so this returns when it has gone
		_, _ = conn.Read(make([]byte, 1))
		o.end()
	}()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-o.wake:
		}
		r.mu.Lock()
		parcels := o.backlog
		o.backlog, o.linked = nil, true
		r.mu.Unlock()
		for i, p := range parcels {
			if _, err := conn.Write(p.frames); err != nil {
				return err
			}
			parcels[i] = parcel{}
			r.Sent.Add(p.messages)
			r.mu.Lock()
			o.Unsent -= int64(len(p.frames))
			r.mu.Unlock()
		}
	}
}

// prune ends the connections to members that have gone, moved or failed. TCP might take minutes to find out.
func (r *Relay) prune(v *View) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.outlets) == 0 {
		return
	}
	current := map[topology.ID]*Member{}
	for m := range v.Members {
		current[m.seat] = m
	}
	for id, o := range r.outlets {
		if m := current[id]; m == nil || m.address != o.address || m.down {
			o.end()
			delete(r.outlets, id)
		}
	}
}

// Receive delivers what a member sends to this server's subscribers.
func (r *Relay) Receive(conn net.Conn, from topology.ID) error {
	link := &Link{Created: time.Now()}
	r.mu.Lock()
	r.inlets[link] = from
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.inlets, link)
	}()
	return readFrames(conn, func(kind pubsub.Kind, channel, message []byte) {
		r.Received.Add(1)
		r.engine.Broker.Publish(kind, channel, message)
	})
}

// Links lists the open connections, by node.
func (r *Relay) Links(v *View) (links []Link) {
	r.mu.Lock()
	defer r.mu.Unlock()
	inbound := map[topology.ID][]Link{}
	for link, from := range r.inlets {
		inbound[from] = append(inbound[from], *link)
	}
	for m := range v.Members {
		if o := r.outlets[m.seat]; o != nil && o.linked {
			links = append(links, o.Link)
		}
		for _, link := range inbound[m.seat] {
			links = append(links, Link{Node: m.ID, Created: link.Created})
		}
	}
	return links
}

func (r *Relay) connections() int {
	if v := r.view(); v != nil {
		return len(r.Links(v))
	}
	return 0
}

func appendFrame(dst []byte, kind pubsub.Kind, channel, message []byte) []byte {
	dst = append(slices.Grow(dst, frameHeader+len(channel)+len(message)), byte(kind))
	dst = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(dst, uint32(len(channel))), uint32(len(message)))
	return append(append(dst, channel...), message...)
}

// readFrames gives deliver each message, which is valid until it returns, until the input fails or ends.
func readFrames(from io.Reader, deliver func(kind pubsub.Kind, channel, message []byte)) error {
	const keptBuffer = 64 << 10
	in := bufio.NewReaderSize(from, keptBuffer)
	var header [frameHeader]byte
	var body bytes.Buffer // it grows with what arrives, and not with what the header claims
	for {
		if _, err := io.ReadFull(in, header[:]); err != nil {
			return err
		}
		kind, channel, message := pubsub.Kind(header[0]), binary.BigEndian.Uint32(header[1:]), binary.BigEndian.Uint32(header[5:])
		if kind != pubsub.Channel && kind != pubsub.Shard {
			return fmt.Errorf("a published message is of the unknown kind %d", kind)
		}
		if _, err := io.CopyN(&body, in, int64(channel)+int64(message)); err != nil {
			return err
		}
		deliver(kind, body.Bytes()[:channel], body.Bytes()[channel:])
		if body.Reset(); body.Cap() > keptBuffer {
			body = bytes.Buffer{}
		}
	}
}

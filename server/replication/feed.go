package replication

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/resp"
)

// Offer is what a replica says of itself, by REPLCONF, before it asks for data.
type Offer struct {
	config.Address
	// Marked says that it takes a snapshot that ends with a mark, in place of starting with its size.
	Marked bool
	// Renames says that it takes a new name for the stream when it resumes.
	Renames bool
	// Redkite and Valkey tell those from Redis.
	Redkite, Valkey bool
	// SnapshotOnly asks for no stream, and NoKeys and NoFunctions leave those out of the snapshot.
	SnapshotOnly, NoKeys, NoFunctions bool
	// Claim is zero unless the replica is a member of a group.
	Claim Claim
}

// Offer returns a client's Offer, for its own commands to fill in.
func (n *Node) Offer(s *command.Session) *Offer {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.offers[s] == nil {
		n.offers[s] = new(Offer)
		s.OnReset("replication", func(*keyspace.Tx) { n.locked(func() { delete(n.offers, s) }) })
	}
	return n.offers[s]
}

// Request is PSYNC. The zero value is SYNC, whose replica never acknowledges anything.
type Request struct {
	// ID is the stream that the replica has, or "?", and Next the first byte of it that it lacks, from 1.
	ID   string
	Next int64
}

// FeedState is how far a replica has got, as INFO names it.
type FeedState string

// The states.
const (
	Waiting FeedState = "wait_bgsave"
	Copying FeedState = "send_bulk"
	Online  FeedState = "online"
)

// A feed is the link to one replica.
type feed struct {
	node *Node
	Offer
	request Request
	wire    *wire
	ctx     context.Context
	drop    context.CancelCauseFunc
	reader  *journal.Reader
	waiter  journal.Waiter
	// taken is the reader's offset, for others to see. It is negative while the feed holds no memory back.
	taken atomic.Int64
	heard atomic.Int64 // Unix milliseconds
	// awaited says that the mark waits for this replica. stirred yields when that changes or the feed is dropped.
	awaited atomic.Bool
	stirred chan struct{}

	// The Node's lock guards the rest.
	state         FeedState
	shift         int64
	acked, synced int64
	ackedAt       time.Time
	overSoft      time.Time
	started       chan struct{} // closed by the first acknowledgement
}

// unacknowledged is below every offset.
const unacknowledged = -1

const (
	errNoPrimary    resp.Error = "NOMASTERLINK Can't SYNC while not connected with my master"
	errSyncFailover resp.Error = "NOMASTERLINK Can't SYNC while failing over"
	errFilter       resp.Error = "ERR Filtered replica requires EOF capability"
)

var (
	errStopping    = errors.New("the server is stopping")
	errNewHistory  = errors.New("the stream has changed")
	errSilent      = errors.New("silent for longer than repl-timeout")
	errOutputLimit = errors.New("past client-output-buffer-limit")
	errLogFirst    = errors.New("replies wait for a rewrite of the log, which cannot start during the copy")
	errDelivered   = errors.New("it has the snapshot that it asked for")
)

// Attach turns a client into a replica, once its replies so far are sent. The call has to be exclusive.
func (n *Node) Attach(c *command.Call, request Request) (err error) {
	s, offer := c.Session, *n.Offer(c.Session)
	if n.locked(func() { err = n.mayFeed(offer.Claim) }); err != nil {
		return err
	}
	if (offer.NoKeys || offer.NoFunctions) && !offer.Marked {
		return errFilter
	}
	// What lacks something must never be followed by the stream.
	offer.SnapshotOnly = offer.SnapshotOnly || offer.NoKeys || offer.NoFunctions
	host, _, _ := net.SplitHostPort(s.Link().Status().Addr)
	offer.Host, s.Role = cmp.Or(offer.Host, host), command.Replica
	s.Hijack(func(conn net.Conn, unread []byte) {
		f := &feed{
			node: n, Offer: offer, request: request, wire: n.newWire(conn), stirred: make(chan struct{}, 1),
			state: Waiting, acked: unacknowledged, synced: unacknowledged, started: make(chan struct{}),
		}
		f.taken.Store(unacknowledged)
		f.ctx, f.drop = context.WithCancelCause(context.Background())
		context.AfterFunc(f.ctx, s.Link().Close)
		context.AfterFunc(f.ctx, f.stir)
		go func() { f.drop(f.listen(io.MultiReader(bytes.NewReader(unread), conn))) }()
		err := f.serve()
		if f.drop(err); f.reader != nil {
			f.reader.Close()
		}
		n.locked(func() { n.remove(f) })
		n.log.Info("A replica has left", "replica", f.String(), "cause", context.Cause(f.ctx))
	})
	return nil
}

func (n *Node) mayFeed(claim Claim) error {
	switch {
	case claim != Claim{} && !n.leadsFor(claim):
		return errOtherEpoch
	case n.failover != nil:
		return errSyncFailover
	case n.upstream != nil && (n.upstream.state != Connected || !n.resumable()):
		return errNoPrimary
	}
	return nil
}

func (f *feed) serve() (err error) {
	n := f.node
	var id string
	n.exclusively(func(*keyspace.Tx) {
		n.locked(func() {
			if err = n.mayFeed(f.Claim); err == nil {
				n.add(f)
				id = n.history.ID
			}
		})
	})
	switch {
	case err != nil:
		return err
	case f.reader == nil:
		err = f.sendCopy(id)
	case f.Renames:
		_, err = fmt.Fprintf(f.wire, "+CONTINUE %s\r\n", id)
	default:
		_, err = io.WriteString(f.wire, "+CONTINUE\r\n")
	}
	if err != nil {
		return err
	}
	return f.stream()
}

// add gives the feed a reader if it can resume. The keyspace is locked and mu is held.
func (n *Node) add(f *feed) {
	if !n.resumable() {
		// Writes have gone uncounted under the old name.
		n.takeUp(journal.History{ID: newID(), Shift: n.history.Shift})
	}
	h, r := n.history, f.request
	n.fed = true
	f.awaited.Store(n.awaits(f))
	n.feeds, f.shift, f.ackedAt, f.overSoft = append(n.feeds, f), h.Shift, time.Now(), time.Now()
	shared := r.ID == h.ID || r.ID == h.Parent && r.ID != "" && r.Next-1 <= h.Fork
	if from := r.Next - 1 - h.Shift; shared && r.Next > 0 && from >= n.since && !f.SnapshotOnly {
		if reader, err := n.journal.NewReader(from); err == nil {
			n.log.Info("A replica resumes", "replica", f.String(), "behind", n.journal.End()-from)
			n.counts.resumed.Add(1)
			f.reader = reader
			n.setOnline(f)
			return
		}
	}
	if n.counts.copied.Add(1); r.ID != "" && r.ID != "?" {
		n.counts.notResumed.Add(1)
	}
	n.log.Info("A replica needs a full copy", "replica", f.String())
}

func (n *Node) setOnline(f *feed) {
	f.state, f.ackedAt = Online, time.Now()
	f.heard.Store(f.ackedAt.UnixMilli())
	n.feedsChanged()
}

func (n *Node) remove(f *feed) {
	n.feeds, n.alone = slices.DeleteFunc(n.feeds, func(other *feed) bool { return other == f }), time.Now()
	n.feedsChanged()
}

func (n *Node) dropFeeds(cause error) {
	for _, f := range slices.Clone(n.feeds) {
		f.drop(cause)
		n.remove(f)
	}
}

// stream sends the journal as the mark passes it, until the link ends.
func (f *feed) stream() error {
	j := f.node.journal
	var pieces [][]byte
	for {
		from := f.reader.Offset()
		f.taken.Store(from)
		select {
		case <-f.reader.Ready():
		case <-f.ctx.Done():
		}
		if f.ctx.Err() != nil || j.End() > from && !f.awaitSendable(from+1) {
			return f.ctx.Err()
		}
		// Every client that can run goes first, so that one write carries all of theirs even on one core.
		runtime.Gosched()
		var err error
		if pieces, err = f.forward(f.wire, pieces); err != nil {
			return err
		}
	}
}

// sendable returns how much of the journal the replica may have.
func (f *feed) sendable() int64 {
	if f.awaited.Load() {
		return f.node.journal.End()
	}
	return f.node.journal.Mark()
}

// awaitSendable returns false if the feed is dropped first.
func (f *feed) awaitSendable(offset int64) bool {
	for f.ctx.Err() == nil {
		if f.awaited.Load() || f.node.journal.Await(&f.waiter, offset, f.stirred) {
			return true
		}
	}
	return false
}

func (f *feed) stir() {
	select {
	case f.stirred <- struct{}{}:
	default:
	}
}

// forward moves some of the sendable journal to w. It returns pieces, to be used again.
func (f *feed) forward(w io.Writer, pieces [][]byte) (_ [][]byte, err error) {
	const most = 1 << 20
	pieces, end := f.reader.Peek(pieces[:0], min(f.sendable(), f.reader.Offset()+most))
	defer clear(pieces)
	// Asked after the bytes were taken: a feed is dropped before the journal goes on in another stream.
	if err := f.ctx.Err(); err != nil {
		return pieces, err
	}
	for _, piece := range pieces {
		if _, err := w.Write(piece); err != nil {
			return pieces, err
		}
	}
	f.reader.Advance(end)
	return pieces, nil
}

// listen takes acknowledgements. Any other line, as a replica sends while it loads, only shows it alive.
func (f *feed) listen(from io.Reader) error {
	var args [][]byte
	parser := resp.Parser{MaxBulk: 1 << 10, Stranger: true}
	requests := bufio.NewScanner(from)
	requests.Split(func(input []byte, _ bool) (size int, request []byte, err error) {
		if args, size, err = parser.Next(input, args[:0]); size > 0 {
			request = input[:size]
		}
		return size, request, err
	})
	for requests.Scan() {
		f.heard.Store(time.Now().UnixMilli())
		if len(args) < 3 || !command.Is(args[0], "REPLCONF") || !command.Is(args[1], "ACK") {
			continue
		}
		synced := int64(unacknowledged)
		if len(args) >= 5 && command.Is(args[3], "FACK") {
			synced, _ = numeric.ParseInt(args[4])
		}
		if acked, ok := numeric.ParseInt(args[2]); ok {
			f.node.acknowledge(f, acked, synced)
		}
	}
	return cmp.Or(requests.Err(), io.EOF)
}

func (f *feed) acknowledges() bool { return f.request.ID != "" && !f.SnapshotOnly }

// lag is in whole seconds, as Redis counts it.
func (f *feed) lag() time.Duration { return time.Since(f.ackedAt).Truncate(time.Second) }

// policeFeeds drops the replicas that are silent, or that hold too much memory or the log back.
func (n *Node) policeFeeds() {
	s := n.settings()
	limit, log := s.ClientOutputBufferLimit.Replica, n.store.Log()
	stuck := log != nil && log.Status().Broken && !n.journal.Committed(n.journal.End())
	for _, f := range n.feeds {
		var behind int64
		if taken := f.taken.Load(); taken >= 0 {
			behind = n.journal.Mark() - taken
		}
		// The backlog is kept anyway.
		if limit.Soft == 0 || behind < max(limit.Soft, s.ReplBacklogSize) {
			f.overSoft = time.Now()
		}
		switch {
		case f.state == Copying && stuck:
			f.drop(errLogFirst)
		case limit.Hard > 0 && behind > max(limit.Hard, s.ReplBacklogSize),
			limit.Soft > 0 && behind >= max(limit.Soft, s.ReplBacklogSize) && time.Since(f.overSoft) > limit.SoftFor:
			f.drop(errOutputLimit)
		case f.state == Online && f.acknowledges() && time.Since(time.UnixMilli(f.heard.Load())) > s.ReplTimeout:
			f.drop(errSilent)
		}
	}
}

package replication

import (
	"cmp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
)

// Status is a server's role at one moment. Its offsets are in the stream.
type Status struct {
	// Primary is zero on a primary, and Link is then empty.
	Primary  config.Address
	Link     LinkState
	Offset   int64
	Replicas []Replica
}

// Replica describes one replica.
type Replica struct {
	config.Address
	State  FeedState
	Offset int64
	Lag    time.Duration
}

// Status may be called with the keyspace locked.
func (n *Node) Status() Status {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.status()
}

func (n *Node) status() Status {
	s := Status{Primary: n.settings().ReplicaOf, Offset: n.journal.End() + n.history.Shift}
	if n.upstream != nil {
		s.Link = n.upstream.state
	} else if s.Primary.Host != "" || n.unconfirmed() {
		s.Link = Down // while the files load
	}
	for _, f := range n.feeds {
		r := Replica{Address: f.Address, State: f.state, Lag: f.lag()}
		if f.acked != unacknowledged {
			r.Offset = f.acked + f.shift
		}
		s.Replicas = append(s.Replicas, r)
	}
	return s
}

func seconds(d time.Duration) int64 { return int64(d / time.Second) }

func (n *Node) report(tx *keyspace.Tx, out *info.Section) {
	n.mu.Lock()
	defer n.mu.Unlock()
	status, h, settings := n.status(), n.history, n.settings()
	if status.Link == "" {
		out.Text("role", "master")
	} else {
		out.Text("role", "slave")
		cmp.Or(n.upstream, new(upstream)).report(status, out)
		out.Int("slave_priority", settings.ReplicaPriority)
		out.Flag("slave_read_only", settings.ReplicaReadOnly || n.member != nil)
		out.Flag("replica_announced", settings.ReplicaAnnounced)
	}
	out.Int("connected_slaves", len(status.Replicas))
	if needsReplicas(settings) {
		out.Int("min_slaves_good_slaves", n.goodReplicas())
	}
	for i, r := range status.Replicas {
		out.Textf("slave"+strconv.Itoa(i), "ip=%s,port=%d,state=%s,offset=%d,lag=%d", r.Host, r.Port, r.State, r.Offset, seconds(r.Lag))
	}
	switch {
	case n.failover == nil:
		out.Text("master_failover_state", "no-failover")
	case n.failover.trading:
		out.Text("master_failover_state", "failover-in-progress")
	default:
		out.Text("master_failover_state", "waiting-for-sync")
	}
	if h.Parent == "" {
		h.Parent, h.Fork = strings.Repeat("0", idSize), -2
	}
	out.Text("master_replid", h.ID)
	out.Text("master_replid2", h.Parent)
	out.Int64("master_repl_offset", status.Offset)
	out.Int64("second_repl_offset", h.Fork+1)
	var first, kept int64
	if n.resumable() {
		start := max(n.journal.Start(), n.since) + h.Shift
		first, kept = start+1, status.Offset-start
	}
	out.Flag("repl_backlog_active", n.resumable())
	out.Int64("repl_backlog_size", tx.Settings.ReplBacklogSize)
	out.Int64("repl_backlog_first_byte_offset", first)
	out.Int64("repl_backlog_histlen", kept)
}

func (n *Node) reportMemory(tx *keyspace.Tx, out *info.Section) {
	var kept int64
	if n.journal.Replicated() {
		kept = n.journal.End() - n.journal.Start()
	}
	out.Int64("mem_replication_backlog", min(kept, tx.Settings.ReplBacklogSize))
	out.Int64("mem_total_replication_buffers", kept)
}

func (u *upstream) report(status Status, out *info.Section) {
	out.Text("master_host", status.Primary.Host)
	out.Int("master_port", status.Primary.Port)
	if status.Link == Connected {
		out.Text("master_link_status", "up")
		out.Int64("master_last_io_seconds_ago", seconds(u.wire.silence()))
	} else {
		out.Text("master_link_status", "down")
		out.Int("master_last_io_seconds_ago", -1)
	}
	out.Flag("master_sync_in_progress", status.Link == Syncing)
	out.Int64("slave_read_repl_offset", status.Offset)
	out.Int64("slave_repl_offset", status.Offset)
	out.Int("master_total_sync_attempts", u.attempts)
	if status.Link == Syncing {
		out.Int64("master_sync_total_bytes", u.copySize)
		out.Int64("master_sync_read_bytes", u.wire.received.Load())
		out.Int64("master_sync_last_io_seconds_ago", seconds(u.wire.silence()))
	}
	if status.Link == Connected {
		return
	}
	if u.downSince.IsZero() {
		out.Int("master_link_down_since_seconds", -1)
	} else {
		out.Int64("master_link_down_since_seconds", seconds(time.Since(u.downSince)))
	}
	if u.failure != nil {
		out.Textf("master_link_error", "%q", u.failure)
	}
}

// counts are the fields of INFO stats.
type counts struct {
	copied, resumed, notResumed, unexpected atomic.Int64
	received, sent                          meter
	sampled                                 time.Time
}

// A meter is a total of bytes, and their number in the last second.
type meter struct{ total, before, rate atomic.Int64 }

func (c *counts) sample() {
	if elapsed := time.Since(c.sampled); elapsed >= time.Second {
		for _, m := range []*meter{&c.received, &c.sent} {
			total := m.total.Load()
			m.rate.Store(int64(float64(max(total-m.before.Swap(total), 0)) / elapsed.Seconds()))
		}
		c.sampled = time.Now()
	}
}

func (c *counts) report(_ *keyspace.Tx, out *info.Section) {
	out.Int64("total_net_repl_input_bytes", c.received.total.Load())
	out.Int64("total_net_repl_output_bytes", c.sent.total.Load())
	out.Decimal("instantaneous_input_repl_kbps", float64(c.received.rate.Load())/1024, 2, "")
	out.Decimal("instantaneous_output_repl_kbps", float64(c.sent.rate.Load())/1024, 2, "")
	out.Int64("sync_full", c.copied.Load())
	out.Int64("sync_partial_ok", c.resumed.Load())
	out.Int64("sync_partial_err", c.notResumed.Load())
	out.Int64("unexpected_error_replies", c.unexpected.Load())
}

func (c *counts) reset() {
	for _, counter := range []*atomic.Int64{&c.copied, &c.resumed, &c.notResumed, &c.unexpected, &c.received.total, &c.sent.total} {
		counter.Store(0)
	}
}

package sentinel

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/topology"
	"redkite.dev/redkite/server/voter"
)

// fields are names and values in turn, in the order that Redis gives them.
type fields []string

func (f fields) reply(w *resp.Writer) {
	w.Map(len(f) / 2)
	for _, text := range f {
		w.Text(text)
	}
}

func replyAll(w *resp.Writer, all []fields) {
	w.Array(len(all))
	for _, f := range all {
		f.reply(w)
	}
}

func decimal[N int | int64 | uint32](n N) string { return strconv.FormatInt(int64(n), 10) }

func millis(d time.Duration) string { return decimal(d.Milliseconds()) }

// An instance is a master, a replica or a sentinel.
type instance struct {
	kind, name, address string
	bus.Contact
	sdown, odown time.Time
	failingOver  bool
}

func (m *monitor) common(i instance) fields {
	var flags []string
	var times fields
	if !i.sdown.IsZero() {
		flags, times = append(flags, "s_down"), append(times, "s-down-time", millis(time.Since(i.sdown)))
	}
	if !i.odown.IsZero() {
		flags, times = append(flags, "o_down"), append(times, "o-down-time", millis(time.Since(i.odown)))
	}
	if flags = append(flags, i.kind); !i.Linked {
		flags = append(flags, "disconnected")
	}
	if i.failingOver {
		flags = append(flags, "failover_in_progress")
	}
	host, port := m.shown(i.address)
	return slices.Concat(fields{
		"name", i.name, "ip", host, "port", port, "runid", i.RunID, "flags", strings.Join(flags, ","),
		"link-pending-commands", "0", "link-refcount", "1", "last-ping-sent", "0",
		"last-ok-ping-reply", millis(i.Silence), "last-ping-reply", millis(i.Silence),
	}, times, fields{"down-after-milliseconds", millis(m.shared().DownAfter)})
}

// server returns a data server as an instance, and its probe.
func (m *monitor) server(kind, name, address string, id topology.ID) (instance, voter.Probe) {
	i, p := instance{kind: kind, name: name, address: address, sdown: m.told.down[id]}, m.group.Probe(address)
	if i.Silence = time.Since(p.Answered); m.group.Running() && id != 0 {
		i.Contact = m.group.Watch(id)
	}
	i.RunID = p.RunID
	return i, p
}

func (m *monitor) role(p voter.Probe, role string) fields {
	return fields{"info-refresh", millis(time.Since(p.Answered)), "role-reported", role, "role-reported-time", millis(time.Since(m.told.since))}
}

func (m *monitor) masterFields() fields {
	c := m.conf()
	i, p := m.server("master", m.name, m.state.Primary, m.told.primary)
	i.odown, i.failingOver = m.told.odown, m.orders.switchover.epoch != 0
	var epoch uint32
	var awaited []string
	if shard := m.shard(); shard != nil {
		epoch = epochNumber(shard)
		for _, id := range m.group.Voter().Awaited(shard.ID) {
			awaited = append(awaited, cmp.Or(shard.Seat(id).Name, fmt.Sprintf("%x", uint64(id))))
		}
		if shard.Primary == 0 && i.sdown.IsZero() {
			i.sdown = m.told.since
		}
	}
	f := slices.Concat(m.common(i), m.role(p, "master"), fields{
		"config-epoch", decimal(epoch), "num-slaves", decimal(len(m.replicas())), "num-other-sentinels", decimal(len(m.others())),
		"quorum", decimal(m.shared().Quorum), "failover-timeout", millis(c.failoverTimeout), "parallel-syncs", decimal(c.parallelSyncs),
	})
	for optional := range slices.Chunk(fields{"notification-script", c.notify, "client-reconfig-script", c.reconfig, "waiting-for", strings.Join(awaited, ",")}, 2) {
		if optional[1] != "" {
			f = append(f, optional...)
		}
	}
	return f
}

func (m *monitor) replicas() []topology.Seat {
	return slices.DeleteFunc(slices.Clone(m.seats()), func(seat topology.Seat) bool {
		return seat.Retired || seat.Name == "" || seat.Name == m.state.Primary
	})
}

func (m *monitor) replicaFields() (all []fields) {
	host, port := m.shown(m.state.Primary)
	for _, seat := range m.replicas() {
		i, p := m.server("slave", net.JoinHostPort(m.shown(seat.Name)), seat.Name, seat.ID)
		if p.Hidden {
			continue
		}
		// The link is ok for a replica that could take over, which is what those who wait for it need.
		status, downFor := "err", time.Since(m.told.since)
		if seat.InSync && !seat.Suspect && i.sdown.IsZero() {
			status, downFor = "ok", 0
		}
		all = append(all, slices.Concat(m.common(i), m.role(p, "slave"), fields{
			"master-link-down-time", millis(downFor), "master-link-status", status, "master-host", host, "master-port", port,
			"slave-priority", decimal(seat.Priority), "slave-repl-offset", decimal(p.Offset), "replica-announced", "1",
		}))
	}
	return all
}

func (m *monitor) sentinelFields() (all []fields) {
	for _, peer := range m.others() {
		contact := m.group.Contact(peer)
		i := instance{kind: "sentinel", name: contact.RunID, address: contact.Address, Contact: contact, sdown: m.told.down[peer.ID]}
		all = append(all, append(m.common(i), "last-hello-message", millis(contact.Silence), "voted-leader", "?", "voted-leader-epoch", "0"))
	}
	return all
}

func (m *monitor) checkQuorum() (string, error) {
	if err := m.ready(); err != nil {
		return "", resp.Error("NOQUORUM 0 usable Sentinels. " + err.Error())
	}
	var voters, usable int
	for _, peer := range m.group.Record().Peers {
		if !peer.Learner {
			if voters++; m.told.down[peer.ID].IsZero() {
				usable++
			}
		}
	}
	var lacks []string
	if usable < int(m.shared().Quorum) {
		lacks = append(lacks, "Not enough available Sentinels to reach the specified quorum for this master")
	}
	if usable <= voters/2 {
		lacks = append(lacks, "Not enough available Sentinels to reach the majority and authorize a failover")
	}
	if lacks != nil {
		return "", resp.Errorf("NOQUORUM %d usable Sentinels. %s", usable, strings.Join(lacks, ". "))
	}
	return fmt.Sprintf("OK %d usable Sentinels. Quorum and failover authorization can be reached", usable), nil
}

func (m *monitor) primaryDown() bool {
	shard := m.shard()
	return !m.told.down[m.told.primary].IsZero() || m.trouble != nil || shard != nil && shard.Primary == 0
}

func (s *Sentinel) report(_ *keyspace.Tx, section *info.Section) {
	monitors := s.all()
	running, queued := s.scripts.counts()
	section.Int("sentinel_masters", len(monitors))
	section.Int("sentinel_tilt", 0)
	section.Int("sentinel_tilt_since_seconds", -1)
	section.Int("sentinel_total_tilt", 0)
	section.Int("sentinel_running_scripts", running)
	section.Int("sentinel_scripts_queue_length", queued)
	section.Int("sentinel_simulate_failure_flags", 0)
	for i, m := range monitors {
		m.group.Lock()
		status := "ok"
		if !m.told.odown.IsZero() {
			status = "odown"
		} else if m.primaryDown() {
			status = "sdown"
		}
		host, port := m.shown(m.state.Primary)
		section.Textf("master"+decimal(i), "name=%s,status=%s,address=%s:%s,slaves=%d,sentinels=%d", m.name, status, host, port, len(m.replicas()), len(m.others())+1)
		m.group.Unlock()
	}
}

package topology

import (
	"fmt"
	"slices"
	"time"
)

// A write is one unit of the journal. Its sum covers the log up to it, so equal sums mean equal prefixes.
type write struct {
	id, sum uint64
	key     int
	value   *value // of a slot
}

const keys = 2

func appendWrite(log []write, w write) []write {
	w.sum = sumOf(log)*1099511628211 + w.id
	return append(log, w)
}

func sumOf(log []write) uint64 {
	if len(log) == 0 {
		return 1
	}
	return log[len(log)-1].sum
}

// lastWrite returns the offset just after the last write of a key, which stands for its value.
func lastWrite(log []write, key int) int {
	for i, w := range slices.Backward(log) {
		if w.key == key {
			return i + 1
		}
	}
	return 0
}

type volume struct {
	state           []byte
	log             []write
	written, synced int
}

func (v volume) cut(n int) volume {
	return volume{v.state, v.log[:n:n], min(v.written, n), min(v.synced, n)}
}

// A reply waits for the commit mark.
type reply struct {
	offset int
	asked  time.Duration
	wrote  bool
	floor  int // of a read: the newest value that any client had seen when it began
	slot   int // or 0
	value  *value
}

// simMember is the runtime of a Member: a log, a disk, a replication stream and clients.
type simMember struct {
	*process
	shard *simShard
	volume
	backups  []volume
	priority uint32
	retired  bool

	logic    *Member
	status   Status
	held     []reply
	cursors  map[ID]int // how much of the log each replica has been sent
	writing  bool
	syncing  bool
	hungTill time.Duration
	onExit   func()
	transfer transfer
	checked  *Map
}

func (m *simMember) moment() Moment {
	return Moment{m.clock(), Log{int64(len(m.log)), int64(m.written), int64(m.synced)}}
}

func (m *simMember) start() {
	if m.up || m.retired {
		return
	}
	s := m.shard
	m.note("start", m.id, len(m.log))
	m.boot(m.tick)
	config := MemberConfig{ID: m.id, Shard: s.id, Run: m.random.Uint64() | 1, Profile: Profile{
		Address: Address{Name: fmt.Sprint("member-", m.id)}, Machine: fmt.Sprint(m.machine), Priority: m.priority, Ephemeral: s.ephemeral,
	}}
	var err error
	if m.logic, err = NewMember(config, m.state, m.moment()); err != nil {
		m.fail(fault, "member %d: %v", m.id, err)
		return
	}
	m.logic.leaseWait = s.leaseWait
	m.status, m.held, m.writing, m.syncing, m.hungTill, m.onExit = Status{}, nil, false, false, 0, nil
	m.receive = func(msg Message) { m.do(m.logic.Step(m.moment(), msg)) }
	m.refused = func(id ID) { m.do(m.logic.Refused(m.moment(), id)) }
}

// kill ends the process. What it had written stays in the machine's cache.
func (m *simMember) kill() {
	if !m.up {
		return
	}
	m.up, m.volume = false, m.cut(m.written)
	if m.shard.ephemeral {
		m.volume = volume{}
	}
	m.shard.hangUp(m.process)
}

func (m *simMember) losePower() {
	m.up, m.dark = false, true
	m.volume = m.cut(m.synced + m.random.IntN(m.written-m.synced+1)/2)
	m.synced = m.written
	if m.shard.ephemeral {
		m.volume = volume{}
	}
}

func (m *simMember) terminate(then func()) {
	m.later(0, func() {
		m.onExit = then
		m.do(m.logic.Stop(m.moment()))
	})
}

func (m *simMember) backUp() {
	m.backups = append(m.backups, m.cut(m.synced))
}

func (m *simMember) tick() {
	m.do(m.logic.Tick(m.moment()))
	if m.up && m.status.Role == Replica && m.chance(0.3) {
		m.fetch()
	}
}

// crashes ends the process between two steps of its actions, now and then.
func (m *simMember) crashes() bool {
	if !m.shard.mayCrash() || !m.chance(m.weather.crashOnSave) {
		return false
	}
	m.note("crash in a save", m.id)
	m.kill()
	m.after(m.between(0, 500*ms), m.start)
	return true
}

func (m *simMember) do(a Actions) {
	if a.Cut {
		m.note("cut", m.id, len(m.log), a.CutAt)
		m.volume = m.cut(int(a.CutAt))
	}
	if a.Save != nil {
		if m.crashes() {
			return
		}
		m.state = a.Save
		if m.crashes() {
			return
		}
		m.freeze(max(m.hungTill-m.now, 0) + m.between(ms/2, 3*ms))
	}
	before := m.status
	m.status = a.Status
	if before.Epoch != m.status.Epoch {
		m.held, m.cursors = nil, map[ID]int{}
		if m.status.Role == Replica {
			m.fetch()
		}
	}
	if m.trace != nil && (before.Role != m.status.Role || before.Writable != m.status.Writable) {
		m.trace("%v member %d %+v %+v", m.now, m.id, m.status, m.moment().Log)
	}
	if m.status.Role == Primary || before.Role == Primary {
		m.shard.marked = max(m.shard.marked, m.status.Mark)
	}
	if m.shard.cluster != nil && !m.shard.quiet {
		m.runTransfer()
	}
	if m.status.Role == Primary {
		if m.status.Writable && !before.Writable {
			m.shard.opened(m)
		}
		m.release()
		m.stream()
	}
	m.post(a.Send)
	m.flush()
	if m.status.Role == Stopped {
		m.note("clean stop", m.id)
		m.kill()
		m.onExit()
	}
}

// flush writes the log promptly, and syncs it promptly only on request.
func (m *simMember) flush() {
	if !m.writing && m.written < len(m.log) {
		m.writing = true
		m.later(max(m.hungTill-m.now, 0)+m.diskDelay(ms/2), func() {
			m.writing, m.written = false, len(m.log)
			m.do(m.logic.Tick(m.moment()))
		})
	}
	if !m.syncing && m.synced < m.written && (m.status.Sync || m.chance(0.002)) {
		m.syncing = true
		covered := m.log[:m.written]
		m.later(max(m.hungTill-m.now, 0)+m.diskDelay(4*ms), func() {
			if n := len(covered); n <= m.written && sumOf(m.log[:n]) == sumOf(covered) {
				m.synced = max(m.synced, n)
			}
			m.syncing = false
			m.do(m.logic.Tick(m.moment()))
		})
	}
}

func (m *simMember) diskDelay(usual time.Duration) time.Duration {
	if m.chance(m.weather.straggle) {
		return m.between(usual, 300*ms)
	}
	return m.between(usual/4, usual)
}

// fetch asks the primary for the stream from the end of this log, as a new connection would.
func (m *simMember) fetch() {
	primary, epoch, from := m.shard.member(m.logic.Shard().Primary), m.status.Epoch, len(m.log)
	m.transmit(primary.id, func() {
		if primary.status.Role == Primary && primary.status.Epoch == epoch {
			primary.cursors[m.id] = from
			primary.stream()
		}
	})
}

func (m *simMember) stream() {
	for _, to := range m.shard.members {
		from, connected := m.cursors[to.id]
		end := int(m.status.Mark)
		if m.logic.WaitsFor(to.id) {
			end = len(m.log)
		}
		if !connected || from >= end {
			continue
		}
		m.cursors[to.id] = end
		epoch, piece := m.status.Epoch, m.log[from:end]
		m.transmit(to.id, func() {
			if to.status.Role != Replica || to.status.Epoch != epoch || from > len(to.log) || end <= len(to.log) {
				return
			}
			for _, w := range piece[len(to.log)-from:] {
				to.log = appendWrite(to.log, w)
			}
			to.do(to.logic.Tick(to.moment()))
		})
	}
}

func (m *simMember) write(asked time.Duration) {
	if m.status.Writable {
		m.shard.writes++
		m.log = appendWrite(m.log, write{id: m.shard.writes, key: m.random.IntN(keys)})
		m.held = append(m.held, reply{offset: len(m.log), asked: asked, wrote: true})
		m.do(m.logic.Tick(m.moment()))
	}
}

// read uses the last Status and makes no call, as a client's goroutine would.
func (m *simMember) read(key int) {
	switch {
	case m.status.Role == Replica:
		m.shard.readOnReplica(m)
	case m.status.Role == Primary && m.clock() < m.status.ReadUntil:
		m.held = append(m.held, reply{offset: lastWrite(m.log, key), asked: m.now, floor: lastWrite(m.shard.revealed, key)})
		m.release()
	}
}

func (m *simMember) release() {
	m.held = slices.DeleteFunc(m.held, func(r reply) bool {
		switch {
		case int64(r.offset) > m.status.Mark:
			return false
		case r.slot != 0:
			m.shard.slotReplied(m, r)
		default:
			m.shard.replied(m, r)
		}
		return true
	})
}

package sentinel

import (
	"context"
	"errors"
	"slices"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/managed"
	"redkite.dev/redkite/server/topology"
	"redkite.dev/redkite/server/voter"
	"redkite.dev/redkite/version"
)

// A sentinel with a member-name is one of an operator's voters. It has one monitor, which is in whatever group
// the operator gives it, and which clients are shown only while that group is not a cluster.
func (s *Sentinel) isManaged() bool { return s.settings.Current().MemberName != "" }

var errManaged = errors.New("this sentinel has a member-name, so its operator gives it its master and its settings")

// Manage has a Mux answer the Ops of a voter, if the sentinel is one of an operator's. It follows Start.
func (s *Sentinel) Manage(mux *admin.Mux, runID string) {
	m := s.voter
	if m == nil {
		return
	}
	m.group.Manage(mux)
	managed.HandleAnnounce(mux, s.settings)
	admin.Rebuild.Handle(mux, m.rebuildByOrder)
	locked(m, mux, admin.Found, m.foundByOrder)
	locked(m, mux, admin.Join, func(order admin.JoinOrder) (admin.None, error) { return admin.None{}, m.joinByOrder(order) })
	locked(m, mux, admin.Describe, func(admin.None) (admin.Process, error) { return m.describeProcess(runID), nil })
	locked(m, mux, admin.SetAside, func(order admin.SetAsideOrder) (admin.None, error) {
		if order.RunID != runID {
			return admin.None{}, managed.ErrOtherRun
		}
		return admin.None{}, m.setAside()
	})
}

func locked[Request, Answer any](m *monitor, mux *admin.Mux, op admin.Op[Request, Answer], handler func(Request) (Answer, error)) {
	op.Handle(mux, func(_ context.Context, request Request) (none Answer, err error) {
		m.group.Lock()
		defer m.group.Unlock()
		if m.ctx.Err() != nil {
			return none, admin.TryAgain.Errorf("the voter is stopping")
		}
		return handler(request)
	})
}

func (s *Sentinel) startVoter() error {
	m := newMonitor(s, defaultMaster(), s.log)
	m.group.Lock()
	defer m.group.Unlock()
	var err error
	if m.state, err = s.store.load(""); err == nil && m.standing() == admin.Grouped {
		err = m.group.Start(m.state.State)
	}
	if errors.Is(err, errDamaged) || errors.Is(err, voter.ErrLog) {
		s.log.Error("Setting the voter's state aside, and awaiting a role", "error", err)
		err = m.setAside()
	}
	if err == nil {
		s.voter = m
		s.active.Go(m.run)
	}
	return err
}

func (m *monitor) ownName() string { return m.sentinel.settings.Current().MemberName }

func (m *monitor) standing() admin.Standing {
	switch {
	case m.state.Charter.Group.ID == 0:
		return admin.Unassigned
	case m.state.Member != m.ownName():
		return admin.Renamed
	case m.state.Removed:
		return admin.Removed
	}
	return admin.Grouped
}

func (m *monitor) describeProcess(runID string) admin.Process {
	p := admin.Process{Announced: m.sentinel.settings.Current().AnnounceAddresses.String(), Name: m.ownName(), RunID: runID, Release: version.Release, Standing: m.standing()}
	switch p.Standing {
	case admin.Renamed:
		p.FormerName = m.state.Member
	case admin.Removed:
		p.Charter = managed.ShowCharter(m.state.Charter)
	case admin.Grouped:
		p.Charter = managed.ShowCharter(m.group.Charter())
	}
	return p
}

func (m *monitor) dismissed() {
	m.log.Warn("This voter was removed from its group")
	m.state.Removed = true
	m.save()
	m.list()
}

func (m *monitor) setAside() error {
	if err := m.sentinel.store.setAside(); err != nil {
		return err
	}
	m.group.Stop()
	m.forget()
	return nil
}

func (m *monitor) forget() {
	m.state, m.told = state{}, told{since: time.Now(), down: map[topology.ID]time.Time{}}
	m.list()
}

// vacate readies the voter for a new state.
func (m *monitor) vacate() error {
	err := m.setAside()
	if err == nil {
		m.state.Member = m.ownName()
	}
	return err
}

func (m *monitor) foundByOrder(order admin.FoundOrder) (admin.Charter, error) {
	if err := managed.CheckAddresses(order.Voters...); err != nil {
		return admin.Charter{}, err
	}
	switch m.standing() {
	case admin.Removed:
		return admin.Charter{}, managed.ErrRemoved
	case admin.Unassigned, admin.Renamed:
		first, err := voter.Found(m.ownAddress())
		if err == nil {
			err = m.vacate()
		}
		if err == nil {
			err = m.group.Replace(first)
		}
		if err != nil {
			return admin.Charter{}, err
		}
		m.log.Info("Founded a group")
	}
	return m.charterFor(order.Voters), nil
}

// charterFor returns the group's charter, with some that are to vote besides those that do.
func (m *monitor) charterFor(voters []string) admin.Charter {
	charter := managed.ShowCharter(m.group.Charter())
	charter.Voters = slices.Compact(slices.Sorted(slices.Values(slices.Concat(charter.Voters, voters))))
	return *charter
}

func (m *monitor) joinByOrder(order admin.JoinOrder) error {
	charter, err := managed.TakeCharter(order.Charter)
	if err != nil {
		return err
	}
	switch own, standing := m.state.Charter.Group, m.standing(); {
	case standing == admin.Removed:
		return managed.ErrRemoved
	case standing == admin.Grouped && own.ID != charter.Group.ID:
		return managed.ErrOtherGroup
	case standing == admin.Grouped && own.Generation >= charter.Group.Generation:
		m.group.Direct(charter.Voters, charter.Hints)
		return nil
	}
	if err := m.vacate(); err != nil {
		return err
	}
	m.log.Info("Joining a group as a learner", "generation", charter.Group.Generation)
	return m.group.Replace(voter.State{Charter: charter})
}

func (m *monitor) rebuildByOrder(ctx context.Context, order admin.RebuildOrder) (admin.Charter, error) {
	charter, err := managed.TakeCharter(order.Charter)
	if err == nil {
		err = managed.CheckAddresses(order.Members...)
	}
	if err != nil {
		return admin.Charter{}, err
	}
	record := m.group.Recall(ctx, charter, order.Members)
	m.group.Lock()
	defer m.group.Unlock()
	switch own, grouped := m.state.Charter.Group, m.standing() == admin.Grouped; {
	case grouped && own.ID != charter.Group.ID:
		return admin.Charter{}, managed.ErrOtherGroup
	case grouped && own.Generation > charter.Group.Generation:
		return m.charterFor(charter.Voters), nil
	case grouped && m.group.Leader() != 0:
		return admin.Charter{}, admin.Refused.Errorf("the group has a leader, and needs no rebuilding")
	case record.Group.Generation > charter.Group.Generation:
		return admin.Charter{}, admin.Refused.Errorf("a member is in generation %d, which is later than the charter's", record.Group.Generation)
	case len(record.Shards) == 0 && !order.Unrecorded:
		return admin.Charter{}, admin.TryAgain.Errorf("no member has said what it remembers of the group")
	}
	if err := m.vacate(); err != nil {
		return admin.Charter{}, err
	}
	if err := m.group.Rebuild(charter, record); err != nil {
		return admin.Charter{}, err
	}
	return m.charterFor(charter.Voters), nil
}

func (m *monitor) isListed() bool { return m.sentinel.named(m.name) == m }

// list shows clients the master of an operator's group under its present name, once it has had a primary.
func (m *monitor) list() {
	shard := m.shard()
	shown := shard != nil && m.state.Primary != "" && m.standing() == admin.Grouped
	if m.isListed() && (!shown || shard.Name != m.name) {
		m.sentinel.monitors.Store(&map[string]*monitor{})
		m.alert("-monitor", "%s", m.describePrimary())
	}
	if shown && !m.isListed() {
		m.name = shard.Name
		m.sentinel.monitors.Store(&map[string]*monitor{m.name: m})
		m.alert("+monitor", "%s quorum %d", m.describePrimary(), m.shared().Quorum)
	}
}

// hintFor returns the IP address of a member or a voter of an operator's group, or "".
func (m *monitor) hintFor(address string) string {
	for _, seat := range m.seats() {
		if seat.Name == address {
			return managed.Name(seat.Hint)
		}
	}
	return managed.Name(m.group.Charter().Hints[address])
}

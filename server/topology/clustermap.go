package topology

import (
	"errors"
	"slices"
)

// Map is what a member of a clustered group knows of all of it. Its own shard is as Member.Shard has it,
// and the others may lag. No slot has two owners. It is never changed once it is shared.
type Map struct {
	Record
	// Whole is false until a voter has sent the other shards.
	Whole bool
	// Quorate is true while the member hears a majority of voters. Otherwise the map may be old.
	Quorate bool
	down    []ID
}

// Down reports whether most of the voters that the member hears doubt another.
func (m *Map) Down(member ID) bool {
	_, found := slices.BinarySearch(m.down, member)
	return found
}

// atlas is a member's copy of the record. It is not saved: a member has no role until it hears a voter.
type atlas struct {
	record   Record
	revision uint64 // a Raft index; 0 before the first chart
	quorate  bool
	down     []ID
	drawn    *Map // nil when any of the above, or the member's shard, has changed
}

func (m *Member) clustered() bool { return m.state.Shard != nil && m.state.Shard.Clustered }

// Map returns nil unless the shard is clustered. It returns the same pointer until something changes.
func (m *Member) Map() *Map {
	if !m.clustered() {
		return nil
	}
	a := &m.atlas
	if a.drawn == nil {
		a.drawn = &Map{Record: a.record.with(m.state.Shard), Whole: a.revision != 0, Quorate: a.quorate, down: a.down}
		a.drawn.Group = m.state.Group
	}
	return a.drawn
}

// with returns the record with a later version of one shard, and the slots that it has since gained or
// given away taken from, or given to, the others.
func (r Record) with(own *Shard) Record {
	var had Slots
	if old := r.Shard(own.ID); old != nil && old.Version == own.Version {
		return r
	} else if old != nil {
		had = old.Slots
	}
	r.Shards = slices.Clone(r.Shards)
	for i, s := range r.Shards {
		given := own.deeded(func(d deed) bool { return d.names(s.ID) }).Intersect(had)
		if len(given) > 0 || len(s.Slots.Intersect(own.Slots)) > 0 {
			other := *s
			other.Slots = s.Slots.Minus(own.Slots).Union(given)
			r.Shards[i] = &other
		}
	}
	r.put(own)
	return r
}

func (m *Member) onChart(c *chart) {
	a := &m.atlas
	if c.Since > a.revision || c.Revision <= a.revision {
		return
	}
	shards := slices.Clone(a.record.Shards)
	if c.Prunes {
		shards = slices.DeleteFunc(shards, func(s *Shard) bool {
			_, kept := slices.BinarySearch(c.Kept, s.ID)
			return !kept
		})
	}
	a.record, a.revision, a.drawn = Record{Group: m.state.Group, Peers: c.Peers, Shards: shards}, c.Revision, nil
	for _, s := range c.Shards {
		a.record.put(s)
	}
	m.learn(a.record.Shard(m.config.Shard))
}

func (m *Member) onAbsent(from ID, a *absent) {
	for i := range m.voters {
		if m.voters[i].id == from {
			m.voters[i].absent = a.Members
		}
	}
}

// weighDoubts brings the map's Quorate and Down up to date.
func (m *Member) weighDoubts() {
	var doubted, down []ID
	heard := 0
	for _, v := range m.voters {
		if !v.down(&m.clock, m.downAfter()) {
			heard, doubted = heard+1, append(doubted, v.absent...)
		}
	}
	slices.Sort(doubted)
	for i, id := range doubted {
		if last := i + heard/2; last < len(doubted) && doubted[last] == id && (i == 0 || doubted[i-1] != id) {
			down = append(down, id)
		}
	}
	if a, quorate := &m.atlas, m.hearsMajority(); a.quorate != quorate || !slices.Equal(a.down, down) {
		a.quorate, a.down, a.drawn = quorate, down, nil
	}
}

// digest stands for a set of members in a report, so that the set is sent only when it changes.
func digest(ids []ID) (sum uint64) {
	for _, id := range ids {
		sum = (sum^sum>>29)*0x9e3779b97f4a7c15 + uint64(id)
	}
	return sum
}

// Submit sends an order about any shard of a clustered group to the voters, unless the Map shows that it
// would be refused. It may be lost, and is given again until the Map shows it.
func (m *Member) Submit(at Moment, e Entry) (Actions, error) {
	m.begin(at)
	err := errors.New("the member knows of no cluster")
	if known := m.Map(); known != nil {
		err = known.Check(e)
	}
	if err == nil {
		m.submit(e)
	}
	return m.finish(), err
}

// Announce changes what the member tells the cluster's clients of itself.
func (m *Member) Announce(at Moment, card Card) Actions {
	m.begin(at)
	m.config.Card = card
	return m.finish()
}

// runCluster is what a member does only when its shard is clustered.
func (m *Member) runCluster() {
	if m.clock.due(&m.weighAt, TickEvery) {
		m.weighDoubts()
	}
	if m.seated && m.stop == running && m.state.Shard.Seat(m.config.ID).Card != m.config.Card && m.clock.due(&m.announceAt, beatEvery) {
		m.propose(&announce{m.config.ID, m.config.Card})
	}
}

// Succeed asks the primary to hand over to this member, as Voter.Switchover does.
func (m *Member) Succeed(at Moment) Actions {
	m.begin(at)
	if s := m.state.Shard; m.follow != nil {
		m.send(s.Primary, &switchover{s.Epoch, m.config.ID})
	}
	return m.finish()
}

// Seize returns the entry that promotes a member with no word to the primary. It is refused while another
// member may have writes that this one lacks.
func (s *Shard) Seize(member ID) (Entry, error) {
	if seat := s.Seat(member); seat == nil || !seat.trusted() && !s.abandoned() && (s.Durability != Async || s.unopened()) {
		return Entry{}, errors.New("it is not in sync")
	}
	return Entry{s.ID, s.Version, &promote{member, Forced}}, nil
}

package topology

import (
	"reflect"

	"go.etcd.io/raft/v3/raftpb"
)

// A type's place in these lists is its tag on the bus and on disk: add only at the end.
var (
	changeKinds = []reflect.Type{
		reflect.TypeFor[*Create](), reflect.TypeFor[*Retire](), reflect.TypeFor[*register](),
		reflect.TypeFor[*resize](), reflect.TypeFor[*promote](), reflect.TypeFor[*Configure](),
		reflect.TypeFor[*Assign](), reflect.TypeFor[*Unassign](), reflect.TypeFor[*BeginMove](),
		reflect.TypeFor[*commitMove](), reflect.TypeFor[*AbortMove](), reflect.TypeFor[*Delete](),
		reflect.TypeFor[*announce](), reflect.TypeFor[*restore](),
	}
	bodyKinds = []reflect.Type{
		reflect.TypeFor[*ping](), reflect.TypeFor[*report](), reflect.TypeFor[*update](),
		reflect.TypeFor[*proposal](), reflect.TypeFor[*beat](), reflect.TypeFor[*ack](),
		reflect.TypeFor[*switchover](), reflect.TypeFor[*bound](), reflect.TypeFor[*doubts](),
		reflect.TypeFor[*enlist](), reflect.TypeFor[*consensus](), reflect.TypeFor[*dismissal](),
		reflect.TypeFor[*chart](), reflect.TypeFor[*absent](), reflect.TypeFor[*deleted](),
		reflect.TypeFor[*eviction](),
	}
)

// Encode returns the message as the bus carries it. Framing is the runtime's.
func (m Message) Encode() []byte { return encode(&m) }

// DecodeMessage reads what Encode wrote, and keeps no reference to data.
func DecodeMessage(data []byte) (Message, error) {
	var m Message
	if err := decode(data, "bus message", &m); err != nil {
		return Message{}, err
	}
	return m, nil
}

func codeIDs(ids *[]ID, c *codec) {
	list(c, ids, func(id *ID, c *codec) { number(c, id) })
	c.require(len(*ids) <= MaxSeats, "too many members")
}

func (g *Group) code(c *codec) {
	number(c, &g.ID)
	number(c, &g.Generation)
}

func (a *Address) code(c *codec) {
	c.text(&a.Name)
	c.text(&a.Hint)
}

func (p *Profile) code(c *codec) {
	p.Address.code(c)
	c.text(&p.Machine)
	number(c, &p.Priority)
	c.flags(&p.Ephemeral)
	if c.clustered(p.Card != Card{}) {
		p.Card.code(c)
	}
}

func (s *Seat) code(c *codec) {
	number(c, &s.ID)
	s.Profile.code(c)
	number(c, &s.Run)
	number(c, &s.Started)
	c.flags(&s.InSync, &s.Suspect, &s.Empty, &s.Retired)
}

func (s *Settings) code(c *codec) {
	c.text(&s.Name)
	number(c, &s.Durability)
	number(c, &s.Quorum)
	number(c, &s.DownAfter)
	if c.clustered(s.Clustered) {
		c.flags(&s.Clustered)
	}
}

func codeShard(shard **Shard, c *codec) {
	if c.reading {
		*shard = new(Shard)
	}
	s := *shard
	number(c, &s.ID)
	s.code(c)
	number(c, &s.Version)
	number(c, &s.Epoch)
	number(c, &s.Primary)
	number(c, &s.Cause)
	number(c, &s.Failed)
	number(c, &s.Released)
	list(c, &s.Seats, (*Seat).code)
	if c.clustered(s.base != 0 || len(s.deeds) > 0 || s.Move != nil || s.lastMove != 0) {
		codeOwnership(s, c)
	}
	if c.reading {
		c.fail(s.validate())
	}
}

func codeOptionalShard(shard **Shard, c *codec) {
	present := *shard != nil
	if c.flags(&present); present {
		codeShard(shard, c)
	}
}

func (p *Peer) code(c *codec) {
	number(c, &p.ID)
	p.Address.code(c)
	c.flags(&p.Learner)
}

func (r *Record) code(c *codec) {
	r.Group.code(c)
	list(c, &r.Peers, (*Peer).code)
	if c.require(len(r.Peers) <= MaxPeers, "too many voters"); c.err != nil {
		return
	}
	for i, p := range r.Peers {
		c.require(p.ID != 0 && r.peer(p.ID) == i && r.voters() > 0, "voters are missing or repeated")
	}
	list(c, &r.Shards, codeShard)
	for i := 1; i < len(r.Shards); i++ {
		c.require(r.Shards[i-1].ID < r.Shards[i].ID, "shards out of order")
	}
	if c.clustered(r.serial != 0 || r.floor != 0) {
		number(c, &r.serial)
		number(c, &r.floor)
	}
}

func (p *Position) code(c *codec) {
	number(c, &p.Epoch)
	number(c, &p.Offset)
}

func (h *History) code(c *codec) {
	list(c, h, (*Position).code)
	c.require(len(*h) <= maxHistory, "history too long")
	for i := 1; i < len(*h); i++ {
		before, after := (*h)[i-1], (*h)[i]
		c.require(before.Epoch < after.Epoch && before.Offset <= after.Offset, "history out of order")
	}
}

func (e *Entry) code(c *codec) {
	number(c, &e.Shard)
	number(c, &e.Version)
	oneOf(c, &e.Change, changeKinds)
}

func (e *Create) code(c *codec) {
	e.Settings.code(c)
	codeIDs(&e.Founders, c)
	if c.clustered(len(e.Slots) > 0) {
		e.Slots.code(c)
	}
}

func (e *Retire) code(c *codec) { number(c, &e.Member) }

func (e *register) code(c *codec) {
	number(c, &e.Member)
	e.Profile.code(c)
	number(c, &e.Run)
	number(c, &e.Clean)
	c.flags(&e.Blank)
	codeIDs(&e.Knew, c)
	if c.clustered(e.Recalls != nil) {
		codeOptionalShard(&e.Recalls, c)
	}
}

func (e *resize) code(c *codec) { codeIDs(&e.InSync, c) }

func (e *promote) code(c *codec) {
	number(c, &e.Member)
	number(c, &e.Cause)
}

func (m *Message) code(c *codec) {
	m.Group.code(c)
	number(c, &m.From)
	number(c, &m.To)
	oneOf(c, &m.body, bodyKinds)
}

func (m *ping) code(c *codec) {
	number(c, &m.Voters)
	codeOptionalShard(&m.Shard, c)
}

func (m *report) code(c *codec) {
	number(c, &m.Shard)
	number(c, &m.Version)
	number(c, &m.Run)
	m.Position.code(c)
	c.flags(&m.Stopping)
	if c.clustered(m.Charted != 0 || m.Absent != 0) {
		number(c, &m.Charted)
		number(c, &m.Absent)
	}
}

func (m *update) code(c *codec)   { codeShard(&m.Shard, c) }
func (m *proposal) code(c *codec) { m.Entry.code(c) }

func (m *beat) code(c *codec) {
	number(c, &m.Version)
	number(c, &m.Epoch)
	number(c, &m.Mark)
	number(c, &m.Lease)
	m.History.code(c)
}

func (m *ack) code(c *codec) {
	number(c, &m.Version)
	number(c, &m.Epoch)
	number(c, &m.Run)
	number(c, &m.Written)
	number(c, &m.Synced)
	number(c, &m.Lease)
	c.flags(&m.Stopping)
}

func (m *switchover) code(c *codec) {
	number(c, &m.Epoch)
	number(c, &m.To)
}

func (*bound) code(*codec) {}

func (m *doubts) code(c *codec) {
	list(c, &m.Primaries, func(r *reign, c *codec) {
		number(c, &r.Shard)
		number(c, &r.Epoch)
	})
}

func (m *enlist) code(c *codec)    { m.Address.code(c) }
func (m *consensus) code(c *codec) { protobuf(&m.Raft, c) }

// memberState is what a member keeps beside its log.
type memberState struct {
	ID       ID
	Group    Group
	Shard    *Shard
	Knew     []ID    // the members in the last record on which it acted
	Started  Version // its last start that the group recorded
	Clean    bool    // it stopped with its log synced, at CleanEnd
	CleanEnd int64
	History  History
	Recalls  *Shard // its last record of an earlier generation, until it has a seat in this one
	Deleted  bool   // its shard is no more
}

func (s *memberState) code(c *codec) {
	number(c, &s.ID)
	s.Group.code(c)
	codeOptionalShard(&s.Shard, c)
	codeIDs(&s.Knew, c)
	number(c, &s.Started)
	c.flags(&s.Clean)
	number(c, &s.CleanEnd)
	s.History.code(c)
	if c.clustered(s.Recalls != nil || s.Deleted) {
		codeOptionalShard(&s.Recalls, c)
		c.flags(&s.Deleted)
	}
}

// voterState is all that a voter keeps: the record as of one Raft index, and the log after it.
type voterState struct {
	ID          ID
	Record      Record
	Index, Term uint64
	Hard        *raftpb.HardState
	Entries     []*raftpb.Entry
}

func (s *voterState) code(c *codec) {
	number(c, &s.ID)
	s.Record.code(c)
	number(c, &s.Index)
	number(c, &s.Term)
	protobuf(&s.Hard, c)
	list(c, &s.Entries, protobuf[raftpb.Entry])
	last := s.Index
	for _, e := range s.Entries {
		last++
		c.require(e.GetIndex() == last, "gap in the Raft log")
	}
	c.require(s.Index <= s.Hard.GetCommit() && s.Hard.GetCommit() <= last, "commit index outside the Raft log")
}

func (d *dismissal) code(c *codec) { number(c, &d.Index) }

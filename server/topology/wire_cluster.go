package topology

// The encodings of what cluster mode added. A kind that the first format lacks needs no mark of its own:
// a release that does not know it says so.

func (s *Slots) code(c *codec) {
	list(c, s, func(r *SlotRange, c *codec) {
		number(c, &r.First)
		number(c, &r.Last)
	})
	c.require(s.valid(), "slots out of order or out of range")
}

func (p *Card) code(c *codec) {
	c.text(&p.Node)
	c.text(&p.IP)
	c.text(&p.Hostname)
	c.text(&p.Nickname)
	number(c, &p.Port)
	number(c, &p.TLSPort)
	number(c, &p.BusPort)
}

func (d *deed) code(c *codec) {
	d.Slots.code(c)
	number(c, &d.At)
	number(c, &d.Owner)
	c.flags(&d.Vacant)
}

func codeOwnership(s *Shard, c *codec) {
	number(c, &s.base)
	number(c, &s.lastMove)
	list(c, &s.deeds, (*deed).code)
	moving := s.Move != nil
	if c.flags(&moving); c.reading {
		if s.setDeeds(s.deeds); moving {
			s.Move = new(Move)
		}
	}
	if moving {
		number(c, &s.Move.ID)
		number(c, &s.Move.From)
		number(c, &s.Move.To)
		s.Move.Slots.code(c)
	}
}

func (e *Assign) code(c *codec)     { e.Slots.code(c) }
func (e *Unassign) code(c *codec)   { e.Slots.code(c) }
func (e *commitMove) code(c *codec) { number(c, &e.ID) }
func (e *AbortMove) code(c *codec)  { number(c, &e.ID) }
func (*Delete) code(*codec)         {}
func (e *restore) code(c *codec)    { codeShard(&e.Shard, c) }

func (e *BeginMove) code(c *codec) {
	number(c, &e.To)
	e.Slots.code(c)
}

func (e *announce) code(c *codec) {
	number(c, &e.Member)
	e.Card.code(c)
}

func (m *chart) code(c *codec) {
	number(c, &m.Since)
	number(c, &m.Revision)
	list(c, &m.Peers, (*Peer).code)
	list(c, &m.Shards, codeShard)
	c.flags(&m.Prunes)
	list(c, &m.Kept, func(id *ShardID, c *codec) { number(c, id) })
}

func (m *absent) code(c *codec)   { list(c, &m.Members, func(id *ID, c *codec) { number(c, id) }) }
func (m *deleted) code(c *codec)  { number(c, &m.Floor) }
func (m *eviction) code(c *codec) { number(c, &m.Voter) }

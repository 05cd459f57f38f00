package plan

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/topology"
)

// The servers and their group, as package admin describes them.

// disk is a server's directory.
type disk struct {
	name     string // that it was written under
	standing admin.Standing
	group    *group
	voters   []string
	record   *admin.Shard
	keys     map[int]int // a value for some slots; nil if blank
	offset   int64
}

// process is a running server.
type process struct {
	*disk
	name      string
	voter     bool
	awaitRole bool
	settings  map[string]string
	announced string
}

func (p *process) standing() admin.Standing {
	switch {
	case p.disk.name != "" && p.disk.name != p.name && p.disk.standing != "":
		return admin.Renamed
	case p.disk.standing != "":
		return p.disk.standing
	case p.voter || p.awaitRole:
		return admin.Unassigned
	}
	return admin.Standalone
}

// group is one generation of a group.
type group struct {
	admin.Group
	voters   map[string]*disk
	shards   []*admin.Shard
	seats    map[string]*disk
	founders map[int]string
	moves    []admin.Move
}

func (g *group) shard(index int) *admin.Shard {
	if at := slices.IndexFunc(g.shards, func(s *admin.Shard) bool { return s.Index == index }); at >= 0 {
		return g.shards[at]
	}
	return nil
}

func seatIn(shard *admin.Shard, name string) *admin.Seat {
	if at := slices.IndexFunc(shard.Members, func(s admin.Seat) bool { return s.Name == name }); at >= 0 {
		return &shard.Members[at]
	}
	return nil
}

func (w *world) runs(name string, d *disk) bool {
	p := w.processes[objects.PodOf(name)]
	return p != nil && p.name == name && p.disk == d && d.standing == admin.Grouped
}

func (w *world) leader(g *group) string {
	up := slices.DeleteFunc(slices.Sorted(maps.Keys(g.voters)), func(name string) bool { return !w.runs(name, g.voters[name]) || g.voters[name].group != g })
	if len(up) <= len(g.voters)/2 {
		return ""
	}
	return up[len(up)-1]
}

// govern does what a group with a leader does by itself.
func (w *world) govern(g *group) {
	for _, p := range w.processes {
		if p.voter && p.group == g && p.standing() == admin.Grouped && g.voters[p.name] != p.disk {
			p.disk.standing = admin.Removed
		}
	}
	for _, shard := range g.shards {
		for i := range shard.Members {
			seat := &shard.Members[i]
			if p := w.processes[objects.PodOf(seat.Name)]; p != nil && p.disk != g.seats[seat.Name] && p.group == g && w.runs(seat.Name, p.disk) {
				g.seats[seat.Name], seat.InSync = p.disk, false // an older volume is back
			}
			seat.Down = !w.runs(seat.Name, g.seats[seat.Name])
		}
		if primary := seatIn(shard, shard.Primary); primary == nil || primary.Down {
			if at := slices.IndexFunc(shard.Members, func(s admin.Seat) bool { return s.InSync && !s.Down }); at >= 0 {
				w.promote(g, shard, shard.Members[at].Name, admin.Failure)
			}
			continue
		}
		for i := range shard.Members {
			seat, source := &shard.Members[i], g.seats[shard.Primary]
			if seat.InSync = !seat.Down && (seat.InSync || w.chance(2)); seat.InSync {
				g.seats[seat.Name].keys, g.seats[seat.Name].offset = maps.Clone(source.keys), source.offset
			}
		}
	}
	g.moves = slices.DeleteFunc(g.moves, func(move admin.Move) bool {
		from, to, slots := g.shard(move.From), g.shard(move.To), slotsOf(move.Slots)
		if w.chance(20) || !w.open(g, from) || !w.open(g, to) {
			return true
		}
		for slot := range w.truth {
			if value, held := g.seats[from.Primary].keys[slot]; slots.Has(slot) && held {
				w.write(g, to, slot, value)
				w.write(g, from, slot, 0)
			}
		}
		from.Slots, to.Slots = rangesOf(slotsOf(from.Slots).Minus(slots)), rangesOf(slotsOf(to.Slots).Union(slots))
		w.slotsMoved += slots.Count()
		return true
	})
	w.record(g)
}

func (w *world) record(g *group) {
	for _, shard := range g.shards {
		for _, seat := range shard.Members {
			if d := g.seats[seat.Name]; w.runs(seat.Name, d) {
				saved := *shard
				saved.Members = slices.Clone(shard.Members)
				d.record, d.group = &saved, g
			}
		}
	}
}

func (w *world) promote(g *group, shard *admin.Shard, name string, cause admin.Cause) {
	shard.Primary, shard.Cause = name, cause
	shard.Epoch++
	g.moves = slices.DeleteFunc(g.moves, func(move admin.Move) bool { return move.From == shard.Index || move.To == shard.Index })
}

// open reports whether a shard can acknowledge a write.
func (w *world) open(g *group, shard *admin.Shard) bool {
	return shard.Primary != "" && w.runs(shard.Primary, g.seats[shard.Primary]) &&
		!slices.ContainsFunc(shard.Members, func(s admin.Seat) bool { return s.InSync && !w.runs(s.Name, g.seats[s.Name]) })
}

func (w *world) write(g *group, shard *admin.Shard, slot, value int) {
	for _, seat := range shard.Members {
		if seat.InSync {
			g.seats[seat.Name].set(slot, value)
		}
	}
}

// set deletes the key if the value is 0.
func (d *disk) set(slot, value int) {
	if d.offset++; d.keys == nil {
		d.keys = map[int]int{}
	}
	if d.keys[slot] = value; value == 0 {
		delete(d.keys, slot)
	}
}

func (w *world) describe(p *process) *admin.Process {
	described := &admin.Process{Name: p.name, Standing: p.standing(), Announced: p.announced}
	if described.Standing == admin.Renamed {
		described.FormerName = p.disk.name
	} else if p.group != nil {
		described.Charter = &admin.Charter{Group: p.group.Group, Voters: p.voters}
	}
	if !p.voter {
		described.Data = &admin.Data{Shard: p.record, Blank: p.keys == nil, Offset: p.offset, UsedMemory: int64(len(p.keys)) * w.keySize}
	}
	return described
}

func (w *world) view(p *process) *admin.Topology {
	g := p.group
	if !p.voter || p.standing() != admin.Grouped {
		return nil
	}
	view := &admin.Topology{Group: g.Group, Leader: w.leader(g), Moves: slices.Clone(g.moves)}
	for _, name := range slices.Sorted(maps.Keys(g.voters)) {
		view.Voters = append(view.Voters, admin.Voter{Name: name, Down: !w.runs(name, g.voters[name])})
	}
	for _, shard := range g.shards {
		view.Shards = append(view.Shards, *shard)
	}
	return view
}

func (w *world) setAside(pod string) {
	if p := w.processes[pod]; p.group != nil && w.serves(p) {
		w.t.Errorf("%s was set aside while it served", pod)
	}
	w.disks[w.diskOf(pod)] = &disk{}
	w.start(pod)
}

// conn is a connection to the server in a pod.
type conn struct {
	w   *world
	pod string
}

func (c conn) Do(ctx context.Context, args ...string) ([]byte, error) {
	p := c.w.processes[c.pod]
	if p == nil {
		return nil, errors.New("connection refused")
	}
	var mux admin.Mux
	c.w.answerAsAnyProcess(&mux, p)
	if p.voter && p.standing() == admin.Grouped {
		c.w.answerAsVoter(&mux, p.group)
	}
	return mux.Serve(ctx, args[1], []byte(args[2]))
}

func answer[Request, Answer any](mux *admin.Mux, op admin.Op[Request, Answer], do func(Request) error) {
	op.Handle(mux, func(_ context.Context, request Request) (none Answer, _ error) { return none, do(request) })
}

func (w *world) answerAsAnyProcess(mux *admin.Mux, p *process) {
	pod := objects.PodOf(p.name)
	bind := func(g *group, voters []string) {
		p.disk.name, p.disk.standing, p.group, p.voters = p.name, admin.Grouped, g, voters
	}
	found := func(identity admin.Group, voters []string) *group {
		g := &group{Group: identity, voters: map[string]*disk{p.name: p.disk}, seats: map[string]*disk{}, founders: map[int]string{}}
		w.groups = append(w.groups, g)
		bind(g, voters)
		return g
	}
	answer(mux, admin.Announce, func(order admin.AnnounceOrder) error { p.announced = order.Addresses; return nil })
	answer(mux, admin.SetAside, func(admin.SetAsideOrder) error { w.setAside(pod); return nil })
	answer(mux, admin.Found, func(order admin.FoundOrder) error {
		found(admin.Group{ID: uint64(len(w.groups) + 1), Generation: 1}, order.Voters)
		return nil
	})
	answer(mux, admin.Rebuild, func(order admin.RebuildOrder) error {
		old := w.groupOf(order.Charter.Group)
		next := old.Group
		for _, g := range w.groups {
			if g.ID == old.ID && w.leader(g) != "" {
				w.t.Errorf("%v was rebuilt needlessly", old.Group)
			}
			if g.ID == old.ID { // the clock takes it past those that no one has heard of
				next.Generation = max(next.Generation, g.Generation+1)
			}
		}
		latest := w.groupOf(admin.Group{ID: old.ID, Generation: next.Generation - 1})
		remembered := slices.DeleteFunc(slices.Clone(latest.shards), func(s *admin.Shard) bool { return len(s.Members) == 0 })
		if len(remembered) == 0 && !order.Unrecorded {
			return admin.TryAgain.Errorf("no member remembers the group")
		}
		g := found(next, order.Charter.Voters)
		g.shards, g.seats, latest.shards, latest.moves = remembered, latest.seats, nil, nil
		return nil
	})
	answer(mux, admin.StandAlone, func(admin.None) error {
		if p.standing() == admin.Grouped && (p.record == nil || len(p.record.Members) > 1 || p.record.Clustered) {
			return admin.TryAgain.Errorf("it is not alone")
		}
		p.disk.name, p.disk.standing, p.group, p.record = p.name, admin.Standalone, nil, nil
		return nil
	})
	answer(mux, admin.Join, func(order admin.JoinOrder) error {
		g := w.groupOf(order.Charter.Group)
		switch standing := p.standing(); {
		case standing == admin.Removed || standing == admin.Grouped && p.group.ID != g.ID:
			return admin.Refused.Errorf("it is %s", standing)
		case order.Founder && w.deafVoters:
			bind(g, order.Charter.Voters)
			return nil
		case standing == admin.Grouped && (p.group == g || !p.voter) && (!order.Founder || p.record != nil):
			p.voters = order.Charter.Voters
			return nil
		case w.leader(g) == "":
			return admin.TryAgain.Errorf("no leader")
		case p.voter:
			bind(g, order.Charter.Voters)
			g.voters[p.name] = p.disk
			return nil
		case !order.Founder && p.keys != nil:
			w.setAside(pod)
			return admin.TryAgain.Errorf("restarting")
		}
		shard := g.shard(order.Shard)
		if shard == nil || order.Founder != (len(shard.Members) == 0) || order.Founder && g.founders[order.Shard] != p.name {
			return admin.Refused.Errorf("there is no such seat")
		}
		bind(g, order.Charter.Voters)
		shard.Members = append(slices.DeleteFunc(shard.Members, func(s admin.Seat) bool { return s.Name == p.name }), admin.Seat{Name: p.name, InSync: order.Founder})
		slices.SortFunc(shard.Members, func(a, b admin.Seat) int { return strings.Compare(a.Name, b.Name) })
		g.seats[p.name] = p.disk
		w.record(g)
		return nil
	})
}

func (w *world) groupOf(identity admin.Group) *group {
	if at := slices.IndexFunc(w.groups, func(g *group) bool { return g.Group == identity }); at >= 0 {
		return w.groups[at]
	}
	return nil
}

func (w *world) answerAsVoter(mux *admin.Mux, g *group) {
	refuseIf := func(wrong bool, do func()) error {
		if w.leader(g) == "" {
			return admin.TryAgain.Errorf("no leader")
		} else if wrong {
			return admin.Refused.Errorf("the group refuses")
		}
		do()
		return nil
	}
	moving := func(index int) bool {
		return slices.ContainsFunc(g.moves, func(move admin.Move) bool { return move.From == index || move.To == index })
	}
	remove := func(name string, d *disk) {
		if w.runs(name, d) {
			d.standing = admin.Removed
		}
	}
	answer(mux, admin.RemoveVoter, func(order admin.VoterOrder) error {
		return refuseIf(g.voters[order.Voter] == nil, func() {
			remove(order.Voter, g.voters[order.Voter])
			delete(g.voters, order.Voter)
		})
	})
	answer(mux, admin.AddShard, func(order admin.AddShardOrder) error {
		return refuseIf(g.shard(order.Shard) != nil, func() {
			g.shards, g.founders[order.Shard] = append(g.shards, &admin.Shard{Index: order.Shard, Settings: order.Settings}), order.Founder
			slices.SortFunc(g.shards, func(a, b *admin.Shard) int { return cmp.Compare(a.Index, b.Index) })
		})
	})
	answer(mux, admin.RemoveShard, func(order admin.ShardOrder) error {
		shard := g.shard(order.Shard)
		return refuseIf(len(shard.Slots) > 0 || moving(order.Shard), func() {
			for _, seat := range shard.Members {
				remove(seat.Name, g.seats[seat.Name])
			}
			g.shards = slices.DeleteFunc(g.shards, func(s *admin.Shard) bool { return s == shard })
		})
	})
	answer(mux, admin.Configure, func(order admin.ConfigureOrder) error {
		shard := g.shard(order.Shard)
		flips := shard.Clustered != order.Settings.Clustered
		return refuseIf(flips && len(g.shards) > 1, func() {
			if shard.Settings = order.Settings; flips {
				shard.Slots = map[bool][]admin.SlotRange{true: rangesOf(topology.AllSlots())}[shard.Clustered]
			}
			w.record(g)
		})
	})
	answer(mux, admin.AssignSlots, func(order admin.SlotsOrder) error {
		shard, slots := g.shard(order.Shard), slotsOf(order.Slots)
		taken := slices.ContainsFunc(g.shards, func(s *admin.Shard) bool { return len(slotsOf(s.Slots).Intersect(slots)) > 0 })
		return refuseIf(taken, func() { shard.Slots = rangesOf(slotsOf(shard.Slots).Union(slots)) })
	})
	answer(mux, admin.MoveSlots, func(move admin.Move) error {
		foreign := slotsOf(move.Slots).Minus(slotsOf(g.shard(move.From).Slots))
		return refuseIf(len(foreign) > 0 || moving(move.From) || moving(move.To), func() { g.moves = append(g.moves, move) })
	})
	answer(mux, admin.Switchover, func(order admin.MemberOrder) error {
		shard := g.shard(order.Shard)
		return refuseIf(!seatIn(shard, order.Member).InSync, func() { w.promote(g, shard, order.Member, admin.HandedOver) })
	})
	answer(mux, admin.Retire, func(order admin.MemberOrder) error {
		shard := g.shard(order.Shard)
		return refuseIf(shard.Primary == order.Member, func() {
			remove(order.Member, g.seats[order.Member])
			shard.Members = slices.DeleteFunc(shard.Members, func(s admin.Seat) bool { return s.Name == order.Member })
		})
	})
}

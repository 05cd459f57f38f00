package topology

import (
	"fmt"
	"slices"
	"time"
)

// A storm throws faults at a sim until it ends, and by then has mended whatever does not stay lost.
type storm struct {
	*sim
	ends time.Duration
}

func (s *sim) storm(lasts time.Duration) {
	st := storm{s, s.now + lasts}
	all := []func(*simShard){
		st.kill, st.killAll, st.terminate, st.freeze, st.hangDisk, st.losePower, st.blackout,
		st.loseVolume, st.replaceMember, st.switchover, st.partition, st.isolate,
		st.killVoter, st.freezeVoter, st.changeVoters, st.rebuild,
	}
	// A storm of a few kinds goes deeper into each than one of all kinds.
	var kinds []func(*simShard)
	for range 2 + s.random.IntN(8) {
		kinds = append(kinds, pick(s.world, all))
	}
	rates := []float64{0, 0, 0.02, 0.2}
	s.weather = weather{pick(s.world, rates), pick(s.world, rates), pick(s.world, rates), pick(s.world, rates) / 4}
	// The moments around a change of the record are the delicate ones.
	ambush := pick(s.world, []float64{0, 0.2, 0.5})
	s.onChange = func(shard *simShard) {
		if wait := s.between(0, 8*ms); s.chance(ambush) && s.now+wait < st.ends {
			s.after(wait, func() { pick(s.world, kinds)(shard) })
		}
	}
	for gap := pick(s.world, []time.Duration{300 * ms, 800 * ms, 1500 * ms}); s.now < st.ends && s.broken == nil; {
		shard := pick(s.world, s.shards)
		pick(s.world, shard.members).backUp()
		pick(s.world, kinds)(shard)
		s.runUntil(min(s.between(0, pick(s.world, []time.Duration{20 * ms, gap, gap})), st.ends-s.now), nil)
	}
	s.weather, s.onChange = weather{}, nil
	s.note("calm")
}

func (s storm) spell() time.Duration {
	return min(s.between(0, pick(s.world, []time.Duration{50 * ms, 700 * ms, 2500 * ms})), s.ends-s.now)
}

func (s storm) victim(shard *simShard) *simMember {
	if p := shard.primary(); p != nil && s.chance(0.5) {
		return p
	}
	return pick(s.world, shard.current())
}

func (s storm) kill(shard *simShard) {
	m := s.victim(shard)
	if !shard.mayCrash() {
		s.loseVolume(shard)
		return
	}
	s.note("kill", m.id)
	m.kill()
	s.after(s.spell(), m.start)
}

func (s storm) killAll(shard *simShard) {
	if shard.mayCrash() {
		s.note("kill all", shard.id)
		for _, m := range shard.members {
			m.kill()
			s.after(s.spell(), m.start)
		}
	}
}

// terminate stops a member gently. It may return on another machine.
func (s storm) terminate(shard *simShard) {
	m := s.victim(shard)
	if !m.up || !shard.mayCrash() || s.ends-s.now < 2500*ms {
		return
	}
	s.note("terminate", m.id)
	m.terminate(func() {
		m.backups = nil // so that this one, which looks sound, is likely to be restored
		m.backUp()
		if s.chance(0.3) {
			m.machine = s.random.IntN(3)
		}
		s.after(max(0, s.spell()), m.start)
	})
}

func (s storm) freeze(shard *simShard) {
	m := s.victim(shard)
	s.note("freeze", m.id)
	m.freeze(s.spell())
}

func (s storm) hangDisk(shard *simShard) {
	m := s.victim(shard)
	s.note("hung disk", m.id)
	m.hungTill = s.now + s.spell()
}

func (s storm) losePower(shard *simShard) {
	machine := s.victim(shard).machine
	if !slices.ContainsFunc(s.shards, func(shard *simShard) bool { return !shard.mayCrash() || !shard.mayLose(machine) }) {
		s.note("power loss", machine)
		s.switchOff(machine)
	}
}

func (s storm) blackout(*simShard) {
	if !slices.ContainsFunc(s.shards, func(shard *simShard) bool { return !shard.mayCrash() || shard.durability == Safe }) {
		s.note("blackout")
		for machine := range machines {
			s.switchOff(machine)
		}
	}
}

func (s storm) switchOff(machine int) {
	spell := s.spell()
	for _, shard := range s.shards {
		shard.lose(machine)
		for _, m := range shard.members {
			if m.machine == machine {
				m.losePower()
				s.after(spell, m.start)
			}
		}
	}
	for _, v := range s.voters {
		if v.machine == machine {
			v.up, v.dark = false, true
			s.after(spell, v.start)
		}
	}
}

func (s storm) loseVolume(shard *simShard) {
	if !shard.mayLose(-1) {
		return
	}
	m := s.victim(shard)
	shard.lose(-1)
	m.kill()
	if len(m.backups) > 0 && !shard.ephemeral && s.chance(0.7) {
		m.volume = pick(s.world, m.backups)
		s.note("restored volume", m.id)
		if s.chance(0.3) {
			s.killAll(shard)
		}
	} else {
		m.volume = volume{}
		s.note("lost volume", m.id)
	}
	s.after(s.spell(), m.start)
}

func (s storm) replaceMember(shard *simShard) {
	if m := s.victim(shard); shard.mayLose(-1) && s.chance(0.7) {
		s.note("retire", m.id)
		shard.lose(-1)
		m.kill()
		m.retired = true
	}
	if len(shard.current()) < 4 && shard.writes > 0 {
		m := shard.addMember(s.random.IntN(3))
		s.note("new member", m.id)
		if s.chance(0.3) {
			m.priority = 0
		}
		m.start()
	}
}

func (s storm) switchover(shard *simShard) {
	s.orderSwitchover(shard, pick(s.world, []ID{0, pick(s.world, shard.members).id}))
}

func (s *sim) orderSwitchover(shard *simShard, to ID) {
	v := pick(s.world, s.voters)
	v.order(func() (VoterActions, error) { return v.logic.Switchover(v.clock(), shard.id, to) })
}

// sever cuts the way from one process to another for a while.
func (s *sim) sever(from, to ID, rejects bool, spell time.Duration) {
	count := &s.link(from, to).cuts
	if rejects {
		count = &s.link(from, to).rejects
	}
	*count++
	s.after(spell, func() { *count-- })
}

// partition cuts random links, each one way.
func (s storm) partition(*simShard) {
	s.note("partition")
	spell, share := s.spell(), pick(s.world, []float64{0.1, 0.3, 0.6})
	for from := range s.lastID {
		for to := range s.lastID {
			if s.chance(share) {
				s.sever(from+1, to+1, s.chance(0.2), spell)
			}
		}
	}
}

// isolate cuts a member off, in one direction or both, and perhaps only from the voters.
func (s storm) isolate(shard *simShard) {
	m, spell, rejects, ways := s.victim(shard), s.spell(), s.chance(0.5), s.random.IntN(4)
	if p := shard.primary(); p != nil && s.chance(0.3) {
		m, rejects, ways = p, true, 2 // the successor is ready long before the lease ends
	}
	s.note("isolate", m.id, ways, rejects, spell)
	others := s.voterIDs()
	if s.chance(0.7) {
		for _, other := range shard.members {
			others = append(others, other.id)
		}
	}
	for _, other := range others {
		if ways != 0 {
			s.sever(m.id, other, rejects, spell)
		}
		if ways != 1 {
			s.sever(other, m.id, rejects, spell)
		}
	}
}

func (s storm) someVoter() *simVoter {
	if v := s.leader(); v != nil && s.chance(0.6) {
		return v
	}
	return pick(s.world, s.voters)
}

func (s storm) killVoter(*simShard) {
	v := s.someVoter()
	s.note("kill voter", v.id)
	v.kill()
	s.after(s.spell(), v.start)
}

func (s storm) freezeVoter(*simShard) {
	v := s.someVoter()
	s.note("freeze voter", v.id)
	v.freeze(s.spell())
}

func (s storm) changeVoters(*simShard) {
	if !s.votersWhole() {
		return
	}
	v, n := s.someVoter(), len(s.voters)
	others := slices.DeleteFunc(slices.Clone(s.voters), func(other *simVoter) bool { return other == v })
	switch {
	case n >= 3 && s.chance(0.6):
		s.note("emptied voter", v.id)
		v.kill()
		v.gone, s.voters = true, others
		s.addVoter(v.name, v.machine).start()
	case n >= 2 && s.chance(0.5):
		s.note("removed voter", v.id)
		s.voters, s.unwanted = others, append(s.unwanted, v)
	case n < 5:
		s.note("added voter")
		s.addVoter(fmt.Sprint("extra-", s.lastID), n).start()
	}
}

// rebuild founds the next generation from a record that may be old. Usually a majority of the old
// voters is lost, but sometimes the operator is mistaken and they all run on.
func (s storm) rebuild(*simShard) {
	record := pick(s.world, s.voters).logic.Record()
	if len(record.Shards) < len(s.shards) || s.group.Generation > 2 {
		return
	}
	s.note("rebuild")
	lost := len(s.voters)/2 + 1
	if !slices.ContainsFunc(s.shards, func(shard *simShard) bool { return shard.harmed || shard.ephemeral }) && s.chance(0.3) {
		lost = 0
		s.note("rebuild beside a live group")
	}
	for _, v := range s.voters[:lost] {
		v.kill()
		v.gone = true
	}
	s.unwanted = append(s.unwanted, s.voters...)
	if s.cluster != nil {
		record = s.forgetful(record)
	}
	s.found(record.Rebuilt(0), 3)
}

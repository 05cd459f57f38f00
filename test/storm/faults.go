//go:build chaos && linux

package storm

import (
	"math/rand/v2"
	"slices"
	"time"

	"redkite.dev/redkite/test/servers"
)

// Faults kills, freezes and parts the hosts of a Network.
type Faults struct {
	*Network
	Random *rand.Rand
	// Began is what the times in the log count from.
	Began time.Time
}

// NewFaults returns the faults that a seed decides.
func NewFaults(n *Network, seed uint64) *Faults {
	n.t.Logf("seed %d", seed)
	return &Faults{Network: n, Random: rand.New(rand.NewPCG(seed, 0)), Began: time.Now()}
}

// Isolate cuts a host off from all others, but not from its clients.
func (s *Faults) Isolate(victim *servers.Process) {
	s.Note("isolate", victim)
	near, far := []*servers.Process{victim}, slices.DeleteFunc(slices.Clone(s.Hosts), func(p *servers.Process) bool { return p == victim })
	s.Cut(near, far, Silence)
	s.Cut(far, near, Silence)
}

// Wave brings up to three faults that overlap, most often one of them on a favourite, and then ends them all.
func (s *Faults) Wave(favourite *servers.Process) {
	victims := s.shuffled(s.Hosts)
	if at := slices.Index(victims, favourite); s.Random.IntN(3) > 0 && at >= 0 {
		victims[0], victims[at] = victims[at], victims[0]
	}
	remedies := []func(){s.Heal}
	for _, victim := range victims[:1+s.Random.IntN(3)] {
		remedies = append(remedies, s.strike(victim))
		// How long a fault lasts is part of it: some end before they are noticed, and some in mid-failover.
		time.Sleep(time.Duration(s.Random.IntN(2000)) * time.Millisecond)
	}
	s.Note("recover")
	for _, i := range s.Random.Perm(len(remedies)) {
		remedies[i]()
	}
}

func (s *Faults) shuffled(hosts []*servers.Process) []*servers.Process {
	hosts = slices.Clone(hosts)
	s.Random.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	return hosts
}

func (s *Faults) strike(victim *servers.Process) (remedy func()) {
	switch s.Random.IntN(5) {
	case 0:
		s.Note("kill", victim)
		victim.Kill()
		return func() { must(s.t, victim.Start()) }
	case 1:
		s.Note("freeze", victim)
		must(s.t, victim.Freeze())
		return func() { must(s.t, victim.Thaw()) }
	}
	// The victim may have company on its side, and one host may be on neither side and reach both.
	rest := slices.DeleteFunc(s.shuffled(s.Hosts), func(p *servers.Process) bool { return p == victim })
	company := s.Random.IntN(3)
	near, far := append([]*servers.Process{victim}, rest[:company]...), rest[company+s.Random.IntN(2):]
	verdict := []string{Silence, Silence, Refusal}[s.Random.IntN(3)]
	directions := [][2][]*servers.Process{{near, far}, {far, near}}
	for _, way := range [][][2][]*servers.Process{directions, directions[:1], directions[1:]}[s.Random.IntN(3)] {
		s.Note(verdict+": from", way[0]...)
		s.Note("  to", way[1]...)
		s.Cut(way[0], way[1], verdict)
	}
	return func() {} // the wave heals the whole network
}

// Note logs an event with its time.
func (s *Faults) Note(what string, victims ...*servers.Process) {
	for _, p := range victims {
		what += " " + p.Host()
	}
	s.t.Logf("%s (%v): %s", time.Now().Format("15:04:05.000"), time.Since(s.Began).Round(time.Millisecond), what)
}

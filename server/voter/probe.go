package voter

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/topology"
)

const probeEvery = time.Second

// Probe is the last answer of a data server.
type Probe struct {
	bus.Standing
	Answered time.Time
	// LocalHost and RemoteHost are the ends of the connection.
	LocalHost, RemoteHost string
}

// A probe asks one data server for its standing, and enrols it. Failures are found by the voter, not here.
type probe struct {
	stop context.CancelFunc
	wake chan struct{}

	// These are under the Runtime's lock.
	Probe
	trouble string // the last that was logged
}

func (p *probe) hurry() {
	if p != nil {
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
}

// Probes returns what the servers last said, by address. Member is 0 for one that has said nothing.
func (r *Runtime) Probes(yield func(string, Probe) bool) {
	for address, p := range r.probes {
		if !yield(address, p.Probe) {
			return
		}
	}
}

// Probe returns what the server at an address last said.
func (r *Runtime) Probe(address string) Probe {
	if p := r.probes[address]; p != nil {
		return p.Probe
	}
	return Probe{Answered: r.started}
}

// tendProbes keeps a probe for each member and each of the Observer's candidates.
func (r *Runtime) tendProbes() {
	if r.config.Logins == nil || !r.Running() {
		return
	}
	wanted := map[string]bool{}
	for _, address := range r.config.Observer.Candidates() {
		wanted[address] = true
	}
	for _, shard := range r.Record().Shards {
		for _, seat := range shard.Seats {
			if seat.Name != "" && !seat.Retired {
				wanted[seat.Name] = true
			}
		}
	}
	maps.DeleteFunc(r.probes, func(address string, p *probe) bool {
		if !wanted[address] {
			p.stop()
		}
		return !wanted[address]
	})
	for address := range wanted {
		if r.probes[address] == nil {
			ctx, stop := context.WithCancel(r.ctx)
			p := &probe{stop: stop, wake: make(chan struct{}, 1), Probe: Probe{Answered: time.Now()}}
			r.probes[address] = p
			r.probing.Go(func() { r.runProbe(ctx, address, p) })
		}
	}
}

// seatAt returns the seat that has an address, and its shard, or nil for both.
func (r *Runtime) seatAt(address string) (*topology.Shard, *topology.Seat) {
	for _, shard := range r.Record().Shards {
		if at := slices.IndexFunc(shard.Seats, func(seat topology.Seat) bool { return seat.Name == address && !seat.Retired }); at >= 0 {
			return shard, &shard.Seats[at]
		}
	}
	return nil, nil
}

func (r *Runtime) runProbe(ctx context.Context, address string, p *probe) {
	caller := &bus.Caller{Dial: r.config.Dial, Address: address}
	defer caller.Close()
	ticker := time.NewTicker(probeEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		r.Drive(func() {
			if _, seat := r.seatAt(address); seat != nil {
				caller.Hints = r.bus.Hints(seat.ID)
			}
		})
		standing, err := r.enrol(ctx, caller, bus.Request{})
		var request *bus.Request
		if r.Drive(func() { request = r.requestFor(address, standing) }); err == nil && request != nil {
			standing, err = r.enrol(ctx, caller, *request)
		}
		r.Drive(func() {
			if err == nil && ctx.Err() == nil {
				err = r.take(caller, p, standing)
			}
			if err == nil {
				p.trouble = ""
			} else if cause := RootCause(err); cause != p.trouble && ctx.Err() == nil {
				p.trouble = cause
				r.config.Log.Warn("Cannot enrol a server or ask after it", "address", address, "error", err)
			}
		})
		select {
		case <-ctx.Done():
		case <-ticker.C:
		case <-p.wake:
		}
	}
}

func (r *Runtime) enrol(ctx context.Context, caller *bus.Caller, request bus.Request) (standing bus.Standing, err error) {
	for _, login := range r.config.Logins() {
		if standing, err = caller.Enrol(ctx, login, request); !bus.IsRefusal(err) {
			break
		}
	}
	return standing, err
}

// RootCause leaves out the addresses of a network error, which differ at each attempt.
func RootCause(err error) string {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err.Error()
}

// requestFor returns what more to ask of a server, or nil. Binding replaces a server's data, so one that is
// at no member's address has to be a replica already.
func (r *Runtime) requestFor(address string, standing bus.Standing) *bus.Request {
	charter, theirs := r.Charter(), standing.Charter
	shard, seat := r.seatAt(address)
	if shard != nil {
		charter.Shard = shard.ID
	}
	switch {
	case len(r.Record().Shards) == 0:
	case standing.Damaged:
		// One whose membership is what is damaged names no group.
		if seat != nil && (theirs == nil || theirs.Group.ID == charter.Group.ID) && r.hasOtherCopy(shard, seat.ID) {
			return &bus.Request{Refill: true}
		}
	case theirs == nil && (seat != nil || standing.Upstream != ""),
		theirs != nil && theirs.Group == charter.Group && r.Leader() != 0 && !slices.Equal(theirs.Voters, charter.Voters),
		// Voters may differ on where one that is down was last, so only the leader says.
		theirs != nil && theirs.Group == charter.Group && r.Leader() == r.voter.ID() && !maps.Equal(theirs.Hints, charter.Hints):
		return &bus.Request{Offer: &charter}
	}
	return nil
}

// hasOtherCopy reports whether another in-sync member has just said that it has the shard's data.
func (r *Runtime) hasOtherCopy(shard *topology.Shard, lost topology.ID) bool {
	return r.Leader() != 0 && slices.ContainsFunc(shard.Seats, func(seat topology.Seat) bool {
		p := r.Probe(seat.Name)
		return seat.ID != lost && seat.InSync && !seat.Empty && !seat.Retired && !r.voter.Down(seat.ID) &&
			p.Holds && time.Since(p.Answered) < 2*probeEvery
	})
}

func (r *Runtime) take(caller *bus.Caller, p *probe, standing bus.Standing) error {
	own, theirs := r.state.Charter.Group, standing.Charter
	if theirs == nil {
		p.Holds = false
		return nil
	} else if theirs.Group.ID != own.ID {
		p.Holds = false
		return errors.New("it belongs to another group of sentinels")
	}
	p.Probe = Probe{standing, time.Now(), caller.LocalHost, caller.RemoteHost}
	if len(r.Record().Peers) == 0 {
		r.bus.SetSeeds(theirs.Voters)
	}
	r.config.Observer.Answered(caller.Address, p.Probe)
	if theirs.Group.Generation > own.Generation {
		r.config.Log.Warn("The group was rebuilt, and this sentinel joins it anew")
		return r.Replace(State{Charter: *theirs})
	}
	return nil
}

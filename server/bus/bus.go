package bus

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/dial"
	"redkite.dev/redkite/server/topology"
)

// maxQueued is how many messages wait for one peer before the oldest is dropped.
const maxQueued = 256

// Identity is what a process says of itself in a handshake.
type Identity struct {
	ID      topology.ID
	Address string // its host and port
	Hint    string `json:",omitempty"` // its IP address and port, if Address has a name
	Voter   bool
	RunID   string // only shown to clients
}

// Config describes one process's place on a group's bus.
type Config struct {
	Charter Charter
	Self    Identity
	Dial    dial.Func
	Log     *slog.Logger
	// Deliver and Refused are called from many goroutines, with no lock held, and maybe before Join
	// returns or just after Close does. They may call the Bus. While Deliver blocks, its link waits.
	Deliver func(topology.Message)
	Refused func(topology.ID)
}

// Bus is one process's links to the others of a group. It is safe for concurrent use.
type Bus struct {
	config  Config
	port    *Port
	started time.Time
	ctx     context.Context
	stop    context.CancelFunc

	mu      sync.Mutex
	peers   map[topology.ID]*peer
	book    map[topology.ID]topology.Address
	seeds   []string
	hints   map[string]string // by name, as last told
	calling map[route]bool
}

type target struct {
	id      topology.ID
	address topology.Address
}

// A route is one way to a target. Each is dialled by itself, so that none waits for another, nor for DNS.
type route struct {
	id       topology.ID
	name, at string
	// spare is set for all but the likeliest. It is tried only after a while, and its refusal is no evidence.
	spare bool
}

type peer struct {
	target  // the address is the newer of the book's and the peer's own word
	who     Identity
	links   int
	refused bool
	queue   chan []byte
	heard   atomic.Int64 // since the bus started
}

// Join starts the process's bus in a group, with Charter.Voters as its seeds.
func (p *Port) Join(config Config) *Bus {
	b := &Bus{
		config: config, port: p, started: time.Now(), seeds: slices.Clone(config.Charter.Voters),
		peers: map[topology.ID]*peer{}, calling: map[route]bool{}, hints: map[string]string{},
	}
	maps.Copy(b.hints, config.Charter.Hints)
	b.ctx, b.stop = context.WithCancel(context.Background())
	p.mu.Lock()
	defer p.mu.Unlock()
	p.buses[b.berth()] = b
	return b
}

// Close ends every link, and refuses new ones.
func (b *Bus) Close() {
	b.stop()
	b.port.mu.Lock()
	defer b.port.mu.Unlock()
	if b.port.buses[b.berth()] == b {
		delete(b.port.buses, b.berth())
	}
}

func (b *Bus) berth() berth { return berth{b.config.Charter.Group.ID, b.config.Self.Voter} }

// AddHints gives more addresses at which to try some names.
func (b *Bus) AddHints(hints map[string]string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.Copy(b.hints, hints)
}

// Hints returns the addresses at which a peer may be, besides its name, with the likeliest first.
func (b *Bus) Hints(id topology.ID) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if p := b.peers[id]; p != nil {
		return b.hintsFor(p.address)
	}
	return nil
}

func (b *Bus) hintsFor(address topology.Address) []string {
	hints := slices.Compact([]string{address.Hint, b.hints[address.Name]})
	return slices.DeleteFunc(hints, func(hint string) bool { return hint == "" || hint == address.Name })
}

// SetSeeds replaces the addresses to which messages for topology.Seeds go. They also go to every voter
// that has a link.
func (b *Bus) SetSeeds(addresses []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.seeds = slices.Clone(addresses)
}

// SetPeers replaces the book of addresses, and keeps the map. A peer that is not in it can still be
// reached once it has made a link.
func (b *Bus) SetPeers(book map[topology.ID]topology.Address) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for id, address := range book {
		if id != b.config.Self.ID && address.Name != "" && address != b.book[id] {
			b.peer(id).address = address
		}
	}
	for id, p := range b.peers {
		if _, listed := book[id]; !listed && p.links == 0 {
			delete(b.peers, id)
		}
	}
	b.book = book
}

// Send queues messages, and starts to dial those of their peers that have no link.
func (b *Bus) Send(messages ...topology.Message) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, message := range messages {
		data := message.Encode()
		if p := b.peers[message.To]; p != nil {
			p.enqueue(data)
			b.reach(p)
		} else if message.To == topology.Seeds {
			b.sendToSeeds(data)
		}
	}
}

func (b *Bus) sendToSeeds(data []byte) {
	var reached []string
	if b.config.Self.Voter {
		reached = append(reached, b.config.Self.Address)
	}
	for _, p := range b.peers {
		if p.who.Voter && p.links > 0 {
			p.enqueue(data)
			reached = append(reached, p.who.Address)
		}
	}
	for _, seed := range b.seeds {
		if !slices.Contains(reached, seed) {
			b.dial(target{topology.Seeds, topology.Address{Name: seed}})
		}
	}
}

// Contact is what the bus knows of a peer.
type Contact struct {
	Identity // zero until there has been a link
	Linked   bool
	Refused  bool // since its last link
	Silence  time.Duration
}

// Watch returns what is known of a peer, and starts to dial it if it has no link.
func (b *Bus) Watch(id topology.ID) Contact {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.peers[id]
	if p == nil {
		return Contact{}
	}
	b.reach(p)
	return Contact{Identity: p.who, Linked: p.links > 0, Refused: p.refused, Silence: time.Since(b.started) - time.Duration(p.heard.Load())}
}

func (p *peer) enqueue(data []byte) {
	if len(p.queue) == maxQueued {
		p.dropOldest()
	}
	p.queue <- data // there is room, since only the holder of the bus's lock adds
}

func (p *peer) dropOldest() {
	select {
	case <-p.queue:
	default:
	}
}

func (b *Bus) peer(id topology.ID) *peer {
	p := b.peers[id]
	if p == nil {
		p = &peer{target: target{id: id}, queue: make(chan []byte, maxQueued)}
		p.heard.Store(int64(time.Since(b.started)))
		b.peers[id] = p
	}
	return p
}

func (b *Bus) reach(p *peer) {
	if p.links == 0 && p.address.Name != "" {
		b.dial(p.target)
	}
}

func (b *Bus) dial(to target) {
	for i, at := range append(b.hintsFor(to.address), to.address.Name) {
		if r := (route{to.id, to.address.Name, at, i > 0}); !b.calling[r] && b.ctx.Err() == nil {
			b.calling[r] = true
			go b.call(r)
		}
	}
}

// needs reports whether the end of a route still has no link.
func (b *Bus) needs(r route) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r.id != topology.Seeds {
		return b.peers[r.id] != nil && b.peers[r.id].links == 0
	}
	for _, p := range b.peers {
		if p.links > 0 && p.who.Voter && p.who.Address == r.name {
			return false
		}
	}
	return true
}

func (b *Bus) linked(who Identity) *peer {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.peer(who.ID)
	if who.Address != "" && (who.Address != p.address.Name || who.Hint != "") {
		p.address = topology.Address{Name: who.Address, Hint: who.Hint}
	}
	if who.Hint != "" {
		b.hints[who.Address] = who.Hint
	}
	p.who, p.refused = who, false
	p.links++
	p.heard.Store(int64(time.Since(b.started)))
	return p
}

func (b *Bus) unlinked(p *peer) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p.links--
	b.reach(p)
}

// unreached drops what waits for a peer that could not be dialled, and reports whether it counts as refused.
func (b *Bus) unreached(id topology.ID, refused bool) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.peers[id]
	if p == nil || p.links > 0 {
		return false
	}
	for range len(p.queue) {
		p.dropOldest()
	}
	p.refused = p.refused || refused
	return refused
}

package topology

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"
)

// ID names a member or a voter, and is never 0. A member keeps its ID when it loses its volume; a
// voter's is random and lives with its log. A process that is both has one of each.
type ID uint64

// ShardID names a shard.
type ShardID uint64

// Version counts the changes of one shard, and Epoch its promotions. Both have the generation in their
// high half, so that all of a rebuilt group's come after all that the old one can have reached.
type (
	Version uint64
	Epoch   uint64
)

const (
	MaxSeats = 256 // members in a shard
	MaxPeers = 64  // voters and learners in a group

	generationShift = 32
)

// Group is the identity that every message carries. Generations start at 1.
type Group struct {
	ID         uint64
	Generation uint32
}

// Durability says when a write is acknowledged.
type Durability uint8

const (
	Safe   Durability = iota // every in-sync member has written it, and it is on two machines or synced
	Strict                   // every in-sync member has synced it
	Async                    // it has run
)

// Cause says why a shard's primary leads.
type Cause uint8

const (
	Vacancy    Cause = iota // the shard was new, or its primary restarted or was retired, or its durability changed
	Failure                 // a quorum of voters found the last primary down
	Switchover              // the last primary handed over
	Forced                  // an explicit order
	Rebuild                 // the group was rebuilt; it is set from then, before there is a primary
)

// Address is how to reach a process. Nothing here resolves or dials it.
type Address struct {
	Name string // stable, with the port
	Hint string // where it was when it started
}

// Profile is what a member says of itself when it starts.
type Profile struct {
	Address
	Machine   string
	Priority  uint32 // the lowest leads first, and 0 only by order
	Ephemeral bool   // it has no volume
	Card      Card   // recorded only while the shard is clustered
}

// Card is what a member announces to a cluster's clients. What is zero is to be taken from its Address.
type Card struct {
	Node                   string // 40 hex digits; see Seat.NodeID
	IP, Hostname, Nickname string
	Port, TLSPort, BusPort int
}

// Seat is a member's place in a shard.
type Seat struct {
	ID ID
	Profile
	Run     uint64  // the process that holds the seat; 0 before any has
	Started Version // the entry that recorded Run
	InSync  bool

	// These are set only with InSync.
	Suspect bool // it may lack acknowledged writes
	Empty   bool // it came back with no data
	Retired bool // it is gone for good, and goes from the record when the primary drops it
}

// NodeID returns the 40 hex digits by which a cluster's clients know the member.
func (s *Seat) NodeID() string {
	if s.Card.Node != "" {
		return s.Card.Node
	}
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(nil, uint64(s.ID)))
	return hex.EncodeToString(sum[:20])
}

func (s *Seat) trusted() bool { return s.InSync && !s.Suspect && !s.Retired }

// Settings are what the user chooses for a shard.
type Settings struct {
	Name       string
	Durability Durability
	Quorum     uint32        // the voters that must doubt a primary; 0 means a majority
	DownAfter  time.Duration // the silence that is taken for failure
	Clustered  bool          // its members speak Redis Cluster, and serve only its Slots
}

// Shard is the agreed state of one primary and its replicas. It is never changed once it is shared.
type Shard struct {
	ID ShardID
	Settings
	Version  Version
	Epoch    Epoch
	Primary  ID // 0 while the shard waits for one
	Cause    Cause
	Failed   ID     // the primary that this one replaced, if it was found down
	Released Epoch  // leases of this epoch and those before were handed back
	Seats    []Seat // in order of ID
	Slots    Slots  // none unless it is clustered
	Move     *Move  // nil unless one is open

	base     uint32 // where its versions and epochs began, in this generation
	deeds    []deed
	lastMove MoveID // the latest that is over
}

// Seat returns a member's seat, or nil.
func (s *Shard) Seat(id ID) *Seat {
	for i := range s.Seats {
		if s.Seats[i].ID == id {
			return &s.Seats[i]
		}
	}
	return nil
}

// InSync returns the in-sync set, in order.
func (s *Shard) InSync() []ID { return s.seats(func(seat *Seat) bool { return seat.InSync }) }

// Members returns every member, in order.
func (s *Shard) Members() []ID { return s.seats(func(*Seat) bool { return true }) }

func (s *Shard) seats(match func(*Seat) bool) (ids []ID) {
	for i := range s.Seats {
		if match(&s.Seats[i]) {
			ids = append(ids, s.Seats[i].ID)
		}
	}
	return ids
}

// unopened reports whether the shard has had no primary in this generation.
func (s *Shard) unopened() bool { return uint32(s.Epoch) == s.base }

// fresh reports whether the shard has never had a primary.
func (s *Shard) fresh() bool { return s.unopened() && s.Cause != Rebuild }

// abandoned reports whether no in-sync member has data to come back with.
func (s *Shard) abandoned() bool {
	return !slices.ContainsFunc(s.Seats, func(seat Seat) bool { return seat.InSync && !seat.Empty && !seat.Retired })
}

func (s *Shard) add(seat Seat) *Seat {
	at, _ := slices.BinarySearchFunc(s.Seats, seat.ID, func(s Seat, id ID) int { return cmp.Compare(s.ID, id) })
	s.Seats = slices.Insert(s.Seats, at, seat)
	return &s.Seats[at]
}

// await seats members that may hold the best copy, so that the shard does not open without them.
func (s *Shard) await(ids []ID) {
	for _, id := range ids {
		if s.Seat(id) == nil {
			s.add(Seat{ID: id, InSync: true, Suspect: true})
		}
	}
}

func (s *Shard) validate() error {
	switch primary := s.Seat(s.Primary); {
	case s.Durability > Async || s.Cause > Rebuild:
		return errors.New("unknown durability or cause")
	case s.DownAfter < MinDownAfter || s.DownAfter > MaxDownAfter:
		return fmt.Errorf("down-after is %v, and must be from %v to %v", s.DownAfter, MinDownAfter, MaxDownAfter)
	case len(s.Seats) > MaxSeats:
		return fmt.Errorf("a shard has at most %d members", MaxSeats)
	case len(s.InSync()) == 0:
		return errors.New("the in-sync set is empty")
	case s.Primary != 0 && (primary == nil || !primary.trusted()):
		return errors.New("the primary is not in sync")
	case s.Move != nil && (s.Move.From == s.Move.To || s.Move.From != s.ID && s.Move.To != s.ID):
		return errors.New("the move is not between this shard and another")
	}
	var last ID
	for _, seat := range s.Seats {
		if seat.ID <= last {
			return errors.New("member ids must be distinct, in order and not 0")
		}
		last = seat.ID
	}
	return nil
}

// Peer is a voter, or a learner that will become one.
type Peer struct {
	ID ID
	Address
	Learner bool
}

// Record is all that the group agrees on. It is never changed once it is shared.
type Record struct {
	Group  Group
	Peers  []Peer
	Shards []*Shard // in order of ID

	serial Serial  // the last that was given out
	floor  Version // the highest of any shard that was deleted
}

func (r *Record) find(id ShardID) (int, bool) {
	return slices.BinarySearchFunc(r.Shards, id, func(s *Shard, id ShardID) int { return cmp.Compare(s.ID, id) })
}

// Shard returns a shard, or nil.
func (r *Record) Shard(id ShardID) *Shard {
	if at, ok := r.find(id); ok {
		return r.Shards[at]
	}
	return nil
}

// put adds or replaces a shard in a list that is not shared yet.
func (r *Record) put(s *Shard) {
	if at, exists := r.find(s.ID); exists {
		r.Shards[at] = s
	} else {
		r.Shards = slices.Insert(r.Shards, at, s)
	}
}

func (r *Record) peer(id ID) int {
	return slices.IndexFunc(r.Peers, func(p Peer) bool { return p.ID == id })
}

func (r *Record) votes(id ID) bool {
	at := r.peer(id)
	return at >= 0 && !r.Peers[at].Learner
}

func (r *Record) voters() (n int) {
	for _, p := range r.Peers {
		if !p.Learner {
			n++
		}
	}
	return n
}

func (r *Record) newShard(id ShardID) *Shard {
	first := max(Version(r.Group.Generation)<<generationShift, r.floor)
	return &Shard{ID: id, Version: first, Epoch: Epoch(first), base: uint32(first)}
}

// Package managed is what data servers and voters have in common when an operator manages them: their names,
// the translation between package admin's terms and the group's, and the setting aside of files.
//
// A member's id follows from its name alone, and a shard's from its index. What was set aside is deleted
// only if other members were proved to have all its acknowledged writes.
package managed

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/dial"
	"redkite.dev/redkite/server/topology"
)

// The refusals that data servers and voters share.
var (
	ErrRemoved    = admin.Refused.Errorf("this process was removed from its group, and has to set its files aside first")
	ErrOtherGroup = admin.Refused.Errorf("this process is in another group")
	ErrOtherRun   = admin.Refused.Errorf("the order is for another run of this process")
)

// Address returns where others reach a process that has a member-name.
func Address(s *config.Settings) topology.Address {
	port := strconv.Itoa(dial.OwnPort(s))
	address := topology.Address{Name: net.JoinHostPort(s.MemberName, port)}
	if s.MemberIP != "" {
		address.Hint = net.JoinHostPort(s.MemberIP, port)
	}
	return address
}

// Name returns the host of an address.
func Name(address string) string {
	host, _, _ := net.SplitHostPort(address)
	return host
}

// MemberID derives an id from what never changes for a member, so that one which comes back empty takes its old seat.
func MemberID(name string) topology.ID {
	sum := sha256.Sum256([]byte(name))
	return topology.ID(binary.BigEndian.Uint64(sum[:]) | 1)
}

// ShardID returns the id of the shard with an index.
func ShardID(index int) (topology.ShardID, error) {
	if index < 0 || index >= math.MaxUint16 {
		return 0, admin.Refused.Errorf("%d is not the index of a shard", index)
	}
	return topology.ShardID(index + 1), nil
}

// Index is the inverse of ShardID.
func Index(id topology.ShardID) int { return int(id) - 1 }

// TakeCharter checks a charter.
func TakeCharter(c admin.Charter) (bus.Charter, error) {
	if c.Group.ID == 0 || c.Group.Generation == 0 || len(c.Secret) == 0 {
		return bus.Charter{}, admin.Refused.Errorf("a charter needs a group, a generation and a secret")
	}
	if err := CheckAddresses(c.Voters...); err != nil {
		return bus.Charter{}, err
	}
	for address, hint := range c.Hints {
		if err := CheckAddresses(address, hint); err != nil {
			return bus.Charter{}, err
		}
	}
	return bus.Charter{Group: topology.Group(c.Group), Secret: c.Secret, Voters: c.Voters, Hints: c.Hints}, nil
}

// CheckAddresses wants a host and a port in each.
func CheckAddresses(addresses ...string) error {
	for _, address := range addresses {
		if host, port, err := net.SplitHostPort(address); err != nil || host == "" || port == "" {
			return admin.Refused.Errorf("%.300q is not a host and a port", address)
		}
	}
	return nil
}

// ShowCharter is the inverse of TakeCharter.
func ShowCharter(c bus.Charter) *admin.Charter {
	return &admin.Charter{Group: admin.Group(c.Group), Secret: c.Secret, Voters: c.Voters, Hints: c.Hints}
}

var durabilities = map[topology.Durability]admin.Durability{topology.Safe: admin.Safe, topology.Strict: admin.Strict, topology.Async: admin.Async}

// TakeSettings checks a shard's settings, and fills in the defaults.
func TakeSettings(s admin.Settings) (topology.Settings, error) {
	taken := topology.Settings{Name: s.MasterName, Clustered: s.Clustered, DownAfter: cmp.Or(s.DownAfter, topology.DefaultDownAfter)}
	if taken.DownAfter < topology.MinDownAfter || taken.DownAfter > topology.MaxDownAfter {
		return taken, admin.Refused.Errorf("downAfter is %v, and must be from %v to %v", s.DownAfter, topology.MinDownAfter, topology.MaxDownAfter)
	}
	if !IsWord(s.MasterName) && (s.MasterName != "" || !s.Clustered) {
		return taken, admin.Refused.Errorf("a master's name has 1 to 255 bytes, and no blank or control character")
	}
	for durability, name := range durabilities {
		if name == cmp.Or(s.Durability, admin.Safe) {
			taken.Durability = durability
			return taken, nil
		}
	}
	return taken, admin.Refused.Errorf("the durability %.40q is not Safe, Strict or Async", s.Durability)
}

// TakeSlots checks ranges of slots, which may come in any order.
func TakeSlots(ranges []admin.SlotRange) (topology.Slots, error) {
	taken := make([]topology.SlotRange, len(ranges))
	for i, r := range ranges {
		taken[i] = topology.SlotRange(r)
	}
	return topology.NewSlots(taken...)
}

// ShowSlots is the inverse of TakeSlots.
func ShowSlots(slots topology.Slots) (shown []admin.SlotRange) {
	for _, r := range slots {
		shown = append(shown, admin.SlotRange(r))
	}
	return shown
}

// IsWord reports whether text can stand between the blanks of a sentinel's event.
func IsWord(text string) bool {
	return text != "" && len(text) <= 255 && !strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
}

var causes = map[topology.Cause]struct {
	name    admin.Cause
	meaning string
}{
	topology.Vacancy:    {admin.Vacancy, "there was no primary"},
	topology.Failure:    {admin.Failure, "the primary was down"},
	topology.Switchover: {admin.HandedOver, "a planned switchover"},
	topology.Forced:     {admin.Forced, "an order"},
	topology.Rebuild:    {admin.Rebuilt, "the group was rebuilt"},
}

// Explain says why a shard's primary leads, for the log.
func Explain(s *topology.Shard) string {
	if failed := s.Seat(s.Failed); failed != nil {
		return causes[s.Cause].meaning + ": " + failed.Name
	}
	return causes[s.Cause].meaning
}

// SeatName returns the name of a member. Until it has started once the record has only its id, which then stands in.
func SeatName(s *topology.Shard, id topology.ID) string {
	if seat := s.Seat(id); seat == nil {
		return ""
	} else if seat.Name != "" {
		return Name(seat.Name)
	}
	return fmt.Sprintf("%x", uint64(id))
}

// Unfounded reports whether a shard still waits for its founder.
func Unfounded(s *topology.Shard) bool {
	return s.Cause != topology.Rebuild && !slices.ContainsFunc(s.Seats, func(seat topology.Seat) bool { return seat.InSync && seat.Run != 0 })
}

// ShowShard leaves out what only a voter knows: who is down or awaited, and offsets.
func ShowShard(s *topology.Shard) admin.Shard {
	shown := admin.Shard{
		Index:    Index(s.ID),
		Settings: admin.Settings{MasterName: s.Name, Durability: durabilities[s.Durability], DownAfter: s.DownAfter, Clustered: s.Clustered},
		Slots:    ShowSlots(s.Slots),
		Version:  uint64(s.Version), Epoch: uint64(s.Epoch),
		Primary: SeatName(s, s.Primary), Cause: causes[s.Cause].name, Failed: SeatName(s, s.Failed),
	}
	for _, seat := range s.Seats {
		if seat.Name != "" || !Unfounded(s) {
			shown.Members = append(shown.Members, admin.Seat{
				Name: SeatName(s, seat.ID), Machine: seat.Machine, InSync: InSync(&seat), Retired: seat.Retired,
			})
		}
	}
	slices.SortFunc(shown.Members, func(a, b admin.Seat) int { return cmp.Compare(a.Name, b.Name) })
	return shown
}

// InSync reports whether a member is known to hold every acknowledged write.
func InSync(seat *topology.Seat) bool {
	return seat != nil && seat.InSync && !seat.Suspect && !seat.Retired
}

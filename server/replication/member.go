package replication

import (
	"fmt"
	"slices"

	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
)

const (
	errInGroup resp.Error = "ERR this server is in a group, whose sentinels choose its role: " +
		"send SENTINEL FAILOVER to one of them"
	errUnconfirmed resp.Error = "MASTERDOWN This server has yet to check its data against its group's primary."
	errOtherEpoch  resp.Error = "NOMASTERLINK This server does not lead that epoch of that group"
	errBadClaim    resp.Error = "ERR REPLCONF " + ClaimOption + " takes a group, an epoch and a member"
)

// A Claim is a member's place in one epoch of a group. A replica that makes one is fed only by the primary of
// that very epoch, whoever else may come to listen at its address.
type Claim struct{ Group, Epoch, Member uint64 }

// ClaimOption is the option of REPLCONF that carries a Claim.
const ClaimOption = "redkite-member"

const claimFormat = "%x:%x:%x"

func (c Claim) String() string { return fmt.Sprintf(claimFormat, c.Group, c.Epoch, c.Member) }

// ParseClaim is the inverse of Claim.String.
func ParseClaim(text string) (c Claim, err error) {
	if _, err := fmt.Sscanf(text, claimFormat, &c.Group, &c.Epoch, &c.Member); err != nil || c.String() != text {
		return Claim{}, errBadClaim
	}
	return c, nil
}

// A membership is the state of a Node whose role a group chooses. The Node's lock guards it.
type membership struct {
	moved   func()
	claim   Claim
	awaited []uint64
	sole    bool // it leads a shard that has no other member
	// unconfirmed says that the data may hold what the group has undone, and so is not to be read.
	unconfirmed bool
}

func (n *Node) unconfirmed() bool { return n.member != nil && n.member.unconfirmed }

func (n *Node) leadsFor(c Claim) bool {
	return n.member != nil && n.upstream == nil && c.Group == n.member.claim.Group && c.Epoch == n.member.claim.Epoch
}

func (n *Node) awaits(f *feed) bool {
	return f.Claim != Claim{} && slices.Contains(n.member.awaited, f.Claim.Member)
}

// Enlist leaves the role to the methods of this file, for good. Called before the load, it has the server
// start as StandBy leaves it. moved is told when Position.Agreed is set, and must not block.
func (n *Node) Enlist(moved func()) {
	n.locked(func() { n.member = &membership{moved: moved, unconfirmed: !n.loaded} })
}

// StopFollowing returns when nothing more of the primary's can reach memory or disk. The caller holds no lock.
func (n *Node) StopFollowing() {
	var u *upstream
	n.exclusively(func(tx *keyspace.Tx) {
		n.locked(func() {
			if u = n.upstream; u != nil {
				u.dismiss(tx)
			}
		})
	})
	if u != nil {
		u.running.Wait()
	}
}

// StandBy makes a member a replica of no one. With unconfirmed, it also refuses reads until it leads or a primary
// agrees with its data. Like Lead and Follow, it comes after StopFollowing and needs an exclusive Tx.
func (n *Node) StandBy(tx *keyspace.Tx, unconfirmed bool) {
	n.locked(func() {
		n.member.claim, n.member.awaited, n.member.sole = Claim{}, nil, false
		n.member.unconfirmed = n.member.unconfirmed || unconfirmed
		if n.dropFeeds(errNewHistory); tx.Keyspace().Strayed() {
			n.disown()
		}
		n.follow(tx, config.Address{})
	})
	n.setPrimaryPort(false)
}

// Lead makes a member the primary of an epoch.
func (n *Node) Lead(tx *keyspace.Tx, claim Claim) error {
	n.locked(func() { n.member.claim, n.member.unconfirmed = claim, false })
	return n.setRole(tx, config.Address{})
}

// Follow makes a member a replica of the primary of an epoch.
func (n *Node) Follow(tx *keyspace.Tx, claim Claim, primary config.Address) error {
	n.locked(func() { n.member.claim = claim })
	return n.setRole(tx, primary)
}

// SetAwaited names the members for which the commit mark waits, and which are so sent what lies past it.
func (n *Node) SetAwaited(members []uint64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.member.awaited = slices.Clone(members)
	for _, f := range n.feeds {
		f.awaited.Store(n.awaits(f))
		f.stir()
	}
}

// SetSole says whether the server leads a shard with no other member. If it then has no files either, it
// drops its backlog, and so counts no writes until a replica asks for a full copy.
func (n *Node) SetSole(sole bool) { n.locked(func() { n.member.sole = sole }) }

// Position is where the data stands.
type Position struct {
	// End is the journal's. The History has a Shift even while nobody can resume it.
	End int64
	journal.History
	Resumable bool
	// Agreed says that the data is a prefix of that of the primary last given to Follow.
	Agreed bool
	// Adopting says that the rest describes a full copy, which the log may not hold yet.
	Adopting bool
}

// Position does not wait for the keyspace.
func (n *Node) Position() Position {
	n.mu.Lock()
	defer n.mu.Unlock()
	p := Position{End: n.journal.End(), History: n.history, Resumable: n.resumable()}
	if u := n.upstream; u != nil {
		p.Agreed, p.Adopting = u.agreed, u.adopting
	}
	return p
}

// Applied returns an offset in the journal that covers all that a replica's clients can have seen so far.
// The caller holds no lock.
func (n *Node) Applied() int64 {
	n.applying.RLock()
	defer n.applying.RUnlock()
	return n.journal.End()
}

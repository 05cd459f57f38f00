// Package zset is the sorted set: distinct members, ordered by score and then by their bytes.
//
// A small set is Redis's listpack. A large one keeps each member and its score in one item, which a
// table finds by member and a counted B+ tree by score or rank. Every range is first turned into a
// Span of ranks, so reading and removing have one form each. No score is NaN. A set that grew large
// stays so, and the owner frees a set that it has emptied.
package zset

import (
	"bytes"
	"cmp"
	"math"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/table"
	"redkite.dev/redkite/server/types/listpack"
	"redkite.dev/redkite/server/types/sample"
)

// Set is a handle on the sorted set under a root.
type Set struct{ root *arena.Ref }

// At returns the set under root. A zero root is an empty set.
func At(root *arena.Ref) Set { return Set{root} }

// Limits are the most members, and the longest, that a small set holds.
type Limits struct{ Entries, Value int }

// LimitsOf returns the limits in force.
func LimitsOf(s *config.Settings) Limits {
	return Limits{s.ZSetMaxListpackEntries, s.ZSetMaxListpackValue}
}

// maxPackSize keeps a listpack's size within its header whatever the limits are.
const maxPackSize = 1 << 30

// Entry is a member with its score.
type Entry struct {
	Member []byte
	Score  float64
}

// Compare orders entries as a set does.
func Compare(a, b Entry) int {
	if a.Score != b.Score {
		return cmp.Compare(a.Score, b.Score)
	}
	return bytes.Compare(a.Member, b.Member)
}

// IsLarge reports whether the set is a table and a tree.
func (s Set) IsLarge() bool { return *s.root&largeBit != 0 }

func (s Set) large() *large       { return largeAt(*s.root) }
func (s Set) pack() listpack.Pack { return listpack.View(*s.root) }

// Len returns the number of members.
func (s Set) Len() int {
	if s.IsLarge() {
		return s.large().members.Len()
	}
	return s.pack().Len() / 2
}

// Score returns a member's score.
func (s Set) Score(member []byte) (score float64, found bool) {
	if !s.IsLarge() {
		at, score := findPacked(s.pack(), member)
		return score, at != listpack.None
	}
	if item := s.large().find(member); item != 0 {
		return *scoreOf(item), true
	}
	return 0, false
}

// Rank returns the number of members before a member, and its score.
func (s Set) Rank(member []byte) (rank int, score float64, found bool) {
	if s.IsLarge() {
		return s.large().rank(member)
	}
	return rankPacked(s.pack(), member)
}

// Mode holds the conditions of an Add.
type Mode uint8

// The conditions. OnlyGreater and OnlyLess do not keep a new member out.
const (
	OnlyNew Mode = 1 << iota
	OnlyExisting
	OnlyGreater
	OnlyLess
	Increment
)

// Outcome is what an Add did.
type Outcome uint8

// The outcomes. Only Added and Updated change the set.
const (
	Added Outcome = iota
	Updated
	Unchanged
	Refused    // by a condition
	NotANumber // the increment would add opposite infinities
)

func (m Mode) update(old, score float64) (float64, Outcome) {
	if m&Increment != 0 {
		score += old
	}
	switch {
	case m&OnlyNew != 0, m&OnlyGreater != 0 && score <= old, m&OnlyLess != 0 && score >= old:
		return old, Refused
	case math.IsNaN(score):
		return old, NotANumber
	case score == old:
		return score, Unchanged
	}
	return score, Updated
}

// Add inserts a member or changes its score, and returns the score that it computed.
func (s Set) Add(member []byte, score float64, mode Mode, limits Limits) (float64, Outcome) {
	if s.IsLarge() {
		return s.large().add(member, score, mode)
	}
	p := s.pack()
	if at, old := findPacked(p, member); at != listpack.None {
		score, outcome := mode.update(old, score)
		if outcome == Updated {
			movePacked(s.root, at, member, old, score)
		}
		return score, outcome
	}
	if mode&OnlyExisting != 0 {
		return 0, Refused
	}
	if count := p.Len()/2 + 1; count > limits.Entries || len(member) > limits.Value || len(p)+len(member) > maxPackSize {
		s.Enlarge(count)
		return s.large().add(member, score, mode)
	}
	insertPacked(s.root, member, score)
	return score, Added
}

// Enlarge makes a small set large, with room for count members.
func (s Set) Enlarge(count int) {
	if !s.IsLarge() {
		old := *s.root
		*s.root = s.copyToLarge(count)
		arena.Free(old)
	}
}

func (s Set) copyToLarge(count int) arena.Ref {
	root := newLarge(count)
	var c Cursor
	for c.Open(s, s.All(), Ascending); c.Next(); {
		largeAt(root).append(c.Member(), c.Score())
	}
	return root
}

// Build returns the root of a new set. The entries are distinct, in order, and at least one.
func Build(entries []Entry, limits Limits) arena.Ref {
	longest, total := 0, 0
	for _, e := range entries {
		longest = max(longest, len(e.Member))
		total += len(e.Member) + len(scoreText{})
	}
	if len(entries) > limits.Entries || longest > limits.Value || total > maxPackSize {
		root := newLarge(len(entries))
		for _, e := range entries {
			largeAt(root).append(e.Member, e.Score)
		}
		return root
	}
	var room [1024]byte
	var text scoreText
	p := listpack.Start(room[:])
	for _, e := range entries {
		p = p.Append(listpack.Of(e.Member), encodeScore(e.Score, &text))
	}
	return arena.Copy(p)
}

// Remove deletes a member and reports whether it was there.
func (s Set) Remove(member []byte) bool {
	if s.IsLarge() {
		return s.large().remove(member)
	}
	at := s.pack().Find(listpack.First, listpack.Of(member), 1)
	if at != listpack.None {
		listpack.Delete(s.root, at, 2)
	}
	return at != listpack.None
}

// RemoveSpan deletes the members in a span.
func (s Set) RemoveSpan(span Span) {
	if s.IsLarge() {
		s.large().removeSpan(span)
	} else if span.Len() > 0 {
		listpack.Delete(s.root, s.pack().Seek(2*span.From), 2*span.Len())
	}
}

// Sample visits random entries of a set that has some, as many as package sample says for count.
func (s Set) Sample(count int, yield func(Entry) bool) {
	if s.IsLarge() {
		sample.Table(&s.large().members, count, func(item arena.Ref) bool { return yield(entryOf(item)) })
		return
	}
	var scratch listpack.Scratch
	p := s.pack()
	sample.Pack(p, 2, count, func(at int) bool {
		member, next := p.Read(at)
		return yield(Entry{member.Bytes(&scratch), decodeScore(p.At(next))})
	})
}

func entryOf(item arena.Ref) Entry { return Entry{table.Key(item), *scoreOf(item)} }

// Scan takes one step of table.Scan through a large set. A small one is visited whole.
func (s Set) Scan(cursor uint64, visit func(Entry)) (next uint64) {
	if s.IsLarge() {
		return s.large().members.Scan(cursor, func(item arena.Ref) { visit(entryOf(item)) })
	}
	var c Cursor
	for c.Open(s, s.All(), Ascending); c.Next(); {
		visit(Entry{c.Member(), c.Score()})
	}
	return 0
}

// Entries returns an empty slice with room for n. It is inlined, so up to 64 stay on the caller's stack.
func Entries(n int) []Entry {
	switch {
	case n <= 2:
		return make([]Entry, 0, 2)
	case n <= 64:
		return make([]Entry, 0, 64)
	}
	return make([]Entry, 0, n)
}

package stream

// A group's progress is a count of entries, which deletions in the middle of a stream can make unknowable.

// Advance records that a group has read the entry with an ID above its LastID.
func (s *Stream) Advance(g *Group, id ID) {
	switch {
	case s.countsOn(g):
		g.EntriesRead++
	case s.EntriesAdded > 0:
		g.EntriesRead = s.addedUpTo(id)
	}
	g.LastID = id
}

// Lag returns how many entries a group has yet to read, if that can be told.
func (s *Stream) Lag(g *Group) (lag int64, known bool) {
	switch {
	case s.EntriesAdded == 0 || s.length == 0:
		return 0, true
	case g.LastID.Less(s.firstID) && s.MaxDeletedID.Less(s.firstID):
		return int64(s.length), true
	case g.EntriesRead != Unknown && !s.deletedFrom(g.LastID):
		return s.EntriesAdded - g.EntriesRead, true
	}
	read := s.addedUpTo(g.LastID)
	return s.EntriesAdded - read, read != Unknown
}

// countsOn reports whether no entry is missing between a group's place and the next entry that it reads.
func (s *Stream) countsOn(g *Group) bool {
	return g.EntriesRead != Unknown && !g.LastID.Less(s.firstID) && !s.deletedFrom(g.LastID)
}

// deletedFrom reports whether an entry at or after an ID may have been deleted.
func (s *Stream) deletedFrom(id ID) bool {
	return s.length > 0 && !s.MaxDeletedID.IsZero() && !s.MaxDeletedID.Less(id)
}

// addedUpTo returns how many entries were ever added at or before an ID, or Unknown.
func (s *Stream) addedUpTo(id ID) int64 {
	switch {
	case s.EntriesAdded == 0:
		return 0
	case s.length == 0 && !s.LastID.Less(id):
		return s.EntriesAdded
	case !id.IsZero() && id.Less(s.MaxDeletedID):
		return Unknown
	case id == s.LastID:
		return s.EntriesAdded
	case s.LastID.Less(id) || !s.MaxDeletedID.Less(s.firstID):
		return Unknown
	case id.Less(s.firstID):
		return s.EntriesAdded - int64(s.length)
	case id == s.firstID:
		return s.EntriesAdded - int64(s.length) + 1
	}
	return Unknown
}

// GuessEntriesRead gives a group the count that its LastID implies, for files that do not hold one.
func (s *Stream) GuessEntriesRead(g *Group) { g.EntriesRead = s.addedUpTo(g.LastID) }

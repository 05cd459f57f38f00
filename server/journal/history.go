package journal

// History places the journal in a replication stream. Two servers at the same offset of a stream with
// the same name hold the same data. The journal's own offsets only grow, even when a replica takes up
// another stream, so whoever waits for one never has to know.
type History struct {
	// ID names the stream, and Shift turns an offset in the journal into one in the stream.
	ID    string
	Shift int64
	// Up to its offset Fork, the stream is also the one called Parent, unless that is empty.
	Parent string
	Fork   int64
}

// History returns nil while the journal is part of no stream. The caller does not change the result.
func (j *Journal) History() *History { return j.history.Load() }

// SetHistory is called before anything is appended that only the new History describes.
func (j *Journal) SetHistory(h *History) { j.history.Store(h) }

// Selected returns the database that the journal's commands leave selected.
func (j *Journal) Selected() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.db
}

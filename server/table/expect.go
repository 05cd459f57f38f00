package table

// Expect makes room for more items in one rebuild, where growing would take several. It leaves a table alone
// that is too large to rebuild without a pause.
func (t *Table) Expect(more int) {
	const largest, most = 32 << 10, 256 << 10
	if t.count > largest || more < max(t.count/4, bucketSlots) {
		return
	}
	var sized Table
	sized.Reserve(t.count + min(more, most))
	for s := range t.segments {
		s.each(false, func(slot Slot) bool {
			sized.Insert(Hash(Key(slot.Item())), slot.word())
			return true
		})
	}
	old := *t
	*t = sized // never empty in between, since its length is read without the lock
	old.Clear(nil)
}

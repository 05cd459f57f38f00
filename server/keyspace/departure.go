package keyspace

// Spoil has Unwatch report a change, for a watched key that is now another server's.
func (w *Watch) Spoil() { w.spoiled.Store(true) }

// DropCaches tells clients to drop all that they have cached, since this server will not see some of
// those keys change. The Tx has to be exclusive.
func (tx *Tx) DropCaches() {
	if tx.assertExclusive(); tx.ks.tracker != nil {
		tx.ks.tracker.Flushed(tx)
	}
}

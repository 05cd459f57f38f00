package rdb

import (
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/types"
)

// ValueOf returns a view of a key's value.
func ValueOf(e keyspace.Entry) Value {
	if t := e.Type(); t != types.String {
		return Value{Type: t, Root: *e.Root()}
	}
	return Value{Bytes: e.Bytes()}
}

// Store gives a decoded value to a key, in place of whatever it had.
func (v Value) Store(tx *keyspace.Tx, k *keyspace.Key, deadline int64) keyspace.Entry {
	if v.Type == types.String {
		return tx.PutString(k, v.Bytes, deadline)
	}
	e := tx.Create(k, v.Type)
	if *e.Root() = v.Root; deadline != keyspace.NoDeadline {
		e = tx.SetDeadline(k, deadline)
	}
	tx.TrackFields(k, e)
	return e
}

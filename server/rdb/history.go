package rdb

import (
	"strconv"

	"redkite.dev/redkite/server/keyspace"
)

// The fields that place a snapshot in a replication stream. All but the last are Redis's.
const (
	streamField  = "repl-id"
	offsetField  = "repl-offset"
	dbField      = "repl-stream-db"
	strayedField = "redkite-strayed"
)

func describeHistory(ks *keyspace.Keyspace, aux map[string]string) {
	j := ks.Journal()
	if h := j.History(); h != nil {
		aux[streamField], aux[offsetField] = h.ID, strconv.FormatInt(j.End()+h.Shift, 10)
		aux[dbField] = strconv.Itoa(j.Selected())
	}
	if ks.Strayed() {
		aux[strayedField] = "1"
	}
}

// Stream returns the replication stream that the snapshot is a point of, or an empty id.
func (e Extras) Stream() (id string, offset int64) {
	offset, err := strconv.ParseInt(e.Aux[offsetField], 10, 64)
	if err != nil || offset < 0 {
		return "", 0
	}
	return e.Aux[streamField], offset
}

// StreamDB returns the database that the stream has selected at that point, among so many.
func (e Extras) StreamDB(databases int) int {
	if db, err := strconv.Atoi(e.Aux[dbField]); err == nil && 0 <= db && db < databases {
		return db
	}
	return 0
}

// Strayed reports whether the snapshot holds a replica's own writes.
func (e Extras) Strayed() bool { return e.Aux[strayedField] != "" }

package stream

import (
	"encoding/binary"
	"math"
	"strconv"
)

// ID names an entry: a time in milliseconds, and a sequence number within it.
type ID struct{ Ms, Seq uint64 }

// MaxID is the greatest ID. The zero ID is the least, and is no entry's.
var MaxID = ID{math.MaxUint64, math.MaxUint64}

const (
	// IDSize is the length of an ID in binary.
	IDSize = 16
	// MaxIDText is the length of the longest ID as text.
	MaxIDText = 41
)

// Less reports whether id comes before other.
func (id ID) Less(other ID) bool {
	return id.Ms < other.Ms || (id.Ms == other.Ms && id.Seq < other.Seq)
}

// IsZero reports whether id is 0-0.
func (id ID) IsZero() bool { return id == ID{} }

// Next returns the ID after id, if there is one.
func (id ID) Next() (ID, bool) {
	if id.Seq == math.MaxUint64 {
		return ID{id.Ms + 1, 0}, id != MaxID
	}
	return ID{id.Ms, id.Seq + 1}, true
}

// Prev returns the ID before id, if there is one.
func (id ID) Prev() (ID, bool) {
	if id.Seq == 0 {
		return ID{id.Ms - 1, math.MaxUint64}, id.Ms != 0
	}
	return ID{id.Ms, id.Seq - 1}, true
}

// Append appends id as text.
func (id ID) Append(dst []byte) []byte {
	return strconv.AppendUint(append(strconv.AppendUint(dst, id.Ms, 10), '-'), id.Seq, 10)
}

func (id ID) String() string { return string(id.Append(nil)) }

// Binary returns id as Redis's files hold it.
func (id ID) Binary() (b [IDSize]byte) {
	binary.BigEndian.PutUint64(b[:], id.Ms)
	binary.BigEndian.PutUint64(b[8:], id.Seq)
	return b
}

// IDFromBinary reads what Binary returned.
func IDFromBinary(b [IDSize]byte) ID {
	return ID{binary.BigEndian.Uint64(b[:]), binary.BigEndian.Uint64(b[8:])}
}

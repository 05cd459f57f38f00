package cluster

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"redkite.dev/redkite/server/topology"
)

const idBytes = 20

// NodeID returns the 40 hexadecimal digits by which clients know a member.
func NodeID(id topology.ID) string {
	own := binary.BigEndian.AppendUint64(nil, uint64(id))
	padding := sha256.Sum256(own)
	return hex.EncodeToString(append(own, padding[:]...)[:idBytes])
}

// ParseNodeID undoes NodeID.
func ParseNodeID(text []byte) (topology.ID, bool) {
	raw, err := hex.DecodeString(string(text))
	if err != nil || len(raw) != idBytes {
		return 0, false
	}
	id := topology.ID(binary.BigEndian.Uint64(raw))
	return id, id != 0 && NodeID(id) == string(text)
}

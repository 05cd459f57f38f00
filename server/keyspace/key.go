package keyspace

import (
	"bytes"

	"redkite.dev/redkite/server/table"
)

// Slots is the number of hash slots.
const Slots = 16384

// Key is a key's name with where it belongs, worked out once.
type Key struct {
	Name []byte
	hash uint64
	hint table.Slot // where a Prefetcher saw it
	slot uint16
	// Arg is the caller's: the index of the argument that named the key.
	Arg int32
}

// NewKey locates a name, and keeps the slice.
func NewKey(name []byte) (k Key) {
	k.Locate(name)
	return k
}

// Locate is NewKey in place, which spares the hot path a copy that stalls on the fields just stored.
func (k *Key) Locate(name []byte) { k.Name, k.hash, k.slot = name, table.Hash(name), Slot(name) }

// Slot returns the key's hash slot.
func (k *Key) Slot() int { return int(k.slot) }

// Partition returns the partition that holds the key.
func (k *Key) Partition() int { return int(k.slot % Partitions) }

// Slot returns the hash slot of a name, or of its {hash tag} if it has one, as Redis Cluster defines it.
func Slot(name []byte) uint16 {
	if open := bytes.IndexByte(name, '{'); open >= 0 {
		if length := bytes.IndexByte(name[open+1:], '}'); length > 0 {
			name = name[open+1:][:length]
		}
	}
	t, crc := &crcTables, uint16(0)
	for ; len(name) >= 8; name = name[8:] {
		crc = t[7][name[0]^byte(crc>>8)] ^ t[6][name[1]^byte(crc)] ^ t[5][name[2]] ^ t[4][name[3]] ^
			t[3][name[4]] ^ t[2][name[5]] ^ t[1][name[6]] ^ t[0][name[7]]
	}
	for _, b := range name {
		crc = crc<<8 ^ t[0][b^byte(crc>>8)]
	}
	return crc % Slots
}

// crcTables[n][b] is the CRC-16/XMODEM of the byte b followed by n zeros.
var crcTables = func() (t [8][256]uint16) {
	const polynomial = 0x1021
	for b := range 256 {
		crc := uint16(b) << 8
		for n := range t {
			for range 8 {
				crc = crc<<1 ^ crc>>15*polynomial
			}
			t[n][b] = crc
		}
	}
	return t
}()

package keyspace

import (
	"bytes"
	"encoding/binary"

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
	if len(name) < 8 {
		var word uint64
		for _, b := range name {
			word = word>>8 | uint64(b)<<56
		}
		return crcOf(0, word) % Slots
	}
	// Zeros in front leave this CRC as it is, so the odd bytes make a first word.
	odd := (len(name)-1)%8 + 1
	crc := crcOf(0, binary.LittleEndian.Uint64(name)<<(uint(64-8*odd)&63))
	for name = name[odd:]; len(name) >= 8; name = name[8:] {
		crc = crcOf(crc, binary.LittleEndian.Uint64(name))
	}
	return crc % Slots
}

// crcOf extends crc over eight bytes, the first of which is the word's lowest.
func crcOf(crc uint16, w uint64) uint16 {
	t := &crcTables
	return t[5][byte(w>>16)] ^ t[4][byte(w>>24)] ^ t[3][byte(w>>32)] ^ t[2][byte(w>>40)] ^ t[1][byte(w>>48)] ^ t[0][w>>56] ^
		t[7][byte(w)^byte(crc>>8)] ^ t[6][byte(w>>8)^byte(crc)]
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

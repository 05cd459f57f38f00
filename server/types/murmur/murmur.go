// Package murmur is MurmurHash64A, the hash that the stored forms of HyperLogLogs and Bloom filters
// are defined by. It gives the same result on every platform and in every process.
package murmur

import "encoding/binary"

// Multiplier is the hash's mixing constant.
const Multiplier = 0xc6a4a7935bd1e995

// Sum64 returns the hash of b under a seed.
func Sum64(b []byte, seed uint64) uint64 {
	const shift = 47
	h := seed ^ uint64(len(b))*Multiplier
	for ; len(b) >= 8; b = b[8:] {
		word := binary.LittleEndian.Uint64(b) * Multiplier
		h = (h ^ (word^word>>shift)*Multiplier) * Multiplier
	}
	if len(b) > 0 {
		for i, c := range b {
			h ^= uint64(c) << (8 * i)
		}
		h *= Multiplier
	}
	h = (h ^ h>>shift) * Multiplier
	return h ^ h>>shift
}

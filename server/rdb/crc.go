package rdb

import "encoding/binary"

// jones is the polynomial of Redis's CRC-64, reflected. hash/crc64 would rebuild its wide tables for
// it on every call.
const jones = 0x95ac9329ac4bc9b5

var crcTables = func() *[16][256]uint64 {
	t := new([16][256]uint64)
	for b := range 256 {
		crc := uint64(b)
		for i := range t {
			for range 8 {
				crc = timesX(crc)
			}
			t[i][b] = crc
		}
	}
	return t
}()

func timesX(p uint64) uint64 { return p>>1 ^ jones&-(p&1) }

// checksum extends crc, which starts at zero, over data.
func checksum(crc uint64, data []byte) uint64 {
	t := crcTables
	for ; len(data) >= 16; data = data[16:] {
		a, b := crc^binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint64(data[8:])
		crc = t[7][byte(b)] ^ t[6][byte(b>>8)] ^ t[5][byte(b>>16)] ^ t[4][byte(b>>24)] ^
			t[3][byte(b>>32)] ^ t[2][byte(b>>40)] ^ t[1][byte(b>>48)] ^ t[0][b>>56] ^
			((t[15][byte(a)] ^ t[14][byte(a>>8)]) ^ (t[13][byte(a>>16)] ^ t[12][byte(a>>24)]) ^
				((t[11][byte(a>>32)] ^ t[10][byte(a>>40)]) ^ (t[9][byte(a>>48)] ^ t[8][a>>56])))
	}
	for _, b := range data {
		crc = t[0][byte(crc)^b] ^ crc>>8
	}
	return crc
}

// joinChecksums returns the checksum of two pieces from that of each, so that cores can share the work.
func joinChecksums(first, second uint64, secondSize int64) uint64 {
	const x8 = 1 << (63 - 8)
	for power := uint64(x8); secondSize > 0; secondSize >>= 1 {
		if secondSize&1 != 0 {
			first = multiply(first, power)
		}
		power = multiply(power, power)
	}
	return first ^ second
}

func multiply(a, b uint64) (product uint64) {
	for ; a != 0; a <<= 1 {
		product ^= b & -(a >> 63)
		b = timesX(b)
	}
	return product
}

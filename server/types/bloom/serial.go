package bloom

import (
	"bytes"
	"encoding/binary"
	"errors"

	"redkite.dev/redkite/server/arena"
)

// The serial form is a header, and then the bytes of all layers' bits as one sequence.

// Why serial data was refused.
var (
	ErrBadHeader = errors.New("bad Bloom filter header")
	ErrBadOffset = errors.New("data outside the Bloom filter")
)

// The header is a serialHead and a serialLayer for each layer, packed and little-endian.
type serialHead struct {
	Items                      int64
	Layers, Options, Expansion uint32
}

type serialLayer struct {
	Bytes, Bits, Items     int64
	ErrorRate, BitsPerItem float64
	Hashes                 uint32
	Capacity               int64
	Log2Bits               uint8 // only filters rounded to a power of two have it
}

const (
	plainOptions     = 5 // sizes as computed, and 64-bit hashes: every filter of a current Redis
	nonScalingOption = 8
)

// Header returns all that describes the filter but its bits.
func (f Filter) Header() []byte {
	h := serialHead{Items: f.Items(), Layers: f.head().layers, Options: plainOptions, Expansion: f.Expansion()}
	if h.Expansion == 0 {
		h.Options |= nonScalingOption
	}
	layers := make([]serialLayer, h.Layers)
	for i, l := range f.layers() {
		layers[i] = serialLayer{l.size, l.size * 8, l.items, l.errorRate, bitsPerItem(l.errorRate), uint32(l.hashes), l.capacity, 0}
	}
	// Append fails only on a type without a fixed size.
	b, _ := binary.Append(nil, binary.LittleEndian, h)
	b, _ = binary.Append(b, binary.LittleEndian, layers)
	return b
}

// FromHeader returns the root of a filter with that header and no bit set.
func FromHeader(b []byte) (arena.Ref, error) {
	var h serialHead
	n, err := binary.Decode(b, binary.LittleEndian, &h)
	if err != nil || h.Layers == 0 || h.Layers > maxLayers || h.Options&^nonScalingOption != plainOptions ||
		len(b)-n != int(h.Layers)*binary.Size(serialLayer{}) {
		return 0, ErrBadHeader
	}
	serial := make([]serialLayer, h.Layers)
	if _, err := binary.Decode(b[n:], binary.LittleEndian, serial); err != nil {
		return 0, ErrBadHeader
	}
	layers, room, items := make([]layer, h.Layers), int64(MaxBytes), int64(0)
	for i, s := range serial {
		if !s.valid(room) {
			return 0, ErrBadHeader
		}
		layers[i] = layer{bitArray{size: s.Bytes}, s.Capacity, s.Items, s.ErrorRate, uint64(s.Hashes)}
		room -= s.Bytes
		items += s.Items
	}
	if items != h.Items {
		return 0, ErrBadHeader
	}
	if h.Options&nonScalingOption != 0 {
		h.Expansion = 0
	}
	return newRoot(head{items: items, expansion: h.Expansion}, layers...), nil
}

func (s serialLayer) valid(room int64) bool {
	const maxCapacity = 1 << 48
	return 0 < s.Bytes && s.Bytes <= room && s.Bits == s.Bytes*8 && s.Log2Bits == 0 &&
		0 < s.Capacity && s.Capacity <= maxCapacity && 0 <= s.Items && s.Items <= s.Capacity &&
		0 < s.ErrorRate && s.ErrorRate < 1 && 0 < s.Hashes && s.Hashes <= maxHashes
}

var zeros [ChunkSize]byte

// locate returns the layer with a byte of the sequence, and the byte's offset there.
func (f Filter) locate(offset int64) (*layer, int64) {
	for i := 0; offset >= 0 && i < f.Layers(); i++ {
		l := &f.layers()[i]
		if offset < l.size {
			return l, offset
		}
		offset -= l.size
	}
	return nil, 0
}

// Chunk returns a view of the sequence from an offset to the end of its chunk, or nothing outside it.
func (f Filter) Chunk(offset int64) []byte {
	l, at := f.locate(offset)
	if l == nil {
		return nil
	}
	size := l.chunkSize(at / ChunkSize)
	if chunk := l.chunk(at / ChunkSize); chunk != 0 {
		return chunk.Bytes(size)[at%ChunkSize:]
	}
	return zeros[at%ChunkSize : size]
}

// Write overwrites the sequence from an offset on.
func (f Filter) Write(offset int64, data []byte) error {
	if offset < 0 || offset > f.Bytes()-int64(len(data)) {
		return ErrBadOffset
	}
	for len(data) > 0 {
		l, at := f.locate(offset)
		old := f.Chunk(offset)
		n := min(len(old), len(data))
		if !bytes.Equal(old[:n], data[:n]) {
			copy((l.writable(at/ChunkSize) + arena.Ref(at%ChunkSize)).Bytes(n), data)
		}
		offset, data = offset+int64(n), data[n:]
	}
	return nil
}

// IsChunk reports whether size bytes from an offset are exactly one chunk.
func (f Filter) IsChunk(offset int64, size int) bool {
	l, at := f.locate(offset)
	return l != nil && at%ChunkSize == 0 && size == l.chunkSize(at/ChunkSize)
}

// Package hll is the HyperLogLog, kept in a string value with exactly the bytes that Redis gives it.
//
// A sketch is a 16-byte header and 16,384 registers, either run-length coded (sparse) or packed six
// bits each (dense). A client can store any bytes under a key, so Parse checks the header, and whatever
// reads sparse runs reports ErrCorrupt instead of trusting them.
package hll

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"redkite.dev/redkite/server/types/murmur"
)

const (
	indexBits     = 14
	registerCount = 1 << indexBits
	registerMask  = 1<<6 - 1
	// maxRank is the largest value that a hash can give a register.
	maxRank  = 64 - indexBits + 1
	hashSeed = 0xadc83b19

	magic      = "HYLL"
	encodingAt = 4
	cacheAt    = 8
	headerSize = 16
	staleBit   = 0x80 // in the last byte of the cached count

	encodingDense  = 0
	encodingSparse = 1

	// DenseSize is the length of a dense sketch.
	DenseSize = headerSize + registerCount*6/8
)

// ErrCorrupt means that a sparse sketch's runs do not cover the registers exactly.
var ErrCorrupt = errors.New("corrupted HyperLogLog")

// Sketch is the bytes of a HyperLogLog. Methods that return one work as append does: they change a dense
// sketch in place, and may grow a sparse one within its capacity or move it.
type Sketch []byte

// New returns an empty sketch, in buffer if that has room.
func New(buffer []byte) Sketch {
	s := append(append(buffer[:0], magic...), make([]byte, headerSize-len(magic))...)
	s[encodingAt] = encodingSparse
	return run{length: registerCount}.appendTo(s)
}

// Parse returns b as a sketch if it has the header of one.
func Parse(b []byte) (Sketch, bool) {
	if len(b) < headerSize || string(b[:len(magic)]) != magic {
		return nil, false
	}
	return b, b[encodingAt] == encodingSparse || b[encodingAt] == encodingDense && len(b) == DenseSize
}

// IsDense reports whether the registers are packed.
func (s Sketch) IsDense() bool { return s[encodingAt] == encodingDense }

// Cached returns the count that the header holds, unless it is stale.
func (s Sketch) Cached() (count uint64, fresh bool) {
	return binary.LittleEndian.Uint64(s[cacheAt:]), s[headerSize-1]&staleBit == 0
}

// Cache stores a count in the header.
func (s Sketch) Cache(count uint64) { binary.LittleEndian.PutUint64(s[cacheAt:], count) }

// Invalidate marks the cached count as stale.
func (s Sketch) Invalidate() { s[headerSize-1] |= staleBit }

// place returns the register of an element, and the value that it raises that to.
func place(element []byte) (index int, value uint8) {
	hash := murmur.Sum64(element, hashSeed)
	return int(hash % registerCount), uint8(bits.TrailingZeros64(hash>>indexBits|1<<(maxRank-1)) + 1)
}

// Covers reports whether Add would succeed and change nothing, as it does for most elements.
func (s Sketch) Covers(element []byte) bool {
	index, value := place(element)
	if s.IsDense() {
		return s.register(index) >= value
	}
	found, ok := s.seek(index, start)
	return ok && found.value >= value
}

// Add counts an element, and reports whether a register rose. A sparse sketch that would grow past
// maxSparse bytes becomes dense. The cached count is left to the caller.
func (s Sketch) Add(element []byte, maxSparse int) (Sketch, bool, error) {
	index, value := place(element)
	return s.raise(index, value, maxSparse)
}

func (s Sketch) raise(index int, value uint8, maxSparse int) (Sketch, bool, error) {
	if s.IsDense() {
		return s, s.raiseDense(index, value), nil
	}
	found, ok := s.seek(index, start)
	if !ok {
		return s, false, ErrCorrupt
	}
	return s.raiseRun(found, index, value, maxSparse)
}

// pair returns the two bytes that end with a dense register's last bit, and where in them it starts.
// The header precedes the first register, so they are always there.
func (s Sketch) pair(index int) (bytes []byte, shift uint) {
	last := 6*uint(index) + 5
	return s[headerSize+last/8-1:], last%8 + 3
}

func (s Sketch) register(index int) uint8 {
	pair, shift := s.pair(index)
	return uint8(binary.LittleEndian.Uint16(pair)>>shift) & registerMask
}

func (s Sketch) raiseDense(index int, value uint8) bool {
	old := s.register(index)
	if old < value {
		pair, shift := s.pair(index)
		binary.LittleEndian.PutUint16(pair, binary.LittleEndian.Uint16(pair)^uint16(old^value)<<shift)
	}
	return old < value
}

// ToDense returns the sketch with its registers packed.
func (s Sketch) ToDense() (Sketch, error) {
	if s.IsDense() {
		return s, nil
	}
	var r Registers
	if err := r.Merge(s); err != nil {
		return s, err
	}
	return s.packed(&r), nil
}

// Take makes the sketch hold r, which must have been merged with it.
func (s Sketch) Take(r *Registers, maxSparse int) (Sketch, error) {
	from := start
	for index := 0; index < registerCount && !r.dense && !s.IsDense(); index++ {
		for index%32 == 0 && index < registerCount-32 && [32]uint8(r.values[index:]) == [32]uint8{} {
			index += 32
		}
		if r.values[index] == 0 {
			continue
		}
		found, ok := s.seek(index, from)
		if ok && found.at == from.at {
			found, ok = s.seek(index, start) // only that finds the run before
		}
		if !ok {
			return s, ErrCorrupt
		}
		// Raising a register changes nothing before the previous run.
		previous, _ := s.runAt(found.previous)
		if found.previous < found.at {
			from = boundary{found.previous, found.end - found.length - previous.length}
		}
		var err error
		if s, _, err = s.raiseRun(found, index, r.values[index], maxSparse); err != nil {
			return s, err
		}
	}
	if r.dense || s.IsDense() {
		s = s.packed(r)
	}
	return s, nil
}

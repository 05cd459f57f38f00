// Package bloom is the scalable Bloom filter: a chain of layers, each with a larger capacity and half the
// error rate of the one before, so that the rates sum to less than the one asked for.
//
// Sizes, hashing and the serial form are those of Redis's filters, so one can be moved by BF.SCANDUMP.
// The same operations give the same bits in every process. A layer's bits are in chunks that are
// allocated when first written, so no size that a client claims is allocated on its word.
package bloom

import (
	"errors"
	"math"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/types/murmur"
)

// The limits of a filter.
const (
	MaxBytes = 16 << 30
	// maxLayers and maxHashes are past the point where an error rate can be halved again.
	maxLayers = 1100
	maxHashes = 1100
)

// Why an item could not be added, or a filter made.
var (
	ErrFull     = errors.New("non scaling filter is full")
	ErrTooLarge = errors.New("filter would be too large")
)

// Options shape a new filter. The rate is between 0 and 1, and the capacity positive.
type Options struct {
	ErrorRate float64
	Capacity  int64
	// Expansion multiplies the capacity from layer to layer. A filter with zero does not scale.
	Expansion uint32
}

// The root is a head followed by its layers.
type head struct {
	items     int64
	layers    uint32
	expansion uint32
}

type layer struct {
	bitArray
	capacity, items int64
	errorRate       float64
	hashes          uint64
}

// Filter is a handle on the filter under a root.
type Filter struct{ root *arena.Ref }

// At returns the filter under root, which is not zero.
func At(root *arena.Ref) Filter { return Filter{root} }

func (f Filter) head() *head { return arena.At[head](*f.root) }

func (f Filter) layers() []layer {
	return arena.Slice[layer](*f.root+arena.Ref(arena.SizeOf[head]()), int(f.head().layers))
}

func rootSize(layers int) int { return arena.SizeOf[head]() + layers*arena.SizeOf[layer]() }

func newRoot(h head, layers ...layer) arena.Ref {
	root := arena.Alloc(rootSize(len(layers)))
	h.layers = uint32(len(layers))
	*At(&root).head() = h
	copy(At(&root).layers(), layers)
	return root
}

// bitsPerItem has ln(2) squared to the 15 digits that reproduce the headers of Redis.
func bitsPerItem(errorRate float64) float64 { return -math.Log(errorRate) / 0.480453013918201 }

func newLayer(capacity, errorRate float64, room int64) (layer, error) {
	perItem := bitsPerItem(errorRate)
	size := max(math.Ceil(math.Floor(capacity*perItem)/64), 1) * 8
	if size > float64(room) {
		return layer{}, ErrTooLarge
	}
	return layer{
		bitArray: bitArray{size: int64(size)},
		capacity: int64(capacity), errorRate: errorRate, hashes: uint64(math.Ceil(math.Ln2 * perItem)),
	}, nil
}

// New returns the root of an empty filter.
func New(o Options) (arena.Ref, error) {
	if o.Expansion != 0 {
		o.ErrorRate /= 2
	}
	first, err := newLayer(float64(o.Capacity), o.ErrorRate, MaxBytes)
	if err != nil {
		return 0, err
	}
	return newRoot(head{expansion: o.Expansion}, first), nil
}

// A fingerprint gives an item's bit for each hash function: start, start+stride, and so on.
type fingerprint struct{ start, stride uint64 }

func fingerprintOf(item []byte) fingerprint {
	start := murmur.Sum64(item, murmur.Multiplier)
	return fingerprint{start, murmur.Sum64(item, start)}
}

func (l *layer) bitOf(p fingerprint, hash uint64) uint64 {
	return (p.start + hash*p.stride) % uint64(l.size*8)
}

func (l *layer) has(p fingerprint) bool {
	for hash := range l.hashes {
		if !l.get(l.bitOf(p, hash)) {
			return false
		}
	}
	return true
}

func (f Filter) has(p fingerprint) bool {
	layers := f.layers()
	for i := len(layers) - 1; i >= 0; i-- {
		if layers[i].has(p) {
			return true
		}
	}
	return false
}

// Has reports whether an item may have been added.
func (f Filter) Has(item []byte) bool { return f.has(fingerprintOf(item)) }

// Add inserts an item, and reports whether it was certainly new.
func (f Filter) Add(item []byte) (bool, error) {
	p := fingerprintOf(item)
	if f.has(p) {
		return false, nil
	}
	if last := f.last(); last.items >= last.capacity {
		if err := f.grow(); err != nil {
			return false, err
		}
	}
	last := f.last()
	for hash := range last.hashes {
		last.set(last.bitOf(p, hash))
	}
	last.items++
	f.head().items++
	return true, nil
}

func (f Filter) last() *layer { return &f.layers()[f.head().layers-1] }

func (f Filter) grow() error {
	h, last := f.head(), f.last()
	if h.expansion == 0 {
		return ErrFull
	}
	next, err := newLayer(float64(last.capacity)*float64(h.expansion), last.errorRate/2, MaxBytes-f.Bytes())
	if err != nil || h.layers == maxLayers {
		return ErrTooLarge
	}
	*f.root = arena.Resize(*f.root, rootSize(int(h.layers)), rootSize(int(h.layers)+1))
	f.head().layers++
	*f.last() = next
	return nil
}

// Items returns the number of items that Add found new.
func (f Filter) Items() int64 { return f.head().items }

// Layers returns the number of layers.
func (f Filter) Layers() int { return int(f.head().layers) }

// Expansion returns the factor between layers, or zero if the filter does not scale.
func (f Filter) Expansion() uint32 { return f.head().expansion }

// Capacity returns how many items the layers so far are made for.
func (f Filter) Capacity() (items int64) {
	for _, l := range f.layers() {
		items += l.capacity
	}
	return items
}

// Bytes returns the size of all layers' bits, written or not.
func (f Filter) Bytes() (size int64) {
	for _, l := range f.layers() {
		size += l.size
	}
	return size
}

// FullSize returns the bytes that the filter takes once all its bits were written.
func (f Filter) FullSize() int64 { return int64(rootSize(f.Layers())) + f.Bytes() }

package hll

import (
	"encoding/binary"
	"math"
	"slices"
)

// Registers is the union of some sketches, a byte for each register.
type Registers struct {
	values [registerCount]uint8
	// changes is how the histogram differs from that of zeros, until a dense sketch is merged.
	changes histogram
	dense   bool
}

// Values returns each register.
func (r *Registers) Values() []uint8 { return r.values[:] }

// Eight registers take six bytes of a dense sketch, and are handled as one word.
const groupSize = 6

// group returns the eight registers that start at an index, a byte each.
func (s Sketch) group(index int) uint64 {
	x := binary.LittleEndian.Uint64(s[headerSize-2+index/8*groupSize:]) >> 16
	x = x&0xffffff | x>>24<<32
	x = x&0x00000fff00000fff | x&0x00fff00000fff000<<4
	return x&0x003f003f003f003f | x&0x0fc00fc00fc00fc0<<2
}

// Merge raises each register to the sketch's.
func (r *Registers) Merge(s Sketch) error {
	if !s.IsDense() {
		return s.eachRun(func(index int, u run) {
			for i := index; i < index+u.length; i++ {
				old := r.values[i]
				r.values[i] = max(old, u.value)
				r.changes[old&registerMask]--
				r.changes[r.values[i]&registerMask]++
			}
		})
	}
	r.dense = true
	const tops = 0x8080808080808080
	for index := 0; index < registerCount; index += 8 {
		ours, theirs := binary.LittleEndian.Uint64(r.values[index:]), s.group(index)
		keep := ((ours | tops) - theirs) & tops >> 7 * 0xff
		binary.LittleEndian.PutUint64(r.values[index:], ours&keep|theirs&^keep)
	}
	return nil
}

// packed returns a dense sketch with the header of s and the registers r.
func (s Sketch) packed(r *Registers) Sketch {
	s = slices.Grow(s[:headerSize], DenseSize-headerSize)[:DenseSize]
	s[encodingAt] = encodingDense
	for index, out := 0, s[headerSize:]; index < registerCount; index, out = index+4, out[3:] {
		v := r.values[index:][:4]
		out[0], out[1], out[2] = v[0]|v[1]<<6, v[1]>>2|v[2]<<4, v[2]>>4|v[3]<<2
	}
	return s
}

// Count estimates the number of distinct elements.
func (r *Registers) Count() uint64 {
	if !r.dense {
		h := r.changes
		h[0] += registerCount
		return h.estimate()
	}
	// Neighbours are often equal, and would wait on each other in a single histogram.
	var lanes [4]histogram
	for i := 0; i < registerCount; i += 4 {
		lanes[0][r.values[i]&registerMask]++
		lanes[1][r.values[i+1]&registerMask]++
		lanes[2][r.values[i+2]&registerMask]++
		lanes[3][r.values[i+3]&registerMask]++
	}
	for value := range lanes[0] {
		lanes[0][value] += lanes[1][value] + lanes[2][value] + lanes[3][value]
	}
	return lanes[0].estimate()
}

// Count estimates the number of distinct elements, whatever the header has cached.
func (s Sketch) Count() (uint64, error) {
	if !s.IsDense() {
		h := histogram{registerCount}
		if err := s.eachRun(func(_ int, r run) { h[0], h[r.value] = h[0]-int32(r.length), h[r.value]+int32(r.length) }); err != nil {
			return 0, err
		}
		return h.estimate(), nil
	}
	var r Registers
	err := r.Merge(s)
	return r.Count(), err
}

// A histogram counts the registers that hold each value.
type histogram [registerMask + 1]int32

// estimate is the improved estimator of Otmar Ertl's "New cardinality estimation algorithms for
// HyperLogLog sketches". Products are converted, which keeps a processor from fusing them with a sum.
func (h *histogram) estimate() uint64 {
	const m, alpha = registerCount, 1 / (2 * math.Ln2)
	z := m * tau(1-float64(h[maxRank])/m)
	for value := maxRank - 1; value > 0; value-- {
		z = (z + float64(h[value])) / 2
	}
	z += m * sigma(float64(h[0])/m)
	return uint64(min(math.Round(alpha*m*m/z), 1<<63))
}

func sigma(x float64) float64 {
	if x == 1 {
		return math.Inf(1)
	}
	sum := x
	for weight, last := 1.0, -1.0; sum != last; weight *= 2 {
		x *= x
		last, sum = sum, sum+float64(x*weight)
	}
	return sum
}

func tau(x float64) float64 {
	if x == 0 || x == 1 {
		return 0
	}
	sum := 1 - x
	for weight, last := 0.5, -1.0; sum != last; weight /= 2 {
		x = math.Sqrt(x)
		last, sum = sum, sum-float64((1-x)*(1-x)*weight)
	}
	return sum / 3
}

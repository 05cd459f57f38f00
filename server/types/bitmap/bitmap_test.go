package bitmap

import (
	"bytes"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// draw returns n bytes that are random, or nearly all zeros, or nearly all ones.
func draw(rng *rand.Rand, n int) []byte {
	b, kind := bytes.Repeat([]byte{byte(-rng.IntN(2))}, n), rng.IntN(3)
	for i := range b {
		if kind == 0 || rng.IntN(60) == 0 {
			b[i] = byte(rng.Uint32())
		}
	}
	return b
}

func TestCountAndFind(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		b := draw(rng, 1+rng.IntN(150))
		last := rng.Int64N(int64(len(b)) * 8)
		first := rng.Int64N(last + 1)
		count, found := int64(0), map[bool]int64{false: -1, true: -1}
		for i := last; i >= first; i-- {
			if found[Get(b, i)] = i; Get(b, i) {
				count++
			}
		}
		if Count(b, first, last) != count || Find(b, true, first, last) != found[true] || Find(b, false, first, last) != found[false] {
			t.Fatalf("bits %d to %d of %x: want %d ones, and first bits at %v", first, last, b, count, found)
		}
	}
}

func TestCombine(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for round := range 48 {
		op, sources, size := Operator(round%8), make([][]byte, 1+rng.IntN(4)), 0
		if op == Not {
			sources = sources[:1]
		}
		for i := range sources {
			sources[i] = draw(rng, rng.IntN(3*blockSize))
			size = max(size, len(sources[i]))
		}
		got := draw(rng, size)
		Combine(op, got, sources)
		for offset := range int64(size) * 8 {
			n, first := 0, Get(sources[0], offset)
			for _, source := range sources {
				if Get(source, offset) {
					n++
				}
			}
			want := [...]bool{
				And: n == len(sources), Or: n > 0, Xor: n%2 == 1, Not: n == 0, ExactlyOne: n == 1,
				OnlyFirst: first && n == 1, OnlyOthers: !first && n > 0, FirstAndOthers: first && n > 1,
			}
			if Get(got, offset) != want[op] {
				t.Fatalf("operator %d: bit %d is wrong", op, offset)
			}
		}
	}
}

func TestFields(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 3))
	for range 20000 {
		f := Field{Offset: rng.Int64N(20), Width: uint8(1 + rng.IntN(64))}
		f.Signed = f.Width == 64 || rng.IntN(2) == 0
		b := draw(rng, 11)
		want, value := bytes.Clone(b), f.wrap(int64(rng.Uint64()))
		for i := range int64(f.Width) {
			if Get(want, f.Offset+i) != (value>>(int64(f.Width)-1-i)&1 == 1) {
				Flip(want, f.Offset+i)
			}
		}
		if f.Set(b, value); !bytes.Equal(b, want) || f.Get(b) != value {
			t.Fatalf("%+v set to %d gives %x, want %x", f, value, b, want)
		}

		increment := []int64{int64(rng.Uint64()) >> rng.IntN(64), math.MinInt64, math.MaxInt64}[rng.IntN(3)]
		exact := new(big.Int).Add(big.NewInt(value), big.NewInt(increment))
		low, high := f.limits()
		clamped, fits := exact.Int64(), false
		switch {
		case exact.Cmp(big.NewInt(low)) < 0:
			clamped = low
		case exact.Cmp(big.NewInt(high)) > 0:
			clamped = high
		default:
			fits = true
		}
		saturated, _ := f.Add(value, increment, Saturate)
		if _, ok := f.Add(value, increment, Fail); ok != fits || saturated != clamped {
			t.Fatalf("%+v: %d + %d saturates to %d and fits: %v", f, value, increment, saturated, ok)
		}
	}
}

package hll

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
)

// SelfTest checks that registers survive packing, that both encodings agree, and that the estimates
// for up to a million random elements are within six standard errors.
func SelfTest() error {
	var want, got Registers
	packed := New(nil).packed(&want)
	for i := range want.values {
		want.values[i] = uint8(rand.IntN(registerMask + 1))
		if _, _, err := packed.raise(i, want.values[i], 0); err != nil {
			return err
		}
	}
	if err := got.Merge(packed); err != nil || got.values != want.values {
		return errors.Join(errors.New("the registers changed in packing"), err)
	}

	const maxSparse, tolerance = 3000, 6 * 1.04 / 128
	sketches, salt := [2]Sketch{New(nil), New(nil).packed(new(Registers))}, rand.Uint64()
	var element [8]byte
	for n, checkAt := uint64(1), uint64(1); n <= 1e6; n++ {
		binary.LittleEndian.PutUint64(element[:], n^salt)
		var counts [2]uint64
		for i := range sketches {
			var err error
			if sketches[i], _, err = sketches[i].Add(element[:], maxSparse); err == nil && n == checkAt {
				counts[i], err = sketches[i].Count()
			}
			if err != nil {
				return err
			}
		}
		if n == checkAt {
			if counts[0] != counts[1] || math.Abs(float64(counts[0])-float64(n)) > tolerance*float64(n)+2 {
				return fmt.Errorf("%d elements count as %d when sparse and %d when dense", n, counts[0], counts[1])
			}
			checkAt *= 10
		}
	}
	return nil
}

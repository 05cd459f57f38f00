package arena

import "math/bits"

const (
	minSlabObject = 8
	maxSlabObject = 32 << 10
	classCount    = 109
)

type sizeClass struct {
	size  uint32
	pages uint32
	slots uint16
}

var classes = makeClasses()

// classOf steps by 2 bytes up to 64, by 4 up to 128, and then by an eighth of the power of two below.
func classOf(n int) uint8 {
	switch {
	case n <= 64:
		return uint8((max(n, minSlabObject) - minSlabObject + 1) >> 1)
	case n <= 128:
		return uint8(28 + (n-64+3)>>2)
	}
	shift := bits.Len(uint(n-1)) - 4
	return uint8(45 + (shift-4)*8 + (n-1)>>shift - 8)
}

func makeClasses() (all [classCount]sizeClass) {
	for n := minSlabObject; n <= maxSlabObject; n += 2 {
		all[classOf(n)].size = uint32(n)
	}
	for i := range all {
		c := &all[i]
		c.pages = uint32(max(4, pagesFor(4*int(c.size))))
		for (c.pages<<pageShift)%c.size > (c.pages<<pageShift)/100 {
			c.pages++
		}
		c.slots = uint16((c.pages << pageShift) / c.size)
	}
	return all
}

// Package numeric reads and writes numbers as Redis does, which is stricter than strconv about
// integers and has its own forms for floats.
package numeric

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// MaxIntLen is the length of the longest int64 in decimal.
const MaxIntLen = 20

// ParseInt accepts only the form that formatting an int64 gives: no plus sign, blank or leading zero.
func ParseInt(text []byte) (int64, bool) {
	digits := text
	if len(text) > 1 && text[0] == '-' {
		digits = text[1:]
	}
	if len(digits) == 0 || len(digits) >= MaxIntLen || digits[0] == '0' && len(text) > 1 {
		return 0, false
	}
	var n uint64
	for _, c := range digits {
		if c -= '0'; c > 9 {
			return 0, false
		}
		n = n*10 + uint64(c)
	}
	if len(digits) < len(text) {
		return -int64(n), n <= -math.MinInt64
	}
	return int64(n), n <= math.MaxInt64
}

// AppendInt is strconv.AppendInt in base 10, at a third of the time for up to eight digits.
// It may overwrite eight bytes of dst's spare capacity.
func AppendInt(dst []byte, n int64) []byte {
	if uint64(n) >= 1e8 || cap(dst)-len(dst) < 8 {
		return strconv.AppendInt(dst, n, 10)
	}
	// Each step splits every lane of the word in two, by multiplying with a reciprocal.
	x := uint64(n)/1e4 | uint64(n)%1e4<<32
	hundreds := x * 10486 >> 20 & 0x0000007f0000007f
	x = hundreds | (x-100*hundreds)<<16
	tens := x * 103 >> 10 & 0x000f000f000f000f
	x = tens | (x-10*tens)<<8
	zeros := bits.TrailingZeros64(x|1<<56) / 8
	binary.LittleEndian.PutUint64(dst[len(dst):len(dst)+8], (x|0x3030303030303030)>>(8*zeros))
	return dst[:len(dst)+8-zeros]
}

// AddInt returns a+b, and whether that fits.
func AddInt(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (sum > a) == (b > 0)
}

// Package numeric reads and writes numbers as Redis does, which is stricter than strconv about
// integers and has its own forms for floats.
package numeric

import "math"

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

// AddInt returns a+b, and whether that fits.
func AddInt(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (sum > a) == (b > 0)
}

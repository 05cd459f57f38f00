package numeric

import (
	"bytes"
	"math"
	"math/big"
	"strconv"
)

// The x87 long double, in which Redis on amd64 adds for INCRBYFLOAT and its kin.
const (
	longPrecision = 64
	maxLongExp    = 16384
	minLongExp    = -16444
	maxLongText   = 5 * 1024
)

// Long is a long double. The zero value is zero.
type Long struct {
	// Integers and short binary fractions are kept as a double, which spares math/big.
	exact float64
	wide  *big.Float
}

// exactScale and exactLimit bound the doubles whose sums and 17 decimals need no rounding.
const (
	exactScale = 1 << 10
	exactLimit = 1 << 40
)

func staysExact(f float64) bool {
	return math.Abs(f) < exactLimit && f*exactScale == math.Trunc(f*exactScale)
}

// ParseLong reads a long double by the rules of ParseFloat.
func ParseLong(text []byte) (Long, bool) {
	const shortText = 24
	if len(text) <= shortText {
		var exact [MaxFloatLen]byte
		if f, ok := ParseFloat(text); ok && staysExact(f) && bytes.Equal(text, Long{exact: f}.Append(exact[:0])) {
			return Long{exact: f}, true
		}
	}
	if len(text) == 0 || len(text) >= maxLongText || text[0] <= ' ' {
		return Long{}, false
	}
	rough, ok := ParseBound(text)
	if !ok {
		return Long{}, false
	}
	literal, _ := goLiteral(text)
	if !hasNonzeroDigit(literal) {
		return Long{wide: big.NewFloat(rough)}, true
	}
	// Parsing is itself rounded, so it is done with bits to spare.
	wide, _, err := big.ParseFloat(string(literal), 0, 4*longPrecision, big.ToNearestEven)
	if err != nil || wide.IsInf() || wide.Sign() == 0 {
		return Long{}, false
	}
	exponent := wide.SetPrec(longPrecision).MantExp(nil)
	return Long{wide: wide}, minLongExp <= exponent && exponent <= maxLongExp
}

func (l Long) big() *big.Float {
	if l.wide == nil {
		return big.NewFloat(l.exact)
	}
	return l.wide
}

// IsInf reports whether l is an infinity.
func (l Long) IsInf() bool { return l.wide != nil && l.wide.IsInf() }

// Compare returns -1, 0 or +1 as l is less than, equal to or greater than m.
func (l Long) Compare(m Long) int { return l.big().Cmp(m.big()) }

// Neg returns -l.
func (l Long) Neg() Long { return Long{wide: new(big.Float).Neg(l.big())} }

// Add returns l+m, and whether that is finite.
func (l Long) Add(m Long) (Long, bool) {
	if l.wide == nil && m.wide == nil && staysExact(l.exact+m.exact) {
		return Long{exact: l.exact + m.exact}, true
	}
	if l.IsInf() || m.IsInf() {
		return Long{}, false
	}
	sum := new(big.Float).SetPrec(longPrecision).Add(l.big(), m.big())
	return Long{wide: sum}, sum.MantExp(nil) <= maxLongExp
}

// Append writes l with 17 decimals, less trailing zeros.
func (l Long) Append(dst []byte) []byte {
	start := len(dst)
	switch {
	case l.wide != nil:
		dst = append(dst, l.wide.Text('f', 17)...)
	case l.exact == math.Trunc(l.exact):
		return strconv.AppendInt(dst, int64(l.exact), 10)
	default:
		return appendExact(dst, l.exact)
	}
	dst = bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte("."))
	if string(dst[start:]) == "-0" {
		return append(dst[:start], '0')
	}
	return dst
}

func appendExact(dst []byte, f float64) []byte {
	if f < 0 {
		dst, f = append(dst, '-'), -f
	}
	whole, part := math.Modf(f)
	dst = append(strconv.AppendInt(dst, int64(whole), 10), '.')
	for rest := int(part * exactScale); rest != 0; rest = rest * 10 % exactScale {
		dst = append(dst, '0'+byte(rest*10/exactScale))
	}
	return dst
}

package numeric

import (
	"bytes"
	"errors"
	"math"
	"strconv"
)

// ParseFloat reads a double as C's strtod does, and refuses blanks, NaN, and a number too large or too
// small to hold.
func ParseFloat(text []byte) (float64, bool) {
	if n, ok := ParseInt(text); ok {
		return float64(n), true
	}
	if f, ok := parsePlain(text); ok {
		return f, true
	}
	literal, ok := goLiteral(text)
	if !ok {
		return 0, false
	}
	f, err := strconv.ParseFloat(string(literal), 64)
	return f, err == nil && !math.IsNaN(f) && (f != 0 || !hasNonzeroDigit(literal))
}

// parsePlain reads up to 15 digits with a point among them, as most scores and coordinates are. Those and
// the power of ten are exact doubles, so one division rounds rightly.
func parsePlain(text []byte) (float64, bool) {
	sign := 1.0
	if len(text) > 0 && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	if len(text) < 2 || len(text) > 16 {
		return 0, false
	}
	digits, point := int64(0), -1
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			digits = digits*10 + int64(c-'0')
		case c == '.' && point < 0:
			point = i
		default:
			return 0, false
		}
	}
	return sign * float64(digits) / math.Pow10(len(text)-1-point), point >= 0
}

// ParseBound is ParseFloat for the ends of a range: blanks may lead, nothing at all is zero, and a
// number out of range becomes zero or an infinity.
func ParseBound(text []byte) (float64, bool) {
	if f, ok := ParseFloat(text); ok || len(text) == 0 {
		return f, true
	}
	literal, ok := goLiteral(bytes.TrimLeft(text, " \t\n\v\f\r"))
	f, err := strconv.ParseFloat(string(literal), 64)
	return f, ok && (err == nil || errors.Is(err, strconv.ErrRange)) && !math.IsNaN(f)
}

func isHex(text []byte) bool {
	for len(text) > 0 && (text[0] == '+' || text[0] == '-') {
		text = text[1:]
	}
	return len(text) > 1 && text[0] == '0' && text[1]|0x20 == 'x'
}

// goLiteral bridges the two differences between C's floats and Go's: underscores, and whether a
// hexadecimal number needs an exponent.
func goLiteral(text []byte) ([]byte, bool) {
	if isHex(text) && !bytes.ContainsAny(text, "pP") {
		text = append(text[:len(text):len(text)], "p0"...)
	}
	return text, bytes.IndexByte(text, '_') < 0
}

func hasNonzeroDigit(literal []byte) bool {
	digits, exponent := "123456789", "eE"
	if isHex(literal) {
		digits, exponent = "123456789abcdefABCDEF", "pP"
	}
	if at := bytes.IndexAny(literal, exponent); at >= 0 {
		literal = literal[:at]
	}
	return bytes.ContainsAny(literal, digits)
}

// MaxFloatLen is more than AppendFloat ever writes.
const MaxFloatLen = 32

// AppendFloat writes a double as Redis writes a score.
func AppendFloat(dst []byte, f float64) []byte {
	switch {
	case f == 0 && math.Signbit(f):
		return append(dst, "-0"...)
	case math.Abs(f) <= 1<<62 && float64(int64(f)) == f:
		return AppendInt(dst, int64(f))
	case math.IsNaN(f):
		return append(dst, "nan"...)
	case f < 0:
		dst, f = append(dst, '-'), -f
	}
	if math.IsInf(f, 0) {
		return append(dst, "inf"...)
	}
	const zeros = "0000000"
	var buffer [24]byte
	digits, scale := grisu2(buffer[:0], f)
	point := len(digits) + scale
	exponent := max(point-1, 1-point)
	switch {
	case scale >= 0 && scale <= len(zeros):
		return append(append(dst, digits...), zeros[:scale]...)
	case scale < 0 && (scale > -7 || exponent < 4):
		if point <= 0 {
			return append(append(append(dst, "0."...), zeros[:-point]...), digits...)
		}
		return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
	}
	if dst = append(dst, digits[0]); len(digits) > 1 {
		dst = append(append(dst, '.'), digits[1:]...)
	}
	if point > 0 {
		dst = append(dst, "e+"...)
	} else {
		dst = append(dst, "e-"...)
	}
	return strconv.AppendInt(dst, int64(exponent), 10)
}

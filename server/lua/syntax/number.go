package syntax

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// Spaces are the bytes that C's isspace accepts.
const Spaces = " \t\n\v\f\r"

// ParseNumber reads text as Lua's tonumber does: one C floating-point numeral between optional spaces.
func ParseNumber(text string) (float64, bool) {
	if n, ok := parseDigits(text); ok {
		return n, true
	}
	text, _, _ = strings.Cut(text, "\x00")
	text = strings.Trim(text, Spaces)
	n, length := ScanNumber(text)
	return n, length > 0 && length == len(text)
}

// parseDigits is the quick way for a whole number that a float holds exactly.
func parseDigits(text string) (float64, bool) {
	if len(text) == 0 || len(text) > 15 {
		return 0, false
	}
	var n int64
	for i := range len(text) {
		if !isDigit(text[i]) {
			return 0, false
		}
		n = n*10 + int64(text[i]-'0')
	}
	return float64(n), true
}

// ScanNumber reads the longest prefix of text that C's strtod accepts, and returns its length, or 0.
func ScanNumber(text string) (n float64, length int) {
	sign, start := 1.0, 0
	if text != "" && (text[0] == '-' || text[0] == '+') {
		if start = 1; text[0] == '-' {
			sign = -1
		}
	}
	n, length = scanUnsigned(text[start:])
	if length == 0 {
		return 0, 0
	}
	return math.Copysign(n, sign), start + length
}

func scanUnsigned(text string) (float64, int) {
	if hasPrefixFold(text, "0x") {
		if digits := scanMantissa(text[2:], isHexDigit); digits > 0 {
			end := 2 + digits
			if exponent := scanExponent(text[end:], 'p'); exponent > 0 {
				return convert(text[:end+exponent]), end + exponent
			}
			return convert(text[:end] + "p0"), end
		}
	}
	if end := scanMantissa(text, isDigit); end > 0 {
		end += scanExponent(text[end:], 'e')
		return convert(text[:end]), end
	}
	switch {
	case hasPrefixFold(text, "infinity"):
		return math.Inf(1), len("infinity")
	case hasPrefixFold(text, "inf"):
		return math.Inf(1), len("inf")
	case hasPrefixFold(text, "nan("):
		if end := len("nan(") + span(text[len("nan("):], isNamePart); strings.HasPrefix(text[end:], ")") {
			return math.NaN(), end + 1
		}
		fallthrough
	case hasPrefixFold(text, "nan"):
		return math.NaN(), len("nan")
	}
	return 0, 0
}

func convert(numeral string) float64 {
	if n, ok := parseDigits(numeral); ok {
		return n
	}
	n, err := strconv.ParseFloat(numeral, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		panic("lua: scanned a numeral that does not parse: " + numeral)
	}
	return n
}

func scanMantissa(text string, digit func(byte) bool) int {
	whole := span(text, digit)
	if !strings.HasPrefix(text[whole:], ".") {
		return whole
	}
	fraction := span(text[whole+1:], digit)
	if whole+fraction == 0 {
		return 0
	}
	return whole + 1 + fraction
}

func scanExponent(text string, mark byte) int {
	if len(text) < 2 || text[0]|0x20 != mark {
		return 0
	}
	start := 1
	if text[1] == '-' || text[1] == '+' {
		start = 2
	}
	if digits := span(text[start:], isDigit); digits > 0 {
		return start + digits
	}
	return 0
}

func span(text string, accept func(byte) bool) int {
	i := 0
	for i < len(text) && accept(text[i]) {
		i++
	}
	return i
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

func isDigit(c byte) bool     { return c-'0' < 10 }
func isHexDigit(c byte) bool  { return isDigit(c) || (c|0x20)-'a' < 6 }
func isNameStart(c byte) bool { return (c|0x20)-'a' < 26 || c == '_' }
func isNamePart(c byte) bool  { return isNameStart(c) || isDigit(c) }

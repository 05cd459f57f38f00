// Package glob matches bytes against Redis's glob patterns: *, ?, [abc], [^abc],
// [a-z] and backslash escapes.
//
// Every pattern is valid, and matching allocates nothing. With a pattern that passes
// Check it takes time in proportion to the text; with another, up to len(pattern) × len(s) steps.
package glob

import "errors"

// MaxWild bounds the part of a pattern that a match may have to go over again and again: all from the first * or [ on.
const MaxWild = 1024

// ErrTooLong is what Check returns.
var ErrTooLong = errors.New("the pattern is too long: at most 1024 bytes may stand from its first * or [ on")

// Check refuses a pattern that could make a match slow.
func Check(pattern []byte) error {
	for p := 0; p < len(pattern)-MaxWild; p++ {
		switch pattern[p] {
		case '\\':
			p++
		case '*', '[':
			return ErrTooLong
		}
	}
	return nil
}

// Match reports whether all of s matches pattern. As in Redis's KEYS, the empty
// string matches only the empty pattern and a lone star.
func Match(pattern, s []byte) bool { return match(pattern, s, false) }

// MatchFold is Match with ASCII letters compared without regard to case.
func MatchFold(pattern, s []byte) bool { return match(pattern, s, true) }

func match(pattern, s []byte, fold bool) bool {
	if len(pattern) == 1 && pattern[0] == '*' {
		return true
	}
	if len(s) == 0 {
		return len(pattern) == 0
	}
	// Everything but a star takes exactly one byte, so after a mismatch only the
	// latest star needs to take more: earlier ones cannot do better.
	p, afterStar, starEnd, wasted := 0, -1, 0, 0
	for i := 0; i < len(s); {
		next := p
		if p < len(pattern) {
			if pattern[p] == '*' {
				if p++; p == len(pattern) {
					return true
				}
				afterStar, starEnd = p, i
				continue
			}
			var ok bool
			if next, ok = matchByte(pattern, p, s[i], fold); ok {
				p = next
				i++
				continue
			}
		}
		if afterStar < 0 {
			return false
		}
		starEnd++
		if wasted += next - afterStar; wasted > automatonCost+4*starEnd && len(pattern)-afterStar < MaxWild {
			return matchByAutomaton(pattern[afterStar:], s[starEnd:], fold)
		}
		p, i = afterStar, starEnd
	}
	for p < len(pattern) && pattern[p] == '*' {
		p++
	}
	return p == len(pattern)
}

// matchByte tests c against the element at pattern[p] and says where the next one starts.
func matchByte(pattern []byte, p int, c byte, fold bool) (next int, ok bool) {
	switch pattern[p] {
	case '?':
		return p + 1, true
	case '[':
		return matchClass(pattern, p+1, c, fold)
	case '\\':
		if p+1 < len(pattern) {
			p++
		}
	}
	return p + 1, lower(pattern[p], fold) == lower(c, fold)
}

// matchClass is matchByte for the inside of brackets. The end of the pattern closes them too.
func matchClass(pattern []byte, p int, c byte, fold bool) (next int, ok bool) {
	negated := p < len(pattern) && pattern[p] == '^'
	if negated {
		p++
	}
	c = lower(c, fold)
	for p < len(pattern) && pattern[p] != ']' {
		low, high := pattern[p], pattern[p]
		switch rest := pattern[p:]; {
		case len(rest) >= 2 && rest[0] == '\\':
			low, high = rest[1], rest[1]
			p += 2
		case len(rest) >= 3 && rest[1] == '-':
			low, high = min(rest[0], rest[2]), max(rest[0], rest[2])
			p += 3
		default:
			p++
		}
		ok = ok || lower(low, fold) <= c && c <= lower(high, fold)
	}
	return min(p+1, len(pattern)), ok != negated
}

func lower(c byte, fold bool) byte {
	if fold && 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

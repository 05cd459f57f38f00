// Package pattern matches Lua 5.1 patterns, by backtracking within bounds on depth and steps.
//
// As in Lua, a fault in a pattern is found only when matching reaches it, and a pattern ends at its
// first zero byte.
package pattern

import (
	"errors"
	"strings"
)

const (
	maxCaptures = 32
	maxDepth    = 10000
	// A matcher may take baseSteps, and stepsPerByte more for each byte of its subject. That is a few
	// seconds: enough for a quadratic pattern on some ten thousand bytes.
	baseSteps    = 1 << 28
	stepsPerByte = 64
	// StepsPerPause is how many steps pass between calls of a Host's Pause.
	StepsPerPause = 1 << 14
)

// Faults, in Lua's words.
var (
	ErrTooComplex      = errors.New("pattern too complex")
	ErrCaptureIndex    = errors.New("invalid capture index")
	errOpenCapture     = errors.New("unfinished capture")
	errUnopenedCapture = errors.New("invalid pattern capture")
	errTooManyCaptures = errors.New("too many captures")
	errTrailingEscape  = errors.New("malformed pattern (ends with '%')")
	errOpenSet         = errors.New("malformed pattern (missing ']')")
	errFrontier        = errors.New("missing '[' after '%f' in pattern")
	errBalance         = errors.New("unbalanced pattern")
)

// Host is who a Matcher works for.
type Host interface {
	// Fail reports a fault. It does not return.
	Fail(err error)
	// Pause is a chance to interrupt a long match, by not returning.
	Pause()
}

// Capture is a part of the subject. A position capture has only a Start.
type Capture struct{ Start, End int32 }

// The ends that a Capture has in place of an offset.
const (
	open     = -1
	position = -2
)

// IsPosition reports whether c comes from "()".
func (c Capture) IsPosition() bool { return c.End == position }

// Matcher matches one pattern against one subject, which is under 2 GiB.
type Matcher struct {
	host             Host
	subject, pattern string
	anchored         bool
	steps, pauses    int // left until the next pause, and until the limit
	depth            int
	count            int
	captures         [maxCaptures]Capture
}

// Reset prepares m. With anchors false, a leading "^" is an ordinary byte.
func (m *Matcher) Reset(host Host, subject, pattern string, anchors bool) {
	m.host, m.subject, m.anchored = host, subject, false
	if m.pattern, _, _ = strings.Cut(pattern, "\x00"); anchors {
		m.pattern, m.anchored = strings.CutPrefix(m.pattern, "^")
	}
	m.steps, m.pauses, m.depth = StepsPerPause, (baseSteps+stepsPerByte*len(subject))/StepsPerPause, 0
}

// IsPlain reports whether pattern matches only its own text.
func IsPlain(pattern string) bool {
	pattern, _, _ = strings.Cut(pattern, "\x00")
	return !strings.ContainsAny(pattern, "^$*+?.([%-")
}

// Anchored reports whether the pattern matches only where a search starts.
func (m *Matcher) Anchored() bool { return m.anchored }

// Find returns the first match at or after from.
func (m *Matcher) Find(from int) (start, end int, ok bool) {
	for start = from; start <= len(m.subject); start++ {
		m.count = 0
		if end = m.match(start, 0); end >= 0 {
			return start, end, true
		}
		if m.anchored {
			break
		}
	}
	return 0, 0, false
}

// Captures returns how many captures the last match made.
func (m *Matcher) Captures() int { return m.count }

// Capture returns capture i, counting from 0.
func (m *Matcher) Capture(i int) Capture {
	if i >= m.count {
		m.host.Fail(ErrCaptureIndex)
	}
	if m.captures[i].End == open {
		m.host.Fail(errOpenCapture)
	}
	return m.captures[i]
}

func (m *Matcher) spend(steps int) {
	if m.steps -= steps; m.steps < 0 {
		m.pause()
	}
}

func (m *Matcher) pause() {
	if m.pauses -= 1 - m.steps/StepsPerPause; m.pauses < 0 {
		m.host.Fail(ErrTooComplex)
	}
	m.steps = StepsPerPause
	m.host.Pause()
}

// try is match for an attempt that may be undone.
func (m *Matcher) try(s, p int) int {
	if m.depth++; m.depth > maxDepth {
		m.host.Fail(ErrTooComplex)
	}
	end := m.match(s, p)
	m.depth--
	return end
}

// match matches the pattern from p against the subject from s, and returns where it ends, or -1.
func (m *Matcher) match(s, p int) int {
	for s >= 0 && p < len(m.pattern) {
		m.spend(1)
		switch c, next := m.pattern[p], m.patternAt(p+1); {
		case c == '(':
			return m.openCapture(s, p+1)
		case c == ')':
			return m.closeCapture(s, p+1)
		case c == '$' && next == 0:
			if s < len(m.subject) {
				return -1
			}
			return s
		case c == '%' && next == 'b':
			s, p = m.balanced(s, p+2), p+4
		case c == '%' && next == 'f':
			s, p = m.frontier(s, p+2)
		case c == '%' && next-'0' < 10:
			s, p = m.backReference(s, int(next)-'1'), p+2
		default:
			var done bool
			if s, p, done = m.item(s, p); done {
				return s
			}
		}
	}
	return s
}

func (m *Matcher) patternAt(p int) byte {
	if p < len(m.pattern) {
		return m.pattern[p]
	}
	return 0
}

// item matches a class of bytes and its quantifier. If done, it has matched all the rest too.
func (m *Matcher) item(s, p int) (end, next int, done bool) {
	after := m.classEnd(p)
	class, quantifier := m.pattern[p:after], m.patternAt(after)
	m.steps -= len(class) / 8
	switch quantifier {
	case '?':
		if m.accepts(class, s) {
			if end := m.try(s+1, after+1); end >= 0 {
				return end, 0, true
			}
		}
		return s, after + 1, false
	case '-':
		for ; ; s++ {
			if end := m.try(s, after+1); end >= 0 || !m.accepts(class, s) {
				return end, 0, true
			}
			m.spend(len(class) / 8)
		}
	case '*', '+':
		longest := s
		for m.accepts(class, longest) {
			longest++
			m.spend(1 + len(class)/8)
		}
		if quantifier == '+' {
			s++
		}
		for ; longest > s; longest-- {
			if end := m.try(longest, after+1); end >= 0 {
				return end, 0, true
			}
		}
		if longest < s {
			return -1, 0, true
		}
		return s, after + 1, false
	}
	if !m.accepts(class, s) {
		return -1, 0, true
	}
	return s + 1, after, false
}

func (m *Matcher) classEnd(p int) int {
	switch m.pattern[p] {
	case '%':
		if p+1 == len(m.pattern) {
			m.host.Fail(errTrailingEscape)
		}
		return p + 2
	case '[':
		if p++; m.patternAt(p) == '^' {
			p++
		}
		// The first byte of a set is never its end.
		for first := true; first || m.patternAt(p) != ']'; first = false {
			if p >= len(m.pattern) {
				m.host.Fail(errOpenSet)
			}
			if m.pattern[p] == '%' {
				p++
			}
			p++
		}
	}
	return p + 1
}

// accepts reports whether the subject has a byte of class at s.
func (m *Matcher) accepts(class string, s int) bool {
	if s >= len(m.subject) {
		return false
	}
	switch c := m.subject[s]; class[0] {
	case '.':
		return true
	case '%':
		return inNamedClass(class[1], c)
	case '[':
		return inSet(class, c)
	default:
		return class[0] == c
	}
}

func inSet(class string, c byte) bool {
	set, negated := strings.CutPrefix(class[1:], "^")
	for i, last := 0, len(set)-1; i < last; i++ {
		var found bool
		switch {
		case set[i] == '%':
			i++
			found = inNamedClass(set[i], c)
		case set[i+1] == '-' && i+2 < last:
			found = set[i] <= c && c <= set[i+2]
			i += 2
		default:
			found = set[i] == c
		}
		if found {
			return !negated
		}
	}
	return negated
}

// inNamedClass tests c against "%name". An upper-case name is the complement; any other byte is itself.
func inNamedClass(name, c byte) bool {
	letter, digit := (c|0x20)-'a' < 26, c-'0' < 10
	var in bool
	switch name | 0x20 {
	case 'a':
		in = letter
	case 'c':
		in = c < ' ' || c == 0x7f
	case 'd':
		in = digit
	case 'l':
		in = c-'a' < 26
	case 'p':
		in = c > ' ' && c < 0x7f && !letter && !digit
	case 's':
		in = c == ' ' || c-'\t' < 5
	case 'u':
		in = c-'A' < 26
	case 'w':
		in = letter || digit
	case 'x':
		in = digit || (c|0x20)-'a' < 6
	case 'z':
		in = c == 0
	default:
		return name == c
	}
	return in == (name >= 'a')
}

func (m *Matcher) openCapture(s, p int) int {
	if m.count == maxCaptures {
		m.host.Fail(errTooManyCaptures)
	}
	m.captures[m.count] = Capture{int32(s), open}
	if m.patternAt(p) == ')' {
		m.captures[m.count].End = position
		p++
	}
	m.count++
	end := m.try(s, p)
	if end < 0 {
		m.count--
	}
	return end
}

func (m *Matcher) closeCapture(s, p int) int {
	i := m.count - 1
	for i >= 0 && m.captures[i].End != open {
		i--
	}
	if i < 0 {
		m.host.Fail(errUnopenedCapture)
	}
	m.captures[i].End = int32(s)
	end := m.try(s, p)
	if end < 0 {
		m.captures[i].End = open
	}
	return end
}

func (m *Matcher) balanced(s, p int) int {
	if p+1 >= len(m.pattern) {
		m.host.Fail(errBalance)
	}
	opener, closer := m.pattern[p], m.pattern[p+1]
	if s == len(m.subject) || m.subject[s] != opener {
		return -1
	}
	for level := 1; s+1 < len(m.subject); {
		m.spend(1)
		s++
		switch m.subject[s] {
		case closer:
			if level--; level == 0 {
				return s + 1
			}
		case opener:
			level++
		}
	}
	return -1
}

func (m *Matcher) frontier(s, p int) (end, next int) {
	if m.patternAt(p) != '[' {
		m.host.Fail(errFrontier)
	}
	next = m.classEnd(p)
	m.spend((next - p) / 8)
	var before, after byte
	if s > 0 {
		before = m.subject[s-1]
	}
	if s < len(m.subject) {
		after = m.subject[s]
	}
	if set := m.pattern[p:next]; inSet(set, before) || !inSet(set, after) {
		return -1, next
	}
	return s, next
}

func (m *Matcher) backReference(s, i int) int {
	if i < 0 || i >= m.count || m.captures[i].End == open {
		m.host.Fail(ErrCaptureIndex)
	}
	c := m.captures[i]
	if c.IsPosition() {
		return -1
	}
	text := m.subject[c.Start:c.End]
	if m.spend(len(text) / 32); !strings.HasPrefix(m.subject[s:], text) {
		return -1
	}
	return s + len(text)
}

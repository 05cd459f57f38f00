package stdlib

import (
	"strings"

	"redkite.dev/redkite/server/lua"
	"redkite.dev/redkite/server/lua/pattern"
)

// patternHost turns a matcher's faults into Lua errors, and its steps into work.
type patternHost struct{ s *lua.State }

func (h patternHost) Fail(err error) { h.s.Errorf("%v", err) }
func (h patternHost) Pause()         { h.s.Work(pattern.StepsPerPause) }

// search is a pattern at work on a subject, and its latest match.
type search struct {
	pattern.Matcher
	s          *lua.State
	subject    string
	start, end int
}

func (q *search) reset(s *lua.State, subject, source string, anchors bool) {
	q.s, q.subject = s, subject
	q.Reset(patternHost{s}, subject, source, anchors)
}

func (q *search) next(from int) (ok bool) {
	q.start, q.end, ok = q.Find(from)
	q.s.Work(16)
	return ok
}

// capture returns capture i. With no captures in the pattern, the whole match stands for the first.
func (q *search) capture(i int) lua.Value {
	if i == 0 && q.Captures() == 0 {
		return q.s.Substring(q.subject, q.start, q.end)
	}
	c := q.Capture(i)
	if c.IsPosition() {
		return lua.Int(int(c.Start) + 1)
	}
	return q.s.Substring(q.subject, int(c.Start), int(c.End))
}

func (q *search) pushCaptures(atLeast int) int {
	count := max(atLeast, q.Captures())
	for i := range count {
		q.s.Push(q.capture(i))
	}
	return count
}

func searchArgs(s *lua.State) (subject, source string, from int) {
	subject, source = s.CheckString(1), s.CheckString(2)
	return subject, source, min(max(fromEnd(s.OptLong(3, 1), subject)-1, 0), len(subject))
}

func find(s *lua.State) int {
	subject, source, from := searchArgs(s)
	if s.Arg(4).Truthy() || pattern.IsPlain(source) {
		at := strings.Index(subject[from:], source)
		if at < 0 {
			return s.Return(lua.Nil)
		}
		return s.Return2(lua.Int(from+at+1), lua.Int(from+at+len(source)))
	}
	var q search
	if q.reset(s, subject, source, true); !q.next(from) {
		return s.Return(lua.Nil)
	}
	return s.Return2(lua.Int(q.start+1), lua.Int(q.end)) + q.pushCaptures(0)
}

func match(s *lua.State) int {
	subject, source, from := searchArgs(s)
	var q search
	if q.reset(s, subject, source, true); !q.next(from) {
		return s.Return(lua.Nil)
	}
	return q.pushCaptures(1)
}

func gmatch(s *lua.State) int {
	return s.Return(s.NewNative(nextMatch, lua.String(s.CheckString(1)), lua.String(s.CheckString(2)), lua.Int(0)))
}

// nextMatch has the subject, the pattern and the offset of the next search as upvalues.
func nextMatch(s *lua.State) int {
	state := s.Upvalues()
	var q search
	if q.reset(s, state[0].Text(), state[1].Text(), false); !q.next(int(state[2].Float())) {
		return 0
	}
	state[2] = lua.Int(max(q.end, q.start+1))
	return q.pushCaptures(1)
}

func gsub(s *lua.State) int {
	subject, source, with := s.CheckString(1), s.CheckString(2), s.Arg(3)
	limit := s.OptInt(4, len(subject)+1)
	switch with.Kind() {
	case lua.KindNumber, lua.KindString:
		with = lua.String(s.CheckString(3))
	case lua.KindTable, lua.KindFunction:
	default:
		s.ArgError(3, "string/function/table expected")
	}
	var q search
	q.reset(s, subject, source, true)
	if q.Anchored() {
		limit = min(limit, 1)
	}
	b := s.NewBuffer()
	count, copied := 0, 0
	for from := 0; count < limit && q.next(from); count++ {
		b.Add(subject[copied:q.start])
		q.replace(&b, with)
		copied, from = q.end, max(q.end, q.start+1)
	}
	b.Add(subject[copied:])
	return s.Return2(b.Finish(), lua.Int(count))
}

func (q *search) replace(b *lua.Buffer, with lua.Value) {
	var result lua.Value
	switch with.Kind() {
	case lua.KindString:
		q.expand(b, with.Text())
		return
	case lua.KindTable:
		result = q.s.Index(with, q.capture(0))
	default:
		q.s.Push(with)
		q.s.Call(q.pushCaptures(1), 1)
		result = q.s.Pop()
	}
	switch {
	case !result.Truthy():
		b.Add(q.subject[q.start:q.end])
	case result.IsText():
		b.AddText(result)
	default:
		q.s.Errorf("invalid replacement value (a %s)", result.Kind())
	}
}

func (q *search) expand(b *lua.Buffer, template string) {
	for {
		literal, rest, found := strings.Cut(template, "%")
		b.Add(literal)
		q.s.Work(1)
		switch {
		case !found:
			return
		case rest == "":
			b.AddByte(0)
			return
		case rest[0] == '0':
			b.Add(q.subject[q.start:q.end])
		case isDigit(rest[0]):
			b.AddText(q.capture(int(rest[0] - '1')))
		default:
			b.AddByte(rest[0])
		}
		template = rest[1:]
	}
}

func isDigit(c byte) bool { return c-'0' < 10 }

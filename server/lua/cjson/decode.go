package cjson

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"redkite.dev/redkite/server/lua"
	"redkite.dev/redkite/server/lua/syntax"
)

// token is a kind of token under the name that errors give it, or what is wrong with the input.
type token string

const (
	objectBegin token = "T_OBJ_BEGIN"
	objectEnd   token = "T_OBJ_END"
	arrayBegin  token = "T_ARR_BEGIN"
	arrayEnd    token = "T_ARR_END"
	text        token = "T_STRING"
	number      token = "T_NUMBER"
	boolean     token = "T_BOOLEAN"
	null        token = "T_NULL"
	colon       token = "T_COLON"
	comma       token = "T_COMMA"
	end         token = "T_END"

	invalidToken   token = "invalid token"
	invalidNumber  token = "invalid number"
	invalidEscape  token = "invalid escape code"
	invalidUnicode token = "invalid unicode escape code"
	openString     token = "unexpected end of string"
)

var punctuation = [256]token{
	'{': objectBegin, '}': objectEnd, '[': arrayBegin, ']': arrayEnd, ':': colon, ',': comma, 0: end,
}

type decoder struct {
	*codec
	s      *lua.State
	data   string
	offset int
	depth  int

	token token
	start int       // of the token, or of its fault
	value lua.Value // of a token that is a scalar
}

func (c *codec) decode(s *lua.State) int {
	exactlyOne(s)
	d := decoder{codec: c, s: s, data: s.CheckString(1)}
	if len(d.data) >= 2 && (d.data[0] == 0 || d.data[1] == 0) {
		s.Errorf("JSON parser does not support UTF-16 or UTF-32")
	}
	d.advance()
	s.Push(d.parse())
	d.advance()
	d.expect(end, "the end")
	return 1
}

func (d *decoder) expect(t token, what string) {
	if d.token != t {
		d.s.Errorf("Expected %s but found %s at character %d", what, d.token, d.start+1)
	}
}

// parse reads the value that starts with the current token.
func (d *decoder) parse() lua.Value {
	switch d.token {
	case text, number, boolean, null:
		return d.value
	case objectBegin:
		return d.table(objectEnd, "comma or object end")
	}
	d.expect(arrayBegin, "value")
	return d.table(arrayEnd, "comma or array end")
}

// table keeps its result on the stack meanwhile, which bounds the depth and counts the memory.
func (d *decoder) table(closer token, expected string) lua.Value {
	s := d.s
	if d.depth++; d.depth > d.decodeDepth || !s.MakeRoom(2) {
		s.Errorf("Found too many nested data structures (%d) at character %d", d.depth, d.offset)
	}
	t := s.NewTable(0, 0)
	s.Push(t.Value())
	if closer == arrayEnd && d.markArrays == on {
		meta := s.NewTable(0, 1)
		s.Set(meta, arrayMark, lua.True)
		meta.Freeze()
		s.SetMetatable(t, meta)
	}
	d.advance()
	for i := 1; i > 1 || d.token != closer; i++ {
		if s.Work(1); closer == arrayEnd {
			s.SetAt(t, i, d.parse())
		} else {
			d.member(t)
		}
		if d.advance(); d.token == closer {
			break
		}
		d.expect(comma, expected)
		d.advance()
	}
	d.depth--
	return s.Pop()
}

func (d *decoder) member(t *lua.Table) {
	d.expect(text, "object key string")
	key := d.value
	d.advance()
	d.expect(colon, "colon")
	d.advance()
	d.s.Set(t, key, d.parse())
}

// at returns a byte of the input, which ends with zeros.
func (d *decoder) at(i int) byte {
	if i < len(d.data) {
		return d.data[i]
	}
	return 0
}

func (d *decoder) advance() {
	c := d.at(d.offset)
	for ; c == ' ' || c == '\t' || c == '\n' || c == '\r'; c = d.at(d.offset) {
		d.offset++
	}
	d.start = d.offset
	switch d.token = punctuation[c]; {
	case d.token != "":
		d.offset++
	case c == '"':
		d.token = d.scanString()
	case c == '-' || c-'0' < 10:
		d.token = d.scanNumber()
	case d.word("true", boolean, lua.True), d.word("false", boolean, lua.False), d.word("null", null, lua.Null):
	case d.decodeInvalid == on && !isStrictNumber(d.data[d.offset:]):
		d.token = d.scanNumber()
	default:
		d.token = invalidToken
	}
}

func (d *decoder) word(spelling string, t token, v lua.Value) bool {
	if !strings.HasPrefix(d.data[d.offset:], spelling) {
		return false
	}
	d.token, d.value, d.offset = t, v, d.offset+len(spelling)
	return true
}

// isStrictNumber is false for what C reads as a number and JSON forbids: a plus, hexadecimal, a
// leading zero, infinity and NaN.
func isStrictNumber(text string) bool {
	if strings.HasPrefix(text, "+") {
		return false
	}
	text = strings.TrimPrefix(text, "-")
	if len(text) > 1 && text[0] == '0' {
		return text[1]|0x20 != 'x' && text[1]-'0' > 9
	}
	word := text[:min(3, len(text))]
	return !strings.EqualFold(word, "inf") && !strings.EqualFold(word, "nan")
}

func (d *decoder) scanNumber() token {
	rest := d.data[d.offset:]
	n, length := syntax.ScanNumber(rest)
	if length == 0 || d.decodeInvalid == off && !isStrictNumber(rest) {
		return invalidNumber
	}
	d.value, d.offset = lua.Number(n), d.offset+length
	return number
}

// skipPlain passes the bytes of a string that stand for themselves, and returns where they start.
func (d *decoder) skipPlain() int {
	start, i := d.offset, d.offset
	for i < len(d.data) && d.data[i] != '"' && d.data[i] != '\\' && d.data[i] != 0 {
		i++
	}
	d.offset = i
	return start
}

func (d *decoder) scanString() token {
	d.offset++
	start := d.skipPlain()
	if d.at(d.offset) == '"' {
		d.value = d.s.Substring(d.data, start, d.offset)
		d.offset++
		return text
	}
	b := d.s.NewBuffer()
	for b.Add(d.data[start:d.offset]); d.at(d.offset) != '"'; b.Add(d.data[start:d.offset]) {
		if fault := d.escape(&b); fault != "" {
			d.start = d.offset
			return fault
		}
		start = d.skipPlain()
	}
	d.value = b.Finish()
	d.offset++
	return text
}

func (d *decoder) escape(b *lua.Buffer) (fault token) {
	if d.at(d.offset) == 0 {
		return openString
	}
	letter := d.at(d.offset + 1)
	if short := strings.IndexByte(escapeLetters, letter); short >= 0 {
		b.AddByte(escaped[short])
		d.offset += 2
		return ""
	}
	if letter != 'u' {
		return invalidEscape
	}
	r, length := d.codeUnit(d.offset), codeUnitLength
	if utf16.IsSurrogate(r) {
		if r, length = utf16.DecodeRune(r, d.codeUnit(d.offset+length)), 2*length; r == utf8.RuneError {
			return invalidUnicode
		}
	}
	if r < 0 {
		return invalidUnicode
	}
	b.Grow(utf8.UTFMax)
	b.B = utf8.AppendRune(b.B, r)
	d.offset += length
	return ""
}

const codeUnitLength = len(`\u0000`)

// codeUnit reads the \u escape at i, or returns -1.
func (d *decoder) codeUnit(i int) rune {
	digits, ok := strings.CutPrefix(d.data[i:], `\u`)
	if !ok || len(digits) < 4 {
		return -1
	}
	n, err := strconv.ParseUint(digits[:4], 16, 16)
	if err != nil {
		return -1
	}
	return rune(n)
}

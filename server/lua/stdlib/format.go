package stdlib

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"redkite.dev/redkite/server/lua"
)

const (
	formatFlags = "-+ #0"
	// maxItem is room for any one conversion: "%99.99f" of the largest number.
	maxItem = 512
	// A string this long goes through "%s" whole, zero bytes included.
	longString = 100
)

// directive is one % conversion, with the meaning that C gives it.
type directive struct {
	flags     string
	width     int
	precision int // -1 if absent
	verb      byte
}

func (d *directive) has(flag byte) bool { return strings.IndexByte(d.flags, flag) >= 0 }

func format(s *lua.State) int {
	template, b := s.CheckString(1), s.NewBuffer()
	for arg := 1; ; {
		literal, rest, found := strings.Cut(template, "%")
		if b.Add(literal); !found {
			return s.Return(b.Finish())
		}
		if template, found = strings.CutPrefix(rest, "%"); found {
			b.AddByte('%')
			continue
		}
		if arg++; arg > s.Top() {
			s.ArgError(arg, "no value")
		}
		var d directive
		template = d.parse(s, rest)
		d.convert(s, &b, arg)
	}
}

func (d *directive) parse(s *lua.State, text string) (rest string) {
	rest = strings.TrimLeft(text, formatFlags)
	if d.flags = text[:len(text)-len(rest)]; len(d.flags) > len(formatFlags) {
		s.Errorf("invalid format (repeated flags)")
	}
	d.width, rest = twoDigits(rest)
	if d.precision = -1; strings.HasPrefix(rest, ".") {
		d.precision, rest = twoDigits(rest[1:])
	}
	if rest == "" {
		return ""
	}
	if d.verb = rest[0]; isDigit(d.verb) {
		s.Errorf("invalid format (width or precision too long)")
	}
	return rest[1:]
}

func twoDigits(text string) (n int, rest string) {
	for range 2 {
		if text != "" && isDigit(text[0]) {
			n, text = n*10+int(text[0]-'0'), text[1:]
		}
	}
	return n, text
}

func (d *directive) convert(s *lua.State, b *lua.Buffer, arg int) {
	b.Grow(maxItem)
	out := b.B[len(b.B):]
	switch d.verb {
	case 'd', 'i':
		n := lua.Truncate(s.CheckNumber(arg))
		out = d.integer(append(out, d.sign(n < 0)...), uint64(max(n, -n)), 10)
	case 'u':
		out = d.integer(out, lua.TruncateUnsigned(s.CheckNumber(arg)), 10)
	case 'o':
		out = d.integer(out, lua.TruncateUnsigned(s.CheckNumber(arg)), 8)
	case 'x', 'X':
		n := lua.TruncateUnsigned(s.CheckNumber(arg))
		if d.has('#') && n != 0 {
			out = append(out, "0x"...)
		}
		out = d.integer(out, n, 16)
	case 'e', 'E', 'f', 'g', 'G':
		out = d.float(out, s.CheckNumber(arg))
	case 'c':
		code := s.CheckNumber(arg)
		if math.Abs(code) > math.MaxInt32 {
			code = 0
		}
		out, _, _ = bytes.Cut(d.pad(append(out, byte(lua.Truncate(code))), 0, false), []byte{0})
	case 's':
		text := s.CheckString(arg)
		if d.precision < 0 && len(text) >= longString {
			b.Add(text)
			return
		}
		if d.precision >= 0 {
			text = text[:min(len(text), d.precision)]
		}
		out = d.pad(append(out, cString(text)...), 0, false)
	case 'q':
		quote(b, s.CheckString(arg))
		return
	default:
		s.Errorf("invalid option '%%%s' to 'format'", cString(string([]byte{d.verb})))
	}
	if d.verb == 'X' || d.verb == 'E' || d.verb == 'G' {
		for i, c := range out {
			out[i] = toUpper(c)
		}
	}
	b.B = append(b.B, out...)
}

func (d *directive) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case d.has('+'):
		return "+"
	case d.has(' '):
		return " "
	}
	return ""
}

// pad widens an item. Zeros, where they are allowed, go after its sign or prefix.
func (d *directive) pad(item []byte, prefix int, zeros bool) []byte {
	at, filler := 0, byte(' ')
	if d.has('-') {
		at = len(item)
	} else if zeros && d.has('0') {
		at, filler = prefix, '0'
	}
	return fill(item, at, filler, d.width-len(item))
}

func fill(item []byte, at int, filler byte, count int) []byte {
	for range count {
		item = slices.Insert(item, at, filler)
	}
	return item
}

// integer appends digits to a sign or prefix.
func (d *directive) integer(out []byte, n uint64, base int) []byte {
	prefix := len(out)
	if n != 0 || d.precision != 0 {
		out = strconv.AppendUint(out, n, base)
	}
	out = fill(out, prefix, '0', d.precision-(len(out)-prefix))
	if base == 8 && d.has('#') && !bytes.HasPrefix(out, []byte("0")) {
		out = fill(out, 0, '0', 1)
	}
	return d.pad(out, prefix, d.precision < 0)
}

func (d *directive) float(out []byte, n float64) []byte {
	out = append(out, d.sign(math.Signbit(n))...)
	prefix, verb, precision := len(out), toLower(d.verb), d.precision
	if n = math.Abs(n); precision < 0 {
		precision = 6
	}
	finite := n <= math.MaxFloat64
	if finite && d.has('#') {
		return d.pad(appendWithPoint(out, n, verb, precision), prefix, true)
	}
	return d.pad(lua.AppendFloat(out, n, verb, precision), prefix, finite)
}

// appendWithPoint writes the "#" form, which keeps its point and its trailing zeros.
func appendWithPoint(out []byte, n float64, verb byte, precision int) []byte {
	if verb == 'g' {
		verb, precision = 'e', max(precision, 1)-1
		_, digits, _ := strings.Cut(strconv.FormatFloat(n, 'e', precision, 64), "e")
		if exponent, err := strconv.Atoi(digits); err == nil && exponent >= -4 && exponent <= precision {
			verb, precision = 'f', precision-exponent
		}
	}
	if out = strconv.AppendFloat(out, n, verb, precision, 64); precision > 0 {
		return out
	}
	whole, _, _ := bytes.Cut(out, []byte("e"))
	return fill(out, len(whole), '.', 1)
}

func quote(b *lua.Buffer, text string) {
	b.AddByte('"')
	for _, c := range []byte(text) {
		switch c {
		case '"', '\\', '\n':
			b.AddByte('\\')
			b.AddByte(c)
		case '\r':
			b.Add(`\r`)
		case 0:
			b.Add(`\000`)
		default:
			b.AddByte(c)
		}
	}
	b.AddByte('"')
}

package script

import (
	"strings"

	"redkite.dev/redkite/server/lua"
	"redkite.dev/redkite/server/resp"
)

// maxResultDepth is where a nested result becomes an error element, which also ends a cycle.
const maxResultDepth = 2000

// result writes what a script returned. It calls no metamethod.
type result struct {
	s     *lua.State
	out   *resp.Writer
	resp3 bool // the script's own choice, which decides what its booleans mean
	limit int  // of the length of out.Bytes, since a small table can stand for a vast reply
}

// cText is a string up to its first zero byte, which is all that a one-line reply carries.
func cText(v lua.Value) string {
	text, _, _ := strings.Cut(v.Text(), "\x00")
	return text
}

func errorText(v lua.Value) resp.Error { return resp.Error(strings.Trim(cText(v), "\r\n")) }

func (r *result) write(v lua.Value, depth int) {
	if len(r.out.Bytes) > r.limit || r.out.Overflowed {
		r.s.Abort(lua.String("the script's reply is too large"))
	}
	switch v.Kind() {
	case lua.KindString:
		r.out.Bulk(v.Bytes())
	case lua.KindNumber:
		r.out.Int64(lua.Truncate(v.Float()))
	case lua.KindBoolean:
		switch {
		case r.resp3:
			r.out.Bool(v.Truthy())
		case v.Truthy():
			r.out.Int(1)
		default:
			r.out.Null()
		}
	case lua.KindTable:
		if r.s.Work(1); depth == maxResultDepth {
			r.out.Error("ERR reached lua stack limit")
		} else if !r.writeTagged(v.Table(), depth+1) {
			r.writeArray(v.Table(), depth+1)
		}
	default:
		r.out.Null()
	}
}

func (r *result) writeArray(t *lua.Table, depth int) {
	n := 0
	for !t.At(n + 1).IsNil() {
		n++
	}
	r.out.Array(n)
	for i := range n {
		r.write(t.At(i+1), depth)
	}
}

func (r *result) writeTagged(t *lua.Table, depth int) bool {
	if v := t.Get(keyErr); v.IsString() {
		r.out.Error(errorText(v))
	} else if v := t.Get(keyOK); v.IsString() {
		r.out.Status(cText(v))
	} else if v := t.Get(keyDouble); v.IsNumber() {
		r.out.Double(v.Float())
	} else if v := t.Get(keyBigNumber); v.IsString() {
		r.out.BigNumber([]byte(oneLine.Replace(v.Text())))
	} else if v := t.Get(keyVerbatim).Table(); v != nil && v.Get(keyFormat).IsString() && v.Get(keyString).IsString() {
		r.out.Verbatim(oneLine.Replace(cText(v.Get(keyFormat))), v.Get(keyString).Bytes())
	} else if v := t.Get(keyMap).Table(); v != nil {
		r.out.Map(count(v))
		for key, value := range v.All {
			r.write(key, depth)
			r.write(value, depth)
		}
	} else if v := t.Get(keySet).Table(); v != nil {
		r.out.Set(count(v))
		for key := range v.All {
			r.write(key, depth)
		}
	} else {
		return false
	}
	return true
}

func count(t *lua.Table) (n int) {
	for range t.All {
		n++
	}
	return n
}

package script

import (
	"math/bits"
	"strings"

	"redkite.dev/redkite/server/lua"
	"redkite.dev/redkite/server/resp"
)

// The keys of the tables that stand for replies.
var (
	keyOK        = lua.Name("ok")
	keyErr       = lua.Name("err")
	keyDouble    = lua.Name("double")
	keyBigNumber = lua.Name("big_number")
	keyVerbatim  = lua.Name("verbatim_string")
	keyFormat    = lua.Name("format")
	keyString    = lua.Name("string")
	keyMap       = lua.Name("map")
	keySet       = lua.Name("set")
	// keyCounted marks an error that the statistics have counted already.
	keyCounted = lua.Name("ignore_error_stats_update")
)

// maxPresize bounds the room that an array gets before its elements come.
const maxPresize = 1 << 16

// replies is the resp.Sink that turns a command's reply into a value on the Lua stack. It runs inside
// a handler, under lua.State.Hold, and so raises nothing.
type replies struct {
	s     *lua.State
	resp3 bool
	open  []aggregate
}

// aggregate is a reply whose elements are still to come. Its table is on the stack.
type aggregate struct {
	kind  resp.Aggregate
	table *lua.Table
	count int
	size  int // elements in all, or negative if unknown
	key   lua.Value
}

func tagged(s *lua.State, key, value lua.Value) *lua.Table {
	t := s.NewTable(0, 1)
	s.Set(t, key, value)
	return t
}

// add puts a value where it belongs, and closes each aggregate that it completes.
func (r *replies) add(v lua.Value) {
	if len(r.open) == 0 {
		r.s.Push(v)
		return
	}
	a := &r.open[len(r.open)-1]
	switch a.count++; {
	case !r.s.Fits(0):
	case a.kind == resp.Map && a.count%2 == 1:
		a.key = v
	case a.kind == resp.Map:
		r.setKey(a.table, a.key, v)
	case a.kind == resp.Set:
		r.setKey(a.table, v, lua.True)
	default:
		r.s.SetAt(a.table, a.count, v)
	}
	if a.count == a.size {
		r.End()
	}
}

// setKey leaves out a null, which no table can have as a key.
func (r *replies) setKey(t *lua.Table, key, value lua.Value) {
	if !key.IsNil() {
		r.s.Set(t, key, value)
	}
}

func (r *replies) Begin(kind resp.Aggregate, n int) {
	items := 0
	if kind == resp.Map {
		n *= 2
	} else if kind != resp.Set && n > 0 {
		// A power of two, as if it had grown an element at a time: that shows in its border once it has holes.
		items = min(1<<bits.Len(uint(n-1)), maxPresize)
	}
	t := r.s.NewTable(items, 0)
	r.s.Push(t.Value())
	r.open = append(r.open, aggregate{kind: kind, table: t, size: n})
	if n == 0 {
		r.End()
	}
}

func (r *replies) End() {
	last := len(r.open) - 1
	kind, v := r.open[last].kind, r.s.Pop()
	r.open[last], r.open = aggregate{}, r.open[:last]
	switch kind {
	case resp.Map:
		v = tagged(r.s, keyMap, v).Value()
	case resp.Set:
		v = tagged(r.s, keySet, v).Value()
	}
	r.add(v)
}

func (r *replies) text(bytes []byte) lua.Value {
	if !r.s.Fits(len(bytes)) {
		return lua.Nil
	}
	return r.s.NewString(bytes)
}

func (r *replies) Bulk(text []byte)        { r.add(r.text(text)) }
func (r *replies) Int(n int64)             { r.add(lua.Number(float64(n))) }
func (r *replies) Bool(b bool)             { r.add(lua.Bool(b)) }
func (r *replies) Status(text string)      { r.add(tagged(r.s, keyOK, lua.String(text)).Value()) }
func (r *replies) Error(text resp.Error)   { r.add(countedError(r.s, text)) }
func (r *replies) Double(f float64)        { r.add(tagged(r.s, keyDouble, lua.Number(f)).Value()) }
func (r *replies) BigNumber(digits []byte) { r.add(tagged(r.s, keyBigNumber, r.text(digits)).Value()) }

func (r *replies) Null() {
	if r.resp3 {
		r.add(lua.Nil)
	} else {
		r.add(lua.False)
	}
}

func (r *replies) Verbatim(format string, text []byte) {
	t := tagged(r.s, keyString, r.text(text))
	r.s.Set(t, keyFormat, lua.String(format))
	r.add(tagged(r.s, keyVerbatim, t.Value()).Value())
}

var oneLine = strings.NewReplacer("\r", " ", "\n", " ")

func errorTable(s *lua.State, text resp.Error) *lua.Table {
	return tagged(s, keyErr, s.NewString([]byte(text)))
}

func countedError(s *lua.State, text resp.Error) lua.Value {
	t := errorTable(s, resp.Error(oneLine.Replace(string(text))))
	s.Set(t, keyCounted, lua.True)
	return t.Value()
}

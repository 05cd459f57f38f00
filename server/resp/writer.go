package resp

import (
	"encoding/binary"
	"math"
	"slices"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/budget"
	"redkite.dev/redkite/server/numeric"
)

// Writer turns typed replies into the bytes of one protocol, or hands them to a Sink.
// The zero value writes RESP2.
type Writer struct {
	Output
	RESP3 bool
	Sink  Sink
	// Bounded has strings left out, and Overflowed set, when the process has no memory for them.
	Bounded, Overflowed bool
}

// fits makes room for a string, and reports whether it could.
func (w *Writer) fits(n int) bool { return cap(w.Bytes)-len(w.Bytes) >= n+bulkOverhead || w.grow(n) }

func (w *Writer) grow(n int) bool {
	const unasked = 1 << 20
	need := len(w.Bytes) + n + bulkOverhead
	if !w.Bounded || need < unasked {
		if len(w.Bytes) > 0 { // append would copy it five times as often
			w.Bytes = slices.Grow(w.Bytes, max(n+bulkOverhead, min(len(w.Bytes), unasked/8)))
		}
		return true
	}
	for _, size := range [...]int{max(need, 2*len(w.Bytes)), max(need, len(w.Bytes)*9/8)} {
		if !w.Overflowed && budget.Fits(int64(size)) {
			w.Bytes = append(make([]byte, 0, size), w.Bytes...)
			return true
		}
	}
	w.Overflowed = true
	return false
}

// bulkOverhead is room for a string's header and end, and for the few numbers that may follow it.
const bulkOverhead = 256

// OK writes the status OK.
func (w *Writer) OK() {
	if w.Sink != nil {
		w.Sink.Status("OK")
		return
	}
	w.Bytes = append(w.Bytes, "+OK\r\n"...)
}

// Status writes a simple string.
func (w *Writer) Status(text string) {
	if w.Sink != nil {
		w.Sink.Status(text)
		return
	}
	if w.fits(len(text)) {
		w.line('+', text)
	}
}

// Error writes an error. A handler returns its error; this is for one that is an element of a reply.
func (w *Writer) Error(text Error) {
	if w.Sink != nil {
		w.Sink.Error(text)
		return
	}
	w.line('-', string(text))
}

// line turns line ends into blanks, so that users' text cannot pose as another reply.
func (w *Writer) line(mark byte, text string) {
	start := len(w.Bytes)
	w.Bytes = append(append(w.Bytes, mark), text...)
	for i, c := range w.Bytes[start:] {
		if c == '\r' || c == '\n' {
			w.Bytes[start+i] = ' '
		}
	}
	w.Bytes = append(w.Bytes, '\r', '\n')
}

// Int64 writes an integer.
func (w *Writer) Int64(n int64) {
	if w.Sink != nil {
		w.Sink.Int(n)
		return
	}
	w.Bytes = AppendHeader(w.Bytes, ':', n)
}

// Int writes an integer.
func (w *Writer) Int(n int) { w.Int64(int64(n)) }

// Flag writes the integer 1 or 0 in both protocols.
func (w *Writer) Flag(set bool) {
	if set {
		w.Int64(1)
	} else {
		w.Int64(0)
	}
}

// Bool writes a boolean, which in RESP2 is 1 or 0.
func (w *Writer) Bool(b bool) {
	switch {
	case !w.RESP3:
		w.Flag(b)
	case w.Sink != nil:
		w.Sink.Bool(b)
	case b:
		w.line('#', "t")
	default:
		w.line('#', "f")
	}
}

// Bulk writes a string. text does not escape, so it may be on the caller's stack.
func (w *Writer) Bulk(text []byte) {
	if w.Sink != nil {
		w.Sink.Bulk(stage(w, text))
		return
	}
	switch at, roomy := len(w.Bytes), cap(w.Bytes)-len(w.Bytes) >= len(text)+bulkOverhead; {
	case roomy && len(text) <= 32:
		size := putShort((*[shortRoom]byte)(w.Bytes[at:at+shortRoom]), text)
		w.Bytes = w.Bytes[:at+size]
	case roomy || w.grow(len(text)):
		w.Bytes = AppendBulk(w.Bytes, text)
	}
}

// shortRoom holds a string of up to 32 bytes with its header and end.
const shortRoom = 40

// putShort is AppendBulk into room, and returns the size. Most strings are short, and overlapping
// moves of fixed sizes cost less than calls to copy.
func putShort(room *[shortRoom]byte, text []byte) int {
	n, at := len(text), 4
	if n < 10 {
		binary.LittleEndian.PutUint32(room[:], '$'|uint32('0'+n)<<8|'\r'<<16|'\n'<<24)
	} else {
		at = 5
		binary.LittleEndian.PutUint64(room[:], '$'|uint64('0'+byte(n)/10)<<8|uint64('0'+byte(n)%10)<<16|'\r'<<24|'\n'<<32)
	}
	switch out := room[at : at+n]; {
	case n > 16:
		*(*[16]byte)(out), *(*[16]byte)(out[n-16:]) = [16]byte(text), [16]byte(text[n-16:])
	case n >= 8:
		*(*[8]byte)(out), *(*[8]byte)(out[n-8:]) = [8]byte(text), [8]byte(text[n-8:])
	case n >= 4:
		*(*[4]byte)(out), *(*[4]byte)(out[n-4:]) = [4]byte(text), [4]byte(text[n-4:])
	case n > 0:
		out[0], out[n/2], out[n-1] = text[0], text[n/2], text[n-1]
	}
	binary.LittleEndian.PutUint16(room[at+n:], '\r'|'\n'<<8)
	return at + n + 2
}

// stage copies text for the Sink, because whatever passes through an interface is moved to the heap.
func stage[T string | []byte](w *Writer, text T) []byte {
	w.Bytes = append(w.Bytes[:0], text...)
	return w.Bytes
}

// Text is Bulk for a Go string.
func (w *Writer) Text(text string) {
	if w.Sink != nil {
		w.Sink.Bulk(stage(w, text))
		return
	}
	if !w.fits(len(text)) {
		return
	}
	w.Bytes = AppendBulk(w.Bytes, text)
}

// Texts writes an array of strings.
func (w *Writer) Texts(texts ...string) {
	w.Array(len(texts))
	for _, text := range texts {
		w.Text(text)
	}
}

// Stored is Bulk for the first n bytes of an allocation, which is pinned and not copied if it is large.
func (w *Writer) Stored(allocation arena.Ref, n int) {
	if n < arena.MinPinnable {
		w.Bulk(allocation.Bytes(n))
		return
	} else if w.Sink != nil {
		w.Sink.Bulk(allocation.Bytes(n))
		return
	}
	w.Bytes = AppendHeader(w.Bytes, '$', int64(n))
	w.pin(allocation, n)
	w.Bytes = append(w.Bytes, '\r', '\n')
}

// BulkInt writes an integer as a string.
func (w *Writer) BulkInt(n int64) {
	var text [numeric.MaxIntLen]byte
	w.Bulk(numeric.AppendInt(text[:0], n))
}

// Double writes a float, which in RESP2 is a string.
func (w *Writer) Double(f float64) {
	if w.RESP3 && w.Sink != nil {
		w.Sink.Double(f)
		return
	}
	var text [numeric.MaxFloatLen]byte
	w.Decimal(numeric.AppendFloat(text[:0], f))
}

// Decimal is Double for a number that is formatted already.
func (w *Writer) Decimal(text []byte) {
	switch {
	case !w.RESP3:
		w.Bulk(text)
	case w.Sink != nil:
		f, _ := numeric.ParseBound(stage(w, text))
		w.Sink.Double(f)
	default:
		w.Bytes = append(append(append(w.Bytes, ','), text...), '\r', '\n')
	}
}

// BigNumber writes an integer of any size, which in RESP2 is a string.
func (w *Writer) BigNumber(digits []byte) {
	switch {
	case !w.RESP3:
		w.Bulk(digits)
	case w.Sink != nil:
		w.Sink.BigNumber(digits)
	default:
		w.line('(', string(digits))
	}
}

// Verbatim writes text for people, with a three-letter format such as "txt". In RESP2 it is a string.
func (w *Writer) Verbatim(format string, text []byte) {
	switch {
	case !w.RESP3:
		w.Bulk(text)
	case w.Sink != nil:
		w.Sink.Verbatim(format, stage(w, text))
	default:
		w.Bytes = append(AppendHeader(w.Bytes, '=', int64(4+len(text))), (format + "   ")[:3]+":"...)
		w.Bytes = append(append(w.Bytes, text...), '\r', '\n')
	}
}

// Null writes the null that stands for a string.
func (w *Writer) Null() { w.null("$-1\r\n") }

// NullArray writes the null that stands for an array.
func (w *Writer) NullArray() { w.null("*-1\r\n") }

func (w *Writer) null(inRESP2 string) {
	switch {
	case w.Sink != nil:
		w.Sink.Null()
	case w.RESP3:
		w.Bytes = append(w.Bytes, "_\r\n"...)
	default:
		w.Bytes = append(w.Bytes, inRESP2...)
	}
}

// Array starts an array of n elements.
func (w *Writer) Array(n int) { w.begin(Array, n) }

// Map starts a map of n pairs.
func (w *Writer) Map(n int) { w.begin(Map, n) }

// Set starts a set of n elements.
func (w *Writer) Set(n int) { w.begin(Set, n) }

// Push starts an out-of-band message of n elements.
func (w *Writer) Push(n int) { w.begin(Push, n) }

// Pairs starts an array of n pairs, such as members with scores, which RESP2 flattens.
// Each one starts with Pair.
func (w *Writer) Pairs(n int) {
	if !w.RESP3 {
		n *= 2
	}
	w.Array(n)
}

// Pair starts one of Pairs.
func (w *Writer) Pair() {
	if w.RESP3 {
		w.Array(2)
	}
}

// Key starts one pair of DeferKeyed.
func (w *Writer) Key(name []byte) {
	if !w.RESP3 {
		w.Array(2)
	}
	w.Bulk(name)
}

func (w *Writer) shape(kind Aggregate, n int) (Aggregate, int) {
	switch {
	case w.RESP3:
		return kind, n
	case kind == Map && n != Unknown:
		return Array, 2 * n
	}
	return Array, n
}

func (w *Writer) begin(kind Aggregate, n int) {
	kind, n = w.shape(kind, n)
	if w.Sink != nil {
		w.Sink.Begin(kind, n)
		return
	}
	if !w.fits(0) {
		return
	}
	w.Bytes = AppendHeader(w.Bytes, byte(kind), int64(n))
}

// Deferred is an aggregate whose length is not known yet.
type Deferred struct {
	kind Aggregate
	at   int
}

// Defer starts an aggregate that End finishes. Deferred aggregates nest.
func (w *Writer) Defer(kind Aggregate) Deferred {
	if w.Sink != nil {
		w.begin(kind, Unknown)
	}
	return Deferred{kind, len(w.Bytes)}
}

// DeferKeyed is Defer for a map that RESP2 gives as an array of arrays, as XREAD does. Each pair starts with Key.
func (w *Writer) DeferKeyed() Deferred {
	if w.RESP3 {
		return w.Defer(Map)
	}
	return w.Defer(Array)
}

// End finishes an aggregate that turned out to have n elements (pairs, for a map).
func (w *Writer) End(d Deferred, n int) {
	if w.Sink != nil {
		w.Sink.End()
		return
	}
	var buffer [numeric.MaxIntLen + 3]byte
	kind, n := w.shape(d.kind, n)
	header := AppendHeader(buffer[:0], byte(kind), int64(n))
	w.Bytes = slices.Insert(w.Bytes, d.at, header...)
	for i := len(w.pins) - 1; i >= 0 && w.pins[i].at > d.at; i-- {
		w.pins[i].at += len(header)
	}
}

// Encoded adds a reply that is in the Writer's protocol already. It is not for a Writer with a Sink.
func (w *Writer) Encoded(reply []byte) {
	if cap(w.Bytes)-len(w.Bytes) >= len(reply) || w.grow(len(reply)) {
		w.Bytes = append(w.Bytes, reply...)
	}
}

// Bulks moves strings that another Writer wrote, and nothing else, to this one.
func (w *Writer) Bulks(from *Output) {
	if w.Sink == nil {
		w.Take(from)
		return
	}
	parser := Parser{MaxBulk: math.MaxInt64}
	for at := 0; at < len(from.Bytes); {
		var text []byte
		text, at, _ = parser.bulk(from.Bytes, at)
		w.Sink.Bulk(text)
	}
	from.Reset()
}

// TextField writes one pair of a map.
func (w *Writer) TextField(name, value string) {
	w.Text(name)
	w.Text(value)
}

// IntField writes one pair of a map.
func (w *Writer) IntField(name string, value int64) {
	w.Text(name)
	w.Int64(value)
}

package resp

// Aggregate is a kind of reply that holds others.
type Aggregate byte

// The aggregates, by their RESP3 marks.
const (
	Array Aggregate = '*'
	Map   Aggregate = '%'
	Set   Aggregate = '~'
	Push  Aggregate = '>'
)

// Unknown is the length of an aggregate that ends with Sink.End.
const Unknown = -1

// A Sink takes replies as values in place of bytes, which is how a script gets them. It sees what a
// client of the Writer's protocol would: in RESP2 a map is an array and a double is a bulk string.
// The bytes that it is given are valid only during the call.
type Sink interface {
	Status(text string)
	Error(text Error)
	Int(n int64)
	Bulk(text []byte)
	// Null is any of the nulls.
	Null()
	// Begin starts an aggregate of n elements (pairs, for a map), or of Unknown length.
	Begin(kind Aggregate, n int)
	// End closes the innermost aggregate of Unknown length.
	End()

	// RESP3 only.
	Double(f float64)
	Bool(b bool)
	BigNumber(digits []byte)
	Verbatim(format string, text []byte)
}

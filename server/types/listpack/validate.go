package listpack

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// ErrMalformed is wrapped by every error of Validate.
var ErrMalformed = errors.New("malformed listpack")

// Validate returns b as a Pack if it is exactly one listpack whose elements are encoded as Redis
// encodes them. Use the result in b's place: it is a corrected copy if b has a padded tail.
func Validate(b []byte) (Pack, error) {
	p := Pack(b)
	if len(p) < EmptySize || int(binary.LittleEndian.Uint32(p)) != len(p) || p[p.End()] != terminator {
		return nil, fmt.Errorf("%w: its header does not describe its %d bytes", ErrMalformed, len(p))
	}
	var padding []int
	count := 0
	for at := First; at < p.End(); count++ {
		next, pad := p.validElement(at)
		if next == None {
			return nil, fmt.Errorf("%w: bad element at offset %d", ErrMalformed, at)
		}
		if pad != None {
			padding = append(padding, pad)
		}
		at = next
	}
	if claimed := p.headerCount(); claimed != uncounted && claimed != count {
		return nil, fmt.Errorf("%w: it holds %d elements and claims %d", ErrMalformed, count, claimed)
	}
	if padding != nil {
		p = p.withoutPadding(padding, count)
	}
	return p, nil
}

// validElement returns the offset after the element at an offset, or None if it is not well formed.
// Redis 7.0 starts a tail whose bits are all ones with a needless zero; pad is the offset of that.
func (p Pack) validElement(at int) (next, pad int) {
	tag := p[at]
	// Most are short texts, whose first or last byte shows that they are not numbers.
	if n := tag - tagText6; n < 1<<6 {
		if end := at + 1 + int(n); end < p.End() && p[end] == n+1 && (max(p[at+1], p[end-1]) > '9' || !Of(p[at+1:end]).IsInt()) {
			return end + 1, None
		}
	}
	if tag > tagInt64 || (tag == tagText32 && at+5 > p.End()) || p.Next(at) > p.End() {
		return None, None
	}
	e, next := p.Read(at)
	n := e.headSize() + len(e.text)
	var buffer [6]byte
	tail := buffer[1 : 1+putTail(buffer[1:], n)]
	if at+n+len(tail) != next || (!e.IsInt() && Of(e.text).IsInt()) {
		return None, None
	}
	if bytes.Equal(p[at+n:next], tail) {
		return next, None
	}
	tail[0] |= 0x80
	if tailSize(n+1) > len(tail) && next < p.End() && bytes.Equal(p[at+n:next+1], buffer[:1+len(tail)]) {
		return next + 1, at + n
	}
	return None, None
}

func (p Pack) withoutPadding(padding []int, count int) Pack {
	out, from := make(Pack, 0, len(p)), 0
	for _, pad := range padding {
		out = append(out, p[from:pad]...)
		out, from = append(out, p[pad+1]&0x7F), pad+2
	}
	out = append(out, p[from:]...)
	out.Seal(count)
	return out
}

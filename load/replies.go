package load

import (
	"bytes"
	"fmt"

	"redkite.dev/redkite/client"
)

// maxLength keeps sums of announced lengths from overflowing.
const maxLength = 1 << 40

// tally counts the replies in a stream without keeping them.
type tally struct {
	replies, nulls, errors int64
	firstError             string

	open int64 // values still to come in the current reply
	skip int64 // bytes still to come in the current string
}

// scan counts what it can of data and returns the rest, which is the start of a line.
func (t *tally) scan(data []byte) ([]byte, error) {
	for {
		if t.skip > 0 {
			if t.skip > int64(len(data)) {
				t.skip -= int64(len(data))
				return nil, nil
			}
			data, t.skip = data[t.skip:], 0
			t.endValue()
		}
		if len(data) < len("_\r\n") {
			return data, nil
		}
		kind := client.Kind(data[0])
		length, end := int64(0), 1
		for ; end < len(data) && data[end]-'0' <= 9 && length < maxLength; end++ {
			length = length*10 + int64(data[end]-'0')
		}
		counted := end+1 < len(data) && data[end] == '\r'
		if counted {
			end++
		} else if end = bytes.IndexByte(data, '\n'); end < 0 {
			return data, nil
		}
		line := data[:end]
		data = data[end+1:]

		switch kind {
		case client.Bulk, client.Verbatim:
			if counted {
				t.skip = length + int64(len("\r\n"))
				continue
			}
			t.nulls++
		case client.Map:
			t.open += 2 * length
		case client.Array, client.Set, client.Push:
			if counted {
				t.open += length
			} else {
				t.nulls++
			}
		case client.Null:
			t.nulls++
		case client.Error:
			if t.errors++; t.errors == 1 {
				t.firstError = string(bytes.TrimSpace(line[1:]))
			}
		case client.Status, client.Integer, client.Double, client.Boolean, client.BigNumber:
		default:
			return nil, fmt.Errorf("%w: unknown type in %.40q", client.ErrProtocol, line)
		}
		t.endValue()
	}
}

// endValue counts a reply when a value leaves nothing open. An aggregate's header has by then opened its elements.
func (t *tally) endValue() {
	if t.open == 0 {
		t.replies++
	} else {
		t.open--
	}
}

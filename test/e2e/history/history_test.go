package history

import (
	"testing"
	"time"
)

func TestCheck(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	var key Key
	first := key.Latest()
	second := key.Send(at(10), false)
	key.Acknowledge(at(12))
	gone := key.Send(at(20), true)
	key.Acknowledge(at(22))
	unanswered := key.Send(at(30), false)

	for _, c := range []struct {
		name, value string
		from, to    int64
		right       bool
	}{
		{"before any write", first, 5, 5, true},
		{"a lost key", gone, 5, 15, false},
		{"a write in flight that is not there", first, 11, 11, true},
		{"a write in flight that is there", second, 11, 11, true},
		{"a lost overwrite", first, 13, 40, false},
		{"a write from the future", second, 5, 9, false},
		{"a deletion", gone, 25, 25, true},
		{"a stale key", second, 25, 40, false},
		{"an unanswered write that is there", unanswered, 40, 40, true},
		{"an unanswered write that is not", gone, 40, 40, true},
		{"a value that no one wrote", "other", 0, 40, false},
	} {
		if err := key.Check(c.value, at(c.from), at(c.to)); (err == nil) != c.right {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}

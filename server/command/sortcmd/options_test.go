package sortcmd

import (
	"testing"

	"redkite.dev/redkite/server/keyspace"
)

func TestStaysInSlot(t *testing.T) {
	slot := int(keyspace.Slot([]byte("a")))
	for text, want := range map[string]bool{
		"{a}w*": true, "w{a}*->field": true, "a": true,
		"a*": false, "*{a}": false, "{a*}": false, "{}{a}*": false, "{b}{a}*": false, "b": false,
	} {
		if got := staysInSlot([]byte(text), slot); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

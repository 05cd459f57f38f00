package aof

import (
	"fmt"
	"testing"

	"redkite.dev/redkite/server/journal"
)

func FuzzNote(f *testing.F) {
	f.Add("id", int64(-7), "", int64(0), "*1\r\n$4\r\nPING\r\n")
	f.Add("a\r\n\" b\xff", int64(1), "#RK ", int64(9), "")
	f.Fuzz(func(t *testing.T, id string, shift int64, parent string, fork int64, commands string) {
		cutNote([]byte(notePrefix+commands), nil)
		want := journal.History{ID: id, Shift: shift, Parent: parent, Fork: fork}
		got, rest := cutNote([]byte(fmt.Sprintf(noteFormat, id, shift, parent, fork)+commands), &journal.History{ID: "earlier"})
		if string(rest) != commands || (got == nil) != (id == "") || got != nil && *got != want {
			t.Errorf("got %+v and %q", got, rest)
		}
	})
}

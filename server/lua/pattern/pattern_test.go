package pattern

import (
	"strings"
	"testing"
)

type panickingHost struct{ pauses int }

func (h *panickingHost) Fail(err error) { panic(err) }
func (h *panickingHost) Pause()         { h.pauses++ }

func TestBacktrackingEndsAtItsBudget(t *testing.T) {
	var host panickingHost
	var m Matcher
	m.Reset(&host, strings.Repeat("a", 40), strings.Repeat("a*", 40)+"b", true)
	m.pauses = 20 // the real budget takes seconds to spend
	defer func() {
		if fault := recover(); fault != any(ErrTooComplex) || host.pauses != 20 {
			t.Errorf("got %v after %d pauses", fault, host.pauses)
		}
	}()
	m.Find(0)
}

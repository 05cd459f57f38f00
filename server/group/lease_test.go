package group

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAReplyWaitsForTheLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuard(true, nil)
		g.set(true, now()-time.Millisecond)
		cleared := make(chan bool, 2)
		wait := func(cancel chan struct{}) {
			_, ok := g.Clear(cancel)
			cleared <- ok
		}
		closed := make(chan struct{})
		go wait(closed)
		go wait(nil)
		if synctest.Wait(); len(cleared) > 0 {
			t.Fatal("a reply passed with a lease that has run out")
		}
		if close(closed); <-cleared {
			t.Error("the reply of a closed connection passed")
		}
		if g.set(true, now()+time.Hour); !<-cleared {
			t.Error("a renewal did not let the reply pass")
		}
	})
}

package bus

import (
	"context"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"redkite.dev/redkite/server/topology"
)

func TestNoRouteWaitsForAnother(t *testing.T) {
	for _, c := range []struct {
		name    string
		address topology.Address
		told    string
		within  time.Duration
		refused bool
	}{
		{"DNS hangs", topology.Address{Name: "hangs", Hint: "b"}, "", 0, false},
		{"DNS gives a stranger", topology.Address{Name: "stranger", Hint: "b"}, "", 0, false},
		{"the hint's pod is gone", topology.Address{Name: "b", Hint: "hangs"}, "", spareAfter, false},
		{"a stranger has the hint", topology.Address{Name: "b", Hint: "stranger"}, "", spareAfter, true},
		{"only the operator knows", topology.Address{Name: "hangs", Hint: "hangs too"}, "b", spareAfter, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var n network
				a, b := n.start(t, 1, "a", "secret"), n.start(t, 2, "b", "secret")
				n.start(t, 2, "stranger", "another secret")
				a.config.Dial = func(ctx context.Context, address string) (net.Conn, error) {
					if address == "hangs" || address == "hangs too" {
						<-ctx.Done()
						return nil, ctx.Err()
					}
					return n.dial(ctx, address)
				}
				a.AddHints(map[string]string{c.address.Name: c.told})
				a.SetPeers(map[topology.ID]topology.Address{2: c.address})
				a.Watch(2)
				time.Sleep(c.within)
				synctest.Wait()
				a.Send(message(t, 1, 2))
				if synctest.Wait(); len(b.delivered) != 1 || len(a.refused) > 0 != c.refused {
					t.Errorf("%d messages came, and %d refusals", len(b.delivered), len(a.refused))
				}
			})
		})
	}
}

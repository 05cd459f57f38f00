package transfer

import (
	"context"
	"testing"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/server/admin"
)

func TestNoShardCutsOverBeforeAllCan(t *testing.T) {
	w := newWorld(t, 0)
	w.cluster.Spec.Bootstrap = &redkitev1.Bootstrap{Import: &redkitev1.ImportSource{CutOver: true}}
	// The source has two shards too, and only the second is written to.
	written := []bool{false, true}
	for i, m := range w.members {
		m.mux = admin.Mux{}
		admin.DescribeLoad.Handle(&m.mux, func(context.Context, admin.None) (admin.LoadState, error) {
			m.load.Quiet = m.load.Stage == admin.Following && !written[i]
			return m.load, nil
		})
		admin.Hold.Handle(&m.mux, func(_ context.Context, order admin.HoldOrder) (admin.LoadState, error) {
			m.load.ID = order.ID
			return m.load, nil
		})
		admin.Load.Handle(&m.mux, func(_ context.Context, order admin.LoadOrder) (admin.LoadState, error) {
			if m.load.Stage = admin.Following; order.CutOver && (!written[i] || order.Force) {
				m.load.Stage = admin.Loaded
			}
			return m.load, nil
		})
		admin.Release.Handle(&m.mux, func(context.Context, admin.ReleaseOrder) (admin.LoadState, error) {
			m.load.Stage = admin.Released
			return m.load, nil
		})
	}
	first := &w.members[0].load
	if w.run().expect(reconciling, 0, true); first.Stage != admin.Following {
		t.Fatalf("the quiet shard is %s, and would miss what is written from now on", first.Stage)
	}
	first.Stage = admin.Loaded // in a lull
	if w.run(); first.Stage != admin.Following {
		t.Fatalf("the shard that had cut over is %s", first.Stage)
	}
	written[1] = false
	w.run().expect(ready, 0, false)
}

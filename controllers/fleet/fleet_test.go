package fleet

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"

	redkitev1 "redkite.dev/redkite/api/v1"
)

func TestTurns(t *testing.T) {
	var f Fleet
	all := []types.NamespacedName{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}}
	expect := func(when string, cluster int, want redkitev1.UpdatePhase) {
		t.Helper()
		if got := f.Ask(all[cluster], all, 2); got != want {
			t.Errorf("%s: %s is %s, not %s", when, all[cluster].Name, got, want)
		}
	}
	for _, cluster := range all[:3] {
		f.Record(cluster, nil)
	}
	expect("before each has been seen", 0, redkitev1.UpdateWaiting)
	f.Record(all[3], &redkitev1.UpdateStatus{Phase: redkitev1.UpdateRolling})
	expect("beside one from the last operator", 0, redkitev1.UpdateRolling)
	expect("at the limit", 1, redkitev1.UpdateWaiting)
	f.Record(all[3], nil)
	f.Record(all[0], &redkitev1.UpdateStatus{Phase: redkitev1.UpdateFailed})
	expect("after a failure", 1, redkitev1.UpdateHalted)
	f.Record(all[0], nil)
	expect("once that is mended", 1, redkitev1.UpdateRolling)
	expect("once that is mended", 2, redkitev1.UpdateRolling)
}

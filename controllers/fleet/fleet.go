// Package fleet gives clusters their turns to move to the operator's image.
//
// # Invariants
//
//   - No more clusters have a turn than the limit allows, and none gets one while another's update has failed.
//   - The clusters' statuses are the record. An operator that has just begun to lead gives no turn until it has seen each.
package fleet

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

	redkitev1 "redkite.dev/redkite/api/v1"
)

// Fleet is what one operator knows of all its clusters' updates. The zero value knows of none.
type Fleet struct {
	mu     sync.Mutex
	phases map[types.NamespacedName]redkitev1.UpdatePhase
}

// Record notes a cluster's status.update, which may be nil.
func (f *Fleet) Record(cluster types.NamespacedName, update *redkitev1.UpdateStatus) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.phases == nil {
		f.phases = map[types.NamespacedName]redkitev1.UpdatePhase{}
	}
	if f.phases[cluster] = ""; update != nil {
		f.phases[cluster] = update.Phase
	}
}

// Forget is for a cluster that has been deleted.
func (f *Fleet) Forget(cluster types.NamespacedName) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.phases, cluster)
}

// Ask answers a recorded cluster with UpdateRolling, which is its turn, or with why it must wait.
func (f *Fleet) Ask(cluster types.NamespacedName, all []types.NamespacedName, atOnce int) redkitev1.UpdatePhase {
	f.mu.Lock()
	defer f.mu.Unlock()
	room := atOnce
	for _, other := range all {
		switch phase, seen := f.phases[other]; {
		case phase == redkitev1.UpdateFailed:
			return redkitev1.UpdateHalted
		case !seen:
			room = 0
		case phase == redkitev1.UpdateRolling:
			room--
		}
	}
	if room <= 0 {
		return redkitev1.UpdateWaiting
	}
	f.phases[cluster] = redkitev1.UpdateRolling
	return redkitev1.UpdateRolling
}

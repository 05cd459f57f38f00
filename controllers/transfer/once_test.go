package transfer

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/server/admin"
)

// halfRestored is in the middle of the restore "first".
func halfRestored(t *testing.T) *world {
	w := newWorld(t, 1).run().restore("first")
	w.members[1].slow = true
	return w.run()
}

func TestAnEarlierRestoreThatIsPutBackIsNotRepeated(t *testing.T) {
	w := newWorld(t, 1).run().restore("in-git").run().restore("by-hand").run()
	w.restore("in-git").run().expect(ready, 2, false)
	if message := w.cluster.Status.Restore.Message; !strings.Contains(message, "in-git") {
		t.Errorf("the status says %q", message)
	}

	w.members[1].slow = true
	w.restore("third").run().restore("in-git").run().expect(stalled, 3, true)
	w.members[1].slow = false
	w.restore("third").run().expect(ready, 3, false)
}

func TestARestoreThatCameWithTheResourceIsNotSetOffByAnotherEdit(t *testing.T) {
	// As when it is made suspended or asleep, or is edited before the operator sees it.
	newWorld(t, 1).restore("old").run().expect(ready, 0, false)
}

func TestARestoreToATimeThatIsYetToComeDoesNotLieInWait(t *testing.T) {
	w := newWorld(t, 1).run().restore("local-time")
	w.cluster.Spec.Restore.From.Time = new(metav1.NewTime(time.Now().Add(time.Hour)))
	w.members[0].missing = admin.Refused.Errorf("the history reaches only to now")
	w.run()
	w.members[0].missing = nil
	w.run().expect(ready, 0, false)
}

func TestARestoreThatCannotBeginStopsNoBackup(t *testing.T) {
	w := newWorld(t, 1).run()
	w.members[0].missing = admin.Refused.Errorf("there is no such backup")
	if w.restore("misspelt").run().cluster.Status.Loading() || !halfRestored(t).cluster.Status.Loading() {
		t.Error("a cluster counts as loading though it serves, or the other way round")
	}
}

func TestHalfALoadIsNotServedBecauseTheStatusWasLost(t *testing.T) {
	// unheard applies the resource again, and has the operator look before any member is up.
	unheard := func(w *world) *world {
		members := w.members
		w.members = nil
		w.applyAgain().run().members = members
		w.cluster.Generation++
		return w
	}
	t.Run("edited", func(t *testing.T) { unheard(halfRestored(t)).run().expect(reconciling, 1, true) })
	t.Run("withdrawn", func(t *testing.T) {
		w := unheard(halfRestored(t))
		w.cluster.Spec.Restore = nil
		w.run().expect(stalled, 1, true)
	})
	t.Run("another is asked for and withdrawn", func(t *testing.T) {
		w := halfRestored(t)
		w.cluster.Spec.Restore = nil
		w.members[0].missing = admin.Refused.Errorf("there is no such backup")
		if phase := w.applyAgain().run().restore("second").run().cluster.Status.Restore.Phase; phase == redkitev1.LoadPending {
			t.Error("it is Pending, which says that the data is whole")
		}
		w.cluster.Spec.Restore = nil
		w.run().expect(stalled, 1, true)
	})
	t.Run("bootstrap withdrawn", func(t *testing.T) {
		w := newWorld(t, 0).bootstrap()
		w.members[1].slow = true
		members := w.run().members
		w.members = nil
		w.applyAgain().cluster.Status.Bootstrap = &redkitev1.LoadStatus{Phase: redkitev1.LoadPending}
		w.cluster.Spec.Bootstrap = nil
		w.run().members = members
		w.run().expect(stalled, 1, true)
	})
}

func TestASpentConfirmationServesNoHalfLoad(t *testing.T) {
	w := halfRestored(t)
	w.cluster.Annotations = map[string]string{redkitev1.ConfirmAnnotation: redkitev1.ConfirmCutOver}
	w.cluster.Status.SpentConfirmation, w.cluster.Spec.Restore = redkitev1.ConfirmCutOver, nil
	w.run().expect(stalled, 1, true)
	w.cluster.Annotations[redkitev1.ConfirmAnnotation] += ",again"
	w.run().expect(ready, 1, false)
}

package plan

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
)

func TestACutOverIsConfirmedForOneLoad(t *testing.T) {
	cluster := &redkitev1.RedisCluster{}
	cluster.Spec.Bootstrap = &redkitev1.Bootstrap{}
	status := &cluster.Status
	expectSpent := func(value string, want bool) {
		t.Helper()
		cluster.Annotations = map[string]string{redkitev1.ConfirmAnnotation: value}
		p := &planner{cluster: cluster}
		p.Status = *status
		p.spendConfirmation()
		if *status = p.Status; (status.SpentConfirmation == value) != want {
			t.Fatalf("%q, and %q is spent", value, status.SpentConfirmation)
		}
	}
	expectSpent("cut-over", false)
	status.Bootstrap = &redkitev1.LoadStatus{Phase: redkitev1.LoadFollowing}
	expectSpent("cut-over", false)
	status.Bootstrap.Phase = redkitev1.LoadCompleted
	expectSpent("cut-over", true)
	status.Restore = &redkitev1.LoadStatus{Phase: redkitev1.LoadRunning}
	expectSpent("cut-over", true)
	expectSpent("cut-over,again", false)
	status.Restore, status.Conditions = nil, []metav1.Condition{{Type: redkitev1.ConditionReady, Reason: string(redkitev1.ReasonLoadAbandoned)}}
	expectSpent("cut-over", false)
}

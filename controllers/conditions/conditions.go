// Package conditions writes every kind's conditions as kstatus reads them: of Ready, Reconciling and Stalled
// exactly one is true, and each names the generation that it is about.
package conditions

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
)

// maxMessage keeps a message within what an event may hold.
const maxMessage = 1000

// Set records whether a condition holds.
func Set(all *[]metav1.Condition, generation int64, kind string, holds bool, reason redkitev1.Reason, message string) {
	condition := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: string(reason), ObservedGeneration: generation}
	if holds {
		condition.Status = metav1.ConditionTrue
	}
	// Ready is where people look, so it also says why not.
	if holds || kind == redkitev1.ConditionReady {
		condition.Message = strings.ToValidUTF8(message[:min(len(message), maxMessage)], "")
	}
	meta.SetStatusCondition(all, condition)
}

// SetVerdict makes one of Ready, Reconciling and Stalled true, and the others false.
func SetVerdict(all *[]metav1.Condition, generation int64, verdict string, reason redkitev1.Reason, message string) {
	for _, kind := range []string{redkitev1.ConditionReady, redkitev1.ConditionReconciling, redkitev1.ConditionStalled} {
		Set(all, generation, kind, kind == verdict, reason, message)
	}
}

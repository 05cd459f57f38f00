package plan

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"redkite.dev/redkite/controllers/objects"
)

// Volumes and machines, as far as replacing a member needs them.

func (w *world) now() time.Time { return time.Unix(int64(w.version), 0).Add(w.waited) }

// bind gives a claim its volume, in any class but "typo". A webhook makes every new claim of class "gold" one of "silver".
func (w *world) bind(claim *corev1.PersistentVolumeClaim) {
	if claim.UID == "" {
		w.version++
		claim.UID, claim.CreationTimestamp = types.UID(strconv.Itoa(w.version)), metav1.NewTime(w.now())
		if class := claim.Spec.StorageClassName; class != nil && *class == "gold" {
			claim.Spec.StorageClassName = new("silver")
		}
	}
	if class := claim.Spec.StorageClassName; class == nil || *class != "typo" {
		claim.Spec.VolumeName = cmp.Or(claim.Spec.VolumeName, "volume-"+string(claim.UID))
	}
}

// mountable reports whether a pod's volume is there, on a machine that lives.
func (w *world) mountable(pod *corev1.Pod) bool {
	claim := Find[*corev1.PersistentVolumeClaim](w.objects, "data-"+pod.Name)
	return !objects.HasClaim(pod) || claim != nil && claim.Spec.VolumeName != "" && claim.Status.Phase != corev1.ClaimLost && !w.stranded[claim.UID]
}

// strand has a pod's machine die for good, with its volume.
func (w *world) strand(pod string) {
	w.note("STRAND %s", pod)
	w.stranded[Find[*corev1.PersistentVolumeClaim](w.objects, "data-"+pod).UID] = true
	delete(w.processes, pod)
	w.pod(pod).Status.Conditions = nil
}

// replace may be cut short after any of its requests.
func (w *world) replace(step Replace) bool {
	w.note("    replace: keeper %t, claim %t, pod %t", step.Keeper != nil, step.Claim != nil, step.Pod != nil)
	cut := func() bool { return w.flaky && w.chance(4) }
	if step.Keeper != nil {
		if step.Claim.Status.Phase = corev1.ClaimLost; cut() {
			return false
		}
		w.store(step.Keeper)
		if w.disks[step.Keeper.Name] = w.disks[step.Claim.Name]; cut() {
			return false
		}
	}
	if step.Claim != nil {
		if step.Claim.Spec.VolumeName != "" && step.Claim.Status.Phase != corev1.ClaimLost {
			w.t.Errorf("%s was deleted with its volume", step.Claim.Name)
		}
		if step.Claim.DeletionTimestamp = new(metav1.NewTime(w.now())); cut() {
			return false
		}
	}
	if step.Pod != nil {
		w.restart(step.Pod.Name)
	}
	return true
}

// releaseClaims ends the deleted claims that no pod uses.
func (w *world) releaseClaims() {
	for _, claim := range All[*corev1.PersistentVolumeClaim](w.objects) {
		if place, _ := names.PlaceOfClaim(claim.Name); claim.DeletionTimestamp != nil && w.pod(names.Pod(place)) == nil {
			delete(w.objects, keyOf(claim))
			delete(w.disks, claim.Name)
		}
	}
}

// keepers lists the pods whose volumes have been kept.
func (w *world) keepers() string {
	var pods []string
	for _, claim := range All[*corev1.PersistentVolumeClaim](w.objects) {
		if pod := claim.Labels["redkite.dev/replaced"]; pod != "" && w.disks[claim.Name] != nil {
			pods = append(pods, pod[len("shop-"):])
		}
	}
	return fmt.Sprint(pods)
}

func (w *world) steps(count int) {
	for range count {
		w.step()
	}
}

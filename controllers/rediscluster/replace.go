package rediscluster

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"redkite.dev/redkite/controllers/plan"
)

// +kubebuilder:rbac:groups="",resources=persistentvolumes,verbs=get;patch

func (r *reconciler) replace(ctx context.Context, step plan.Replace) error {
	if step.Keeper != nil {
		if err := r.handOver(ctx, step.Claim, step.Keeper); err != nil {
			return fmt.Errorf("keeping the volume of %s: %w", step.Claim.Name, err)
		}
	}
	if step.Claim != nil {
		if err := r.writer.Delete(ctx, step.Claim, client.Preconditions{UID: &step.Claim.UID}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	if step.Pod == nil {
		return nil
	}
	options := []client.DeleteOption{client.Preconditions{UID: &step.Pod.UID}}
	if step.Force {
		options = append(options, client.GracePeriodSeconds(0))
	}
	return client.IgnoreNotFound(r.writer.Delete(ctx, step.Pod, options...))
}

// handOver reserves the volume for the keeper by name alone. Kubernetes never reclaims such a volume, whatever
// its policy and whether or not the keeper comes to be.
func (r *reconciler) handOver(ctx context.Context, claim, keeper *corev1.PersistentVolumeClaim) error {
	volume := &corev1.PersistentVolume{}
	if err := r.reader.Get(ctx, client.ObjectKey{Name: claim.Spec.VolumeName}, volume); err != nil {
		return client.IgnoreNotFound(err)
	}
	reservation := &corev1.ObjectReference{Kind: "PersistentVolumeClaim", APIVersion: "v1", Namespace: keeper.Namespace, Name: keeper.Name}
	switch holder := volume.Spec.ClaimRef; {
	case holder != nil && holder.UID == claim.UID:
		// A quota that has no room for the keeper is found out while the member is still whole.
		if err := r.writer.Create(ctx, keeper.DeepCopy(), client.DryRunAll); err != nil {
			return err
		}
		reserved := volume.DeepCopy()
		reserved.Spec.ClaimRef = reservation
		if err := r.writer.Patch(ctx, reserved, client.MergeFromWithOptions(volume, client.MergeFromWithOptimisticLock{}), fieldOwner); err != nil {
			return err
		}
	case holder == nil || holder.Namespace != keeper.Namespace || holder.Name != keeper.Name:
		return nil // it is not this claim's, so the claim's end does nothing to it
	}
	return client.IgnoreAlreadyExists(r.writer.Create(ctx, keeper, fieldOwner))
}

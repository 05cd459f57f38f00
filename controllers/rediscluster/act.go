package rediscluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"redkite.dev/redkite/controllers/member"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/plan"
	"redkite.dev/redkite/server/admin"
)

const fieldOwner = client.FieldOwner("redkite-operator")

// noObjectsVersion makes an apply create or conflict: the API server ignores a version when it
// creates, and no object has this one. Without it, an object made since the observation is adopted.
const noObjectsVersion = "1"

func (r *reconciler) act(ctx context.Context, action plan.Action, servers servers) error {
	switch action := action.(type) {
	case plan.Apply:
		return r.apply(ctx, action)
	case plan.Grow:
		return r.apply(ctx, action.Apply)
	case plan.Delete:
		return r.delete(ctx, action)
	case plan.Replace:
		return r.replace(ctx, action)
	case plan.Disown:
		disowned := action.Object.DeepCopyObject().(client.Object)
		disowned.SetOwnerReferences(action.Remaining)
		asObserved := client.MergeFromWithOptions(action.Object, client.MergeFromWithOptimisticLock{})
		return client.IgnoreNotFound(r.writer.Patch(ctx, disowned, asObserved, fieldOwner))
	case plan.Admit:
		err := r.writer.Create(ctx, action.Pod, client.DryRunAll)
		// That its name is taken is found out last, when the pod has passed every check.
		if err == nil || apierrors.IsAlreadyExists(err) || action.Replacing && strings.Contains(err.Error(), "exceeded quota") {
			return nil
		}
		return fmt.Errorf("pod %s would be refused: %w", action.Pod.Name, err)
	case plan.Annotate:
		marked := action.Object.DeepCopyObject().(client.Object)
		marked.SetAnnotations(objects.With(marked.GetAnnotations(), action.Key, action.Value))
		return client.IgnoreNotFound(r.writer.Patch(ctx, marked, client.MergeFrom(action.Object), fieldOwner))
	case plan.Label:
		marked := action.Pod.DeepCopy()
		marked.Labels = objects.With(marked.Labels, action.Key, action.Value)
		return client.IgnoreNotFound(r.writer.Patch(ctx, marked, client.MergeFrom(action.Pod), fieldOwner))
	case plan.Configure:
		return servers.at(action.Pod).Configure(ctx, action.Changes)
	case plan.RewriteLog:
		return servers.at(action.Pod).RewriteLog(ctx)
	}
	return fmt.Errorf("no way to carry out %T", action)
}

func (r *reconciler) apply(ctx context.Context, action plan.Apply) error {
	kind, err := r.writer.GroupVersionKindFor(action.Object)
	if err != nil {
		return err
	}
	object := &unstructured.Unstructured{Object: objects.Fields(action.Object)}
	object.SetGroupVersionKind(kind)
	// Fields are taken by force only from the very object that was seen to be ours.
	object.SetResourceVersion(cmp.Or(action.Version, noObjectsVersion))
	log.FromContext(ctx).V(1).Info("Applying", "kind", kind.Kind, "object", object.GetName())
	if err := r.writer.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), fieldOwner, client.ForceOwnership); err != nil {
		return fmt.Errorf("applying %s %s: %w", kind.Kind, action.Object.GetName(), err)
	}
	return nil
}

func (r *reconciler) delete(ctx context.Context, action plan.Delete) error {
	propagation := metav1.DeletePropagationBackground
	if action.Orphan {
		propagation = metav1.DeletePropagationOrphan
	}
	asObserved := client.Preconditions{UID: new(action.Object.GetUID()), ResourceVersion: new(action.Object.GetResourceVersion())}
	return client.IgnoreNotFound(r.writer.Delete(ctx, action.Object, asObserved, client.PropagationPolicy(propagation)))
}

// refused reports whether asking again would get the same answer.
func refused(err error) bool {
	_, byServer := errors.AsType[member.Refusal](err)
	return byServer || admin.Refused.Is(err) || admin.Unsupported.Is(err) ||
		apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

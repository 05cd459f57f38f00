package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
)

// renewal is the result of restart and replace.
type renewal struct {
	Pods []string `json:"pods"`
	// Done is false if the work was only begun.
	Done bool `json:"done"`
	// KeptVolume is the PersistentVolume that a replaced pod had.
	KeptVolume string `json:"keptVolume,omitempty"`
}

// annotate sets an annotation, or removes it for an empty value.
func (c call) annotate(ctx context.Context, object client.Object, key, value string) error {
	annotation := &value
	if value == "" {
		annotation = nil
	}
	// A patch that is made from the difference would remove all annotations with the last that is known.
	patch, err := json.Marshal(map[string]map[string]map[string]*string{"metadata": {"annotations": {key: annotation}}})
	if err != nil {
		return err
	}
	return c.api.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))
}

// renewed counts the pods that have a successor which is ready. One that the cluster no longer has counts once it is Ready.
func (c call) renewed(ctx context.Context, old map[string]*corev1.Pod, ready bool) (count int64, err error) {
	pods, err := c.api.Pods(ctx, c.cluster)
	for name, was := range old {
		if pod := pods[name]; objects.Serving(pod) && pod.UID != was.UID || pod == nil && ready && len(old) > 1 {
			count++
		}
	}
	return count, err
}

// awaitRenewal follows the operator until it has made the pods anew, or refuses to.
func (c call) awaitRenewal(ctx context.Context, limit *patience, old map[string]*corev1.Pod, refusal func(*v1.RedisCluster) error) error {
	return c.follow(ctx, limit, func(ctx context.Context) (step, error) {
		cluster, err := c.api.Cluster(ctx, c.cluster)
		if err != nil {
			return step{}, err
		}
		now, err := verdictOn(cluster)
		if err = cmp.Or(err, refusal(cluster)); err != nil {
			return now, err
		}
		now.total = int64(len(old))
		if now.done, err = c.renewed(ctx, old, now.over); now.over && now.done < now.total {
			now.over, now.stage = false, awaitingOperator
		}
		now.detail = fmt.Sprintf("%d of %d pods", now.done, now.total)
		return now, err
	})
}

// needRenewal refuses, before anything is asked for, what awaitRenewal would give up on.
func (v view) needRenewal() error {
	_, stalled := verdictOn(v.seen.Cluster)
	return cmp.Or(v.needOperator(), stalled)
}

func (v view) pod(name string) (*corev1.Pod, error) {
	if pod := v.seen.Pods[name]; pod != nil {
		return pod, nil
	} else if member, _ := v.Member(name); member != nil {
		return nil, fmt.Errorf("pod %s does not exist now: see `%s`", name, v.Command("status"))
	}
	return nil, noMember(v.Report, name)
}

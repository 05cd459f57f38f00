package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/plugin/picture"
)

func (p *program) replace() *cobra.Command {
	command := &cobra.Command{
		Use:   "replace CLUSTER MEMBER",
		Short: "Give a member or a sentinel a new volume, and refill it",
		Long:  "Makes a pod anew on an empty volume, on any node, where it refills from its shard. The old volume is kept.",
	}
	leave, limit := confirmation(command), declareWait(command)
	return p.runs(command, 1, 1, func(ctx context.Context, c call) error {
		v, err := c.look(ctx)
		if err != nil {
			return err
		}
		pod, err := v.pod(c.member())
		if err = cmp.Or(err, v.needRenewal()); err != nil {
			return err
		}
		plan, err := planReplacement(v.Report, pod.Name)
		if err != nil {
			return err
		}
		result := renewal{Pods: []string{pod.Name}, Done: limit.wait}
		if result.KeptVolume, err = c.volumeOf(ctx, pod); err != nil {
			return err
		}
		kept := ""
		if result.KeptVolume != "" {
			kept = " The old volume, " + result.KeptVolume + ", is kept."
		}
		if err := c.obtain(leave, plan+kept); err != nil {
			return err
		}
		if err := c.annotate(ctx, pod, v1.ReplaceAnnotation, "true"); err != nil {
			return err
		}
		err = c.awaitRenewal(ctx, limit, map[string]*corev1.Pod{pod.Name: pod}, func(cluster *v1.RedisCluster) error {
			refusal := picture.Condition(cluster.Status.Conditions, v1.ConditionDegraded, cluster.Generation)
			if refusal != nil && strings.Contains(refusal.Message, pod.Name+" is not replaced") {
				return fmt.Errorf("the operator refuses: %s", refusal.Message)
			}
			return nil
		})
		if _, goesOn := errors.AsType[exit](err); err != nil && !goesOn {
			return errors.Join(err, client.IgnoreNotFound(c.annotate(ctx, pod, v1.ReplaceAnnotation, "")))
		} else if err != nil {
			return err
		}
		return finish(c, result, "%s %s.%s", map[bool]string{true: "Replaced", false: "Replacing"}[limit.wait], pod.Name, kept)
	})
}

// volumeOf returns "" for a pod with no volume yet, and to a user who may not look.
func (c call) volumeOf(ctx context.Context, pod *corev1.Pod) (string, error) {
	names := objects.Names(c.cluster)
	place, _ := names.PlaceOf(pod.Name)
	var claim corev1.PersistentVolumeClaim
	if err := c.api.Read(ctx, names.Claim(place), &claim); !objects.HasClaim(pod) || apierrors.IsForbidden(err) {
		return "", nil
	} else if err != nil {
		return "", client.IgnoreNotFound(err)
	}
	return claim.Spec.VolumeName, nil
}

func planReplacement(r *picture.Report, name string) (string, error) {
	_, shard := r.Member(name)
	switch {
	case shard == nil:
		return name + " will start on a new volume, and join the other sentinels again.", nil
	case shard.OtherCopy(name) == nil:
		return "", fmt.Errorf("%s may hold the only copy of shard %d: no other member runs and is in sync", name, shard.Index)
	case shard.Primary == name:
		return fmt.Sprintf("%s will hand over, start on a new volume, and refill from the new primary.", name), nil
	}
	return fmt.Sprintf("%s will start on a new volume, and refill from the primary of shard %d.", name, shard.Index), nil
}

package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/plugin/picture"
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
	before := object.DeepCopyObject().(client.Object)
	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	if annotations[key] = value; value == "" {
		delete(annotations, key)
	}
	object.SetAnnotations(annotations)
	return c.api.Patch(ctx, object, client.MergeFrom(before))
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

func (v view) pod(name string) (*corev1.Pod, error) {
	if pod := v.seen.Pods[name]; pod != nil {
		return pod, nil
	} else if member, _ := v.Member(name); member != nil {
		return nil, fmt.Errorf("pod %s does not exist now: see `%s`", name, v.Command("status"))
	}
	return nil, noMember(v.Report, name)
}

func (p *program) restart() *cobra.Command {
	command := &cobra.Command{
		Use:   "restart CLUSTER [MEMBER]",
		Short: "Restart every pod in turn, or one",
		Long: "Restarts each shard's replicas, has its primary hand over, and then restarts that too; and the sentinels, one by one.\n" +
			"A pod that is named is evicted as soon as its disruption budget allows. It asks first if a shard would be down meanwhile.",
	}
	leave, limit := confirmation(command), declareWait(command)
	return p.runs(command, 0, 1, func(ctx context.Context, c call) error {
		v, err := c.look(ctx)
		if err != nil {
			return err
		}
		old := v.seen.Pods
		if name := c.member(); name != "" {
			old = map[string]*corev1.Pod{}
			old[name], err = v.pod(name)
		} else if err = v.needOperator(); err == nil {
			_, err = verdictOn(v.seen.Cluster)
		}
		if err != nil {
			return err
		}
		if harm := harmOfRestart(v.Report, c.member()); harm != "" {
			if err := c.obtain(leave, harm); err != nil {
				return err
			}
		}
		if c.member() != "" {
			err = c.evict(ctx, limit, old[c.member()])
		} else if err = c.annotate(ctx, v.seen.Cluster, v1.RestartAnnotation, time.Now().UTC().Format(time.RFC3339Nano)); err == nil {
			err = c.awaitRenewal(ctx, limit, old, func(*v1.RedisCluster) error { return nil })
		}
		if err != nil {
			return err
		}
		result := renewal{Pods: slices.Sorted(maps.Keys(old)), Done: limit.wait}
		return finish(c, result, "%s %s", map[bool]string{true: "Restarted", false: "Restarting"}[limit.wait], strings.Join(result.Pods, ", "))
	})
}

// harmOfRestart says what clients would notice beyond a reconnection, of a restart of one pod or with no name of all.
func harmOfRestart(r *picture.Report, name string) string {
	var alone []picture.Member
	for _, shard := range r.Shards {
		if name == "" && len(shard.Members) == 1 || name != "" && name == shard.Primary && shard.OtherCopy(name) == nil {
			alone = append(alone, shard.Those(func(m picture.Member) bool { return name == "" || m.Name == name })...)
		}
	}
	switch {
	case len(alone) > 0 && r.Ephemeral:
		return "There is no replica to take over from " + picture.Names(alone) + ", and no volume: the restart loses all the data there."
	case len(alone) > 0:
		return "There is no replica to take over from " + picture.Names(alone) + ": clients are not served until the data has been loaded again."
	}
	if _, shard := r.Member(name); shard != nil && shard.Primary == name && r.OperatorDown && r.Mode != v1.ModeCluster {
		return "The operator is down, so Service " + r.Name + " will not follow the new primary."
	}
	return ""
}

// evict needs no operator.
func (c call) evict(ctx context.Context, limit *patience, pod *corev1.Pod) error {
	evicted := false
	return c.follow(ctx, &patience{true, limit.timeout}, func(ctx context.Context) (step, error) {
		if !evicted {
			eviction := &policyv1.Eviction{DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID))}
			switch err := c.api.SubResource("eviction").Create(ctx, pod.DeepCopy(), eviction); {
			case apierrors.IsTooManyRequests(err):
				return step{stage: "Waiting for the disruption budget: " + pod.Name + " has not been touched yet"}, nil
			case err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err):
				return step{}, err
			}
			evicted = true
		}
		count, err := c.renewed(ctx, map[string]*corev1.Pod{pod.Name: pod}, false)
		return step{over: count > 0 || !limit.wait, stage: "Waiting for " + pod.Name + " to be back and ready"}, err
	})
}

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
		if err = cmp.Or(err, v.needOperator()); err != nil {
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

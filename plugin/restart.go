package plugin

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/plugin/picture"
)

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
		} else {
			err = v.needRenewal()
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
		alone = append(alone, shard.Those(func(m picture.Member) bool {
			if name == "" {
				return len(shard.Members) == 1
			}
			// With no volume, a member that does not serve may still have the only copy.
			return m.Name == name && shard.OtherCopy(name) == nil && (name == shard.Primary || r.Ephemeral && m.HasData())
		})...)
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
				return step{stage: "Waiting for the disruption budget: " + pod.Name + " has not been touched yet", unbegun: true}, nil
			case err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err):
				return step{}, err
			}
			evicted = true
		}
		count, err := c.renewed(ctx, map[string]*corev1.Pod{pod.Name: pod}, false)
		return step{over: count > 0 || !limit.wait, stage: "Waiting for " + pod.Name + " to be back and ready"}, err
	})
}

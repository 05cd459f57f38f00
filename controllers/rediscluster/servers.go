package rediscluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/member"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/plan"
	"redkite.dev/redkite/controllers/settings"
	"redkite.dev/redkite/server/admin"
)

const (
	// answerTimeout is short, since each silent server holds its cluster's plan up for as long.
	answerTimeout = 2 * time.Second
	orderTimeout  = 10 * time.Second
	// callsAtOnce bounds the connections to one cluster.
	callsAtOnce = 64
)

// servers talks to the processes in one cluster's pods.
type servers struct {
	cluster  *redkitev1.RedisCluster
	objects  plan.Objects
	internal *corev1.Secret
}

func serversOf(cluster *redkitev1.RedisCluster, seen plan.Observation) servers {
	return servers{cluster, seen.Objects, plan.Find[*corev1.Secret](seen.Objects, objects.Names(cluster.Name).InternalSecret())}
}

func (s servers) at(pod *corev1.Pod) member.Member { return member.At(pod, s.internal) }

// ask asks all the voters at once and then all the members, so that no member's word is older than the group's.
func (s servers) ask(ctx context.Context) map[string]plan.Server {
	var voters, members []*corev1.Pod
	for _, pod := range plan.All[*corev1.Pod](s.objects) {
		// Passwords are sent only to a pod of our own.
		switch place, named := objects.Names(s.cluster.Name).PlaceOf(pod.Name); {
		case !named || !objects.Running(pod) || !objects.Belongs(pod, s.cluster.Name):
		case place.Set == objects.Voters:
			voters = append(voters, pod)
		default:
			members = append(members, pod)
		}
	}
	// A fault in the settings is the planner's to report.
	wanted, _ := settings.For(&s.cluster.Spec)
	names := slices.Concat(wanted.Names(), s.cluster.Status.Settings)

	answers := inParallel(voters, func(pod *corev1.Pod) plan.Server { return s.askVoter(ctx, pod) })
	answers = append(answers, inParallel(members, func(pod *corev1.Pod) plan.Server { return s.askMember(ctx, pod, names) })...)
	byPod := map[string]plan.Server{}
	for i, pod := range append(voters, members...) {
		byPod[pod.Name] = answers[i]
	}
	return byPod
}

// describe takes no answer from a process that has another pod's name, as one does that was given this pod's address.
func (s servers) describe(ctx context.Context, pod *corev1.Pod) (*admin.Process, error) {
	process, err := admin.Describe.Call(ctx, s.at(pod), admin.None{})
	switch {
	case err != nil:
		return nil, err
	case process.Name == "":
		return nil, admin.Unsupported.Errorf("the server was started without a member's name")
	case objects.PodOf(process.Name) != pod.Name || objects.NamespaceOf(process.Name) != pod.Namespace:
		return nil, fmt.Errorf("%s answers at its address", process.Name)
	}
	return &process, nil
}

func (s servers) askVoter(ctx context.Context, pod *corev1.Pod) plan.Server {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	process, err := s.describe(ctx, pod)
	if err != nil || process.Standing != admin.Grouped {
		return plan.Server{Process: process, Silence: err}
	}
	view, err := admin.Watch.Call(ctx, s.at(pod), admin.WatchRequest{})
	if _, answered := errors.AsType[*admin.Error](err); answered {
		return plan.Server{Process: process, Silence: err}
	} else if err != nil {
		return plan.Server{Silence: err}
	}
	return plan.Server{Process: process, Topology: &view}
}

func (s servers) askMember(ctx context.Context, pod *corev1.Pod, settingNames []string) (server plan.Server) {
	brief, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	server.Process, server.Silence = s.describe(brief, pod)
	if admin.Unsupported.Is(server.Silence) {
		server = plan.Server{Process: &admin.Process{Standing: admin.Standalone}, Unmanaged: server.Silence}
	}
	switch {
	case brief.Err() != nil:
	case !objects.Serving(pod):
		server.Silence = cmp.Or(s.at(pod).Readiness(ctx), server.Silence)
	case server.Process != nil:
		server.State, server.Silence = s.at(pod).Observe(ctx, settingNames, objects.StoredPasswords(s.internal).Application)
	}
	if server.State != nil && s.givesUpShard(server.Process.Data) {
		if server.State.SlotKeys, server.Silence = s.at(pod).SlotKeys(ctx); server.Silence != nil {
			server.State = nil
		}
	}
	return server
}

// givesUpShard reports whether a server leads a shard that is to go, whose slots the plan therefore weighs.
func (s servers) givesUpShard(data *admin.Data) bool {
	return data != nil && data.Role == admin.Primary && data.Shard != nil && data.Shard.Index >= s.cluster.Spec.ShardCount()
}

// run gives a plan's orders. Of the failures it returns a refusal if there is one.
func (s servers) run(ctx context.Context, errands []plan.Errand) error {
	failures := inParallel(errands, func(errand plan.Errand) error {
		for _, order := range errand {
			if err := s.give(ctx, order); err != nil && !order.Routine {
				return fmt.Errorf("%s on pod %s: %w", order.Op, order.Pod.Name, err)
			}
		}
		return nil
	})
	if at := slices.IndexFunc(failures, refused); at >= 0 {
		return failures[at]
	}
	return cmp.Or(failures...)
}

func (s servers) give(ctx context.Context, order plan.Order) error {
	ctx, cancel := context.WithTimeout(ctx, orderTimeout)
	defer cancel()
	err := order.Give(ctx, s.at(order.Pod))
	logger := log.FromContext(ctx)
	if order.Routine {
		logger = logger.V(1)
	}
	logger.Info("Ordered", "op", order.Op, "pod", order.Pod.Name, "failure", err)
	return err
}

func inParallel[Item, Result any](items []Item, do func(Item) Result) []Result {
	results := make([]Result, len(items))
	var group errgroup.Group
	group.SetLimit(callsAtOnce)
	for i, item := range items {
		group.Go(func() error {
			results[i] = do(item)
			return nil
		})
	}
	_ = group.Wait() // none fails
	return results
}

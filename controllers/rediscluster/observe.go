package rediscluster

import (
	"context"
	"crypto/rand"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/member"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/plan"
	"redkite.dev/redkite/controllers/settings"
)

func (r *reconciler) observe(ctx context.Context, cluster *redkitev1.RedisCluster) (plan.Observation, error) {
	names := objects.Names(cluster.Name)
	seen := plan.Observation{Fresh: objects.Passwords{Application: rand.Text(), Operator: rand.Text()}}
	from := &namespaceReader{reader: r.reader, namespace: cluster.Namespace}
	get(ctx, from, names.PrimaryService(), &seen.PrimaryService)
	get(ctx, from, names.ReplicasService(), &seen.ReplicasService)
	get(ctx, from, names.HeadlessService(), &seen.HeadlessService)
	get(ctx, from, names.AuthSecret(), &seen.AuthSecret)
	get(ctx, from, names.InternalSecret(), &seen.InternalSecret)
	get(ctx, from, names.ConfigMap(), &seen.ConfigMap)
	get(ctx, from, names.StatefulSet(), &seen.StatefulSet)
	get(ctx, from, names.Claim(), &seen.Claim)
	get(ctx, from, names.Pod(), &seen.Pod)
	get(ctx, from, names.TrialPod(), &seen.TrialPod)
	if ref := cluster.Spec.Auth.SecretRef; ref != nil {
		get(ctx, from, ref.Name, &seen.UserSecret)
	}
	// Passwords are sent only to a pod of our own.
	if from.err != nil || !objects.Running(seen.Pod) || !objects.Belongs(seen.Pod, cluster.Name) {
		return seen, from.err
	}

	server := memberOf(seen)
	if !objects.Serving(seen.Pod) {
		seen.Silence = server.Readiness(ctx)
		return seen, nil
	}
	// A fault in the settings is the planner's to report.
	wanted, _ := settings.For(&cluster.Spec)
	password := objects.StoredPasswords(seen.InternalSecret).Application
	seen.Server, seen.Silence = server.Observe(ctx, append(wanted.Names(), cluster.Status.Settings...), password)
	return seen, nil
}

func memberOf(seen plan.Observation) member.Member {
	return member.Member{IP: seen.Pod.Status.PodIP, Port: settings.ClientPort, Password: objects.StoredPasswords(seen.InternalSecret).Operator}
}

// namespaceReader reads from one namespace until a read fails.
type namespaceReader struct {
	reader    client.Reader
	namespace string
	err       error
}

// get leaves *into nil if there is no such object.
func get[T any, P interface {
	*T
	client.Object
}](ctx context.Context, from *namespaceReader, name string, into *P) {
	if from.err != nil {
		return
	}
	object := P(new(T))
	if err := from.reader.Get(ctx, client.ObjectKey{Namespace: from.namespace, Name: name}, object); err == nil {
		*into = object
	} else if !apierrors.IsNotFound(err) {
		from.err = err
	}
}

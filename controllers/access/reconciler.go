// Package access is the controller of RedisUsers, and of each cluster's earlier passwords and TLS: it observes,
// has package grant decide, stores the cluster's access-file, and reports last.
//
// Its unit of work is a cluster with all its users, so a user that is gone needs no finalizer. No secret
// is sent to a member: each reads the file from its volume, and is only asked which one it has.
// It writes nothing while nothing changes.
package access

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/grant"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
)

// +kubebuilder:rbac:groups=redkite.dev,resources=redisusers,verbs=get;list;watch
// +kubebuilder:rbac:groups=redkite.dev,resources=redisusers/status,verbs=patch

// How soon to look again, for what no watch reports.
const (
	whileSpreading = time.Second     // members read a new file
	whileWaiting   = 5 * time.Second // clients come and go, or members start
	atRest         = time.Hour       // a certificate falls due
)

const fieldOwner = client.FieldOwner("redkite-access")

type reconciler struct {
	// api reads Secrets, pods and clusters from the API server; client caches users.
	api      client.Reader
	client   client.Client
	platform objects.Platform
	named    namedSecrets
}

// Reconcile brings one cluster's members nearer to its users, passwords and TLS.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	recheck, err := r.advance(ctx, request.NamespacedName)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		// Something changed after it was observed. That is no fault: look again.
		return reconcile.Result{RequeueAfter: 100 * time.Millisecond}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: recheck}, nil
}

func (r *reconciler) advance(ctx context.Context, key client.ObjectKey) (recheck time.Duration, err error) {
	users, err := r.usersOf(ctx, key)
	if err != nil {
		return 0, err
	}
	cluster := &redkitev1.RedisCluster{}
	if err = r.api.Get(ctx, key, cluster); client.IgnoreNotFound(err) != nil {
		return 0, err
	}
	gone := err != nil || cluster.DeletionTimestamp != nil
	r.named.record(key, cluster, users)
	internal, err := r.secret(ctx, key.Namespace, objects.Names(key.Name).InternalSecret())
	if err != nil {
		return 0, err
	}
	switch made := internal != nil && objects.Belongs(internal, key.Name); {
	case gone:
		if made {
			err = r.revoke(ctx, internal, users)
		}
		return 0, errors.Join(err, r.reportAll(ctx, users, grant.Waiting(redkitev1.ReasonClusterMissing, "This namespace has no RedisCluster %s", key.Name)))
	case cluster.Spec.Suspend:
		edited := slices.DeleteFunc(users, func(user *redkitev1.RedisUser) bool { return user.Status.ObservedGeneration == user.Generation })
		return 0, r.reportAll(ctx, edited, grant.Waiting(redkitev1.ReasonSuspended, "RedisCluster %s is suspended", key.Name))
	case !made:
		return 0, r.reportAll(ctx, users, grant.Waiting(redkitev1.ReasonApplying, "Waiting for RedisCluster %s to start", key.Name))
	}

	in := grant.Input{Cluster: cluster, Stored: grant.Read(internal), Password: objects.StoredPasswords(internal).Application, Now: time.Now()}
	if in.Certificate, in.Fault, err = r.certificate(ctx, cluster, internal, in.Now); err != nil {
		return 0, err
	}
	for _, user := range users {
		in.Users = append(in.Users, r.keepPassword(ctx, cluster, internal, user))
	}
	if len(users) > 0 || cluster.Spec.TLS != nil || in.Stored.TLS.Stage != admin.TLSOff || !in.Stored.Changed.IsZero() {
		if in.Reports, err = r.ask(ctx, cluster, internal); err != nil {
			return 0, err
		}
	}

	next, notes := grant.Next(in)
	if err := r.store(ctx, internal, next); err != nil {
		return 0, err
	}
	for i, user := range users {
		err = errors.Join(err, r.report(ctx, user, notes[i]))
	}
	return recheckAfter(cluster, next, notes, in.Now), err
}

func recheckAfter(cluster *redkitev1.RedisCluster, record grant.Record, notes []grant.Note, now time.Time) time.Duration {
	switch {
	case now.Sub(record.Changed) < 10*whileSpreading:
		return whileSpreading
	case cluster.Spec.Sleep:
	case !record.Changed.IsZero(), len(record.TLS.Trusted) > 1, cluster.Spec.TLS == nil && record.TLS.Stage != admin.TLSOff,
		record.Note.Condition == redkitev1.ConditionReconciling,
		slices.ContainsFunc(notes, func(n grant.Note) bool {
			return n.Reason == redkitev1.ReasonApplying || n.Reason == redkitev1.ReasonRetrying
		}):
		return whileWaiting
	}
	return atRest
}

// secret returns nil if there is none.
func (r *reconciler) secret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	if err := r.api.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, secret); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return secret, nil
}

// save makes a Secret, or changes the one that was read, unless that has changed since or needs no change.
func (r *reconciler) save(ctx context.Context, live, wanted *corev1.Secret) (err error) {
	switch {
	case live == nil:
		err = r.client.Create(ctx, wanted, fieldOwner)
	case !equality.Semantic.DeepEqual(live, wanted):
		err = r.client.Patch(ctx, wanted, client.MergeFromWithOptions(live, client.MergeFromWithOptimisticLock{}), fieldOwner)
	}
	if err != nil {
		return fmt.Errorf("writing Secret %s: %w", wanted.Name, err)
	}
	return nil
}

func (r *reconciler) store(ctx context.Context, internal *corev1.Secret, record grant.Record) error {
	wanted := internal.DeepCopy()
	record.Write(wanted)
	return r.save(ctx, internal, wanted)
}

// revoke takes deleted users out of the file that a deleted cluster left, which a new one would start with.
func (r *reconciler) revoke(ctx context.Context, internal *corev1.Secret, users []*redkitev1.RedisUser) error {
	record := grant.Read(internal)
	record.Users = slices.DeleteFunc(record.Users, func(entry admin.User) bool {
		return !slices.ContainsFunc(users, func(user *redkitev1.RedisUser) bool { return string(user.UID) == entry.Owner })
	})
	return client.IgnoreNotFound(r.store(ctx, internal, record))
}

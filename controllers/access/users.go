package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/conditions"
	"redkite.dev/redkite/controllers/grant"
	"redkite.dev/redkite/controllers/objects"
)

const userKind = "RedisUser"

// usersOf returns a cluster's users, oldest first.
func (r *reconciler) usersOf(ctx context.Context, cluster client.ObjectKey) (users []*redkitev1.RedisUser, err error) {
	var list redkitev1.RedisUserList
	if err := r.client.List(ctx, &list, client.InNamespace(cluster.Namespace), client.MatchingFields{byCluster: cluster.Name}); err != nil {
		return nil, err
	}
	for i := range list.Items {
		if list.Items[i].DeletionTimestamp == nil {
			users = append(users, &list.Items[i])
		}
	}
	slices.SortFunc(users, func(a, b *redkitev1.RedisUser) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return users, nil
}

// keepPassword finds or makes a user's password, and publishes it. Whatever goes wrong is that user's alone.
func (r *reconciler) keepPassword(ctx context.Context, cluster *redkitev1.RedisCluster, internal *corev1.Secret, user *redkitev1.RedisUser) grant.User {
	faulty := func(note grant.Note) grant.User { return grant.User{RedisUser: user, Fault: note} }
	failed := func(err error) grant.User { return faulty(grant.Waiting(redkitev1.ReasonRetrying, "%v", err)) }
	published, err := r.secret(ctx, user.Namespace, user.SecretName())
	if err != nil {
		return failed(err)
	}
	ours := published != nil && metav1.IsControlledBy(published, user)
	password := cmp.Or(grant.PasswordIn(published, objects.AuthPasswordKey), rand.Text())
	if ref := user.Spec.PasswordSecretRef; ref != nil {
		given, err := r.secret(ctx, user.Namespace, ref.Name)
		if err != nil {
			return failed(err)
		}
		if password = grant.PasswordIn(given, ref.Key); password == "" {
			return faulty(grant.Waiting(redkitev1.ReasonPasswordMissing,
				"Secret %s, from spec.passwordSecretRef, is missing or has nothing under the key %s; any earlier password stays in force", ref.Name, ref.Key))
		}
		// Or a user's Secret would show what only the operator and the members may know.
		if given.Labels[redkitev1.ManagedByLabel] == redkitev1.ManagedBy && !metav1.IsControlledBy(given, user) {
			return faulty(grant.Stalled(redkitev1.ReasonRefused, "Secret %s, from spec.passwordSecretRef, is one of Redkite's own", ref.Name))
		}
		if ref.Name == user.SecretName() && !ours {
			return grant.User{RedisUser: user, Password: password}
		}
	}
	if published != nil && !ours && !objects.Belongs(published, cluster.Name) {
		return faulty(grant.Stalled(redkitev1.ReasonNameTaken, "Secret %s was not made by Redkite for this user; to take its password, name it in spec.passwordSecretRef", published.Name))
	}
	wanted := cmp.Or(published.DeepCopy(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: user.Namespace, Name: user.SecretName(), Labels: labelsFor(cluster.Name)}})
	if owner := metav1.GetControllerOf(wanted); owner != nil && !ours {
		return faulty(grant.Waiting(redkitev1.ReasonRetrying, "Waiting for Secret %s of an earlier RedisUser to be deleted", published.Name))
	} else if owner == nil {
		wanted.OwnerReferences = append(wanted.OwnerReferences, metav1.OwnerReference{
			APIVersion: redkitev1.GroupVersion.String(), Kind: userKind, Name: user.Name, UID: user.UID, Controller: new(true),
		})
	}
	sentinels := 0
	if cluster.Spec.EffectiveMode() == redkitev1.ModeSentinel {
		sentinels = cluster.Spec.VoterCount()
	}
	wanted.Data = objects.Builder{Cluster: cluster, Platform: r.platform}.Connection(user.Username(), password, sentinels)
	grant.Advertise(wanted.Data, internal)
	if err := r.save(ctx, published, wanted); err != nil {
		return failed(err)
	}
	return grant.User{RedisUser: user, Password: password}
}

func (r *reconciler) reportAll(ctx context.Context, users []*redkitev1.RedisUser, note grant.Note) (err error) {
	for _, user := range users {
		err = errors.Join(err, r.report(ctx, user, note))
	}
	return err
}

func (r *reconciler) report(ctx context.Context, user *redkitev1.RedisUser, note grant.Note) error {
	if note == (grant.Note{}) {
		return nil
	}
	next := user.DeepCopy()
	next.Status.ObservedGeneration = user.Generation
	if note.Condition == redkitev1.ConditionReady {
		next.Status.Rules = grant.Rules(user)
	}
	conditions.SetVerdict(&next.Status.Conditions, user.Generation, note.Condition, note.Reason, note.Message)
	if equality.Semantic.DeepEqual(user.Status, next.Status) {
		return nil
	}
	err := r.client.Status().Patch(ctx, next, client.MergeFromWithOptions(user, client.MergeFromWithOptimisticLock{}), fieldOwner)
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("recording the status of RedisUser %s: %w", user.Name, err)
	}
	return nil
}

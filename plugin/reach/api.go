// Package reach gets at a RedisCluster's objects and servers through the API server alone.
//
// It opens no local port, sends a password only to a pod of the cluster's own, and puts none in an error.
package reach

import (
	"context"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
)

// API is one namespace of a Kubernetes cluster.
type API struct {
	client.Client
	Namespace  string
	everywhere client.Reader
	config     *rest.Config
}

// Connect sends nothing yet.
func Connect(config *rest.Config, namespace string) (*API, error) {
	kinds := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(kinds), appsv1.AddToScheme(kinds), policyv1.AddToScheme(kinds), v1.AddToScheme(kinds)); err != nil {
		return nil, err
	}
	config.QPS = -1
	all, err := client.New(config, client.Options{Scheme: kinds, FieldOwner: "kubectl-redkite"})
	if err != nil {
		return nil, err
	}
	return &API{client.NewNamespacedClient(all, namespace), namespace, all, config}, nil
}

// Read fills an object of the namespace.
func (a *API) Read(ctx context.Context, name string, object client.Object) error {
	return a.Get(ctx, client.ObjectKey{Name: name}, object)
}

// Cluster reads a RedisCluster. If there is none of the name, the error says which there are.
func (a *API) Cluster(ctx context.Context, name string) (*v1.RedisCluster, error) {
	var cluster v1.RedisCluster
	err := a.Read(ctx, name, &cluster)
	if meta.IsNoMatchError(err) {
		return nil, errors.New("this Kubernetes cluster has no RedisCluster resource: install Redkite, or choose another --context")
	} else if !apierrors.IsNotFound(err) {
		return &cluster, err
	}
	err = fmt.Errorf("namespace %s has no RedisCluster %q", a.Namespace, name)
	if others, _ := a.ClusterNames(ctx); len(others) > 0 { // only a hint
		err = fmt.Errorf("%w; it has %s", err, strings.Join(others, ", "))
	}
	return nil, err
}

// ClusterNames lists the RedisClusters.
func (a *API) ClusterNames(ctx context.Context) (names []string, err error) {
	var list v1.RedisClusterList
	err = a.List(ctx, &list)
	for _, cluster := range list.Items {
		names = append(names, cluster.Name)
	}
	return names, err
}

// NamespaceNames lists the namespaces.
func (a *API) NamespaceNames(ctx context.Context) (names []string, err error) {
	var list corev1.NamespaceList
	err = a.everywhere.List(ctx, &list)
	for _, namespace := range list.Items {
		names = append(names, namespace.Name)
	}
	return names, err
}

// Pods returns a cluster's members and sentinels, by name.
func (a *API) Pods(ctx context.Context, cluster string) (map[string]*corev1.Pod, error) {
	var list corev1.PodList
	err := a.List(ctx, &list, client.MatchingLabels(objects.Labels(cluster)))
	pods := map[string]*corev1.Pod{}
	for i, pod := range list.Items {
		if _, placed := objects.Names(cluster).PlaceOf(pod.Name); placed {
			pods[pod.Name] = &list.Items[i]
		}
	}
	return pods, err
}

// Backups returns a cluster's RedisBackups.
func (a *API) Backups(ctx context.Context, cluster string) (backups []v1.RedisBackup, err error) {
	var list v1.RedisBackupList
	err = a.List(ctx, &list)
	for _, backup := range list.Items {
		if backup.Spec.Cluster == cluster {
			backups = append(backups, backup)
		}
	}
	return backups, err
}

// StoppedOperator returns the namespace of an operator with no ready pod, unless another has one.
// To a user who may not look, none is stopped.
func (a *API) StoppedOperator(ctx context.Context) (namespace string) {
	var list appsv1.DeploymentList
	if a.everywhere.List(ctx, &list, client.MatchingLabels{"app.kubernetes.io/name": "redkite-operator"}) != nil {
		return ""
	}
	for _, deployment := range list.Items {
		if deployment.Status.ReadyReplicas > 0 {
			return ""
		}
		namespace = deployment.Namespace
	}
	return namespace
}

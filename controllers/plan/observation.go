package plan

import (
	"maps"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/member"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
)

// Observation is what was found of a cluster.
type Observation struct {
	// Objects are the cluster's own, and whatever else holds one of the names that its spec needs.
	Objects Objects
	// UserSecret is the one that spec.auth.secretRef names.
	UserSecret *corev1.Secret
	// Servers are the running ones, by the names of their pods. The voters were asked before the members.
	Servers map[string]Server

	// Turn is the fleet's answer to a cluster that WantsTurn.
	Turn redkitev1.UpdatePhase

	// Fresh are random passwords, for an account that has none yet.
	Fresh objects.Passwords
	Now   time.Time
}

// Server is what the process in a pod said.
type Server struct {
	// Process is nil if it gave no answer.
	Process *admin.Process
	// Unmanaged says why a server that answers has no Ops. Its Process is then that of a standalone server.
	Unmanaged error
	// Topology is a voter's, if it has one.
	Topology *admin.Topology
	// State is a data server's, if its pod is ready.
	State *member.State
	// Silence says why an answer is missing, or why the server is not ready.
	Silence error
}

// Objects holds objects by their type and name.
type Objects map[objectKey]client.Object

type objectKey struct{ kind, name string }

func keyOf(object client.Object) objectKey {
	return objectKey{reflect.TypeOf(object).Elem().Name(), object.GetName()}
}

// Add takes the place of any object of the same type and name.
func (o Objects) Add(object client.Object) { o[keyOf(object)] = object }

// Like returns the object with the type and name of the given one, or nil.
func (o Objects) Like(object client.Object) client.Object { return o[keyOf(object)] }

// Find returns the named object of a type, or nil.
func Find[T client.Object](o Objects, name string) T {
	found, _ := o[objectKey{reflect.TypeFor[T]().Elem().Name(), name}].(T)
	return found
}

// All returns the objects of a type, in a fixed order.
func All[T client.Object](o Objects) (all []T) {
	for _, key := range slices.SortedFunc(maps.Keys(o), objectKey.compare) {
		if object, ok := o[key].(T); ok {
			all = append(all, object)
		}
	}
	return all
}

func (k objectKey) compare(other objectKey) int {
	return slices.Compare([]string{k.kind, k.name}, []string{other.kind, other.name})
}

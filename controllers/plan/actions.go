package plan

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/settings"
	"redkite.dev/redkite/server/admin"
)

// Action is one step. Actions are taken in order, and the first to fail is the last.
type Action interface{ action() }

type (
	// Apply makes an object, or changes one that still has the version that was observed.
	Apply struct {
		Object  client.Object
		Version string // empty if there was none
	}
	// Grow is Apply for a larger claim. A refusal degrades the cluster and does not end the plan.
	Grow struct{ Apply }
	// Delete deletes an object that is still as it was observed.
	Delete struct {
		Object client.Object
		Orphan bool // keep the pods
	}
	// Disown leaves an object that is still as it was observed with only the given owners.
	Disown struct {
		Object    client.Object
		Remaining []metav1.OwnerReference
	}
	// Admit asks Kubernetes whether it would take a pod, and makes none.
	Admit struct {
		Pod *corev1.Pod
		// Replacing is true if a pod that will be gone by then counts against quotas now.
		Replacing bool
	}
	// Annotate sets an annotation, or with no value removes it.
	Annotate struct {
		Object     client.Object
		Key, Value string
	}
	// Label sets a pod's label.
	Label struct {
		Pod        *corev1.Pod
		Key, Value string
	}
	// Configure changes settings of a running server.
	Configure struct {
		Pod     *corev1.Pod
		Changes settings.Settings
	}
	// RewriteLog has a running server rewrite its log.
	RewriteLog struct{ Pod *corev1.Pod }
)

func (Apply) action()      {}
func (Delete) action()     {}
func (Disown) action()     {}
func (Admit) action()      {}
func (Annotate) action()   {}
func (Label) action()      {}
func (Configure) action()  {}
func (RewriteLog) action() {}

// Order is a call of an admin Op on the server in a pod.
type Order struct {
	Pod  *corev1.Pod
	Op   string
	Give func(context.Context, admin.Conn) error
	// Routine is true if it changes nothing that a new plan should follow at once.
	Routine bool
}

// Errand is orders to give in turn, until one fails. It depends on no Action and no other Errand of its plan.
type Errand []Order

func order[Request, Answer any](to *node, op admin.Op[Request, Answer], request Request) Order {
	return Order{Pod: to.pod, Op: op.Name, Give: func(ctx context.Context, conn admin.Conn) error {
		_, err := op.Call(ctx, conn, request)
		return err
	}}
}

func (p *planner) do(actions ...Action) { p.Actions = append(p.Actions, actions...) }

func (p *planner) send(orders ...Order) { p.Errands = append(p.Errands, orders) }

// needed returns the Apply that brings the live object to the wanted one, if it takes one.
func (p *planner) needed(wanted client.Object) (Apply, bool) {
	objects.Stamp(wanted)
	live := p.seen.Objects.Like(wanted)
	if live == nil {
		return Apply{Object: wanted}, true
	}
	return Apply{Object: wanted, Version: live.GetResourceVersion()}, !objects.Current(wanted, live)
}

// keep plans that Apply, and reports whether there is one.
func (p *planner) keep(wanted client.Object) bool {
	apply, changes := p.needed(wanted)
	if changes {
		p.do(apply)
	}
	return changes
}

// keepIf keeps an object that is wanted, and deletes one of the operator's that is not.
func (p *planner) keepIf(wanted bool, object client.Object) {
	if wanted {
		p.keep(object)
	} else if live := p.seen.Objects.Like(object); live != nil && objects.Belongs(live, p.cluster.Name) && live.GetDeletionTimestamp() == nil {
		p.do(Delete{Object: live})
	}
}

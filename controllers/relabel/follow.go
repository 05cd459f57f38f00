package relabel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"redkite.dev/redkite/controllers/member"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
)

const (
	// A voter holds each call for up to watchWait, and is given up on a little later.
	watchWait  = 30 * time.Second
	watchGrace = 5 * time.Second

	firstRetry, lastRetry = 50 * time.Millisecond, 500 * time.Millisecond
	// reread is how often a voter's pod and password are read again while it is silent and its pod does not change.
	reread = 10 * time.Second
)

// followers keeps a follower on each voter.
type followers struct {
	reader  client.Reader
	ctx     context.Context
	changed func(cluster client.ObjectKey)

	mu sync.Mutex
	of map[client.ObjectKey][]*follower
}

func (f *followers) start(ctx context.Context, changed func(client.ObjectKey)) {
	f.ctx, f.changed = ctx, changed
}

// follow follows just these voters of a cluster, and returns the views that they have given, in order of name.
func (f *followers) follow(cluster client.ObjectKey, voters []*metav1.PartialObjectMetadata) (views []*admin.Topology) {
	f.mu.Lock()
	defer f.mu.Unlock()
	former := f.of[cluster]
	delete(f.of, cluster)
	slices.SortFunc(voters, func(a, b *metav1.PartialObjectMetadata) int { return strings.Compare(a.Name, b.Name) })
	for _, pod := range voters {
		var one *follower
		if at := slices.IndexFunc(former, func(one *follower) bool { return one.uid == pod.UID }); at >= 0 {
			one = former[at]
			former = slices.Delete(former, at, at+1)
		} else {
			ctx, stop := context.WithCancel(f.ctx)
			one = &follower{reader: f.reader, cluster: cluster, pod: pod.Name, uid: pod.UID, stop: stop}
			go one.run(ctx, f.changed)
		}
		if one.version != pod.ResourceVersion {
			one.version = pod.ResourceVersion
			one.podChanged.Store(true)
		}
		if view := one.view.Load(); view != nil {
			views = append(views, view)
		}
		f.of[cluster] = append(f.of[cluster], one)
	}
	for _, one := range former {
		one.stop()
	}
	return views
}

// follower holds the latest view of the voter in one pod.
type follower struct {
	reader  client.Reader
	cluster client.ObjectKey
	pod     string
	uid     types.UID
	stop    context.CancelFunc

	version    string // the pod's, as followers last saw it
	podChanged atomic.Bool
	view       atomic.Pointer[admin.Topology]
}

func (f *follower) run(ctx context.Context, changed func(client.ObjectKey)) {
	var voter admin.Conn
	var read time.Time
	for pause := firstRetry; ctx.Err() == nil; pause = min(2*pause, lastRetry) {
		var err error
		if f.podChanged.Swap(false) || time.Since(read) > reread {
			voter, err = f.find(ctx)
			read, pause = time.Now(), firstRetry
		}
		if voter != nil {
			err = f.watch(ctx, voter, changed)
		}
		if f.view.Swap(nil) != nil {
			changed(f.cluster)
		}
		if err != nil {
			log.FromContext(ctx).V(1).Info("Not following a sentinel", "namespace", f.cluster.Namespace, "pod", f.pod, "cause", err.Error())
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func (f *follower) find(ctx context.Context) (admin.Conn, error) {
	var pod corev1.Pod
	var internal corev1.Secret
	if err := f.reader.Get(ctx, client.ObjectKey{Namespace: f.cluster.Namespace, Name: f.pod}, &pod); err != nil {
		return nil, err
	}
	if pod.UID != f.uid || !objects.Running(&pod) {
		return nil, errors.New("its pod is not running")
	}
	if err := f.reader.Get(ctx, client.ObjectKey{Namespace: f.cluster.Namespace, Name: objects.Names(f.cluster.Name).InternalSecret()}, &internal); err != nil {
		return nil, err
	}
	return member.At(&pod, &internal), nil
}

// watch returns when the voter fails to answer.
func (f *follower) watch(ctx context.Context, voter admin.Conn, changed func(client.ObjectKey)) error {
	for revision := ""; ; {
		call, cancel := context.WithTimeout(ctx, watchWait+watchGrace)
		view, err := admin.Watch.Call(call, voter, admin.WatchRequest{Revision: revision, Wait: watchWait})
		cancel()
		if err != nil {
			return err
		}
		if view.Leader != "" && objects.NamespaceOf(view.Leader) != f.cluster.Namespace {
			return fmt.Errorf("a voter that follows %s answers at its address", view.Leader)
		}
		if view.Revision != revision {
			revision = view.Revision
			f.view.Store(&view)
			changed(f.cluster)
		}
	}
}

package transfer

import (
	"context"
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/plan"
	"redkite.dev/redkite/server/admin"
)

// A model is a data server as far as loads go. test/backup holds the real one to the same contract.
type model struct {
	mux     admin.Mux
	process admin.Process
	load    admin.LoadState
	loads   int
	slow    bool  // a load does not end
	missing error // from the bucket
	deaf    bool  // to Hold
	archive admin.ArchiveOrder
}

func (m *model) Do(ctx context.Context, args ...string) ([]byte, error) {
	return m.mux.Serve(ctx, args[1], []byte(args[2]))
}

func newModel(name string, keys int64) *model {
	m := &model{process: admin.Process{Name: name, Standing: admin.Grouped, Data: &admin.Data{Role: admin.Primary, Keys: keys}}}
	admin.DescribeLoad.Handle(&m.mux, func(context.Context, admin.None) (admin.LoadState, error) { return m.load, nil })
	admin.FindPoint.Handle(&m.mux, func(context.Context, admin.RestoreSource) (admin.Point, error) {
		return admin.Point{Backup: "b"}, m.missing
	})
	admin.Archive.Handle(&m.mux, func(_ context.Context, order admin.ArchiveOrder) (admin.Archiving, error) {
		m.archive = order
		return admin.Archiving{}, nil
	})
	admin.Hold.Handle(&m.mux, func(_ context.Context, order admin.HoldOrder) (admin.LoadState, error) {
		if m.deaf {
			return admin.LoadState{}, errors.New("timeout")
		} else if m.load.ID != order.ID {
			m.load = admin.LoadState{ID: order.ID, Stage: admin.Held}
		}
		return m.load, nil
	})
	admin.Load.Handle(&m.mux, func(context.Context, admin.LoadOrder) (admin.LoadState, error) {
		if m.load.Stage == admin.Held {
			m.loads, m.process.Data.Keys, m.load.Stage = m.loads+1, 7, admin.Loading
		} else if !m.slow {
			m.load.Stage = admin.Loaded
		}
		return m.load, nil
	})
	admin.Release.Handle(&m.mux, func(_ context.Context, order admin.ReleaseOrder) (admin.LoadState, error) {
		m.load = admin.LoadState{ID: order.ID, Stage: admin.Released}
		return m.load, nil
	})
	return m
}

// A world is a cluster of two shards that its plan finds Ready.
type world struct {
	client.Reader
	t       *testing.T
	cluster *redkitev1.RedisCluster
	members []*model
	last    plan.Plan
}

func (w *world) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if key.Namespace != "ours" {
		w.t.Errorf("read %s", key)
	}
	into.(*corev1.Secret).Data = map[string][]byte{"AWS_ACCESS_KEY_ID": []byte("id\r\n"), "AWS_SECRET_ACCESS_KEY": []byte("secret")}
	return nil
}

func newWorld(t *testing.T, keys int64) *world {
	w := &world{t: t, cluster: &redkitev1.RedisCluster{}, members: []*model{newModel("a", 0), newModel("b", keys)}}
	w.cluster.Namespace, w.cluster.Name, w.cluster.Generation = "ours", "shop", 1
	w.cluster.Spec.Mode, w.cluster.Spec.Shards = redkitev1.ModeCluster, new(int32(2))
	w.cluster.Spec.Backup = &redkitev1.BackupSettings{Bucket: redkitev1.Bucket{Name: "b", CredentialsSecretName: "s3"}, Archive: &redkitev1.Archive{}}
	return w
}

func (w *world) bootstrap() *world {
	w.cluster.Spec.Bootstrap = &redkitev1.Bootstrap{Restore: &redkitev1.RestoreSource{Cluster: "theirs/shop"}}
	return w
}

func (w *world) restore(id string) *world {
	w.cluster.Spec.Restore, w.cluster.Generation = &redkitev1.InPlaceRestore{ID: id}, w.cluster.Generation+1
	return w
}

func (w *world) applyAgain() *world {
	w.cluster.Status, w.cluster.Generation = redkitev1.RedisClusterStatus{}, 1
	return w
}

func (w *world) run() *world {
	for range 5 {
		group := &admin.Topology{Leader: "voter"}
		servers := []Server{{Shard: -1, Process: &admin.Process{Name: "voter"}, Topology: group}}
		for i, m := range w.members {
			slots := []admin.SlotRange{{First: i * 8192, Last: i*8192 + 8191}}
			group.Shards = append(group.Shards, admin.Shard{Index: i, Primary: m.process.Name, Settings: admin.Settings{Clustered: true}, Slots: slots})
			servers = append(servers, Server{Conn: m, Pod: m.process.Name, Shard: i, Process: &m.process})
		}
		w.last = plan.Plan{Status: *w.cluster.Status.DeepCopy(), Verdict: plan.Verdict{Condition: redkitev1.ConditionReady}, Errands: []plan.Errand{{}}}
		w.last.Status.Mode, w.last.Status.Durability = redkitev1.ModeCluster, redkitev1.DurabilitySafe
		Advance(w.t.Context(), w, w.cluster, servers, &w.last)
		w.cluster.Status = w.last.Status
	}
	return w
}

// expect wants a condition, how often the last member has loaded, and that members refuse clients or all serve.
func (w *world) expect(condition string, loads int, held bool) {
	w.t.Helper()
	if got := w.members[1].loads; w.last.Verdict.Condition != condition || got != loads {
		w.t.Fatalf("%+v after %d loads, want %s after %d", w.last.Verdict, got, condition, loads)
	}
	for _, m := range w.members {
		if (m.load.ID != "" && m.load.Stage != admin.Released) != held {
			w.t.Fatalf("%s is at %+v", m.process.Name, m.load)
		}
	}
}

const (
	ready       = redkitev1.ConditionReady
	reconciling = redkitev1.ConditionReconciling
	stalled     = redkitev1.ConditionStalled
)

func TestABootstrapEndsWhenEveryShardHasAndIsNotRepeated(t *testing.T) {
	w := newWorld(t, 0).bootstrap()
	w.members[1].slow = true
	w.run().expect(reconciling, 1, true)
	if w.members[0].archive.Bucket != nil {
		t.Error("half a load is archived")
	}
	w.applyAgain().run().expect(reconciling, 1, true)
	w.members[1].slow = false
	w.run().expect(ready, 1, false)
	if order := w.members[1].archive; order.Bucket == nil || order.Bucket.Prefix != "ours/shop" || order.Bucket.AccessKeyID != "id" || order.Shard != 1 {
		t.Errorf("the archive's order is %+v", order)
	}
	w.members[0].process.Data.Keys, w.members[1].process.Data.Keys = 0, 0
	w.applyAgain().run().expect(ready, 1, false)
}

func TestABootstrapLeavesDataAndClustersThatServedAlone(t *testing.T) {
	newWorld(t, 1).bootstrap().run().expect(ready, 0, false)
	newWorld(t, 0).run().bootstrap().run().expect(ready, 0, false)

	// The volume with the data may be the last to be heard from.
	w := newWorld(t, 0).bootstrap()
	w.members[1].process.Data.Loading = true
	w.members[0].missing = admin.Refused.Errorf("not yet")
	w.run()
	w.members[1].process.Data = &admin.Data{Role: admin.Primary, Keys: 1}
	w.members[0].missing = nil
	w.run().expect(ready, 0, false)
}

func TestNoMemberGetsARoleBeforeItIsHeld(t *testing.T) {
	w := newWorld(t, 0).bootstrap()
	w.members[1].process.Standing, w.members[1].deaf = admin.Unassigned, true
	if w.run(); len(w.last.Errands) > 0 || w.members[0].loads > 0 {
		t.Errorf("the plan went ahead: %+v", w.last)
	}
}

func TestARestoreInPlaceIsDoneOnceAndOnlyIfItCanBe(t *testing.T) {
	w := newWorld(t, 1).run()
	history := w.cluster.Status.Archive.History
	w.members[0].missing = admin.Refused.Errorf("there is no such backup")
	w.restore("first").run().expect(stalled, 0, false)
	if !strings.Contains(w.last.Verdict.Message, "no such backup") || w.members[0].archive.History != history {
		t.Errorf("%+v, and the archive's order is %+v", w.last.Verdict, w.members[0].archive)
	}
	w.members[0].missing = nil
	w.run().expect(ready, 1, false)
	if w.members[0].archive.History == history {
		t.Error("the history goes on")
	}
	w.members[0].load, w.members[1].load = admin.LoadState{}, admin.LoadState{}
	w.applyAgain().run().expect(ready, 1, false)
	w.restore("second").run().expect(ready, 2, false)
}

func TestHalfALoadIsServedOnlyIfThatIsConfirmed(t *testing.T) {
	for _, w := range []*world{newWorld(t, 1).run().restore("first"), newWorld(t, 0).bootstrap()} {
		w.members[1].slow = true
		w.run().applyAgain().run().expect(reconciling, 1, true)
		w.cluster.Spec.Restore, w.cluster.Spec.Bootstrap = nil, nil
		w.run().expect(stalled, 1, true)
		w.applyAgain().run().expect(stalled, 1, true)
		w.cluster.Annotations = map[string]string{redkitev1.ConfirmAnnotation: redkitev1.ConfirmCutOver}
		w.run().expect(ready, 1, false)
	}
}

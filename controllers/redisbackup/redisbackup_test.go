package redisbackup

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/server/admin"
)

func TestWhenAScheduleIsDue(t *testing.T) {
	after := time.Date(2030, 7, 1, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct{ schedule, zone, want string }{
		{"30 2 * * *", "", "2030-07-02T02:30:00Z"},
		{" @daily\n", "Europe/Paris", "2030-07-01T22:00:00Z"},
		{"@every 6h", "", "2030-07-01T18:00:00Z"},
		{"0 0 30 2 *", "", "never comes"},
		{"0 30 2 * * *", "", "5 fields"},
		{"TZ=UTC", "", "timeZone"},
		{"@daily", "Mars/Olympus", "unknown time zone"},
	} {
		next, err := nextAfter(&redkitev1.RedisBackupScheduleSpec{Schedule: c.schedule, TimeZone: c.zone}, after)
		if got := next.Format(time.RFC3339); err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %s, %v", c.schedule, got, err)
		}
	}
}

// A model is a member of a cluster's one shard.
type model struct {
	mux     admin.Mux
	slots   []admin.SlotRange
	failure string
	uploads []int
	sealed  bool
	ignores string // an Op
}

func (m *model) Do(ctx context.Context, args ...string) ([]byte, error) {
	if args[1] == m.ignores {
		return nil, context.DeadlineExceeded
	}
	return m.mux.Serve(ctx, args[1], []byte(args[2]))
}

func newRun() (u *run, primary, replica *model) {
	u = &run{RedisBackup: &redkitev1.RedisBackup{}, cluster: &redkitev1.RedisCluster{}}
	u.cluster.Status.Durability, u.Status.Bucket = redkitev1.DurabilitySafe, &redkitev1.Bucket{}
	u.now, u.pod = metav1.Now(), func(string) (*corev1.Pod, error) { return &corev1.Pod{}, nil }
	primary, replica = new(model), new(model)
	for _, m := range []*model{primary, replica} {
		m.slots = []admin.SlotRange{{First: 0, Last: 16383}}
		admin.Describe.Handle(&m.mux, func(context.Context, admin.None) (admin.Process, error) {
			return admin.Process{Data: &admin.Data{Role: admin.Primary, Shard: &admin.Shard{Settings: admin.Settings{Clustered: true}, Slots: m.slots}}}, nil
		})
		admin.Snapshot.Handle(&m.mux, func(_ context.Context, order admin.SnapshotOrder) (admin.Upload, error) {
			if !order.Cancel {
				m.uploads = append(m.uploads, order.Attempt)
			}
			if m.failure != "" {
				return admin.Upload{Failure: m.failure}, nil
			}
			return admin.Upload{File: &admin.File{Slots: m.slots}}, nil
		})
		admin.SealBackup.Handle(&m.mux, func(context.Context, admin.SealOrder) (admin.None, error) {
			m.sealed = true
			return admin.None{}, nil
		})
	}
	u.servers = []server{{primary, "primary", 0, true, true}, {replica, "replica", 0, false, true}}
	return u, primary, replica
}

func (u *run) attempt(ctx context.Context) redkitev1.BackupPhase {
	u.begin(ctx)
	u.follow(ctx)
	return u.Status.Phase
}

func TestABackupTriesThePrimaryLastAndThenFails(t *testing.T) {
	u, primary, replica := newRun()
	primary.failure, replica.failure = "denied", "denied"
	phases := []redkitev1.BackupPhase{u.attempt(t.Context()), u.attempt(t.Context()), u.attempt(t.Context())}
	if !slices.Equal(phases, []redkitev1.BackupPhase{redkitev1.BackupPending, redkitev1.BackupPending, redkitev1.BackupFailed}) ||
		!slices.Equal(replica.uploads, []int{1, 2}) || !slices.Equal(primary.uploads, []int{3}) {
		t.Errorf("%q, with the attempts %d on the replica and %d on the primary", phases, replica.uploads, primary.uploads)
	}
}

func TestOnlyAMemberThatStopsInItsPodUsesUpAttempts(t *testing.T) {
	later := metav1.NewTime(time.Now().Add(time.Hour))
	for name, c := range map[string]struct {
		pod      metav1.ObjectMeta
		err      error
		attempts int32
	}{
		"crashed":     {attempts: maxFailures},
		"terminating": {pod: metav1.ObjectMeta{DeletionTimestamp: &later}, attempts: maxSparedAttempts + maxFailures},
		"made anew":   {pod: metav1.ObjectMeta{CreationTimestamp: later}, attempts: maxSparedAttempts + maxFailures},
		"gone":        {err: apierrors.NewNotFound(corev1.Resource("pods"), "replica"), attempts: maxSparedAttempts + maxFailures},
	} {
		u, _, _ := newRun()
		u.pod = func(string) (*corev1.Pod, error) { return &corev1.Pod{ObjectMeta: c.pod}, c.err }
		for all := u.servers; !finished(u.RedisBackup) && u.Status.Attempts < 100; u.servers = all {
			u.begin(t.Context())
			u.servers = nil
			u.follow(t.Context())
		}
		if u.Status.Phase != redkitev1.BackupFailed || u.Status.Attempts != c.attempts {
			t.Errorf("%s: %+v", name, u.Status)
		}
	}
}

func TestABackupOutlastsAReadyMemberThatNeverAnswers(t *testing.T) {
	for _, c := range []struct {
		primaryIgnores, replicaIgnores string
		want                           redkitev1.BackupPhase
	}{
		{"", admin.Snapshot.Name, redkitev1.BackupCompleted},
		{"", admin.SealBackup.Name, redkitev1.BackupCompleted},
		{admin.Snapshot.Name, admin.Snapshot.Name, redkitev1.BackupFailed},
		{admin.Describe.Name, "", redkitev1.BackupFailed},
	} {
		u, primary, replica := newRun()
		u.Status.Phase, primary.ignores, replica.ignores = redkitev1.BackupPending, c.primaryIgnores, c.replicaIgnores
		start := time.Now()
		for u.now.Time = start; !finished(u.RedisBackup) && u.now.Sub(start) < time.Hour; u.now.Time = u.now.Add(5 * time.Second) {
			u.step(t.Context())
		}
		if took := u.now.Sub(start); u.Status.Phase != c.want || took < 2*silencePatience || took > 4*silencePatience {
			t.Errorf("%+v: after %v the status is %+v", c, took, u.Status)
		}
	}
}

func TestAnAnswerEndsASilence(t *testing.T) {
	u, _, replica := newRun()
	u.begin(t.Context())
	admin.Snapshot.Handle(&replica.mux, func(context.Context, admin.SnapshotOrder) (admin.Upload, error) { return admin.Upload{}, nil })
	for _, replica.ignores = range []string{admin.Snapshot.Name, "", admin.Snapshot.Name} {
		u.now.Time = u.now.Add(time.Hour)
		u.step(t.Context())
	}
	if u.Status.Failures > 0 {
		t.Errorf("%+v", u.Status)
	}
}

func TestABackupDuringWhichSlotsMovedStartsAgain(t *testing.T) {
	u, primary, replica := newRun()
	u.begin(t.Context())
	primary.slots = []admin.SlotRange{{First: 0, Last: 99}} // and the replica has yet to hear of it
	if u.follow(t.Context()); u.Status.Phase != redkitev1.BackupPending || replica.sealed || u.Status.Failures > 0 {
		t.Fatalf("%+v", u.Status)
	}
	if replica.slots = primary.slots; u.attempt(t.Context()) != redkitev1.BackupCompleted || !replica.sealed {
		t.Errorf("%+v", u.Status)
	}
}

func TestTheMetricIsTheLastSuccess(t *testing.T) {
	backup := func(phase redkitev1.BackupPhase, at int64) redkitev1.RedisBackup {
		return redkitev1.RedisBackup{Status: redkitev1.RedisBackupStatus{Phase: phase, CompletionTime: new(metav1.Unix(at, 0))}}
	}
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(Collector(func(context.Context) ([]redkitev1.RedisBackup, error) {
		return []redkitev1.RedisBackup{backup(redkitev1.BackupCompleted, 20), backup(redkitev1.BackupCompleted, 10), backup(redkitev1.BackupFailed, 30)}, nil
	}))
	if got, err := registry.Gather(); err != nil || len(got) != 1 || len(got[0].Metric) != 1 || got[0].Metric[0].GetGauge().GetValue() != 20 {
		t.Errorf("got %v, %v", got, err)
	}
}

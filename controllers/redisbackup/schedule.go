package redisbackup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // the operator's image has no zone files

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/conditions"
	"redkite.dev/redkite/controllers/plan"
	"redkite.dev/redkite/controllers/transfer"
	"redkite.dev/redkite/server/admin"
)

const (
	keptFailures  = 3
	prunePatience = 5 * time.Minute
	// troubleRecheck is how soon to look again at what no watch reports.
	troubleRecheck = 15 * time.Second
)

// makerAnnotation has the UID of the schedule that made a RedisBackup, which tells that from a copy of it.
const makerAnnotation = "redkite.dev/schedule-uid"

type schedules struct{ tools }

// Reconcile makes the backup that is due, and applies the retention after each one that succeeds.
func (r *schedules) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	before := &redkitev1.RedisBackupSchedule{}
	if err := r.reader.Get(ctx, request.NamespacedName, before); err != nil || before.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	var made redkitev1.RedisBackupList
	if err := r.reader.List(ctx, &made, client.InNamespace(before.Namespace), client.MatchingLabels{redkitev1.ScheduleLabel: before.Name}); err != nil {
		return reconcile.Result{}, err
	}
	slices.SortFunc(made.Items, func(a, b redkitev1.RedisBackup) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), strings.Compare(b.Name, a.Name))
	})
	s := before.DeepCopy()
	s.Status.ObservedGeneration = s.Generation
	if good := newest(made.Items, completed); good != nil {
		s.Status.LastBackup, s.Status.LastSuccessTime = good.Name, good.Status.CompletionTime
	}
	verdict := r.advance(ctx, s, made.Items)
	trouble := r.tend(ctx, s, made.Items)
	conditions.SetVerdict(&s.Status.Conditions, s.Generation, verdict.Condition, verdict.Reason, verdict.Message)
	conditions.Set(&s.Status.Conditions, s.Generation, redkitev1.ConditionDegraded, trouble.Reason != redkitev1.ReasonHealthy, trouble.Reason, trouble.Message)

	var result reconcile.Result
	if next := s.Status.NextScheduleTime; next != nil && next.After(r.now()) {
		result.RequeueAfter = next.Sub(r.now())
	} else if next != nil {
		result.RequeueAfter = time.Second
	}
	if s.Status.NextScheduleTime == nil && !s.Spec.Suspend || trouble.Reason == redkitev1.ReasonNotPruned {
		result.RequeueAfter = min(cmp.Or(result.RequeueAfter, troubleRecheck), troubleRecheck)
	}
	if err := r.record(ctx, before, s); err != nil {
		return reconcile.Result{}, err
	}
	return result, nil
}

func completed(b *redkitev1.RedisBackup) bool { return b.Status.Phase == redkitev1.BackupCompleted }

func newest(made []redkitev1.RedisBackup, matches func(*redkitev1.RedisBackup) bool) *redkitev1.RedisBackup {
	for i := range made {
		if matches(&made[i]) {
			return &made[i]
		}
	}
	return nil
}

// nextAfter returns the first time after another that a spec names.
func nextAfter(spec *redkitev1.RedisBackupScheduleSpec, after time.Time) (time.Time, error) {
	if strings.Contains(spec.Schedule, "TZ=") {
		return after, errors.New("give the time zone in timeZone")
	}
	zone, err := time.LoadLocation(spec.TimeZone)
	if err != nil {
		return after, err
	}
	times, err := cron.ParseStandard(strings.TrimSpace(spec.Schedule))
	if err != nil {
		return after, err
	}
	next := times.Next(after.In(zone))
	if next.IsZero() {
		return after, errors.New("that day never comes")
	}
	return next.UTC(), nil
}

// advance makes one backup however many were missed, and none while another is under way.
func (r *schedules) advance(ctx context.Context, s *redkitev1.RedisBackupSchedule, made []redkitev1.RedisBackup) *plan.Verdict {
	s.Status.NextScheduleTime = nil
	due, err := nextAfter(&s.Spec, cmp.Or(s.Status.LastScheduleTime, &s.CreationTimestamp).Time)
	if err != nil {
		return plan.Stalled(redkitev1.ReasonInvalidSpec, "The schedule cannot be read: %v", err)
	} else if s.Spec.Immediate && s.Status.LastScheduleTime == nil {
		due = s.CreationTimestamp.UTC()
	}
	if s.Spec.Suspend {
		return ready(redkitev1.ReasonPaused, "No backup begins while it is suspended")
	}
	if cluster, _, verdict := r.target(ctx, s.Namespace, s.Spec.RedisBackupSpec); verdict != nil {
		return verdict
	} else if cluster.Spec.Sleep {
		return ready(redkitev1.ReasonPaused, "No backup begins while RedisCluster %s sleeps", cluster.Name)
	}
	if now := r.now().Truncate(time.Second); !due.After(now) {
		name := s.Name + "-" + due.Format(stampLayout)
		if open := newest(made, func(b *redkitev1.RedisBackup) bool { return !finished(b) && b.Name != name }); open != nil {
			return ready(redkitev1.ReasonScheduled, "The next backup waits for RedisBackup %s", open.Name)
		}
		backup := &redkitev1.RedisBackup{Spec: s.Spec.RedisBackupSpec}
		backup.Namespace, backup.Name, backup.Labels = s.Namespace, name, map[string]string{redkitev1.ScheduleLabel: s.Name}
		backup.Annotations = map[string]string{makerAnnotation: string(s.UID)}
		if err := client.IgnoreAlreadyExists(r.writer.Create(ctx, backup)); err != nil {
			return plan.Waiting(redkitev1.ReasonRetrying, "%v", err)
		}
		s.Status.LastScheduleTime = new(metav1.NewTime(now))
		if due, err = nextAfter(&s.Spec, now); err != nil {
			return plan.Stalled(redkitev1.ReasonInvalidSpec, "The schedule cannot be read: %v", err)
		}
	}
	s.Status.NextScheduleTime = new(metav1.NewTime(due))
	return ready(redkitev1.ReasonScheduled, "The next backup is at %s", due.Format(time.RFC3339))
}

// tend deletes what is no longer wanted, and returns what needs attention.
func (r *schedules) tend(ctx context.Context, s *redkitev1.RedisBackupSchedule, made []redkitev1.RedisBackup) plan.Finding {
	err := r.deleteAll(ctx, made, oldFailures(made))
	if good := newest(made, completed); err == nil && good != nil && s.Spec.Retention != nil && s.Status.PrunedAfter != good.Name {
		if err = r.prune(ctx, s, good, made); err == nil {
			s.Status.PrunedAfter = good.Name
		}
	}
	if err != nil {
		return plan.Finding{Reason: redkitev1.ReasonNotPruned, Message: "Old backups were not deleted: " + err.Error()}
	}
	stalled := func(b *redkitev1.RedisBackup) bool {
		return meta.IsStatusConditionTrue(b.Status.Conditions, redkitev1.ConditionStalled)
	}
	if last := newest(made, func(b *redkitev1.RedisBackup) bool { return completed(b) || stalled(b) }); last != nil && stalled(last) {
		cause := meta.FindStatusCondition(last.Status.Conditions, redkitev1.ConditionStalled).Message
		return plan.Finding{Reason: redkitev1.ReasonBackupFailed, Message: fmt.Sprintf("RedisBackup %s: %s", last.Name, cause)}
	}
	return plan.Finding{Reason: redkitev1.ReasonHealthy}
}

func oldFailures(made []redkitev1.RedisBackup) func(*redkitev1.RedisBackup) bool {
	failed := slices.DeleteFunc(slices.Clone(made), func(b redkitev1.RedisBackup) bool { return b.Status.Phase != redkitev1.BackupFailed })
	old := failed[min(len(failed), keptFailures):]
	return func(b *redkitev1.RedisBackup) bool {
		return slices.ContainsFunc(old, func(other redkitev1.RedisBackup) bool { return other.Name == b.Name })
	}
}

func (r *schedules) deleteAll(ctx context.Context, made []redkitev1.RedisBackup, unwanted func(*redkitev1.RedisBackup) bool) error {
	for i := range made {
		if b := &made[i]; unwanted(b) {
			if err := client.IgnoreNotFound(r.writer.Delete(ctx, b, client.Preconditions{UID: &b.UID})); err != nil {
				return err
			}
		}
	}
	return nil
}

// retention returns a schedule's limits, and those of the others that share the cluster's archive.
func (r *schedules) retention(ctx context.Context, s *redkitev1.RedisBackupSchedule, cluster string) (admin.PruneOrder, error) {
	maxAge := func(s *redkitev1.RedisBackupSchedule) time.Duration {
		return time.Duration(s.Spec.Retention.Days) * 24 * time.Hour
	}
	order := admin.PruneOrder{Schedule: s.Name, Keep: int(s.Spec.Retention.Count), MaxAge: maxAge(s)}
	var all redkitev1.RedisBackupScheduleList
	err := r.reader.List(ctx, &all, client.InNamespace(s.Namespace))
	for i := range all.Items {
		if other := &all.Items[i]; other.Name != s.Name && other.Spec.Cluster == cluster && other.Spec.Retention != nil {
			order.OthersMaxAge = max(order.OthersMaxAge, maxAge(other))
		}
	}
	return order, err
}

// prune works where the last good backup went, and then deletes the resources whose files are gone.
func (r *schedules) prune(ctx context.Context, s *redkitev1.RedisBackupSchedule, good *redkitev1.RedisBackup, made []redkitev1.RedisBackup) error {
	cluster, _, verdict := r.target(ctx, s.Namespace, good.Spec)
	if verdict != nil {
		return errors.New(verdict.Message)
	}
	order, err := r.retention(ctx, s, cluster.Name)
	if err != nil {
		return err
	}
	if order.Bucket, err = transfer.Reach(ctx, r.reader, s.Namespace, good.Status.Bucket, good.Status.Bucket.Directory(s.Namespace, cluster.Name)); err != nil {
		return err
	}
	servers, err := r.servers(ctx, cluster)
	if err != nil {
		return err
	}
	pruner, err := answering(ctx, servers)
	if err != nil {
		return err
	}
	patiently, cancel := context.WithTimeout(ctx, prunePatience)
	defer cancel()
	remaining, err := admin.PruneBackups.Call(patiently, pruner, order)
	if err != nil {
		return err
	}
	place := func(b *redkitev1.RedisBackup) string {
		return b.Status.Bucket.Endpoint + " " + b.Status.Bucket.URL(b.Namespace, b.Spec.Cluster)
	}
	return r.deleteAll(ctx, made, func(b *redkitev1.RedisBackup) bool {
		return completed(b) && place(b) == place(good) && !slices.Contains(remaining, b.Status.ID)
	})
}

package redisbackup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/conditions"
	"redkite.dev/redkite/controllers/plan"
	"redkite.dev/redkite/controllers/transfer"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/topology"
)

const (
	maxFailures = 3
	// maxSparedAttempts bounds those that do not count as failed, in case it is the upload that has pods evicted.
	maxSparedAttempts = 30
	// sealPatience bounds a server's check of the files and its writing of the manifest.
	sealPatience = time.Minute
	// silencePatience is how long a member may leave a backup's calls unanswered, though its pod is ready.
	silencePatience = 2 * time.Minute
	stampLayout     = "20060102-150405"
)

type backups struct{ tools }

func finished(b *redkitev1.RedisBackup) bool {
	return b.Status.Phase == redkitev1.BackupCompleted || b.Status.Phase == redkitev1.BackupFailed
}

// Reconcile takes a backup one step on.
func (r *backups) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	before := &redkitev1.RedisBackup{}
	if err := r.reader.Get(ctx, request.NamespacedName, before); err != nil || finished(before) || before.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	b := before.DeepCopy()
	if b.Status.ObservedGeneration = b.Generation; b.Status.Phase == "" {
		b.Status.Phase, b.Status.ID = redkitev1.BackupPending, b.CreationTimestamp.UTC().Format(stampLayout)+"-"+b.Name
	}
	verdict := r.advance(ctx, b)
	conditions.SetVerdict(&b.Status.Conditions, b.Generation, verdict.Condition, verdict.Reason, verdict.Message)
	if err := r.record(ctx, before, b); err != nil {
		return reconcile.Result{}, err
	}
	switch {
	case b.Status.Phase == redkitev1.BackupCompleted:
		r.events.Eventf(b, nil, corev1.EventTypeNormal, string(verdict.Reason), "Backup", "%s", verdict.Message)
	case b.Status.Phase == redkitev1.BackupFailed:
		r.events.Eventf(b, nil, corev1.EventTypeWarning, string(verdict.Reason), "Backup", "%.1000s", verdict.Message)
	case b.Status.Phase == redkitev1.BackupRunning && verdict.Condition == redkitev1.ConditionReconciling:
		return reconcile.Result{RequeueAfter: time.Second}, nil
	default:
		return reconcile.Result{RequeueAfter: 5 * time.Second}, nil
	}
	return reconcile.Result{}, nil
}

// A run is one look at a backup that is under way.
type run struct {
	*redkitev1.RedisBackup
	cluster *redkitev1.RedisCluster
	servers []server
	bucket  admin.Bucket
	now     metav1.Time
	silence error // why a member gave no answer in this step
	pod     func(name string) (*corev1.Pod, error)
}

func (r *backups) advance(ctx context.Context, b *redkitev1.RedisBackup) *plan.Verdict {
	if verdict := r.refuseCopy(ctx, b); verdict != nil {
		return verdict
	}
	cluster, bucket, verdict := r.target(ctx, b.Namespace, b.Spec)
	if verdict != nil {
		return verdict
	}
	if b.Status.Phase == redkitev1.BackupPending {
		b.Status.Bucket = bucket
	}
	u := &run{RedisBackup: b, cluster: cluster, now: metav1.NewTime(r.now())}
	u.pod = func(name string) (*corev1.Pod, error) {
		pod := &corev1.Pod{}
		return pod, r.reader.Get(ctx, client.ObjectKey{Namespace: b.Namespace, Name: name}, pod)
	}
	var err error
	if u.bucket, err = transfer.Reach(ctx, r.reader, b.Namespace, b.Status.Bucket, b.Status.Bucket.Directory(b.Namespace, cluster.Name)); err != nil {
		return plan.Stalled(redkitev1.ReasonBucketUnusable, "The bucket cannot be used: %v", err)
	}
	if u.servers, err = r.servers(ctx, cluster); err != nil {
		return plan.Waiting(redkitev1.ReasonRetrying, "%v", err)
	}
	return u.step(ctx)
}

// step fails an attempt that has met nothing but silence for too long, whichever call it is at.
func (u *run) step(ctx context.Context) (verdict *plan.Verdict) {
	if u.silence = nil; u.Status.Phase == redkitev1.BackupPending {
		verdict = u.begin(ctx)
	} else {
		verdict = u.follow(ctx)
	}
	switch since := u.Status.SilentSince; {
	case u.silence == nil:
		u.Status.SilentSince = nil
	case since == nil:
		u.Status.SilentSince = new(u.now)
	case u.now.Sub(since.Time) >= silencePatience:
		u.Status.SilentSince = nil
		return u.fail(ctx, fmt.Errorf("no answer for %v: %w", silencePatience, u.silence))
	}
	return verdict
}

// unanswered notes a call that is to be made again, and returns its error.
func (u *run) unanswered(pod string, err error) error {
	u.silence = fmt.Errorf("pod %s: %w", pod, err)
	return u.silence
}

// refuseCopy fails a schedule's backup that was put back with no status, as when a namespace is restored.
// Taken anew, such backups of a cluster that may be empty would push the real ones out of the retention.
func (r *backups) refuseCopy(ctx context.Context, b *redkitev1.RedisBackup) *plan.Verdict {
	maker, name := b.Annotations[makerAnnotation], b.Labels[redkitev1.ScheduleLabel]
	if maker == "" || name == "" || b.Status.Attempts > 0 {
		return nil
	}
	var s redkitev1.RedisBackupSchedule
	if err := r.reader.Get(ctx, client.ObjectKey{Namespace: b.Namespace, Name: name}, &s); client.IgnoreNotFound(err) != nil {
		return plan.Waiting(redkitev1.ReasonRetrying, "%v", err)
	} else if string(s.UID) == maker {
		return nil
	}
	b.Status.Phase, b.Status.ID, b.Status.CompletionTime = redkitev1.BackupFailed, "", new(metav1.NewTime(r.now()))
	return plan.Stalled(redkitev1.ReasonFailed, "It is not taken, since the schedule that made it is gone. If it is a copy, the files of the original are still in the bucket")
}

func slotsText(ranges []admin.SlotRange) string {
	slots := make(topology.Slots, len(ranges))
	for i, r := range ranges {
		slots[i] = topology.SlotRange(r)
	}
	return slots.String()
}

// survey asks each shard's primary how far it is and which slots it has.
func (u *run) survey(ctx context.Context) (shards []redkitev1.ShardBackup, err error) {
	switch status := &u.cluster.Status; {
	case status.Loading():
		return nil, errors.New("its data is being loaded")
	case status.Resharding != nil:
		return nil, errors.New("its slots are moving")
	case status.Durability == "":
		return nil, errors.New("it has not served yet")
	}
	for index := range max(u.cluster.Status.ShardCount, 1) {
		shard, err := u.surveyShard(ctx, index)
		if err != nil {
			return nil, err
		}
		shards = append(shards, shard)
	}
	return shards, nil
}

func (u *run) surveyShard(ctx context.Context, index int32) (shard redkitev1.ShardBackup, err error) {
	at := slices.IndexFunc(u.servers, func(s server) bool { return s.shard == int(index) && s.primary })
	if at < 0 {
		return shard, fmt.Errorf("shard %d has no primary", index)
	}
	primary := u.servers[at]
	process, err := admin.Describe.Call(ctx, primary, admin.None{})
	if err != nil {
		return shard, u.unanswered(primary.pod, err)
	} else if process.Data == nil || process.Data.Role != admin.Primary {
		return shard, fmt.Errorf("pod %s does not lead shard %d", primary.pod, index)
	}
	shard = redkitev1.ShardBackup{Index: index, Member: primary.pod, Offset: process.Data.Offset, Slots: topology.AllSlots().String()}
	if record := process.Data.Shard; record != nil && record.Clustered {
		shard.Slots = slotsText(record.Slots)
	}
	// Each failure moves on to another member, and the last try is the primary's.
	replicas := slices.DeleteFunc(slices.Clone(u.servers), func(s server) bool { return s.shard != int(index) || s.primary || !s.ready })
	if failures := int(u.Status.Failures); len(replicas) > 0 && failures < maxFailures-1 {
		shard.Member = replicas[failures%len(replicas)].pod
	}
	return shard, nil
}

// begin only records the attempt, so that no upload is ever made that the status does not know of.
func (u *run) begin(ctx context.Context) *plan.Verdict {
	shards, err := u.survey(ctx)
	if err != nil {
		return plan.Waiting(redkitev1.ReasonClusterBusy, "Waiting for RedisCluster %s: %v", u.cluster.Name, err)
	}
	s := &u.Status
	s.Phase, s.Attempts, s.StartTime, s.Shards, s.Bytes, s.Keys = redkitev1.BackupRunning, s.Attempts+1, &u.now, shards, 0, 0
	return plan.Waiting(redkitev1.ReasonUploading, "Starting")
}

func (u *run) server(pod string) *server {
	if at := slices.IndexFunc(u.servers, func(s server) bool { return s.pod == pod }); at >= 0 {
		return &u.servers[at]
	}
	return nil
}

func (u *run) order(shard redkitev1.ShardBackup) admin.SnapshotOrder {
	return admin.SnapshotOrder{Bucket: u.bucket, Backup: u.Status.ID, Shard: int(shard.Index), Attempt: int(u.Status.Attempts), Offset: shard.Offset}
}

func (u *run) follow(ctx context.Context) *plan.Verdict {
	manifest := admin.Manifest{Name: u.Status.ID, Schedule: u.Labels[redkitev1.ScheduleLabel]}
	var bytes, keys int64
	for i := range u.Status.Shards {
		shard := &u.Status.Shards[i]
		from := u.server(shard.Member)
		if from == nil {
			return u.failAt(ctx, shard.Member, fmt.Errorf("pod %s has stopped", shard.Member))
		}
		upload, err := admin.Snapshot.Call(ctx, from, u.order(*shard))
		if upload.Failure != "" {
			err = admin.Refused.Errorf("%s", upload.Failure)
		}
		if admin.Refused.Is(err) || admin.Unsupported.Is(err) || err != nil && !from.ready {
			return u.failAt(ctx, shard.Member, fmt.Errorf("pod %s: %w", shard.Member, err))
		} else if err != nil {
			return plan.Waiting(redkitev1.ReasonRetrying, "Waiting for %v", u.unanswered(shard.Member, err))
		}
		if shard.Bytes, shard.Done, bytes = upload.Bytes, upload.File != nil, bytes+upload.Bytes; shard.Done {
			manifest.Files, keys = append(manifest.Files, *upload.File), keys+upload.File.Keys
		}
	}
	if u.Status.Bytes, u.Status.Keys = bytes, keys; len(manifest.Files) < len(u.Status.Shards) {
		return plan.Waiting(redkitev1.ReasonUploading, "%d of %d shards are done, and %d MB uploaded", len(manifest.Files), len(u.Status.Shards), bytes>>20)
	}
	return u.seal(ctx, manifest)
}

// seal goes by the primaries' word before and after, since a replica learns of a move apart from its keys.
func (u *run) seal(ctx context.Context, manifest admin.Manifest) *plan.Verdict {
	now, err := u.survey(ctx)
	if err != nil {
		return plan.Waiting(redkitev1.ReasonClusterBusy, "Waiting for RedisCluster %s: %v", u.cluster.Name, err)
	}
	same := func(a, b redkitev1.ShardBackup) bool { return a.Slots == b.Slots }
	holds := func(a redkitev1.ShardBackup, file admin.File) bool { return a.Slots == slotsText(file.Slots) }
	if !slices.EqualFunc(now, u.Status.Shards, same) || !slices.EqualFunc(now, manifest.Files, holds) {
		u.Status.Phase = redkitev1.BackupPending
		return plan.Waiting(redkitev1.ReasonClusterBusy, "Slots moved during the backup, so it starts again")
	}
	patiently, cancel := context.WithTimeout(ctx, sealPatience)
	defer cancel()
	sealer := u.server(u.Status.Shards[0].Member)
	if _, err := admin.SealBackup.Call(patiently, sealer, admin.SealOrder{Bucket: u.bucket, Manifest: manifest}); admin.Refused.Is(err) {
		return u.fail(ctx, err)
	} else if err != nil {
		return plan.Waiting(redkitev1.ReasonRetrying, "Writing the manifest: %v", u.unanswered(sealer.pod, err))
	}
	return u.complete()
}

func (u *run) complete() *plan.Verdict {
	u.Status.Phase, u.Status.CompletionTime = redkitev1.BackupCompleted, &u.now
	return ready(redkitev1.ReasonCompleted, "The backup is at %s/backups/%s", u.Status.Bucket.URL(u.Namespace, u.cluster.Name), u.Status.ID)
}

func (u *run) sealed(ctx context.Context) bool {
	asked, err := answering(ctx, u.servers)
	if err == nil {
		_, err = admin.FindPoint.Call(ctx, asked, admin.RestoreSource{Bucket: u.bucket, Point: admin.Point{Backup: u.Status.ID}})
	}
	return err == nil
}

// failAt spares an attempt whose member's pod was deleted. A roll or a drain takes one member after another, and so
// would use up every attempt. A server that crashes in its pod counts.
func (u *run) failAt(ctx context.Context, member string, cause error) *plan.Verdict {
	pod, err := u.pod(member)
	if client.IgnoreNotFound(err) != nil {
		return plan.Waiting(redkitev1.ReasonRetrying, "%v", err)
	}
	deleted := err != nil || pod.DeletionTimestamp != nil || !pod.CreationTimestamp.Before(u.Status.StartTime)
	if !deleted || u.Status.Attempts > maxSparedAttempts {
		return u.fail(ctx, cause)
	}
	if u.cancelUploads(ctx); u.allDone() && u.sealed(ctx) {
		return u.complete()
	}
	u.Status.Phase = redkitev1.BackupPending
	return plan.Waiting(redkitev1.ReasonClusterBusy, "Pod %s was deleted during the backup, so it starts again", member)
}

func (u *run) allDone() bool {
	return !slices.ContainsFunc(u.Status.Shards, func(s redkitev1.ShardBackup) bool { return !s.Done })
}

func (u *run) cancelUploads(ctx context.Context) {
	for _, shard := range u.Status.Shards {
		from, order := u.server(shard.Member), u.order(shard)
		if order.Cancel = true; from == nil || !from.ready {
			continue
		}
		if _, err := admin.Snapshot.Call(ctx, from, order); err != nil {
			log.FromContext(ctx).Info("An upload that is no longer wanted will run to its end", "pod", shard.Member, "cause", err.Error())
		}
	}
}

// fail ends an attempt, and the backup if that was the last.
func (u *run) fail(ctx context.Context, cause error) *plan.Verdict {
	u.cancelUploads(ctx)
	// The manifest may have been written, and the status that said so lost.
	if (u.allDone() || u.Status.Failures == maxFailures-1) && u.sealed(ctx) {
		return u.complete()
	}
	if u.Status.Failures++; u.Status.Failures < maxFailures {
		u.Status.Phase = redkitev1.BackupPending
		return plan.Waiting(redkitev1.ReasonRetrying, "An attempt failed, and another follows: %v", cause)
	}
	u.Status.Phase, u.Status.CompletionTime = redkitev1.BackupFailed, &u.now
	return plan.Stalled(redkitev1.ReasonFailed, "%d attempts failed; the last: %v", maxFailures, cause)
}

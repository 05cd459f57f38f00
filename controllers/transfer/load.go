package transfer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/plan"
	"redkite.dev/redkite/server/admin"
)

// findPatience bounds a server's search of a bucket.
const findPatience = 30 * time.Second

func (l *load) waiting(format string, args ...any) *plan.Verdict {
	if l.from != nil {
		return plan.Waiting(redkitev1.ReasonImporting, format, args...)
	}
	return plan.Waiting(redkitev1.ReasonRestoring, format, args...)
}

func (l *load) stalled(cause error) *plan.Verdict {
	if l.from != nil {
		return plan.Stalled(redkitev1.ReasonLoadFailed, "Cannot import: %v", cause)
	}
	return plan.Stalled(redkitev1.ReasonLoadFailed, "Cannot restore: %v", cause)
}

// advance holds, loads and releases, as far as it can now.
func (p *pass) advance(ctx context.Context, l *load) *plan.Verdict {
	l.status.LagBytes = nil
	pending := l.status.Phase == redkitev1.LoadPending
	// A cluster that serves goes on doing so until it is known that the restore can be done.
	var holding error
	if l.id == bootstrapID || !pending {
		holding = p.hold(ctx, l)
	}
	if pending && !p.sound {
		return l.waiting("Waiting for every member before any data is loaded")
	}
	order, verdict := p.order(ctx, l)
	if verdict != nil {
		return verdict
	}
	if l.id != bootstrapID && pending {
		holding = p.hold(ctx, l)
	}
	if admin.Refused.Is(holding) {
		return l.stalled(holding)
	} else if holding != nil {
		return l.waiting("Turning clients away: %v", holding)
	}
	if saving := p.those(func(m *member) bool { return m.load.Stage == admin.Keeping }); len(saving) > 0 {
		return l.waiting("Pod %s is saving the data that is to be replaced", saving[0].Pod)
	}
	if pending {
		// The status says so first: a load that is withdrawn while Pending is taken to have changed nothing.
		l.status.Phase = redkitev1.LoadRunning
		return l.waiting("Starting to load the data")
	}
	return p.load(ctx, l, order)
}

func (p *pass) hold(ctx context.Context, l *load) error {
	order := admin.HoldOrder{ID: l.id, Readable: l.from != nil, Keep: l.id != bootstrapID}
	blankOnly := l.id == bootstrapID && l.status.Phase == redkitev1.LoadPending
	return each(ctx, p.those(func(m *member) bool { return !blankOnly || !m.Process.Data.Loading }), func(ctx context.Context, m *member) error {
		state, err := admin.Hold.Call(ctx, m, order)
		if err == nil {
			m.load = state
		}
		return err
	})
}

// order returns what is the same in every shard's order.
func (p *pass) order(ctx context.Context, l *load) (order admin.LoadOrder, _ *plan.Verdict) {
	order = admin.LoadOrder{ID: l.id, Clustered: p.cluster.Spec.EffectiveMode() == redkitev1.ModeCluster}
	var err error
	if l.from != nil {
		if order.Import, err = importSource(ctx, p.reader, p.cluster.Namespace, l.from); err != nil {
			return order, l.stalled(err)
		}
		order.CutOver, order.Force = l.from.CutOver, p.confirmed()
		return order, nil
	}
	if order.Restore, err = p.restoreSource(ctx, l.restore); errors.Is(err, errUnfinished) {
		return order, l.waiting("Waiting for RedisBackup %s", l.restore.BackupName)
	} else if err != nil {
		return order, l.stalled(err)
	}
	order.Restore.Clustered = order.Clustered
	if err := p.pin(ctx, l, order.Restore); admin.Refused.Is(err) {
		return order, l.stalled(err)
	} else if err != nil {
		return order, l.waiting("Looking through the bucket: %v", err)
	}
	return order, nil
}

var errUnfinished = errors.New("the backup is not finished")

func (p *pass) restoreSource(ctx context.Context, spec *redkitev1.RestoreSource) (*admin.RestoreSource, error) {
	source := &admin.RestoreSource{Files: spec.Files, Point: admin.Point{Backup: spec.BackupID, History: spec.History}}
	if spec.Time != nil {
		source.Point.Time = spec.Time.Time
	}
	bucket, namespace, name := spec.Bucket, p.cluster.Namespace, cmp.Or(spec.Cluster, p.cluster.Name)
	if before, after, found := strings.Cut(name, "/"); found {
		namespace, name = before, after
	}
	if spec.BackupName != "" {
		var backup redkitev1.RedisBackup
		switch err := p.reader.Get(ctx, client.ObjectKey{Namespace: p.cluster.Namespace, Name: spec.BackupName}, &backup); {
		case apierrors.IsNotFound(err):
			return nil, fmt.Errorf("there is no RedisBackup %s", spec.BackupName)
		case err != nil:
			return nil, err
		case backup.Status.Phase == redkitev1.BackupFailed:
			return nil, fmt.Errorf("RedisBackup %s has failed", spec.BackupName)
		case backup.Status.Phase != redkitev1.BackupCompleted:
			return nil, errUnfinished
		}
		bucket, name, source.Point.Backup = cmp.Or(bucket, backup.Status.Bucket), backup.Spec.Cluster, backup.Status.ID
	}
	if settings := p.cluster.Spec.Backup; bucket == nil && settings != nil {
		bucket = &settings.Bucket
	} else if bucket == nil {
		return nil, errors.New("it names no bucket, and the cluster has no backup.bucket")
	}
	if len(spec.Files) > 0 {
		namespace, name = "", ""
	}
	var err error
	source.Bucket, err = Reach(ctx, p.reader, p.cluster.Namespace, bucket, bucket.Directory(namespace, name))
	return source, err
}

// pin has a source name one state, the same for every shard and every try, until the spec names another.
func (p *pass) pin(ctx context.Context, l *load, source *admin.RestoreSource) error {
	encoded, err := json.Marshal(l.restore)
	if err != nil {
		return err
	}
	if digest := fmt.Sprintf("%.8x", sha256.Sum256(encoded)); l.status.Point == nil || l.status.Point.Source != digest {
		answering := p.those(func(*member) bool { return true })
		if len(answering) == 0 {
			return errors.New("no member answers")
		}
		ctx, cancel := context.WithTimeout(ctx, findPatience)
		defer cancel()
		point, err := admin.FindPoint.Call(ctx, answering[0], *source)
		if err != nil {
			return err
		}
		if l.status.Point = (&redkitev1.RestorePoint{Source: digest, BackupID: point.Backup, History: point.History}); !point.Time.IsZero() {
			l.status.Point.Time = &metav1.MicroTime{Time: point.Time}
		}
	}
	if source.Point = (admin.Point{Backup: l.status.Point.BackupID, History: l.status.Point.History}); l.status.Point.Time != nil {
		source.Point.Time = l.status.Point.Time.UTC()
	}
	return nil
}

func (p *pass) load(ctx context.Context, l *load, order admin.LoadOrder) *plan.Verdict {
	slots, err := p.primaries()
	if err != nil {
		return l.waiting("Waiting to load the data: %v", err)
	}
	primaries := slices.SortedFunc(maps.Keys(slots), func(a, b *member) int { return a.Shard - b.Shard })
	// A shard that cuts over stops following, so none does while the source is written for another, or another
	// lacks its copy. One that already has is told to follow again.
	if slices.ContainsFunc(primaries, func(m *member) bool { return !m.load.Quiet && m.load.Stage != admin.Loaded }) && !order.Force {
		order.CutOver = false
	}
	err = each(ctx, primaries, func(ctx context.Context, m *member) (err error) {
		order := order
		order.Slots = slots[m]
		m.load, err = admin.Load.Call(ctx, m, order)
		return err
	})
	if err != nil {
		return l.waiting("Waiting to load the data: %v", err)
	}
	if verdict := l.describe(primaries); verdict != nil {
		return verdict
	}
	// With Async, what is committed may still be on the primary alone.
	for _, primary := range primaries {
		behind := p.those(func(m *member) bool {
			return m.Shard == primary.Shard && m.Process.Data.Role == admin.Replica && m.load.Offset < primary.load.Offset
		})
		if len(behind) > 0 && p.cluster.Spec.EffectiveDurability() == redkitev1.DurabilityAsync {
			return l.waiting("Waiting for pod %s to have the data", behind[0].Pod)
		}
	}
	if err := release(ctx, p.those(func(m *member) bool { return m.heldFor(l.id) })); err != nil {
		return l.waiting("Letting clients in: %v", err)
	}
	complete(l.status)
	return nil
}

// describe puts the primaries' progress in the status, and returns nil if all have loaded.
func (l *load) describe(primaries []*member) *plan.Verdict {
	var bytes, total, lag int64
	var troubled *member
	stages := map[admin.Stage]int{}
	for _, m := range primaries {
		bytes, total, lag = bytes+m.load.Bytes, total+m.load.Total, lag+m.load.Lag
		if stages[m.load.Stage]++; troubled == nil && m.load.Failure != "" {
			troubled = m
		}
		l.status.ReplacedFile = cmp.Or(l.status.ReplacedFile, m.load.Kept)
	}
	if stages[admin.Loaded] == len(primaries) {
		return nil
	}
	l.status.Bytes, l.status.TotalBytes = 0, 0
	next := "Stop writing to the source, then set bootstrap.import.cutOver"
	if l.from != nil && l.from.CutOver {
		next = "Cutting over, once nothing is lacking and the source is no longer written to"
	}
	var verdict *plan.Verdict
	switch {
	case stages[admin.Loading]+stages[admin.Held] > 0:
		l.status.Phase, l.status.Bytes, l.status.TotalBytes = redkitev1.LoadRunning, bytes, total
		if troubled != nil {
			return l.stalled(fmt.Errorf("pod %s: %s", troubled.Pod, troubled.load.Failure))
		} else if total > 0 {
			return l.waiting("Loading the data: %d%% of %d MB", bytes*100/total, total>>20)
		}
		return l.waiting("Loading the data: %d MB so far", bytes>>20)
	case stages[admin.Copied] > 0:
		l.status.Phase = redkitev1.LoadCopied
		verdict = l.waiting("The source refuses PSYNC, so it was copied by SCAN and will be again at the cut-over. %s", next)
	case troubled != nil:
		l.status.Phase = redkitev1.LoadFollowing
		verdict = l.waiting("Following the source. %s", next)
	default:
		l.status.Phase, l.status.LagBytes = redkitev1.LoadFollowing, &lag
		verdict = l.waiting("Following the source, %d bytes behind. %s", lag, next)
	}
	if troubled != nil {
		verdict.Message += fmt.Sprintf(" (pod %s: %s)", troubled.Pod, troubled.load.Failure)
	}
	return verdict
}

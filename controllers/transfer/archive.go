package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/plan"
	"redkite.dev/redkite/server/admin"
)

// keepArchive repeats its order to every member, since one that has restarted has forgotten it.
func (p *pass) keepArchive(ctx context.Context) {
	order, err := p.archiveOrder(ctx)
	if err == nil {
		err = each(ctx, p.those(func(*member) bool { return true }), func(ctx context.Context, m *member) error {
			order := order
			order.Shard = m.Shard
			state, err := admin.Archive.Call(ctx, m, order)
			if _, answered := errors.AsType[*admin.Error](err); answered && order.Bucket != nil {
				return err
			} else if state.Failure != "" {
				return errors.New(state.Failure)
			}
			return nil // a member that is silent is the plan's to report
		})
	}
	for _, m := range p.members {
		if order.Bucket != nil && admin.Unsupported.Is(m.err) {
			err = cmp.Or(err, fmt.Errorf("pod %s: %w", m.Pod, m.err))
		}
	}
	if err != nil {
		p.Degraded = append(p.Degraded, plan.Finding{Reason: redkitev1.ReasonArchiveFailing, Message: "The journal is not being archived: " + err.Error()})
	}
}

func (p *pass) archiveOrder(ctx context.Context) (admin.ArchiveOrder, error) {
	settings, bootstrap, restore := p.cluster.Spec.Backup, p.Status.Bootstrap, p.Status.Restore
	if settings == nil || settings.Archive == nil || bootstrap != nil && !bootstrap.Over() || restore.Replacing() {
		p.Status.Archive = nil
		return admin.ArchiveOrder{}, nil
	}
	if p.Status.Archive == nil {
		// It is made only of what an earlier status has, so a status that fails to be written changes nothing.
		history := p.cluster.CreationTimestamp.UTC().Format("20060102T150405Z") + "-" + fmt.Sprintf("%.8s", p.cluster.UID)
		if restore != nil && restore.Phase == redkitev1.LoadCompleted {
			history += "-" + restore.ID
		}
		p.Status.Archive = &redkitev1.ArchiveStatus{History: history}
	}
	p.Status.Archive.Location = settings.Bucket.URL(p.cluster.Namespace, p.cluster.Name)
	bucket, err := Reach(ctx, p.reader, p.cluster.Namespace, &settings.Bucket, settings.Bucket.Directory(p.cluster.Namespace, p.cluster.Name))
	return admin.ArchiveOrder{Bucket: &bucket, History: p.Status.Archive.History, Interval: time.Duration(settings.Archive.IntervalSeconds) * time.Second}, err
}

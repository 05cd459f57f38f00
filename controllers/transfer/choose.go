package transfer

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/plan"
	"redkite.dev/redkite/server/admin"
)

// The ids by which members know loads.
const (
	bootstrapID   = "bootstrap"
	restorePrefix = "restore-"
)

// Why a load was skipped, where the members may yet turn out to have half of it from an earlier resource.
const (
	cameWithResource = "It was there before the cluster had served, and only an edit after that asks for a restore in place; bootstrap fills a new cluster"
	neverBegun       = "It was withdrawn before anything was loaded"
)

const (
	rememberedRestores = 256
	// clockSkew is how far the clock of whoever names a time may be ahead.
	clockSkew = time.Minute
)

// A load is a bootstrap or a restore in place that has yet to end.
type load struct {
	id      string
	status  *redkitev1.LoadStatus
	restore *redkitev1.RestoreSource
	from    *redkitev1.ImportSource
}

// advanceLoads returns nil if no load keeps the cluster from serving. silence is why a member gave no answer.
func (p *pass) advanceLoads(ctx context.Context, silence error) *plan.Verdict {
	l := p.chooseRestore()
	if bootstrap := p.chooseBootstrap(l); l == nil {
		l = bootstrap
	}
	if l == nil {
		return p.tidy(ctx)
	}
	var verdict *plan.Verdict
	if admin.Unsupported.Is(silence) {
		verdict = plan.Stalled(redkitev1.ReasonLoadFailed, "The data cannot be loaded: %v", silence)
	} else {
		verdict = p.advance(ctx, l)
	}
	// A member that is given a role before it is held could take a client's write.
	unheld := func(m *member) bool {
		return m.Process.Standing == admin.Unassigned && m.load.ID != l.id && !m.Process.Data.Loading && !m.Process.Data.Damaged
	}
	if l.id == bootstrapID && !l.status.Over() && slices.ContainsFunc(p.members, unheld) {
		p.Errands = nil
	}
	return verdict
}

func complete(status *redkitev1.LoadStatus) {
	*status = redkitev1.LoadStatus{ID: status.ID, Phase: redkitev1.LoadCompleted, Point: status.Point, ReplacedFile: status.ReplacedFile, CompletionTime: new(metav1.Now())}
}

func skip(status *redkitev1.LoadStatus, why string) {
	*status = redkitev1.LoadStatus{ID: status.ID, Phase: redkitev1.LoadSkipped, Message: why}
}

func (p *pass) chooseRestore() *load {
	spec, status := p.cluster.Spec.Restore, p.Status.Restore
	// A GitOps tool, or a revert, puts an earlier request back.
	if spec == nil || slices.Contains(p.Status.EarlierRestores, spec.ID) {
		switch {
		case status == nil:
		case status.Phase == redkitev1.LoadPending:
			skip(status, "It was withdrawn before anything was replaced")
		case spec != nil && status.Phase == redkitev1.LoadCompleted:
			status.Message = fmt.Sprintf("spec.restore is ignored, since its id, %s, was used before", spec.ID)
		}
		return nil
	}
	id := restorePrefix + spec.ID
	if status == nil || status.ID != spec.ID {
		status = p.newRestore(spec.ID)
	}
	switch held := p.some(func(m *member) bool { return m.heldFor(id) }); {
	case status.Phase == redkitev1.LoadCompleted:
	case p.some(func(m *member) bool { return m.released(id) }):
		if !status.Over() {
			complete(status)
		}
	case status.Message == cameWithResource && held:
		status.Phase, status.Message = redkitev1.LoadRunning, ""
	case status.Phase == redkitev1.LoadPending && spec.From.Time != nil && time.Until(spec.From.Time.Time) > clockSkew:
		// Or it would wait, and replace the data when the archive gets there.
		skip(status, fmt.Sprintf("Its time, %s, is yet to come: check the time zone, and ask again with another id", spec.From.Time.UTC().Format(time.RFC3339)))
	}
	if status.Over() {
		return nil
	}
	return &load{id: id, status: status, restore: &spec.From}
}

// newRestore makes a request the one that the status is about.
func (p *pass) newRestore(id string) *redkitev1.LoadStatus {
	last, status := p.Status.Restore, &redkitev1.LoadStatus{ID: id, Phase: redkitev1.LoadPending}
	forgotten := func(m *member) bool {
		known := p.statusOf(m.load.ID)
		return m.held() && (known == nil || known.Over() && !p.mayServe(known, m))
	}
	switch {
	// A resource that is made anew has what was last asked of its predecessor, whatever was edited while it slept.
	case p.cluster.Generation == 1 || p.cluster.Status.Durability == "":
		skip(status, cameWithResource)
	case last.Replacing() || p.Status.Bootstrap.Replacing() || p.some(forgotten):
		status.Phase = redkitev1.LoadRunning // the data is half replaced, so there is no way back
	}
	if last != nil && last.Over() {
		earlier := append(p.Status.EarlierRestores, last.ID)
		p.Status.EarlierRestores = earlier[max(0, len(earlier)-rememberedRestores):]
	}
	p.Status.Restore = status
	return status
}

func (p *pass) chooseBootstrap(restore *load) *load {
	spec := p.cluster.Spec.Bootstrap
	if spec != nil && p.Status.Bootstrap == nil {
		if p.Status.Bootstrap = (&redkitev1.LoadStatus{Phase: redkitev1.LoadPending}); p.cluster.Status.Durability != "" {
			skip(p.Status.Bootstrap, "The cluster had already served")
		}
		if p.some(func(m *member) bool { return m.heldFor(bootstrapID) }) {
			p.Status.Bootstrap = &redkitev1.LoadStatus{Phase: redkitev1.LoadPending}
		}
	}
	status := p.Status.Bootstrap
	if status == nil || status.Over() {
		return nil
	}
	if p.some(bootstrapping) && status.Phase == redkitev1.LoadPending {
		status.Phase = redkitev1.LoadRunning
	}
	pending := status.Phase == redkitev1.LoadPending
	switch {
	case p.some(func(m *member) bool { return m.released(bootstrapID) }):
		complete(status)
	case restore != nil:
		skip(status, "A restore in place took its place")
	case pending && spec == nil:
		skip(status, neverBegun)
	case pending && p.some(func(m *member) bool { return !m.heldFor(bootstrapID) && (hasData(m) || m.load.ID != "") }):
		skip(status, "A volume already holds data")
	case spec != nil:
		return &load{id: bootstrapID, status: status, restore: spec.Restore, from: spec.Import}
	}
	return nil
}

// bootstrapping goes by this: only a member with no key is ever held for a bootstrap that has not begun.
func bootstrapping(m *member) bool {
	return m.heldFor(bootstrapID) && m.Process.Data.Keys > 0 && m.Process.Data.Role != admin.Replica
}

func (m *member) held() bool { return m.load.ID != "" && m.heldFor(m.load.ID) }

func hasData(m *member) bool { return m.Process.Data.Keys > 0 || m.Process.Data.Damaged }

func (p *pass) confirmed() bool {
	value := p.cluster.Annotations[redkitev1.ConfirmAnnotation]
	return value != p.Status.SpentConfirmation && slices.Contains(strings.Fields(strings.ReplaceAll(value, ",", " ")), redkitev1.ConfirmCutOver)
}

// statusOf returns nil for a load that the status does not know.
func (p *pass) statusOf(id string) *redkitev1.LoadStatus {
	if restore := p.Status.Restore; restore != nil && id == restorePrefix+restore.ID {
		return restore
	} else if id == bootstrapID {
		return p.Status.Bootstrap
	}
	return nil
}

// tidy releases the members that are held for a load that is over, and reports one that never will be.
func (p *pass) tidy(ctx context.Context) *plan.Verdict {
	held := p.those((*member).held)
	for _, m := range held {
		status := p.statusOf(m.load.ID)
		switch {
		case status != nil && status.Over() && p.mayServe(status, m), p.some(func(other *member) bool { return other.released(m.load.ID) }):
		case p.confirmed():
			if status != nil {
				skip(status, "It was abandoned, and the cluster serves what it left")
			}
		default:
			return plan.Stalled(redkitev1.ReasonLoadAbandoned, "Pod %s has part of a load (%s) that the spec no longer asks for. Put that back, "+
				"or ask for a restore, or serve the data as it is with the annotation %s=%s (add \",again\" if it has that value already)",
				m.Pod, m.load.ID, redkitev1.ConfirmAnnotation, redkitev1.ConfirmCutOver)
		}
	}
	if len(held) == 0 && p.sound {
		for _, status := range []*redkitev1.LoadStatus{p.Status.Bootstrap, p.Status.Restore} {
			if status != nil && !status.Over() {
				skip(status, "It was withdrawn")
			}
		}
	}
	if err := release(ctx, held); err != nil {
		return plan.Waiting(redkitev1.ReasonRetrying, "Letting clients in: %v", err)
	}
	return nil
}

// mayServe is false for a member that has half of a load, though that is over.
func (p *pass) mayServe(status *redkitev1.LoadStatus, m *member) bool {
	if status.Message == cameWithResource || status.Message == neverBegun && bootstrapping(m) {
		return false
	}
	// A bootstrap may have given way to a restore which was then withdrawn.
	return status != p.Status.Bootstrap || status.Phase == redkitev1.LoadCompleted || p.Status.Restore == nil || p.Status.Restore.Phase == redkitev1.LoadCompleted
}

func release(ctx context.Context, members []*member) error {
	return each(ctx, members, func(ctx context.Context, m *member) (err error) {
		_, err = admin.Release.Call(ctx, m, admin.ReleaseOrder{ID: m.load.ID})
		return err
	})
}

package plan

import (
	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/grant"
)

// Package access brings TLS about. The plan only reports it, and makes no pod that would have to start without it.

func (p *planner) noteTLS() *Verdict {
	p.Status.TLS = grant.Status(p.internalSecret())
	if note := grant.Verdict(p.cluster, p.internalSecret()); note.Condition == redkitev1.ConditionDegraded {
		p.degrade(note.Reason, "%s", note.Message)
	}
	return nil
}

func (p *planner) awaitCertificate() *Verdict {
	if !grant.Awaited(p.cluster, p.internalSecret()) {
		return nil
	}
	return p.awaitTLS()
}

func (p *planner) awaitTLS() *Verdict {
	note := grant.Verdict(p.cluster, p.internalSecret())
	if note.Condition == "" || note.Condition == redkitev1.ConditionDegraded {
		return nil
	}
	return &Verdict{note.Condition, Finding{note.Reason, note.Message}}
}

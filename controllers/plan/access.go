package plan

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/grant"
	"redkite.dev/redkite/controllers/objects"
)

func (p *planner) keepServices() *Verdict {
	mode := cmp.Or(p.Status.Mode, p.target.mode)
	asked := p.cluster.Spec.Services
	p.keep(objects.Exposed(p.build.PrimaryService(mode == redkitev1.ModeCluster && p.target.shards > 1), asked.Primary))
	p.keep(objects.Exposed(p.build.ReplicasService(p.readersRole()), asked.Replicas))
	p.keep(p.build.HeadlessService())
	p.keepIf(p.build.Grouped, objects.Exposed(p.build.SentinelService(), asked.Sentinel))
	return nil
}

// readersRole is the primary's while no replica is in sync, so that readers work in every mode.
func (p *planner) readersRole() string {
	live := Find[*corev1.Service](p.seen.Objects, p.names.ReplicasService())
	unchanged := p.build.Grouped && !p.alone && p.group == nil && live != nil && live.Spec.Selector[redkitev1.RoleLabel] == redkitev1.RoleReplica
	if unchanged || find(p.members(p.size), func(n *node) bool { return p.counts(n) && n != p.primary(n.Set) }) != nil {
		return redkitev1.RoleReplica
	}
	return redkitev1.RolePrimary
}

func (p *planner) authSecret() *corev1.Secret {
	return Find[*corev1.Secret](p.seen.Objects, p.names.AuthSecret())
}

func (p *planner) internalSecret() *corev1.Secret {
	return Find[*corev1.Secret](p.seen.Objects, p.names.InternalSecret())
}

// authSecretIsUsers reports whether the user's own Secret has the name of the one that the operator
// would publish. That is a natural name to choose, so the operator then publishes none.
func (p *planner) authSecretIsUsers() bool {
	ref, live := p.cluster.Spec.Auth.SecretRef, p.authSecret()
	return ref != nil && ref.Name == p.names.AuthSecret() && (live == nil || !objects.Belongs(live, p.cluster.Name))
}

func (p *planner) keepSecrets() *Verdict {
	stored := objects.StoredPasswords(p.internalSecret())
	passwords := objects.Passwords{Operator: cmp.Or(stored.Operator, p.seen.Fresh.Operator), Member: cmp.Or(stored.Member, p.seen.Fresh.Member)}
	published := grant.PasswordIn(p.authSecret(), objects.AuthPasswordKey)

	if ref := p.cluster.Spec.Auth.SecretRef; ref == nil {
		passwords.Application = cmp.Or(published, stored.Application, p.seen.Fresh.Application)
	} else if passwords.Application = grant.PasswordIn(p.seen.UserSecret, ref.Key); passwords.Application == "" {
		missing := fmt.Sprintf("Secret %s, from spec.auth.secretRef, is missing or has nothing under the key %s", ref.Name, ref.Key)
		if stored.Application == "" {
			p.degrade(redkitev1.ReasonPasswordMissing, "%s", missing)
			return Stalled(redkitev1.ReasonPasswordMissing, "%s", missing)
		}
		p.degrade(redkitev1.ReasonPasswordMissing, "%s; the last password stays in force", missing)
		passwords.Application = stored.Application
	}

	p.filesChange = p.keep(p.build.InternalSecret(passwords))
	// The password is withdrawn only when every member has stopped asking for it.
	mayAsk := func(n *node) bool { return n.State == nil || n.State.Settings["requirepass-file"] != "" }
	stillAsked := p.cluster.Spec.Auth.Disabled && published != "" && find(p.members(p.size), mayAsk) != nil
	sentinels := 0
	if p.target.mode == redkitev1.ModeSentinel {
		sentinels = p.target.voters
	}
	if !p.authSecretIsUsers() && !stillAsked {
		auth := p.build.AuthSecret(passwords.Application, sentinels)
		grant.Advertise(auth.Data, p.internalSecret())
		p.keep(auth)
	}
	return nil
}

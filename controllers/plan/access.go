package plan

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
)

func (p *planner) keepServices() *Verdict {
	keep(p, p.build.PrimaryService(), p.seen.PrimaryService)
	keep(p, p.build.ReplicasService(), p.seen.ReplicasService)
	keep(p, p.build.HeadlessService(), p.seen.HeadlessService)
	p.Status.Host = p.build.Host()
	return nil
}

// authSecretIsUsers reports whether the user's own Secret has the name of the one that the operator
// would publish. That is a natural name to choose, so the operator then publishes none.
func (p *planner) authSecretIsUsers() bool {
	ref, live := p.cluster.Spec.Auth.SecretRef, p.seen.AuthSecret
	return ref != nil && ref.Name == objects.Names(p.cluster.Name).AuthSecret() && (live == nil || !objects.Belongs(live, p.cluster.Name))
}

func (p *planner) keepSecrets() *Verdict {
	stored := objects.StoredPasswords(p.seen.InternalSecret)
	passwords := objects.Passwords{Operator: cmp.Or(stored.Operator, p.seen.Fresh.Operator)}
	published := passwordIn(p.seen.AuthSecret, objects.AuthPasswordKey)

	if ref := p.cluster.Spec.Auth.SecretRef; ref == nil {
		passwords.Application = cmp.Or(published, stored.Application, p.seen.Fresh.Application)
	} else if passwords.Application = passwordIn(p.seen.UserSecret, ref.Key); passwords.Application == "" {
		missing := fmt.Sprintf("Secret %s, from spec.auth.secretRef, is missing or has nothing under the key %s", ref.Name, ref.Key)
		if stored.Application == "" {
			p.degrade(redkitev1.ReasonPasswordMissing, "%s", missing)
			return Stalled(redkitev1.ReasonPasswordMissing, "%s", missing)
		}
		p.degrade(redkitev1.ReasonPasswordMissing, "%s; the last password stays in force", missing)
		passwords.Application = stored.Application
	}

	p.passwordsChange = keep(p, p.build.InternalSecret(passwords), p.seen.InternalSecret)
	// The password is withdrawn only when the server has stopped asking for it.
	stillAsked := p.cluster.Spec.Auth.Disabled && published != "" && (p.seen.Server == nil || p.seen.Server.Settings["requirepass-file"] != "")
	if !p.authSecretIsUsers() && !stillAsked {
		keep(p, p.build.AuthSecret(passwords.Application), p.seen.AuthSecret)
	}
	return nil
}

// passwordIn leaves out what `echo` or an editor puts around a password.
func passwordIn(secret *corev1.Secret, key string) string {
	if secret == nil {
		return ""
	}
	return strings.TrimRight(strings.TrimPrefix(string(secret.Data[key]), "\uFEFF"), "\r\n")
}

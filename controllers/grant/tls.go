package grant

import (
	"slices"
	"time"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/certificates"
	"redkite.dev/redkite/server/admin"
)

var changing = Waiting(redkitev1.ReasonChangingTLS, "The members are taking a change of TLS, step by step")

func target(spec *redkitev1.TLS) admin.TLSStage {
	switch {
	case spec == nil:
		return admin.TLSOff
	case spec.Plaintext == redkitev1.PlaintextAllow:
		return admin.TLSInternal
	}
	return admin.TLSRequired
}

// meets allows for TLS that is only left on for the clients that still use it.
func meets(stage admin.TLSStage, spec *redkitev1.TLS) bool {
	return stage == target(spec) || spec == nil && stage == admin.TLSOffered
}

func shownIn(given admin.TLS) *certificates.Certificate {
	shown, err := certificates.Read(map[string][]byte{certificates.ChainKey: []byte(given.Certificate), certificates.PrivateKey: []byte(given.Key)})
	if err != nil {
		return nil
	}
	return shown
}

// bornSecure reports whether a cluster that has no file must never speak plain text: it has not served
// yet, or has done so by TLS.
func (in Input) bornSecure() bool {
	return in.Cluster.Spec.TLS != nil && (in.Cluster.Status.Image == "" || in.Cluster.Status.TLS != nil)
}

// secure takes TLS at most one step further.
func (in Input) secure() (next admin.TLS, authorities string) {
	next, authorities = in.Stored.TLS, in.Stored.Authorities
	wanted, goal := in.Certificate, target(in.Cluster.Spec.TLS)
	if wanted != nil {
		digest := admin.Digest(wanted.Leaf.Raw)
		alone := admin.TLS{Stage: next.Stage, Certificate: wanted.Chain, Key: wanted.Key, Trusted: []string{digest}}
		switch {
		case in.Stored.Digest == "" && in.bornSecure():
			alone.Stage = goal
			return alone, wanted.Authorities
		case next.Stage == admin.TLSOff && in.settled():
			alone.Stage = admin.TLSOffered
			return alone, wanted.Authorities
		case next.Stage == admin.TLSOff:
			return next, authorities
		// With no process running, none holds the old one; and it may have run out during a long sleep.
		case len(in.Reports) == 0 && next.Certificate != wanted.Chain:
			alone.Trusted = append(alone.Trusted, next.Trusted[:min(1, len(next.Trusted))]...)
			return alone, wanted.Authorities
		case !slices.Contains(next.Trusted, digest):
			next.Trusted = append(slices.Clone(next.Trusted), digest)
			return next, certificates.Union(wanted.Authorities, authorities)
		case !in.settled():
			return next, authorities
		case next.Certificate != wanted.Chain:
			next.Certificate, next.Key = wanted.Chain, wanted.Key
			return next, authorities
		}
		next, authorities = alone, wanted.Authorities
	}
	switch {
	case !in.settled() || next.Stage == admin.TLSOff:
	case next.Stage < goal && !in.draining():
		next.Stage++
	case next.Stage > max(goal, admin.TLSOffered):
		next.Stage--
	case goal == admin.TLSOff && in.absent(func(r Report) time.Duration { return r.SinceTLS }):
		return admin.TLS{}, ""
	}
	return next, authorities
}

func (in Input) absent(since func(Report) time.Duration) bool {
	return !slices.ContainsFunc(in.Reports, func(r Report) bool { return !r.Silent && since(r) < quiet })
}

// draining reports whether only clients without TLS keep it from being required.
func (in Input) draining() bool {
	spec := in.Cluster.Spec.TLS
	return in.Stored.TLS.Stage == admin.TLSInternal && target(spec) == admin.TLSRequired && spec.Plaintext != redkitev1.PlaintextRefuse &&
		!in.absent(func(r Report) time.Duration { return r.SincePlain })
}

func (in Input) noteOnTLS(next Record) Note {
	spec := in.Cluster.Spec.TLS
	switch {
	case in.Fault != (Note{}) && next.TLS.Stage == admin.TLSOff:
		return in.Fault
	case spec != nil && in.tooOld() != (Note{}):
		return in.tooOld()
	case in.draining():
		return Waiting(redkitev1.ReasonPlaintextClients, "TLS is on, and will be required once no client has connected without it for %s. "+
			"Move the clients to TLS, or set spec.tls.plaintext to Allow or Refuse", quiet)
	case !meets(next.TLS.Stage, spec), in.Stored.Digest != "" && next.TLS.Stage != in.Stored.TLS.Stage && next.TLS.Stage != admin.TLSOff,
		in.Stored.Note == changing && !in.settled():
		return changing
	case in.Fault != (Note{}):
		return degraded(in.Fault.Reason, "%s; the last certificate stays in force", in.Fault.Message)
	}
	return Note{}
}

package grant

import (
	"cmp"
	"slices"
	"time"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/certificates"
	"redkite.dev/redkite/server/admin"
)

const (
	// patience is how long a member that does not answer holds up a change. By then its kubelet has
	// refreshed the file unasked, or is down and will before the member starts.
	patience = 2 * time.Minute
	// quiet is how long a kind of client must have been absent before its way in is closed.
	quiet = 30 * time.Second
	// maxOldPasswords bounds the file when a password is replaced far more often than the overlap lasts.
	maxOldPasswords = 16
)

// Report is what a running data server or voter says.
type Report struct {
	Pod   string
	Voter bool
	// Silent is true if it did not answer. One that answers with no Digest cannot read an access-file.
	Silent bool
	admin.AccessReport
}

// Input is what was observed.
type Input struct {
	Cluster *redkitev1.RedisCluster
	Stored  Record
	// Password is the default user's.
	Password string
	// Users are the cluster's, oldest first.
	Users []User
	// Certificate is the one that the spec asks for. If there is none that will do, Fault says why.
	Certificate *certificates.Certificate
	Fault       Note
	Reports     []Report
	Now         time.Time
}

// Next returns the Record to store, and the state of each user. For a user whose state is what its status
// says already, and cannot be judged anew just now, the Note is zero.
func Next(in Input) (Record, []Note) {
	next := Record{Access: admin.Access{Passwords: in.rotate(in.Stored.Passwords, in.Password)}}
	var notes []Note
	next.Users, notes = in.users()
	next.TLS, next.Authorities = in.secure()
	if in.Stored.Digest != "" || next.TLS.Stage != admin.TLSOff || !in.bornSecure() {
		next.Digest = admin.Digest(Encode(next.Access))
	}
	switch {
	case next.Digest != in.Stored.Digest && in.Stored.Digest != "":
		next.Changed = in.Now.UTC().Truncate(time.Second)
	case len(in.behind()) > 0 && in.Stored.Digest != "":
		next.Changed = in.Stored.Changed
	}
	if next.Note = in.noteOnTLS(next); next.Note != (Note{}) {
		next.Generation = in.Cluster.Generation
	}
	return next, notes
}

// behind returns the members that are waited for.
func (in Input) behind() []Report {
	return slices.DeleteFunc(slices.Clone(in.Reports), func(r Report) bool {
		if r.Silent {
			return in.Now.Sub(in.Stored.Changed) > patience
		}
		return r.Digest == in.Stored.Digest || r.Digest == ""
	})
}

// tooOld names a member that cannot read an access-file, if there is one.
func (in Input) tooOld() Note {
	if i := slices.IndexFunc(in.Reports, func(r Report) bool { return !r.Silent && r.Digest == "" }); i >= 0 {
		return Stalled(redkitev1.ReasonImageTooOld, "Pod %s runs a release without users and TLS: move the cluster to a newer one, by spec.image or spec.updatePolicy", in.Reports[i].Pod)
	}
	return Note{}
}

// settled reports whether the stored file is in force wherever that can be known, and on some data server.
func (in Input) settled() bool {
	return in.Stored.Digest != "" && len(in.behind()) == 0 && in.tooOld() == Note{} &&
		slices.ContainsFunc(in.Reports, func(r Report) bool { return !r.Silent && !r.Voter })
}

// rotate puts a password first, and keeps those that it replaced for the overlap. An empty one changes nothing.
func (in Input) rotate(stored []admin.Password, password string) (passwords []admin.Password) {
	if password != "" {
		passwords = []admin.Password{{SHA256: admin.Digest([]byte(password))}}
	} else if len(stored) > 0 {
		passwords = []admin.Password{stored[0]}
	}
	for _, old := range stored {
		old.Replaced = cmp.Or(old.Replaced, in.Now.UTC().Truncate(time.Second))
		old.Until = old.Replaced.Add(in.Cluster.Spec.Auth.EffectiveOverlap())
		if old.SHA256 != passwords[0].SHA256 && old.Until.After(in.Now) && len(passwords) <= maxOldPasswords {
			passwords = append(passwords, old)
		}
	}
	return passwords
}

package grant

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/server/admin"
)

// maxUsersSize keeps the internal Secret well within the megabyte that Kubernetes allows.
const maxUsersSize = 640 << 10

// User is a RedisUser with its password. If that cannot be had, Fault says why.
type User struct {
	*redkitev1.RedisUser
	Password string
	Fault    Note
}

// Rules returns the rules in a spec's items, each by itself.
func Rules(user *redkitev1.RedisUser) []string {
	return strings.Fields(strings.Join(user.Spec.Rules, " "))
}

func (in Input) users() (entries []admin.User, notes []Note) {
	stored, room := map[string]admin.User{}, maxUsersSize
	// A name stays with the resource that has it, and so does its room, whatever another asks for.
	holders := map[string]string{}
	for _, entry := range in.Stored.Users {
		stored[entry.Owner] = entry
	}
	for _, user := range in.Users {
		if before, found := stored[string(user.UID)]; found && before.Name == user.Username() {
			holders[before.Name], room = user.Name, room-len(Encode(before))
		} else {
			delete(stored, string(user.UID))
		}
	}
	for _, user := range in.Users {
		before, had := stored[string(user.UID)]
		entry := admin.User{
			Name: user.Username(), Owner: string(user.UID),
			Passwords: in.rotate(before.Passwords, user.Password), Rules: Rules(user.RedisUser), Fallback: before.Fallback,
		}
		if !slices.Equal(entry.Rules, before.Rules) {
			entry.Fallback = user.Status.Rules
		}
		growth := len(Encode(entry))
		if had {
			growth -= len(Encode(before))
		}
		note := user.Fault
		switch holder := cmp.Or(holders[entry.Name], user.Name); {
		case holder != user.Name:
			note = Stalled(redkitev1.ReasonNameTaken, "RedisUser %s already has the username %q on this cluster", holder, entry.Name)
		case len(entry.Passwords) == 0:
		case growth > room:
			note = Stalled(redkitev1.ReasonRefused, "The rules of this cluster's users would pass %d KiB", maxUsersSize>>10)
			if had {
				entries = append(entries, before)
			}
		default:
			entries, holders[entry.Name], room = append(entries, entry), user.Name, room-growth
			if note == (Note{}) {
				note = in.judge(user, before, entry)
			}
		}
		notes = append(notes, note)
	}
	return entries, notes
}

func (in Input) judge(user User, before, entry admin.User) Note {
	// The end of an old password is no news to its user.
	newest := func(u admin.User) []byte {
		u.Passwords = u.Passwords[:min(1, len(u.Passwords))]
		return Encode(u)
	}
	changed := !bytes.Equal(newest(before), newest(entry))
	if tooOld := in.tooOld(); tooOld != (Note{}) {
		return tooOld
	}
	for _, report := range in.Reports {
		if cause := report.Refused[entry.Name]; cause != "" && !changed && report.Digest == in.Stored.Digest {
			if len(entry.Fallback) > 0 {
				cause += "; the rules in status.rules stay in force"
			}
			return Stalled(redkitev1.ReasonInvalidRules, "%s", cause)
		}
	}
	ready := meta.FindStatusCondition(user.Status.Conditions, redkitev1.ConditionReady)
	switch {
	case changed:
	case in.settled():
		return Ready(redkitev1.ReasonApplied, "Every member has the user; Secret %s says how to connect", user.SecretName())
	case ready != nil && ready.ObservedGeneration == user.Generation &&
		slices.Contains([]redkitev1.Reason{redkitev1.ReasonApplied, redkitev1.ReasonInvalidRules}, redkitev1.Reason(ready.Reason)):
		return Note{}
	}
	return Waiting(redkitev1.ReasonApplying, "Waiting for the members of %s to read the user", in.Cluster.Name)
}

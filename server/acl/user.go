package acl

import (
	"bytes"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"redkite.dev/redkite/server/glob"
)

// User is an account. A client keeps the pointer, and sees each change to its rules.
type User struct {
	rules atomic.Pointer[rules]
	name  string
	table *commandTable

	internal  bool
	oldLogins atomic.Int64
	deleted   atomic.Bool
}

// Name returns the user's name.
func (u *User) Name() string { return u.name }

// Deleted reports whether the user is gone. It is then denied everything.
func (u *User) Deleted() bool { return u.deleted.Load() }

// Enabled reports whether clients may log in as the user.
func (u *User) Enabled() bool { return u.rules.Load().enabled }

// NoPassword reports whether any password will do.
func (u *User) NoPassword() bool { return u.rules.Load().noPassword }

// Describe returns the user as ACL GETUSER shows it.
func (u *User) Describe() Description { return u.rules.Load().describe() }

// Rules returns rules that make an equal user from a new one.
func (u *User) Rules() []string { return u.rules.Load().list() }

// String returns the user's line in ACL LIST and in the ACL file.
func (u *User) String() string { return "user " + u.name + " " + strings.Join(u.Rules(), " ") }

func (u *User) accepts(password []byte) bool {
	r, hash, matches := u.rules.Load(), sha256.Sum256(password), 0
	for _, known := range r.passwords {
		matches |= subtle.ConstantTimeCompare(known[:], hash[:])
	}
	if matches == 1 && slices.Contains(r.old, hash) {
		u.oldLogins.Add(1)
	}
	return r.enabled && (r.noPassword || matches == 1)
}

// Free reports whether the user may run the command whatever its arguments.
// It is the fast path: only when it is false is there a Request to build and Check.
func (u *User) Free(command int) bool { return u.rules.Load().free[command] }

// Access is what a command does with a key's value. Zero, as for EXISTS, is met by any pattern.
type Access uint8

// The kinds of access.
const (
	ReadAccess  Access = 1 // reveals it
	WriteAccess Access = 2 // inserts, changes or deletes
	ReadWrite          = ReadAccess | WriteAccess
)

// Key is an argument that names a key.
type Key struct {
	Name   []byte
	Access Access
}

// Request is a command about to run.
type Request struct {
	Command  int
	Args     [][]byte // with the command's name first
	Keys     []Key
	Channels [][]byte // published or subscribed to
	Patterns bool     // Channels are patterns, which a rule has to spell exactly
}

// Reason is why something was denied. Of two selectors' reasons, the greater is reported.
type Reason uint8

// The reasons.
const (
	DeniedCommand Reason = iota
	DeniedKey
	DeniedAuth
	DeniedChannel
	DeniedCertificate
	reasons
)

func (r Reason) String() string {
	return [...]string{"command", "key", "auth", "channel", "tls-cert"}[r]
}

// Denial is a request or a login that was refused.
type Denial struct {
	Reason Reason
	User   string
	Object string // the command, key or channel
}

// Error is the reply after "NOPERM ". It does not name a key or a channel.
func (d *Denial) Error() string {
	if d.Reason == DeniedCommand {
		return d.Explain()
	}
	return "No permissions to access a " + d.Reason.String()
}

// Explain is the reply of ACL DRYRUN.
func (d *Denial) Explain() string {
	verb := "access"
	if d.Reason == DeniedCommand {
		verb = "run"
	}
	return fmt.Sprintf("User %s has no permissions to %s the '%s' %s", d.User, verb, d.Object, d.Reason)
}

// Check returns nil if one of the user's selectors allows the whole request.
func (u *User) Check(request *Request) *Denial {
	r := u.rules.Load()
	if r.free[request.Command] {
		return nil
	}
	reason, index := DeniedCommand, 0
	for _, s := range r.selectorsFor(request.Command) {
		if !s.allowsCommand(request.Command, request.Args) {
			continue
		}
		why, at := DeniedKey, slices.IndexFunc(request.Keys, s.deniesKey)
		if at < 0 {
			why, at = DeniedChannel, slices.IndexFunc(request.Channels, func(c []byte) bool { return !s.allowsChannel(c, request.Patterns) })
		}
		if at < 0 {
			return nil
		}
		if why > reason || why == reason && at > index {
			reason, index = why, at
		}
	}
	denial := &Denial{Reason: reason, User: u.name, Object: u.table.commands[request.Command].Name}
	switch reason {
	case DeniedKey:
		denial.Object = string(request.Keys[index].Name)
	case DeniedChannel:
		denial.Object = string(request.Channels[index])
	}
	return denial
}

// ReadsEveryKey reports whether the command may read keys that it does not name, as SORT BY does.
func (u *User) ReadsEveryKey(command int, args [][]byte) bool {
	return slices.ContainsFunc(u.rules.Load().selectorsFor(command), func(s *selector) bool {
		return s.allowsCommand(command, args) && (s.allKeys || slices.ContainsFunc(s.keys, func(k keyPattern) bool {
			return k.access&ReadAccess != 0 && string(k.pattern) == "*"
		}))
	})
}

// KeepsChannel reports whether a subscription that the user has may stay.
func (u *User) KeepsChannel(channel []byte, isPattern bool) bool {
	return slices.ContainsFunc(u.rules.Load().selectors, func(s *selector) bool { return s.allowsChannel(channel, isPattern) })
}

func (r *rules) selectorsFor(command int) []*selector {
	if r.reserved != nil && r.reserved[command] {
		return nil
	}
	return r.selectors
}

func (s *selector) allowsCommand(command int, args [][]byte) bool {
	return s.allowed[command] || len(args) > 1 && slices.ContainsFunc(s.firstArgs[command], func(arg string) bool {
		return bytes.EqualFold(args[1], []byte(arg))
	})
}

func (s *selector) checkPatterns() error {
	patterns := slices.Clone(s.channels)
	for _, k := range s.keys {
		patterns = append(patterns, k.pattern)
	}
	for _, pattern := range patterns {
		if err := glob.Check(pattern); err != nil {
			return refusal(err.Error())
		}
	}
	return nil
}

func (s *selector) deniesKey(key Key) bool {
	return !s.allKeys && !slices.ContainsFunc(s.keys, func(k keyPattern) bool {
		return k.access&key.Access == key.Access && glob.Match(k.pattern, key.Name)
	})
}

func (s *selector) allowsChannel(channel []byte, isPattern bool) bool {
	return s.allChannels || slices.ContainsFunc(s.channels, func(pattern []byte) bool {
		if isPattern {
			return bytes.Equal(pattern, channel)
		}
		return glob.Match(pattern, channel)
	})
}

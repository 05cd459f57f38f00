package acl

import (
	"slices"
	"strings"
)

// Passwords are SHA-256 hashes. A login with an Old one is counted.
type Passwords struct{ Current, Old []passwordHash }

func (p Passwords) all() []passwordHash { return slices.Concat(p.Current, p.Old) }

// Grant is a user that the server's manager declares.
type Grant struct {
	Name string
	// Owner tells the user from an earlier one of its name.
	Owner     string
	Passwords Passwords
	// Rules may speak only of commands, keys and channels. If they are refused, Fallback holds.
	Rules, Fallback []string
}

// SetGrants makes these the declared users, and removes those of the last call that are not among them.
// A user that stays keeps its clients. A fault in one harms no other, and is returned under its name.
//
// ofDefault, unless empty, takes the place of the earlier passwords that PinPasswords gave.
func (r *Registry) SetGrants(ofDefault Passwords, grants []Grant) (faults map[string]string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.grantedPasswords = ofDefault
	r.publish(r.defaultUser, r.defaultUser.rules.Load())

	faults, granted := map[string]string{}, map[string]string{}
	for _, grant := range grants {
		err := r.checkName(grant.Name)
		if grant.Name == DefaultName {
			err = refusal("The 'default' user cannot be declared")
		}
		if err != nil {
			faults[grant.Name] = err.Error()
			continue
		}
		next, err := r.dialect().permissions(grant.Rules)
		if err != nil {
			faults[grant.Name] = err.Error()
			if next, err = r.dialect().permissions(grant.Fallback); err != nil || len(grant.Fallback) == 0 {
				continue
			}
		}
		next.passwords, next.old = grant.Passwords.all(), grant.Passwords.Old
		if u := r.users[grant.Name]; u != nil && r.granted[grant.Name] != grant.Owner {
			r.remove(u)
		}
		r.put(grant.Name, next)
		granted[grant.Name] = grant.Owner
	}
	for name := range r.granted {
		if _, stays := granted[name]; !stays && r.users[name] != nil {
			r.remove(r.users[name])
		}
	}
	r.granted = granted
	return faults
}

var loginRules = []string{"on", "off", "nopass", "resetpass", "reset"}

// permissions returns an enabled user, with no password yet. No error repeats a password.
func (d dialect) permissions(list []string) (*rules, error) {
	for _, rule := range list {
		if slices.Contains(loginRules, strings.ToLower(rule)) || strings.IndexAny(rule, "><#!") == 0 {
			return nil, refusal("A rule may speak only of commands, keys and channels, and not of passwords or logging in")
		}
	}
	next, fault := d.edit(d.newRules(), list)
	if fault != nil {
		return nil, fault
	}
	next.enabled = true
	return next, nil
}

// pinnedPasswords are the default user's while a file gives them.
func (r *Registry) pinnedPasswords() Passwords {
	p := Passwords{Current: r.passwords[:1], Old: r.passwords[1:]}
	if granted := r.grantedPasswords; len(granted.Current) > 0 {
		p.Old = granted.Old
		if !slices.Contains(granted.all(), p.Current[0]) {
			return Passwords{Current: slices.Concat(p.Current, granted.Current), Old: p.Old}
		}
		return granted
	}
	return p
}

// OldLogins is how many times someone logged in as the user with a password that was replaced.
func (u *User) OldLogins() int64 { return u.oldLogins.Load() }

package acl

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
)

// DefaultName is the user that a client is until it logs in.
const DefaultName = "default"

// Registry holds a server's users.
type Registry struct {
	table       *commandTable
	defaultUser *User
	saving      sync.Mutex // so that an older list never replaces a newer one

	mu               sync.RWMutex
	users            map[string]*User
	allChannels      bool
	passwords        []passwordHash    // of the default user, from the settings
	pinned           bool              // those passwords hold whatever a rule says
	open             bool              // clients act as the default user without them
	internal         map[string]*User  // the operator's and the members' accounts, which are not among users
	granted          map[string]string // the users of the last SetGrants, with their owners
	grantedPasswords Passwords         // and the default user's
	reserved         []bool            // by command id, once there is an operator
}

// New returns a registry with only the default user, who needs no password and may do everything.
func New(commands []Command) *Registry {
	r := &Registry{table: newCommandTable(commands), internal: map[string]*User{}}
	r.defaultUser = r.newUser(DefaultName, r.defaultRules())
	r.users = map[string]*User{DefaultName: r.defaultUser}
	return r
}

func (r *Registry) dialect() dialect { return dialect{table: r.table, allChannels: r.allChannels} }

func (r *Registry) newUser(name string, rules *rules) *User {
	u := &User{name: name, table: r.table}
	r.publish(u, rules)
	return u
}

func (r *Registry) allPowerful() *rules {
	s := &selector{allKeys: true, allChannels: true}
	s.resetCommands(r.table, true)
	return &rules{enabled: true, selectors: []*selector{s}}
}

func (r *Registry) defaultRules() *rules { return r.allPowerful().withPasswords(r.passwords) }

// publish gives u a copy of next, with what the checks derive from it.
func (r *Registry) publish(u *User, next *rules) {
	if u == r.defaultUser && r.pinned {
		passwords := r.pinnedPasswords()
		next = next.withPasswords(passwords.all())
		next.old = passwords.Old
	}
	final := *next
	final.open = r.open && u == r.defaultUser
	if final.reserved = r.reserved; u.internal {
		final.reserved = nil
	}
	final.free = make([]bool, len(r.table.commands))
	for id, c := range r.table.commands {
		final.free[id] = c.Open || slices.ContainsFunc(final.selectorsFor(id), func(s *selector) bool {
			return s.allowed[id] && s.allKeys && (s.allChannels || c.Categories&PubSub == 0)
		})
	}
	u.rules.Store(&final)
}

// Default returns the default user, which always exists.
func (r *Registry) Default() *User { return r.defaultUser }

// User returns the named user, or nil. The operator's account is not one of them.
func (r *Registry) User(name string) *User {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.users[name]
}

// Users returns every user in the order of their names.
func (r *Registry) Users() []*User {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.SortedFunc(maps.Values(r.users), func(a, b *User) int { return strings.Compare(a.name, b.name) })
}

// Authenticate returns the user if it is enabled and has that password, or else nil.
func (r *Registry) Authenticate(name string, password []byte) *User {
	r.mu.RLock()
	u := cmp.Or(r.internal[name], r.users[name])
	r.mu.RUnlock()
	if u == nil || !u.accepts(password) {
		return nil
	}
	return u
}

// SetAllChannels says whether users and selectors start with every channel or with none.
func (r *Registry) SetAllChannels(all bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.allChannels = all
}

// RequirePassword replaces the default user's passwords; an empty one means that it needs none.
func (r *Registry) RequirePassword(password string) {
	var passwords []string
	if password != "" {
		passwords = []string{password}
	}
	r.setDefaultPasswords(passwords, false)
}

// PinPasswords replaces the default user's passwords with ones that no rule or ACL file changes.
func (r *Registry) PinPasswords(password string, others ...string) {
	r.setDefaultPasswords(append([]string{password}, others...), true)
}

func (r *Registry) setDefaultPasswords(passwords []string, pinned bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.passwords, r.pinned = hashAll(passwords), pinned
	r.publish(r.defaultUser, r.defaultUser.rules.Load().withPasswords(r.passwords))
}

func (r *Registry) checkName(name string) error {
	switch {
	case hasSpace(name):
		return refusal("Usernames can't contain spaces or null characters")
	case name == "":
		return refusal("Usernames can't be empty")
	case r.internal[name] != nil:
		return errInternal(name)
	}
	return nil
}

// SetUser applies rules to a user, which it makes if there is none.
func (r *Registry) SetUser(name string, rules ...string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.checkName(name); err != nil {
		return err
	}
	old := r.dialect().newRules()
	if u := r.users[name]; u != nil {
		old = u.rules.Load()
	}
	next, err := r.dialect().edit(old, rules)
	if err != nil {
		return err
	}
	// Files are not held to this, so that what was saved loads.
	for _, s := range next.selectors {
		if err := s.checkPatterns(); err != nil {
			return err
		}
	}
	r.put(name, next)
	return nil
}

func (r *Registry) put(name string, next *rules) {
	if u := r.users[name]; u != nil {
		r.publish(u, next)
	} else {
		r.users[name] = r.newUser(name, next)
	}
}

// Delete removes users, and returns how many of them existed.
func (r *Registry) Delete(names ...string) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Contains(names, DefaultName) {
		return 0, refusal("The 'default' user cannot be removed")
	}
	for _, name := range names {
		if r.internal[name] != nil {
			return 0, errInternal(name)
		}
	}
	before := len(r.users)
	for _, name := range names {
		if u := r.users[name]; u != nil {
			r.remove(u)
		}
	}
	return before - len(r.users), nil
}

func (r *Registry) remove(u *User) {
	delete(r.users, u.name)
	u.deleted.Store(true)
	r.publish(u, dialect{table: r.table}.newRules())
}

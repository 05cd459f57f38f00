package acl

import (
	"slices"
	"strings"
)

const (
	// OperatorName is the account of whoever manages the server.
	OperatorName = "redkite-operator"
	// MemberName is the account with which managed servers log in to each other.
	MemberName = "redkite-member"
)

// sharedAdminCommands are the commands of the admin category that change neither
// the topology, the users nor the settings. Every other one, present or future, is
// the operator's. CONFIG SET is here because its handler decides setting by setting.
var sharedAdminCommands = strings.Fields(`
	client hotkeys latency slowlog monitor role lastsave save bgsave bgrewriteaof psync sync replconf
	config|get config|set config|resetstat
	acl|dryrun acl|getuser acl|list acl|log acl|users
	cluster|count-failure-reports cluster|replicas cluster|slaves
	sentinel|ckquorum sentinel|get-master-addr-by-name sentinel|help sentinel|master sentinel|masters
	sentinel|myid sentinel|replicas sentinel|sentinels sentinel|slaves`)

// peerCommands are what one member asks of another. Once members have an account, no user has them.
var peerCommands = strings.Fields(`psync sync replconf`)

// memberCommands are all that the members' account may run.
var memberCommands = append(strings.Fields(`ping`), peerCommands...)

// discoveryCommands are all that a managed sentinel runs for anyone but the operator.
var discoveryCommands = strings.Fields(`
	ping info role command subscribe psubscribe unsubscribe punsubscribe acl|whoami
	client|getname client|id client|info client|setinfo client|setname
	sentinel|ckquorum sentinel|get-master-addr-by-name sentinel|help sentinel|master sentinel|masters
	sentinel|myid sentinel|replicas sentinel|sentinels sentinel|slaves`)

func (c Command) among(names []string) bool {
	parent, _, _ := strings.Cut(c.Name, "|")
	return slices.Contains(names, c.Name) || slices.Contains(names, parent)
}

// reserve takes commands from every user, whatever its rules say: a limit on the default user alone
// would not hold for the rest.
func (r *Registry) reserve(chosen func(Command) bool) {
	reserved := make([]bool, len(r.table.commands))
	for id, c := range r.table.commands {
		reserved[id] = chosen(c) || r.reserved != nil && r.reserved[id]
	}
	r.reserved = reserved
	for _, u := range r.users {
		r.publish(u, u.rules.Load())
	}
}

// SetOperator gives the operator's account its passwords. The first call makes the
// account, and reserves the commands that manage the server.
func (r *Registry) SetOperator(password string, others ...string) {
	r.setInternal(OperatorName, r.allPowerful(), append([]string{password}, others...), func(c Command) bool {
		return c.Categories&Admin != 0 && !c.among(sharedAdminCommands)
	})
}

// SetMember gives the members' account its passwords. The first call makes the account, and reserves
// the commands of replication, and the pause that would keep a member from logging in.
func (r *Registry) SetMember(password string, others ...string) {
	rights := r.allPowerful()
	for id, c := range r.table.commands {
		rights.selectors[0].allowed[id] = c.among(memberCommands)
	}
	r.setInternal(MemberName, rights, append([]string{password}, others...), func(c Command) bool {
		return c.among(peerCommands) || c.Name == "client|pause"
	})
}

func (r *Registry) setInternal(name string, rights *rules, passwords []string, reserved func(Command) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.internal[name] == nil {
		r.internal[name] = &User{name: name, table: r.table, internal: true}
		r.reserve(reserved)
	}
	r.publish(r.internal[name], rights.withPasswords(hashAll(passwords)))
}

// LimitToDiscovery leaves users only what it takes to find a primary through a sentinel. If open,
// clients need not log in for that, and still can.
func (r *Registry) LimitToDiscovery(open bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open = open
	r.reserve(func(c Command) bool { return !c.among(discoveryCommands) })
}

// Managed reports whether the server has an operator and u is neither it nor the members' account.
func (u *User) Managed() bool { return u.rules.Load().reserved != nil }

// Internal reports whether u is the operator's account or the members'. Only those may have the bus's secret.
func (u *User) Internal() bool { return u.internal }

// Open reports whether a client may act as the user without logging in.
func (u *User) Open() bool {
	r := u.rules.Load()
	return r.enabled && (r.noPassword || r.open)
}

func errInternal(name string) error {
	return refusal("The '" + name + "' user is set by " + strings.TrimPrefix(name, "redkite-") + "-pass-file and cannot be changed")
}

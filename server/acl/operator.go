package acl

import (
	"slices"
	"strings"
)

// OperatorName is the account of whoever manages the server.
const OperatorName = "redkite-operator"

const errOperator = refusal("The '" + OperatorName + "' user is set by operator-pass-file and cannot be changed")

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

func isReserved(c Command) bool {
	parent, _, _ := strings.Cut(c.Name, "|")
	return c.Categories&Admin != 0 && !slices.Contains(sharedAdminCommands, c.Name) && !slices.Contains(sharedAdminCommands, parent)
}

// SetOperator gives the operator's account its passwords. The first call makes the
// account, and takes the commands that manage the server from every other user,
// whatever its rules say: a limit on the default user alone would not hold for the rest.
func (r *Registry) SetOperator(password string, others ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.operator == nil {
		r.operator = &User{name: OperatorName, table: r.table}
		for _, c := range r.table.commands {
			r.reserved = append(r.reserved, isReserved(c))
		}
		for _, u := range r.users {
			r.publish(u, u.rules.Load())
		}
	}
	r.publish(r.operator, r.allPowerful().withPasswords(hashAll(append([]string{password}, others...))))
}

// Managed reports whether the server has an operator and u is someone else.
func (u *User) Managed() bool { return u.rules.Load().reserved != nil }

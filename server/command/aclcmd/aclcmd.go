// Package aclcmd is the ACL command, which shows and changes users.
//
// Users change under the exclusive lock, and before it is dropped every client
// whose user is gone, or may no longer hear one of its channels, is closed.
package aclcmd

import (
	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
)

const (
	anyTime  = command.NoScript | command.Loading | command.Stale
	admin    = anyTime | command.Admin
	allNodes = "request_policy:all_nodes response_policy:all_succeeded"
)

// Family returns ACL, and adds the counts of denials to INFO.
func Family(engine *command.Engine) command.Family {
	engine.Info.Add(info.Stats, func(_ *keyspace.Tx, s *info.Section) {
		s.Int64("acl_access_denied_auth", engine.ACLLog.Count(acl.DeniedAuth))
		s.Int64("acl_access_denied_cmd", engine.ACLLog.Count(acl.DeniedCommand))
		s.Int64("acl_access_denied_key", engine.ACLLog.Count(acl.DeniedKey))
		s.Int64("acl_access_denied_channel", engine.ACLLog.Count(acl.DeniedChannel))
		s.Int64("acl_access_denied_tls_cert", engine.ACLLog.Count(acl.DeniedCertificate))
	})
	return command.Family{Group: "server", Specs: []command.Spec{
		{Name: "acl", Arity: -2, Summary: "Manages users and what they may do.", Subcommands: subcommands()},
	}}
}

func subcommands() []command.Spec {
	return []command.Spec{
		{Name: "cat", Arity: -2, Flags: anyTime, Run: categories,
			Syntax: "[category]", Summary: "Lists the categories, or the commands in one."},
		{Name: "deluser", Arity: -3, Flags: admin | command.Exclusive, Tips: allNodes, Run: deleteUsers,
			Syntax: "username [username ...]", Summary: "Deletes users, and closes their connections."},
		{Name: "dryrun", Arity: -4, Flags: admin, Run: dryRun,
			Syntax: "username command [arg ...]", Summary: "Says whether a user may run a command, without running it."},
		{Name: "genpass", Arity: -2, Flags: anyTime, Run: generatePassword,
			Syntax: "[bits]", Summary: "Returns a random password, of 256 bits unless told otherwise."},
		{Name: "getuser", Arity: 3, Flags: admin, Run: getUser,
			Syntax: "username", Summary: "Describes a user."},
		{Name: "list", Arity: 2, Flags: admin, Run: list,
			Summary: "Returns each user as a line of an ACL file."},
		{Name: "load", Arity: 2, Flags: admin | command.Exclusive, Run: load,
			Summary: "Replaces the users with those of the ACL file."},
		{Name: "log", Arity: -2, Flags: admin, Run: showLog,
			Syntax: "[count|RESET]", Summary: "Lists recent denials, or forgets them."},
		{Name: "save", Arity: 2, Flags: admin, Tips: allNodes, Run: save,
			Summary: "Writes the users to the ACL file."},
		{Name: "setuser", Arity: -3, Flags: admin | command.Exclusive, Tips: allNodes, Run: setUser,
			Syntax: "username [rule ...]", Summary: "Applies rules to a user, making it if there is none."},
		{Name: "users", Arity: 2, Flags: admin, Run: userNames,
			Summary: "Lists the users' names."},
		{Name: "whoami", Arity: 2, Flags: anyTime, Run: whoAmI,
			Summary: "Returns the name of the connection's user."},
	}
}

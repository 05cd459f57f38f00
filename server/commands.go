package server

import (
	"slices"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/command/aclcmd"
	"redkite.dev/redkite/server/command/admincmd"
	"redkite.dev/redkite/server/command/bitmapcmd"
	"redkite.dev/redkite/server/command/bloomcmd"
	"redkite.dev/redkite/server/command/clustercmd"
	"redkite.dev/redkite/server/command/configcmd"
	"redkite.dev/redkite/server/command/conncmd"
	"redkite.dev/redkite/server/command/geocmd"
	"redkite.dev/redkite/server/command/hashcmd"
	"redkite.dev/redkite/server/command/hllcmd"
	"redkite.dev/redkite/server/command/keycmd"
	"redkite.dev/redkite/server/command/listcmd"
	"redkite.dev/redkite/server/command/persistcmd"
	"redkite.dev/redkite/server/command/pubsubcmd"
	"redkite.dev/redkite/server/command/replcmd"
	"redkite.dev/redkite/server/command/servercmd"
	"redkite.dev/redkite/server/command/setcmd"
	"redkite.dev/redkite/server/command/sortcmd"
	"redkite.dev/redkite/server/command/statscmd"
	"redkite.dev/redkite/server/command/streamcmd"
	"redkite.dev/redkite/server/command/stringcmd"
	"redkite.dev/redkite/server/command/tablecmd"
	"redkite.dev/redkite/server/command/zsetcmd"
	"redkite.dev/redkite/server/tracking"
)

// families lists every command that the server has.
func (s *Server) families() []command.Family {
	return append(slices.Concat(persistcmd.Families(s.store, s.replication), replcmd.Families(s.replication)),
		stringcmd.Family(),
		listcmd.Family(),
		streamcmd.Family(),
		bitmapcmd.Family(),
		hllcmd.Family(),
		zsetcmd.Family(),
		geocmd.Family(),
		bloomcmd.Family(),
		setcmd.Family(),
		hashcmd.Family(),
		sortcmd.Family(),
		keycmd.Family(),
		keycmd.Databases(),
		s.migrations.Family(),
		command.Transactions(),
		conncmd.Family(tracking.New(s.engine)),
		pubsubcmd.Family(s.cluster.Relay().Forward),
		clustercmd.Family(
			s.formation.Subcommands(),
			s.group.Mover().Subcommands(),
			clustercmd.Describing(s.engine, s.cluster, func() int64 { return s.replication.Status().Offset }),
		),
		tablecmd.Family(),
		statscmd.Family(s.engine, s.reporter),
		aclcmd.Family(s.engine),
		admincmd.Family(&s.admin),
		configcmd.Family(),
		servercmd.Family(s),
		s.scripting.Family(),
	)
}

package server

import (
	"redkite.dev/redkite/server/backup"
	"redkite.dev/redkite/server/bootstrap"
	"redkite.dev/redkite/server/vfs"
)

// serveBackups adds the Ops of backups, restores and imports, and returns what ends their work.
func (s *Server) serveBackups() (stop func(), err error) {
	parts := backup.Parts{Engine: s.engine, Store: s.store, Replication: s.replication, Functions: s.scripting, Log: s.log}
	loads, err := bootstrap.New(parts, vfs.OS{}, &s.admin)
	if err != nil {
		return nil, err
	}
	backups := backup.New(parts, &s.admin)
	return func() {
		loads.Close()
		backups.Close()
	}, nil
}

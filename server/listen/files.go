package listen

import (
	"syscall"

	"redkite.dev/redkite/server/socket"
)

// reservedFiles are kept from clients, so that the log, snapshots and links to peers can always be opened.
const reservedFiles = 32

// tooFewFiles turns a client away if it took one of the last descriptors. The lowest free one is always given first.
func (s *Sockets) tooFewFiles(client *socket.Socket) bool {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil || uint64(client.FD())+reservedFiles < limit.Cur {
		return false
	}
	s.shortOfFiles.Do(func() {
		s.log.Warn("refusing clients before maxclients, since the limit on open files is lower; raise it with ulimit -n", "limit", limit.Cur)
	})
	_, _ = client.Write([]byte("-ERR max number of clients reached\r\n")) // It is closed either way.
	client.Close()
	return true
}

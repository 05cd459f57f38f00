package listen

import (
	"math"
	"syscall"

	"redkite.dev/redkite/server/socket"
)

const (
	// reservedFiles are kept from clients, so that the log, snapshots and links to peers can always be opened.
	reservedFiles = 32
	// SpareConnections is how many of the last connections a managed server keeps for the operator and the members.
	SpareConnections = 32
)

// ConnectionsLeft returns for how many clients, with this one, there are descriptors. The lowest free one is always given first.
func ConnectionsLeft(client *socket.Socket) int {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return math.MaxInt
	}
	return int(min(limit.Cur, math.MaxInt32)) - reservedFiles - client.FD()
}

// tooFewFiles turns a client away if it took one of the reserved descriptors.
func (s *Sockets) tooFewFiles(client *socket.Socket) bool {
	left := ConnectionsLeft(client)
	if left <= SpareConnections {
		s.shortOfFiles.Do(func() {
			s.log.Warn("clients are near the limit on open files, and may be refused before maxclients; raise it with ulimit -n")
		})
	}
	if left > 0 {
		return false
	}
	_, _ = client.Write([]byte("-ERR max number of clients reached\r\n")) // It is closed either way.
	client.Close()
	return true
}

package servers

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Ports come from below the kernel's ephemeral range, so that no outgoing connection takes one while its server
// restarts. The same holds for a cluster's bus port, which is busOffset higher.
const (
	firstPort = 11_000
	portCount = 10_000
	busOffset = 10_000
)

// claims holds a UDP socket for each port handed out: it tells other test processes that the number is taken, even
// while nothing listens there, and ends with this process.
var claims struct {
	sync.Mutex
	sockets []net.PacketConn
}

// FreePort returns a loopback port that is free, as is its cluster bus port, and that no other test will be given.
func FreePort() (int, error) {
	for range 100 {
		port := firstPort + rand.IntN(portCount)
		claim, err := net.ListenPacket("udp", loopback(port))
		if err != nil {
			continue
		}
		if isFree(port) && isFree(port+busOffset) {
			claims.Lock()
			defer claims.Unlock()
			claims.sockets = append(claims.sockets, claim)
			return port, nil
		}
		claim.Close()
	}
	return 0, errors.New("no free loopback port")
}

func isFree(port int) bool {
	listener, err := net.Listen("tcp", loopback(port))
	return err == nil && listener.Close() == nil
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

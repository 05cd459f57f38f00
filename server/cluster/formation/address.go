package formation

import (
	"cmp"
	"context"
	"net"
	"strconv"
	"strings"

	"redkite.dev/redkite/server/cluster"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/dial"
)

// addressAt returns where other nodes are to reach one that is on a host, unless it announces otherwise.
func addressAt(s *config.Settings, host string) string {
	card := cluster.Card(s)
	if dial.OwnPort(s) == s.TLSPort {
		card.Port = card.TLSPort
	}
	return net.JoinHostPort(cmp.Or(card.IP, host), strconv.Itoa(card.Port))
}

// localHost returns an address at which the server can reach itself.
func localHost(s *config.Settings) string {
	host := "*"
	if len(s.Bind) > 0 {
		host = strings.TrimPrefix(s.Bind[0], "-")
	}
	switch host {
	case "*", "0.0.0.0":
		return "127.0.0.1"
	case "::*", "::":
		return "::1"
	}
	return host
}

func (n *Node) ownAddress() string {
	if address := n.address.Load(); address != nil {
		return *address
	}
	return ""
}

// Dial returns what the group is to dial with. A node's member reaches its voter directly, since an address
// that is announced may not work from the inside.
func (n *Node) Dial(outward dial.Func) dial.Func {
	n.dial = func(ctx context.Context, address string) (net.Conn, error) {
		if s := n.settings(); address == n.ownAddress() {
			address = net.JoinHostPort(localHost(s), strconv.Itoa(dial.OwnPort(s)))
		}
		return outward(ctx, address)
	}
	return n.dial
}

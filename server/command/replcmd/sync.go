package replcmd

import (
	"bytes"
	"slices"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/replication"
	"redkite.dev/redkite/server/resp"
)

var errFromPrimary = resp.Error("ERR a primary cannot be its replica's replica on the same link")

func (h handlers) sync(c *command.Call) error {
	if c.Session.Role != command.Client {
		return errFromPrimary
	}
	return h.node.Attach(c, replication.Request{})
}

func (h handlers) psync(c *command.Call) error {
	if c.Session.Role != command.Client {
		return errFromPrimary
	}
	id := string(c.Args[1])
	if len(c.Args) > 3 && c.Is(3, "FAILOVER") {
		if err := h.node.TakeOver(c.Tx, id); err != nil {
			return err
		}
	}
	next, err := c.Int(2)
	if err != nil {
		return err
	}
	if id == "" {
		id = "?"
	}
	return h.node.Attach(c, replication.Request{ID: id, Next: next})
}

// isHost keeps out of INFO and redis.conf what would not read back as one name.
func isHost(name []byte) bool {
	const longest = 255
	return len(name) > 0 && len(name) <= longest && !slices.ContainsFunc(name, func(b byte) bool { return b <= ' ' || b == ',' })
}

func (h handlers) replconf(c *command.Call) error {
	switch {
	case len(c.Args)%2 == 0:
		return command.ErrSyntax
	case len(c.Args) == 1:
	case c.Is(1, "GETACK"):
		if c.Session.Role == command.Primary {
			c.Later(h.node.AckSoon)
		}
		return nil
	case c.Is(1, "ACK"):
		return nil // A replica's own are read by its feed. Nobody gets a reply to either.
	}
	for arg := 1; arg < len(c.Args); arg += 2 {
		if err := describe(c, arg, h.node.Offer(c.Session)); err != nil {
			return err
		}
	}
	c.Reply.OK()
	return nil
}

func describe(c *command.Call, arg int, offer *replication.Offer) error {
	switch value := arg + 1; {
	case c.Is(arg, "listening-port"):
		port, err := c.Int(value)
		offer.Port = int(port)
		return err
	case c.Is(arg, "ip-address"):
		if !isHost(c.Args[value]) {
			return resp.Error("ERR REPLCONF ip-address provided by replica instance is not a host name or an address")
		}
		offer.Host = string(c.Args[value])
	case c.Is(arg, "capa"):
		offer.Marked = offer.Marked || c.Is(value, "eof")
		offer.Renames = offer.Renames || c.Is(value, "psync2")
		offer.Redkite = offer.Redkite || c.Is(value, "redkite")
	case c.Is(arg, replication.ClaimOption):
		var err error
		offer.Claim, err = replication.ParseClaim(string(c.Args[value]))
		return err
	case c.Is(arg, "version"):
		offer.Valkey = true
	case c.Is(arg, "rdb-only"):
		if _, err := c.Int(value); err != nil {
			return err
		}
		only, err := c.IntIn(value, 0, 1, "ERR value is out of range, value must between 0 and 1")
		offer.SnapshotOnly = only == 1
		return err
	case c.Is(arg, "rdb-filter-only"):
		parts := bytes.Fields(c.Args[value])
		if at := slices.IndexFunc(parts, func(part []byte) bool { return !command.Is(part, "functions") }); at >= 0 {
			return resp.Errorf("ERR Unsupported rdb-filter-only option: %s", command.Excerpt(parts[at], 128))
		}
		offer.NoKeys, offer.NoFunctions = true, len(parts) == 0
	default:
		return resp.Errorf("ERR Unrecognized REPLCONF option: %s", command.Excerpt(c.Args[arg], 128))
	}
	return nil
}

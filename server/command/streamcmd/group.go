package streamcmd

import (
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types/stream"
)

const errNoStream resp.Error = "ERR The XGROUP subcommand requires the key to exist. " +
	"Note that for CREATE you may want to use the MKSTREAM option to create an empty stream automatically."

// placement is the arguments of XGROUP CREATE and XGROUP SETID.
type placement struct {
	makeStream  bool
	entriesRead int64
}

func parsePlacement(c *command.Call, creating bool) (p placement, err error) {
	p.entriesRead = stream.Unknown
	for arg := 5; arg < len(c.Args) && err == nil; arg++ {
		switch {
		case creating && c.Is(arg, "MKSTREAM"):
			p.makeStream = true
		case c.IsOption(arg, "ENTRIESREAD", 1):
			arg++
			if p.entriesRead, err = c.Int(arg); p.entriesRead < stream.Unknown {
				err = resp.Error("ERR value for ENTRIESREAD must be positive or -1")
			}
		default:
			err = c.BadSubcommandSyntax()
		}
	}
	return p, err
}

// readIn returns the count for a group that moves. The journal's is taken as it is, since reading can pass the limit.
func (p placement) readIn(c *command.Call, s *stream.Stream) int64 {
	if c.Tx.Replaying() {
		return p.entriesRead
	}
	return min(p.entriesRead, s.EntriesAdded)
}

// subjectGroup finds the group that a subcommand names, in a stream that has to exist.
func subjectGroup(c *command.Call, mustExist bool) (group, error) {
	g, err := findGroup(c, write, 2, 3)
	switch {
	case err != nil:
	case g.stream == nil:
		err = errNoStream
	case g.Group == nil && mustExist:
		err = noGroupInKey(c)
	}
	return g, err
}

func createGroup(c *command.Call) error {
	p, err := parsePlacement(c, true)
	if err != nil {
		return err
	}
	g, err := findGroup(c, write, 2, 3)
	var id stream.ID
	switch {
	case err != nil:
	case g.stream == nil && !p.makeStream:
		err = errNoStream
	case len(c.Args) > 8:
		err = c.BadSubcommandSyntax()
	case !c.Is(4, "$"):
		id, err = parseID(c.Args[4], 0)
	case g.stream != nil:
		id = g.stream.LastID
	}
	switch {
	case err != nil:
		return err
	case g.Group != nil:
		return resp.Error("BUSYGROUP Consumer Group name already exists")
	case g.stream == nil:
		g.stream = create(c, 2)
		c.Tx.Signal(c.Key(2))
	}
	g.Group = g.stream.AddGroup(c.Args[3], id, min(p.entriesRead, g.stream.EntriesAdded))
	withIDs(c.Tx.Emit("XGROUP").Text("CREATE").Bytes(c.Args[2:4]...), id).Text("MKSTREAM").Text("ENTRIESREAD").Int(g.EntriesRead)
	g.touched("xgroup-create")
	c.Reply.OK()
	return nil
}

func setGroupID(c *command.Call) error {
	p, err := parsePlacement(c, false)
	if err != nil {
		return err
	}
	g, err := subjectGroup(c, true)
	if err != nil {
		return err
	} else if len(c.Args) > 7 {
		return c.BadSubcommandSyntax()
	}
	id := g.stream.LastID
	if !c.Is(4, "$") {
		if id, err = parseIDOrEnd(c.Args[4], 0); err != nil {
			return err
		}
	}
	g.LastID, g.EntriesRead = id, p.readIn(c, g.stream)
	g.emitPlace()
	g.touched("xgroup-setid")
	c.Reply.OK()
	return nil
}

func destroyGroup(c *command.Call) error {
	g, err := subjectGroup(c, false)
	if err != nil {
		return err
	}
	if g.Group != nil {
		g.stream.RemoveGroup(g.Group)
		c.EmitAsIs()
		g.touched("xgroup-destroy")
		g.wake()
	}
	c.Reply.Flag(g.Group != nil)
	return nil
}

func createConsumer(c *command.Call) error {
	g, err := subjectGroup(c, true)
	if err == nil {
		c.Reply.Flag(g.addConsumer(c.Args[4]) != nil)
	}
	return err
}

func deleteConsumer(c *command.Call) error {
	g, err := subjectGroup(c, true)
	if err != nil {
		return err
	}
	pending := 0
	if consumer := g.Consumer(c.Args[4]); consumer != nil {
		pending = consumer.PendingCount()
		g.RemoveConsumer(consumer)
		c.EmitAsIs()
		g.touched("xgroup-delconsumer")
	}
	c.Reply.Int(pending)
	return nil
}

package streamcmd

import (
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/stream"
)

// streamOf takes the result of a lookup, and gives nil for a missing key.
func streamOf(e keyspace.Entry, err error) (*stream.Stream, error) {
	if e == 0 {
		return nil, err
	}
	return stream.At(*e.Root()), nil
}

func read(c *command.Call, arg int) (*stream.Stream, error) {
	return streamOf(c.Read(arg, types.Stream))
}

func write(c *command.Call, arg int) (*stream.Stream, error) {
	return streamOf(c.Write(arg, types.Stream))
}

func create(c *command.Call, arg int) *stream.Stream {
	root := stream.New()
	*c.Tx.Create(c.Key(arg), types.Stream).Root() = root
	return stream.At(root)
}

// group is a consumer group with the call that works on it. Group is nil if there is no such group.
type group struct {
	*stream.Group
	c      *command.Call
	stream *stream.Stream
	keyArg int
}

func findGroup(c *command.Call, lookUp func(*command.Call, int) (*stream.Stream, error), keyArg, nameArg int) (g group, err error) {
	g = group{c: c, keyArg: keyArg}
	if g.stream, err = lookUp(c, keyArg); g.stream != nil {
		g.Group = g.stream.Group(c.Args[nameArg])
	}
	return g, err
}

// requireGroup finds the group that the first two arguments name.
func requireGroup(c *command.Call, lookUp func(*command.Call, int) (*stream.Stream, error)) (group, error) {
	g, err := findGroup(c, lookUp, 1, 2)
	if err == nil && g.Group == nil {
		err = noKeyOrGroup(c.Args[1], c.Args[2], "")
	}
	return g, err
}

func noKeyOrGroup(key, name []byte, where string) error {
	return resp.Errorf("NOGROUP No such key '%s' or consumer group '%s'%s", cString(key), cString(name), where)
}

// noGroupInKey is the error of the subcommands, whose key and group are their first two arguments.
func noGroupInKey(c *command.Call) error {
	return resp.Errorf("NOGROUP No such consumer group '%s' for key name '%s'", cString(c.Args[3]), cString(c.Args[2]))
}

// cString is an argument as Redis quotes it in an error.
func cString(arg []byte) string { return command.Excerpt(arg, len(arg)) }

func (g *group) key() []byte { return g.c.Args[g.keyArg] }

// touched counts a change to a group and publishes its event, if it has one.
func (g *group) touched(event string) {
	g.c.Tx.Count().Changes++
	if event != "" {
		g.c.Tx.Notify(g.c.Key(g.keyArg), config.EventStream, event)
	}
}

// wake has blocked readers look at the group again.
func (g *group) wake() { g.c.Tx.Wake(g.c.Key(g.keyArg)) }

// addConsumer returns nil if the name is taken.
func (g *group) addConsumer(name []byte) *stream.Consumer {
	consumer := g.AddConsumer(name, g.c.Tx.Now())
	if consumer != nil {
		g.c.Tx.Emit("XGROUP").Text("CREATECONSUMER").Bytes(g.key(), g.Name(), name)
		g.touched("xgroup-createconsumer")
	}
	return consumer
}

// meet returns the consumer that is asking for entries, who joins the group by doing so.
func (g *group) meet(name []byte) *stream.Consumer {
	consumer := g.Consumer(name)
	if consumer == nil {
		return g.addConsumer(name)
	}
	consumer.Seen = g.c.Tx.Now()
	return consumer
}

// emitPlace journals how far the group has read.
func (g *group) emitPlace() {
	withIDs(g.c.Tx.Emit("XGROUP").Text("SETID").Bytes(g.key(), g.Name()), g.LastID).Text("ENTRIESREAD").Int(g.EntriesRead)
}

// emitAcks journals that some IDs are no longer pending.
func (g *group) emitAcks(ids []stream.ID) {
	if len(ids) > 0 {
		withIDs(g.c.Tx.Emit("XACK").Bytes(g.key(), g.Name()), ids...)
		g.touched("")
	}
}

// ack acknowledges IDs, and returns how many were pending.
func (g *group) ack(ids []stream.ID) int {
	var room fewIDs
	acked := room[:0]
	for _, id := range ids {
		if g.Ack(id) {
			acked = append(acked, id)
		}
	}
	g.emitAcks(acked)
	return len(acked)
}

// ackEverywhere takes IDs off the pending list of every group of the stream in the first argument.
func ackEverywhere(c *command.Call, s *stream.Stream, ids ...stream.ID) {
	for each := range s.Groups {
		g := group{each, c, s, 1}
		g.ack(ids)
	}
}

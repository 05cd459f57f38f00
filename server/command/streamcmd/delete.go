package streamcmd

import (
	"math"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types/stream"
)

// What XDELEX and XACKDEL reply for each ID.
const (
	outcomeMissing = -1
	outcomeDeleted = 1
	outcomeAwaited = 2
)

func announceDeleted(c *command.Call, ids []stream.ID) {
	if len(ids) > 0 {
		withIDs(c.Tx.Emit("XDEL").Bytes(c.Args[1]), ids...)
		c.Tx.Changed(c.Key(1), config.EventStream, "xdel")
	}
}

func xdel(c *command.Call) error {
	s, err := write(c, 1)
	if err != nil {
		return err
	} else if s == nil {
		c.Reply.Int(0)
		return nil
	}
	var room fewIDs
	ids, err := parseIDs(c.Args[2:], &room)
	if err != nil {
		return err
	}
	deleted := ids[:0]
	for _, id := range ids {
		if s.Delete(id) {
			deleted = append(deleted, id)
		}
	}
	announceDeleted(c, deleted)
	c.Reply.Int(len(deleted))
	return nil
}

func xack(c *command.Call) error {
	g, err := findGroup(c, write, 1, 2)
	if err != nil {
		return err
	} else if g.Group == nil {
		c.Reply.Int(0)
		return nil
	}
	var room fewIDs
	ids, err := parseIDs(c.Args[3:], &room)
	if err == nil {
		c.Reply.Int(g.ack(ids))
	}
	return err
}

// countedIDs reads "IDS numids id ..." and returns the IDs unparsed.
func countedIDs(c *command.Call, arg int, most int64, notPositive, tooFew resp.Error) ([][]byte, error) {
	n, err := c.IntIn(arg+1, 1, most, notPositive)
	if err != nil {
		return nil, err
	}
	if rest := c.Args[arg+2:]; n <= int64(len(rest)) {
		return rest[:n], nil
	}
	return nil, tooFew
}

func parseDeletion(c *command.Call, arg int) (references stream.References, ids [][]byte, err error) {
	for chosen := false; arg < len(c.Args) && err == nil; arg++ {
		if option, ok := referenceOption(c, arg); ok && !chosen {
			references, chosen = option, true
		} else if c.IsOption(arg, "IDS", 1) {
			ids, err = countedIDs(c, arg, math.MaxInt64, "ERR Number of IDs must be a positive integer", "ERR The `numids` parameter must match the number of arguments")
			arg += 1 + len(ids)
		} else {
			err = command.ErrSyntax
		}
	}
	if err == nil && ids == nil {
		err = resp.Error("ERR IDS option is required")
	}
	return references, ids, err
}

func xdelex(c *command.Call) error {
	s, err := write(c, 1)
	if err != nil {
		return err
	}
	return deleteEach(c, 2, s, nil)
}

func xackdel(c *command.Call) error {
	g, err := findGroup(c, write, 1, 2)
	if err != nil {
		return err
	} else if g.Group == nil {
		return deleteEach(c, 3, nil, nil)
	}
	return deleteEach(c, 3, g.stream, &g)
}

// deleteEach serves XDELEX, and with a group XACKDEL, which touches only what that group has pending.
func deleteEach(c *command.Call, firstOption int, s *stream.Stream, acking *group) error {
	references, args, err := parseDeletion(c, firstOption)
	if err != nil {
		return err
	}
	if s == nil {
		c.Reply.Array(len(args))
		for range args {
			c.Reply.Int(outcomeMissing)
		}
		return nil
	}
	var room, ackedRoom fewIDs
	ids, err := parseIDs(args, &room)
	if err != nil {
		return err
	}
	c.Reply.Array(len(ids))
	acked, deleted := ackedRoom[:0], ids[:0]
	for _, id := range ids {
		outcome := outcomeMissing
		if acking != nil {
			if !acking.Ack(id) {
				c.Reply.Int(outcome)
				continue
			}
			acked, outcome = append(acked, id), outcomeDeleted
		}
		if references == stream.DeleteReferences {
			ackEverywhere(c, s, id)
		}
		if references == stream.OnlyAcked && s.Awaited(id) {
			outcome = outcomeAwaited
		} else if s.Delete(id) {
			deleted, outcome = append(deleted, id), outcomeDeleted
		}
		c.Reply.Int(outcome)
	}
	if acking != nil {
		acking.emitAcks(acked)
	}
	announceDeleted(c, deleted)
	return nil
}

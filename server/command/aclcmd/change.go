package aclcmd

import (
	"slices"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/pubsub"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/words"
)

const errNoFile resp.Error = "ERR This Redis instance is not configured to use an ACL file. You may want to specify users " +
	"via the ACL SETUSER command and then issue a CONFIG REWRITE (assuming you have a Redis configuration file set) " +
	"in order to store users in the Redis configuration."

func setUser(c *command.Call) error {
	args := words.Strings(c.Args[2:])
	redactFrom(c, 2)
	if err := c.Engine().Users.SetUser(args[0], args[1:]...); err != nil {
		return resp.Errorf("ERR %v", err)
	}
	closeOutsiders(c)
	c.Reply.OK()
	return nil
}

func deleteUsers(c *command.Call) error {
	names := words.Strings(c.Args[2:])
	redactFrom(c, 2)
	deleted, err := c.Engine().Users.Delete(names...)
	if err != nil {
		return resp.Errorf("ERR %v", err)
	}
	closeOutsiders(c)
	c.Reply.Int(deleted)
	return nil
}

func load(c *command.Call) error {
	settings := c.Engine().Config.Current()
	if settings.ACLFile == "" {
		return errNoFile
	}
	if err := c.Engine().Users.LoadFile(settings.Path(settings.ACLFile)); err != nil {
		return resp.Errorf("ERR %v", err)
	}
	closeOutsiders(c)
	c.Reply.OK()
	return nil
}

func save(c *command.Call) error {
	users, settings := c.Engine().Users, c.Engine().Config.Current()
	if settings.ACLFile == "" {
		return errNoFile
	}
	if err := c.Slowly(func() error { return users.SaveFile(settings.Path(settings.ACLFile)) }); err != nil {
		return resp.Errorf("ERR There was an error trying to save the ACLs: %v", err)
	}
	c.Reply.OK()
	return nil
}

// closeOutsiders closes the clients that a change of users has left with what they may not have.
func closeOutsiders(c *command.Call) {
	for _, s := range c.Engine().Sessions() {
		switch {
		case !IsOutsider(s):
		case s == c.Session:
			s.CloseAfterReply()
		default:
			s.Kill(c.Tx)
		}
	}
}

// IsOutsider reports whether a client's user is gone, or has lost a channel that the client hears.
func IsOutsider(s *command.Session) bool { return s.User.Deleted() || hearsTooMuch(s) }

func hearsTooMuch(s *command.Session) bool {
	return s.Subscriber.Any() && slices.ContainsFunc([]pubsub.Kind{pubsub.Channel, pubsub.Pattern, pubsub.Shard}, func(kind pubsub.Kind) bool {
		return slices.ContainsFunc(s.Subscriber.Names(kind), func(name string) bool {
			return !s.User.KeepsChannel([]byte(name), kind == pubsub.Pattern)
		})
	})
}

func redactFrom(c *command.Call, first int) {
	for arg := first; arg < len(c.Args); arg++ {
		c.Redact(arg)
	}
}

// Package pubsubcmd is the commands of publish and subscribe.
package pubsubcmd

import (
	"slices"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/glob"
	"redkite.dev/redkite/server/pubsub"
	"redkite.dev/redkite/server/resp"
)

const (
	anyTime       = command.PubSub | command.Loading | command.Stale
	unsubscribing = anyTime | command.NoScript | command.WhileSubscribed
	subscribing   = unsubscribing | command.DenyOOM
	publishing    = anyTime | command.Fast | command.MayReplicate
)

// Forwarder sends a message to other members of a cluster. It does not block, and copies what it keeps.
type Forwarder func(kind pubsub.Kind, channel, message []byte)

// Family returns the commands. forward may be nil on a server that is never in a cluster.
func Family(forward Forwarder) command.Family {
	first, all := command.Range{First: 1, Last: 1, Step: 1}, command.Range{First: 1, Last: -1, Step: 1}
	shards := command.KeysFrom(1, 1, command.NotKey)
	return command.Family{Group: "pubsub", Specs: []command.Spec{
		{Name: "subscribe", Arity: -2, Flags: subscribing, Channels: all, Run: subscribe(pubsub.Channel),
			Syntax: "channel [channel ...]", Summary: "Listens to channels."},
		{Name: "psubscribe", Arity: -2, Flags: subscribing, Channels: all, ChannelPatterns: true, Run: subscribe(pubsub.Pattern),
			Syntax: "pattern [pattern ...]", Summary: "Listens to the channels that match patterns."},
		{Name: "ssubscribe", Arity: -2, Flags: subscribing, Keys: shards, Channels: all, Run: subscribe(pubsub.Shard),
			Syntax: "shardchannel [shardchannel ...]", Summary: "Listens to shard channels."},
		{Name: "unsubscribe", Arity: -1, Flags: unsubscribing, Run: unsubscribe(pubsub.Channel),
			Syntax: "[channel [channel ...]]", Summary: "Stops listening to some channels, or to all."},
		{Name: "punsubscribe", Arity: -1, Flags: unsubscribing, Run: unsubscribe(pubsub.Pattern),
			Syntax: "[pattern [pattern ...]]", Summary: "Stops listening to some patterns, or to all."},
		{Name: "sunsubscribe", Arity: -1, Flags: unsubscribing, Keys: shards, Run: unsubscribe(pubsub.Shard),
			Syntax: "[shardchannel [shardchannel ...]]", Summary: "Stops listening to some shard channels, or to all."},
		{Name: "publish", Arity: 3, Flags: publishing, Channels: first, Run: publish(pubsub.Channel, forward),
			Syntax: "channel message", Summary: "Sends a message to a channel, and counts who got it."},
		{Name: "spublish", Arity: 3, Flags: publishing, Keys: command.Key(1, command.NotKey), Channels: first, Run: publish(pubsub.Shard, forward),
			Syntax: "shardchannel message", Summary: "Sends a message to a shard channel, and counts who got it."},
		{Name: "pubsub", Arity: -2, Summary: "Describes the subscriptions.", Subcommands: []command.Spec{
			{Name: "channels", Arity: -2, Flags: anyTime, Run: channels(pubsub.Channel), Syntax: "[pattern]", Summary: "Lists the channels that have a subscriber."},
			{Name: "shardchannels", Arity: -2, Flags: anyTime, Run: channels(pubsub.Shard), Syntax: "[pattern]", Summary: "Lists the shard channels that have a subscriber."},
			{Name: "numsub", Arity: -2, Flags: anyTime, Run: subscribers(pubsub.Channel), Syntax: "[channel [channel ...]]", Summary: "Counts each channel's subscribers."},
			{Name: "shardnumsub", Arity: -2, Flags: anyTime, Run: subscribers(pubsub.Shard), Syntax: "[shardchannel [shardchannel ...]]", Summary: "Counts each shard channel's subscribers."},
			{Name: "numpat", Arity: 2, Flags: anyTime, Run: patterns, Summary: "Counts the patterns that have a subscriber."},
		}},
	}}
}

func confirm(c *command.Call, kind pubsub.Kind, name *string) {
	s := &c.Session.Subscriber
	c.Reply.Push(3)
	c.Reply.Text(c.Spec.Name)
	if name == nil {
		c.Reply.Null()
	} else {
		c.Reply.Text(*name)
	}
	if kind == pubsub.Shard {
		c.Reply.Int(s.Count(pubsub.Shard))
	} else {
		c.Reply.Int(s.Count(pubsub.Channel) + s.Count(pubsub.Pattern))
	}
}

func subscribe(kind pubsub.Kind) command.Handler {
	return func(c *command.Call) error {
		if kind == pubsub.Shard && c.Origin() != command.FromClient {
			return resp.Error("ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client")
		}
		if kind == pubsub.Pattern {
			if err := command.CheckPatterns(c.Args[1:]...); err != nil {
				return err
			}
		}
		if err := c.AffordToKeep(); err != nil {
			return err
		}
		for _, arg := range c.Args[1:] {
			name := string(arg)
			c.Engine().Broker.Subscribe(&c.Session.Subscriber, kind, name)
			confirm(c, kind, &name)
		}
		return nil
	}
}

func unsubscribe(kind pubsub.Kind) command.Handler {
	return func(c *command.Call) error {
		broker, s := &c.Engine().Broker, c.Session
		names := make([]string, 0, 4)
		for _, arg := range c.Args[1:] {
			names = append(names, arena.String(arg))
		}
		if len(names) == 0 {
			if names = s.Subscriber.Names(kind); len(names) == 0 {
				confirm(c, kind, nil)
			}
		}
		for _, name := range names {
			broker.Unsubscribe(&s.Subscriber, kind, name)
			// After the confirmation, a client would take a message for a reply.
			if c.Origin() == command.FromClient && s.Mailbox.Full() {
				s.Mailbox.Collect(&c.Reply.Output)
				c.Tx.ObserveAll()
			}
			confirm(c, kind, &name)
		}
		return nil
	}
}

func publish(kind pubsub.Kind, forward Forwarder) command.Handler {
	return func(c *command.Call) error {
		if c.Tx.Replaying() && c.Engine().Refused(command.IsLoading) != nil {
			c.Reply.Int(0) // a message in the log was delivered long ago
			return nil
		}
		forwarded := c.Clustered() && (kind == pubsub.Channel || c.Tx.Following())
		// Only replicas need it, and a message in the log would make every publisher wait for the disk.
		if !forwarded && c.Tx.Keyspace().Journal().Replicated() && !c.Tx.Following() {
			c.EmitAsIs()
		}
		if c.Origin() != command.FromClient { // the message also tells of the writes that follow it
			c.Tx.HoldPushes()
		}
		if c.Tx.ObserveAll(); forwarded {
			forward(kind, c.Args[1], c.Args[2])
		}
		c.Reply.Int(c.Engine().Broker.Publish(kind, c.Args[1], c.Args[2]))
		return nil
	}
}

func channels(kind pubsub.Kind) command.Handler {
	return func(c *command.Call) error {
		if len(c.Args) > 3 {
			return c.BadSubcommandSyntax()
		}
		if err := command.CheckPatterns(c.Args[2:]...); err != nil {
			return err
		}
		c.Reply.Texts(slices.DeleteFunc(c.Engine().Broker.Topics(kind), func(name string) bool {
			return len(c.Args) == 3 && !glob.Match(c.Args[2], []byte(name))
		})...)
		return nil
	}
}

func subscribers(kind pubsub.Kind) command.Handler {
	return func(c *command.Call) error {
		c.Reply.Array(2 * len(c.Args[2:]))
		for _, name := range c.Args[2:] {
			c.Reply.Bulk(name)
			c.Reply.Int(c.Engine().Broker.Subscribers(kind, name))
		}
		return nil
	}
}

func patterns(c *command.Call) error {
	c.Reply.Int(c.Engine().Broker.Count(pubsub.Pattern))
	return nil
}

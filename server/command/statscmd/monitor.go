package statscmd

import (
	"fmt"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/words"
)

func monitor() command.Spec {
	return command.Spec{Name: "monitor", Arity: 1, Flags: overseer | command.NoScript, Run: startMonitor,
		Summary: "Streams every command that the server runs."}
}

func startMonitor(c *command.Call) error {
	s, engine := c.Session, c.Engine()
	if c.Origin() != command.FromClient {
		return resp.Error("ERR MONITOR isn't allowed for DENY BLOCKING client")
	}
	if !s.Monitor {
		s.Monitor = true
		engine.SetTap(watcher{s}, true)
		s.OnReset("monitor", func(*keyspace.Tx) {
			s.Monitor = false
			engine.SetTap(watcher{s}, false)
		})
		c.Reply.OK()
	}
	return nil
}

type watcher struct{ session *command.Session }

func (m watcher) Ran(c *command.Call, _ time.Duration, _ int) {
	if c.Spec.Flags&(command.Admin|command.SkipMonitor) == 0 && m.session.Monitor { // RESET has just ended it otherwise
		m.Starting(c)
	}
}

func (m watcher) Starting(c *command.Call) {
	link, now := c.Session.Link().Status(), time.Now().UnixMicro()
	switch {
	case c.Origin() == command.FromScript:
		link.Addr = "lua"
	case link.Unix:
		link.Addr = "unix:" + link.Addr[:len(link.Addr)-len(":0")]
	}
	line := fmt.Appendf(nil, "%d.%06d [%d %s]", now/1e6, now%1e6, c.Session.DB, link.Addr)
	for _, arg := range c.Args {
		line = words.AppendQuoted(append(line, ' '), arg)
	}
	m.session.Mailbox.Post(func(w *resp.Writer) { w.Status(string(line)) })
}

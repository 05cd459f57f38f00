package conncmd

import (
	"math"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/version"
)

func auth(c *command.Call) error {
	name, password := acl.DefaultName, c.Args[len(c.Args)-1]
	if len(c.Args) == 3 {
		name = string(c.Args[1])
	}
	for arg := 1; arg < len(c.Args); arg++ {
		c.Redact(arg)
	}
	switch {
	case len(c.Args) > 3:
		return command.ErrSyntax
	case len(c.Args) == 2 && c.Engine().Users.Default().NoPassword():
		return resp.Error("ERR AUTH <password> called without any password configured for the default user. " +
			"Are you sure your configuration is correct?")
	}
	err := logIn(c, name, password)
	if err == nil {
		c.Reply.OK()
	}
	return err
}

func logIn(c *command.Call, name string, password []byte) error {
	user := c.Engine().Users.Authenticate(name, password)
	if user == nil {
		denial := acl.Denial{Reason: acl.DeniedAuth, User: name, Object: string(c.Args[0])}
		c.Engine().ACLLog.Add(denial, acl.TopLevel, c.Session.Describe(), c.Tx.Settings.ACLLogMaxLen)
		return resp.Error("WRONGPASS invalid username-password pair or user is disabled.")
	}
	if c.Session.Spare.Load() && !user.Internal() {
		c.Session.CloseAfterReply()
		return resp.Error("ERR max number of clients reached")
	}
	c.Session.Spare.Store(false)
	c.Session.User, c.Session.Authenticated = user, true
	return nil
}

type helloOptions struct {
	protocol             int64
	user, password, name []byte
}

func parseHello(c *command.Call) (o helloOptions, err error) {
	if len(c.Args) > 1 {
		o.protocol, err = c.IntIn(1, math.MinInt64, math.MaxInt64, "ERR Protocol version is not an integer or out of range")
		if err == nil && o.protocol != 2 && o.protocol != 3 {
			err = resp.Error("NOPROTO unsupported protocol version")
		}
	}
	// This goes on after an error, so that a password is hidden wherever it is.
	for arg := 2; arg < len(c.Args); arg++ {
		switch {
		case c.IsOption(arg, "AUTH", 2):
			o.user, o.password = c.Args[arg+1], c.Args[arg+2]
			c.Redact(arg + 1)
			c.Redact(arg + 2)
			arg += 2
		case err != nil:
		case c.IsOption(arg, "SETNAME", 1):
			arg++
			o.name, err = c.Args[arg], checkName(c.Args[arg])
		default:
			err = resp.Errorf("ERR Syntax error in HELLO option '%s'", command.Excerpt(c.Args[arg], math.MaxInt))
		}
	}
	return o, err
}

func hello(c *command.Call) error {
	o, err := parseHello(c)
	if err == nil && o.user != nil {
		err = logIn(c, string(o.user), o.password)
	}
	if err != nil {
		return err
	}
	s := c.Session
	if s.NeedsAuth() {
		return resp.Error("NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> AUTH <user> <pass> " +
			"option can be used to authenticate the client and select the RESP protocol version at the same time")
	}
	if o.name != nil {
		s.Name = string(o.name)
	}
	if o.protocol != 0 {
		s.SetRESP3(o.protocol == 3)
	}
	protocol, role := 2, "master"
	if c.Reply.RESP3 {
		protocol = 3
	}
	if c.Tx.Settings.ReplicaOf != (config.Address{}) {
		role = "replica"
	}
	w := c.Reply
	hasRole := !c.Tx.Settings.Sentinel
	if hasRole {
		w.Map(7)
	} else {
		w.Map(6)
	}
	w.TextField("server", "redis")
	w.TextField("version", version.Redis)
	w.IntField("proto", int64(protocol))
	w.IntField("id", s.ID)
	w.TextField("mode", c.Tx.Settings.Mode())
	if hasRole {
		w.TextField("role", role)
	}
	w.Text("modules")
	w.Array(0)
	return nil
}

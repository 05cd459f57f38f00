// Package configcmd is CONFIG. On a server with an operator, other users see no
// credentials and can set only what an application needs to.
package configcmd

import (
	"errors"

	"redkite.dev/redkite/server/auth"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/words"
)

// applicationSetting is set by Spring Session and others as they start.
const applicationSetting = "notify-keyspace-events"

// Family returns CONFIG.
func Family() command.Family {
	const (
		admin    = command.Admin | command.NoScript | command.Loading | command.Stale
		allNodes = "request_policy:all_nodes response_policy:all_succeeded"
	)
	return command.Family{Group: "server", Specs: []command.Spec{{
		Name: "config", Arity: -2, Summary: "Reads and changes the server's settings.",
		Subcommands: []command.Spec{
			{Name: "get", Arity: -3, Flags: admin, Run: get,
				Syntax: "pattern [pattern ...]", Summary: "Returns the settings whose names match."},
			{Name: "set", Arity: -4, Flags: admin | command.Exclusive, Tips: allNodes, Run: set,
				Syntax: "name value [name value ...]", Summary: "Changes settings, all of them or none."},
			{Name: "resetstat", Arity: 2, Flags: admin | command.Exclusive, Tips: allNodes, Run: resetStat,
				Summary: "Zeroes the counters that INFO shows."},
			{Name: "rewrite", Arity: 2, Flags: admin, Tips: allNodes, Run: rewrite,
				Summary: "Saves the settings and the users to the configuration file."},
		},
	}}}
}

func get(c *command.Call) error {
	if err := command.CheckPatterns(c.Args[2:]...); err != nil {
		return err
	}
	pairs := c.Engine().Config.Get(words.Strings(c.Args[2:])...)
	c.Reply.Map(len(pairs))
	for _, pair := range pairs {
		if pair.Secret && c.Session.User.Managed() {
			pair.Value = ""
		}
		c.Reply.Text(pair.Name)
		c.Reply.Text(pair.Value)
	}
	return nil
}

func set(c *command.Call) error {
	pairs := words.Strings(c.Args[2:])
	secrets := config.SecretNames()
	for name := 2; name+1 < len(c.Args); name += 2 {
		for _, secret := range secrets {
			if c.Is(name, secret) {
				c.Redact(name + 1)
			}
		}
	}
	store := c.Engine().Config
	mayProtected := store.Current().EnableProtectedConfigs.Admits(c.Session.Link().Status().Local)
	err := store.SetIf(func(setting config.Description) error {
		switch {
		case c.Session.User.Managed() && setting.Name != applicationSetting:
			return errors.New("the operator manages this setting; change it in the RedisCluster")
		case setting.Protected && !mayProtected:
			return config.ErrProtected
		}
		return nil
	}, pairs...)
	if err != nil {
		return resp.Errorf("ERR %v", err)
	}
	c.Reply.OK()
	return nil
}

func resetStat(c *command.Call) error {
	c.Engine().Info.Reset(c.Tx)
	c.Reply.OK()
	return nil
}

func rewrite(c *command.Call) error {
	engine := c.Engine()
	switch err := c.Slowly(func() error { return auth.Rewrite(engine.Users, engine.Config) }); {
	case errors.Is(err, config.ErrNoFile):
		return resp.Errorf("ERR %v", err)
	case err != nil:
		return resp.Errorf("ERR Rewriting config file: %v", err)
	}
	c.Reply.OK()
	return nil
}

package conncmd

import (
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/tracking"
)

// caching is the subcommands of CLIENT for client-side caching.
func caching(table *tracking.Table) []command.Spec {
	return []command.Spec{
		{Name: "tracking", Arity: -3, Flags: own | command.Exclusive, Run: func(c *command.Call) error { return setTracking(c, table) },
			Syntax:  "ON|OFF [REDIRECT id] [PREFIX prefix [PREFIX prefix ...]] [BCAST] [OPTIN] [OPTOUT] [NOLOOP]",
			Summary: "Has the server say when keys that the client may have cached change."},
		{Name: "caching", Arity: 3, Flags: own, Run: setCaching, Syntax: "YES|NO", Summary: "Opts the next command's keys in or out of tracking."},
		{Name: "getredir", Arity: 2, Flags: own, Run: getRedirect, Summary: "Returns the id that invalidations go to: 0 for this client, -1 for none."},
		{Name: "trackinginfo", Arity: 2, Flags: own, Run: trackingInfo, Summary: "Describes the connection's tracking."},
	}
}

func setTracking(c *command.Call, table *tracking.Table) (err error) {
	var o tracking.Options
	for arg := 3; arg < len(c.Args) && err == nil; arg++ {
		switch {
		case c.IsOption(arg, "REDIRECT", 1) && o.Redirect != 0:
			err = resp.Error("ERR A client can only redirect to a single other client")
		case c.IsOption(arg, "REDIRECT", 1):
			arg++
			if o.Redirect, err = c.Int(arg); err == nil && c.Engine().Session(o.Redirect) == nil {
				err = resp.Error("ERR The client ID you want redirect to does not exist")
			}
		case c.IsOption(arg, "PREFIX", 1):
			arg++
			o.Prefixes = append(o.Prefixes, string(c.Args[arg]))
		case c.Is(arg, "BCAST"):
			o.Broadcast = true
		case c.Is(arg, "OPTIN"):
			o.OptIn = true
		case c.Is(arg, "OPTOUT"):
			o.OptOut = true
		case c.Is(arg, "NOLOOP"):
			o.NoLoop = true
		default:
			err = command.ErrSyntax
		}
	}
	switch {
	case err != nil:
	case c.Is(2, "ON"):
		err = table.Enable(c.Tx, c.Session, o)
	case c.Is(2, "OFF"):
		table.Disable(c.Tx, c.Session)
	default:
		err = command.ErrSyntax
	}
	c.Reply.OK()
	return err
}

func setCaching(c *command.Call) error {
	client := tracking.Of(c.Session)
	switch {
	case client == nil:
		return resp.Error("ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled")
	case !c.Is(2, "YES") && !c.Is(2, "NO"):
		return command.ErrSyntax
	case c.Is(2, "YES") && !client.OptIn:
		return resp.Error("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.")
	case c.Is(2, "NO") && !client.OptOut:
		return resp.Error("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.")
	}
	client.Caching = true
	c.Reply.OK()
	return nil
}

func getRedirect(c *command.Call) error {
	if client := tracking.Of(c.Session); client != nil {
		c.Reply.Int64(client.Redirect)
	} else {
		c.Reply.Int(-1)
	}
	return nil
}

func trackingInfo(c *command.Call) error {
	client := tracking.Of(c.Session)
	on := client != nil
	if !on {
		client = &tracking.Client{Options: tracking.Options{Redirect: -1}}
	}
	c.Reply.Map(3)
	c.Reply.Text("flags")
	flags, count := c.Reply.Defer(resp.Set), 0
	for _, flag := range []struct {
		name string
		set  bool
	}{
		{"on", on}, {"off", !on}, {"bcast", client.Broadcast}, {"optin", client.OptIn}, {"caching-yes", client.OptIn && client.Caching},
		{"optout", client.OptOut}, {"caching-no", client.OptOut && client.Caching}, {"noloop", client.NoLoop}, {"broken_redirect", client.Broken()},
	} {
		if flag.set {
			c.Reply.Text(flag.name)
			count++
		}
	}
	c.Reply.End(flags, count)
	c.Reply.IntField("redirect", client.Redirect)
	c.Reply.Text("prefixes")
	c.Reply.Texts(client.Prefixes...)
	return nil
}

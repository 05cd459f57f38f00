package aclcmd

import (
	"crypto/rand"
	"encoding/hex"
	"time"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
)

// excerptLimit bounds an argument that an error repeats.
const excerptLimit = 128

func whoAmI(c *command.Call) error {
	c.Reply.Text(c.Session.User.Name())
	return nil
}

func list(c *command.Call) error {
	c.Reply.Texts(c.Engine().Users.List()...)
	return nil
}

func userNames(c *command.Call) error {
	users := c.Engine().Users.Users()
	c.Reply.Array(len(users))
	for _, user := range users {
		c.Reply.Text(user.Name())
	}
	return nil
}

func getUser(c *command.Call) error {
	user := c.Engine().Users.User(string(c.Args[2]))
	if c.Redact(2); user == nil {
		c.Reply.Null()
		return nil
	}
	d, w := user.Describe(), c.Reply
	w.Map(6)
	w.Text("flags")
	w.Set(len(d.Flags))
	texts(w, d.Flags...)
	w.Text("passwords")
	w.Texts(d.Passwords...)
	selector := func(s acl.SelectorDescription) {
		texts(w, "commands", s.Commands, "keys", s.Keys, "channels", s.Channels)
	}
	selector(d.SelectorDescription)
	w.Text("selectors")
	w.Array(len(d.Selectors))
	for _, s := range d.Selectors {
		w.Map(3)
		selector(s)
	}
	return nil
}

// texts writes strings into an aggregate that has been begun.
func texts(w *resp.Writer, all ...string) {
	for _, text := range all {
		w.Text(text)
	}
}

func categories(c *command.Call) error {
	if len(c.Args) > 3 {
		return c.BadSubcommandSyntax()
	}
	if len(c.Args) == 2 {
		c.Reply.Texts(acl.AllCategories.Names()...)
		return nil
	}
	category, ok := acl.ParseCategory(string(c.Args[2]))
	if !ok {
		return resp.Errorf("ERR Unknown category '%s'", command.Excerpt(c.Args[2], excerptLimit))
	}
	var names []string
	for _, spec := range c.Engine().Table.All() {
		if spec.ACL&category != 0 {
			names = append(names, spec.Name)
		}
	}
	c.Reply.Texts(names...)
	return nil
}

func dryRun(c *command.Call) error {
	user, args := c.Engine().Users.User(string(c.Args[2])), c.Args[3:]
	if user == nil {
		return resp.Errorf("ERR User '%s' not found", command.Excerpt(c.Args[2], len(c.Args[2])))
	}
	spec, err := c.Engine().Table.Resolve(args)
	if spec == nil {
		return resp.Errorf("ERR Command '%s' not found", command.Excerpt(args[0], len(args[0])))
	}
	if err != nil {
		return err
	}
	if denial := user.Check(spec.Request(args)); denial != nil {
		c.Reply.Text(denial.Explain())
	} else {
		c.Reply.OK()
	}
	return nil
}

func generatePassword(c *command.Call) (err error) {
	const maxBits = 4096
	bits := int64(256)
	if len(c.Args) > 3 {
		return c.BadSubcommandSyntax()
	}
	if len(c.Args) == 3 {
		if bits, err = c.Int(2); err != nil {
			return err
		}
	}
	if bits <= 0 || bits > maxBits {
		return resp.Errorf("ERR ACL GENPASS argument must be the number of bits for the output password, a positive number up to %d", maxBits)
	}
	random := make([]byte, (bits+7)/8)
	rand.Read(random)
	c.Reply.Text(hex.EncodeToString(random)[:(bits+3)/4])
	return nil
}

func showLog(c *command.Call) (err error) {
	log, count := &c.Engine().ACLLog, int64(10)
	switch {
	case len(c.Args) > 3:
		return c.BadSubcommandSyntax()
	case len(c.Args) == 3 && c.Is(2, "RESET"):
		log.Clear()
		c.Reply.OK()
		return nil
	case len(c.Args) == 3:
		if count, err = c.Int(2); err != nil {
			return err
		}
	}
	entries, w := log.Latest(int(count)), c.Reply
	number := func(name string, n int64) {
		w.Text(name)
		w.Int64(n)
	}
	w.Array(len(entries))
	for _, e := range entries {
		w.Map(10)
		number("count", e.Count)
		texts(w, "reason", e.Reason.String(), "context", string(e.Context), "object", e.Object, "username", e.User, "age-seconds")
		w.Double(float64(time.Since(e.Updated).Milliseconds()) / 1000)
		texts(w, "client-info", e.Client)
		number("entry-id", e.ID)
		number("timestamp-created", e.Created.UnixMilli())
		number("timestamp-last-updated", e.Updated.UnixMilli())
	}
	return nil
}

// Package migratecmd is MIGRATE, which hands keys to any server that has RESTORE. Slots do not move by it.
//
// It is the one command that keeps its keys locked while it uses a socket, for at most its timeout at a time:
// that is what makes a key's move atomic, here as in Redis.
package migratecmd

import (
	"math"
	"net"
	"strconv"
	"time"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/rdb"
	"redkite.dev/redkite/server/resp"
)

const keyFlags = command.RW | command.Access | command.Delete

// Family returns the command.
func (p *Pool) Family() command.Family {
	return command.Family{Group: "generic", Specs: []command.Spec{{
		Name: "migrate", Arity: -6, Flags: command.Write, ACL: acl.Keyspace | acl.Dangerous, Tips: "nondeterministic_output",
		Keys: []command.KeySpec{
			{Flags: keyFlags, Index: 3, Step: 1},
			{Flags: keyFlags | command.Incomplete, Keyword: "KEYS", Index: -2, Last: -1, Step: 1},
		},
		FindKeys: findKeys, Run: p.migrate,
		Syntax:  `host port <key|""> db timeout [COPY] [REPLACE] [AUTH password|AUTH2 username password] [KEYS key [key ...]]`,
		Summary: "Moves or copies keys to another server.",
	}}}
}

const firstOption = 6

func findKeys(args [][]byte, found []command.KeyArg) []command.KeyArg {
	first, last := 3, 3
	for arg := firstOption; arg < len(args) && first == 3; arg++ {
		switch {
		case command.Is(args[arg], "AUTH"):
			arg++
		case command.Is(args[arg], "AUTH2"):
			arg += 2
		case command.Is(args[arg], "KEYS") && len(args[3]) > 0:
			return found
		case command.Is(args[arg], "KEYS"):
			first, last = arg+1, len(args)-1
		}
	}
	for arg := first; arg <= last; arg++ {
		found = append(found, command.KeyArg{Index: arg, Flags: keyFlags})
	}
	return found
}

type options struct {
	copy, replace bool
	to            target
	db            int64
	timeout       time.Duration
}

func parse(c *command.Call) (o options, err error) {
	login := func(from, to int) {
		o.to.login = string(resp.AppendCommand(nil, append([][]byte{[]byte("AUTH")}, c.Args[from:to+1]...)...))
		for arg := from; arg <= to; arg++ {
			c.Redact(arg)
		}
	}
	for arg := firstOption; arg < len(c.Args); arg++ {
		switch {
		case c.Is(arg, "COPY"):
			o.copy = true
		case c.Is(arg, "REPLACE"):
			o.replace = true
		case c.IsOption(arg, "AUTH", 1):
			login(arg+1, arg+1)
			arg++
		case c.IsOption(arg, "AUTH2", 2):
			login(arg+1, arg+2)
			arg += 2
		case !c.Is(arg, "KEYS"):
			return o, command.ErrSyntax
		case len(c.Args[3]) > 0:
			return o, resp.Error("ERR When using MIGRATE KEYS option, the key argument must be set to the empty string")
		default:
			arg = len(c.Args)
		}
	}
	millis, err := c.Int(5)
	if err != nil {
		return o, err
	}
	if o.timeout = time.Duration(min(millis, math.MaxInt32)) * time.Millisecond; millis <= 0 {
		o.timeout = time.Second
	}
	o.to.address = net.JoinHostPort(string(c.Args[1]), string(c.Args[2]))
	o.db, err = c.Int(4)
	return o, err
}

func (p *Pool) migrate(c *command.Call) error {
	o, err := parse(c)
	if err != nil {
		return err
	}
	requests, ahead := []byte(o.to.login), 1
	if o.to.login != "" {
		ahead++
	}
	requests = resp.AppendCommand(requests, "SELECT", strconv.FormatInt(o.db, 10))
	var keys []*keyspace.Key
	for i := range c.Keys() {
		if k := &c.Keys()[i]; c.Tx.Read(k) != 0 {
			keys, requests = append(keys, k), o.appendRestore(requests, c, k)
		}
	}
	if len(keys) == 0 {
		c.Reply.Status("NOKEY")
		return nil
	}
	refusals, err := p.exchange(o.to, o.timeout, requests, ahead+len(keys))
	var first string
	for i, refusal := range refusals {
		if first == "" {
			first = refusal
		}
		if i < ahead && refusal != "" {
			break // the keys may have gone to another database, and stay here
		}
		if i >= ahead && refusal == "" && !o.copy {
			c.Delete(keys[i-ahead])
		}
	}
	if first != "" {
		return resp.Errorf("ERR Target instance replied with error: %s", first)
	}
	if err == nil {
		c.Reply.OK()
	}
	return err
}

func (o options) appendRestore(dst []byte, c *command.Call, k *keyspace.Key) []byte {
	e, name := c.Tx.Peek(k), "RESTORE"
	if c.Clustered() {
		name = "RESTORE-ASKING"
	}
	var ttl int64
	if e.Deadline() != keyspace.NoDeadline {
		ttl = max(e.Deadline()-c.Tx.Now(), 1)
	}
	args := [][]byte{[]byte(name), k.Name, strconv.AppendInt(nil, ttl, 10), rdb.Dump(rdb.ValueOf(e), c.Tx.Settings.RDBCompression)}
	if o.replace {
		args = append(args, []byte("REPLACE"))
	}
	return resp.AppendCommand(dst, args...)
}

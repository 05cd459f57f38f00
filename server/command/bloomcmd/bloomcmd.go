// Package bloomcmd holds the Bloom filter commands, which Redis has in a module.
// A filter's bits follow from the requests alone, so each is journalled as it is.
package bloomcmd

import (
	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/bloom"
)

const (
	writes = command.Write | command.DenyOOM

	errNotFound resp.Error = "ERR not found"
)

var (
	readKey    = command.Key(1, command.RO|command.Access)
	writtenKey = command.Key(1, command.RW|command.Access|command.Update)
)

// Family declares the commands.
func Family() command.Family {
	return command.Family{Group: "bf", Specs: []command.Spec{
		{Name: "bf.reserve", Arity: -4, Flags: writes | command.Fast, ACL: acl.Bloom, Keys: writtenKey,
			Syntax: "key error_rate capacity [EXPANSION expansion] [NONSCALING]", Summary: "Makes an empty filter for a number of items and a rate of false positives.", Run: reserve},
		{Name: "bf.add", Arity: 3, Flags: writes | command.Quick, ACL: acl.Bloom, Keys: writtenKey,
			Syntax: "key item", Summary: "Puts an item in a filter, and says whether it was certainly new.", Run: add},
		{Name: "bf.madd", Arity: -3, Flags: writes | command.Quick, ACL: acl.Bloom, Keys: writtenKey,
			Syntax: "key item [item ...]", Summary: "Is BF.ADD for several items.", Run: madd},
		{Name: "bf.insert", Arity: -4, Flags: writes | command.Quick, ACL: acl.Bloom, Keys: writtenKey,
			Syntax:  "key [CAPACITY capacity] [ERROR error] [EXPANSION expansion] [NOCREATE] [NONSCALING] ITEMS item [item ...]",
			Summary: "Is BF.MADD with a say in how a missing filter is made.", Run: insert},
		{Name: "bf.exists", Arity: 3, Flags: command.ReadOnly | command.Quick, ACL: acl.Bloom, Keys: readKey,
			Syntax: "key item", Summary: "Says whether an item may be in a filter.", Run: exists},
		{Name: "bf.mexists", Arity: -3, Flags: command.ReadOnly | command.Quick, ACL: acl.Bloom, Keys: readKey,
			Syntax: "key item [item ...]", Summary: "Is BF.EXISTS for several items.", Run: mexists},
		{Name: "bf.card", Arity: 2, Flags: command.ReadOnly | command.Fast, ACL: acl.Bloom, Keys: readKey,
			Syntax: "key", Summary: "Counts the items that a filter took as new.", Run: card},
		{Name: "bf.info", Arity: -2, Flags: command.ReadOnly | command.Fast, ACL: acl.Bloom, Keys: readKey,
			Syntax: "key [CAPACITY|SIZE|FILTERS|ITEMS|EXPANSION]", Summary: "Gives a filter's sizes and counts.", Run: info},
		{Name: "bf.scandump", Arity: 3, Flags: command.ReadOnly, ACL: acl.Bloom, Keys: readKey,
			Syntax: "key iterator", Summary: "Reads a filter out a piece at a time.", Run: scandump},
		{Name: "bf.loadchunk", Arity: 4, Flags: writes, ACL: acl.Bloom, Keys: writtenKey,
			Syntax: "key iterator data", Summary: "Rebuilds a filter from the pieces that BF.SCANDUMP gave.", Run: loadchunk},
	}}
}

func changed(c *command.Call, event string) {
	c.Tx.Changed(c.Key(1), config.EventModule, event)
	c.EmitAsIs()
}

func create(c *command.Call, o bloom.Options) (keyspace.Entry, error) {
	root, err := bloom.New(o)
	if err != nil {
		return 0, err
	}
	return install(c, root)
}

// install gives the key a new filter. Its bits are allocated as they are written, so one that could
// never fit is refused here, and not after it has pushed every other key out.
func install(c *command.Call, root arena.Ref) (keyspace.Entry, error) {
	if limit := c.Tx.Settings.MaxMemory; limit > 0 && bloom.At(&root).FullSize() > limit && c.Session.Role != command.Primary {
		bloom.Ops{}.Free(root)
		return 0, command.ErrOOM
	}
	e := c.Tx.Create(c.Key(1), types.Bloom)
	*e.Root() = root
	return e, nil
}

func reserve(c *command.Call) error {
	o, err := parseReserve(c)
	if err != nil {
		return err
	}
	if e, err := c.Write(1, types.Bloom); err != nil {
		return err
	} else if e != 0 {
		return resp.Error("ERR item exists")
	}
	if _, err := create(c, o); err != nil {
		return err
	}
	changed(c, "bf.reserve")
	c.Reply.OK()
	return nil
}

func add(c *command.Call) error  { return insertion{Options: defaults, first: 2, single: true}.run(c) }
func madd(c *command.Call) error { return insertion{Options: defaults, first: 2}.run(c) }

func insert(c *command.Call) error {
	in, err := parseInsert(c)
	if err != nil {
		return err
	}
	return in.run(c)
}

// An insertion adds the arguments from first on.
type insertion struct {
	bloom.Options
	first     int
	single    bool
	mustExist bool
}

func (in insertion) run(c *command.Call) error {
	e, err := c.Write(1, types.Bloom)
	if e == 0 && err == nil {
		if in.mustExist {
			return errNotFound
		}
		e, err = create(c, in.Options)
	}
	if err != nil {
		return err
	}
	filter := bloom.At(e.Root())
	before := filter.Items()
	if !in.single {
		c.Reply.Array(len(c.Args) - in.first)
	}
	// An item can cost a chunk for each of its bits, so many of them may find no memory.
	end := in.first
	for ; end < len(c.Args) && (end == in.first || c.AffordToGoOn() == nil); end++ {
		switch added, err := filter.Add(c.Args[end]); {
		case err == nil:
			c.Reply.Bool(added)
		case in.single:
			return err
		default:
			c.Reply.Error(resp.AsError(err))
		}
	}
	for range c.Args[end:] {
		c.Reply.Error(command.ErrNoRoom)
	}
	if filter.Items() != before {
		c.Tx.Changed(c.Key(1), config.EventModule, "bf.add")
		c.Tx.Emit(c.Spec.Name).Bytes(c.Args[1:end]...)
	}
	return nil
}

func exists(c *command.Call) error {
	// As Redis documents it, a key of another type holds no item.
	e := c.Tx.Read(c.Key(1))
	isFilter := e != 0 && e.Type() == types.Bloom
	for _, item := range c.Args[2:] {
		c.Reply.Bool(isFilter && bloom.At(e.Root()).Has(item))
	}
	return nil
}

func mexists(c *command.Call) error {
	c.Reply.Array(len(c.Args) - 2)
	return exists(c)
}

func card(c *command.Call) error {
	e, err := c.Read(1, types.Bloom)
	if e != 0 {
		c.Reply.Int64(bloom.At(e.Root()).Items())
	} else if err == nil {
		c.Reply.Int(0)
	}
	return err
}

func existing(e keyspace.Entry, err error) (bloom.Filter, error) {
	if e != 0 {
		return bloom.At(e.Root()), nil
	} else if err == nil {
		err = errNotFound
	}
	return bloom.Filter{}, err
}

type figure struct {
	option, label string
	value         int64 // negative for none
}

func (f figure) write(w *resp.Writer) {
	if f.value < 0 {
		w.Null()
	} else {
		w.Int64(f.value)
	}
}

func info(c *command.Call) error {
	if len(c.Args) > 3 {
		return command.WrongArity(c.Spec.Name)
	}
	f, err := existing(c.Read(1, types.Bloom))
	if err != nil {
		return err
	}
	expansion := int64(f.Expansion())
	if expansion == 0 {
		expansion = -1
	}
	figures := [...]figure{
		{"CAPACITY", "Capacity", f.Capacity()},
		{"SIZE", "Size", f.FullSize()},
		{"FILTERS", "Number of filters", int64(f.Layers())},
		{"ITEMS", "Number of items inserted", f.Items()},
		{"EXPANSION", "Expansion rate", expansion},
	}
	if len(c.Args) == 2 {
		c.Reply.Map(len(figures))
		for _, figure := range figures {
			c.Reply.Status(figure.label)
			figure.write(c.Reply)
		}
		return nil
	}
	for _, figure := range figures {
		if !c.Is(2, figure.option) {
			continue
		}
		if c.Reply.RESP3 {
			c.Reply.Map(1)
			c.Reply.Status(figure.label)
		} else {
			c.Reply.Array(1)
		}
		figure.write(c.Reply)
		return nil
	}
	return resp.Error("ERR Invalid information value")
}

// A piece's iterator is where it ends, in a sequence where the header takes one place and each byte
// of the filter another.
const afterHeader = 1

const errIterator resp.Error = "ERR Second argument must be numeric"

func scandump(c *command.Call) error {
	f, err := existing(c.Read(1, types.Bloom))
	if err != nil {
		return err
	}
	iterator, err := c.Int(2)
	if err != nil {
		return errIterator
	}
	var piece []byte
	if iterator == 0 {
		piece, iterator = f.Header(), afterHeader
	} else if piece = f.Chunk(iterator - afterHeader); len(piece) > 0 {
		iterator += int64(len(piece))
	} else {
		iterator = 0
	}
	c.Reply.Array(2)
	c.Reply.Int64(iterator)
	c.Reply.Bulk(piece)
	return nil
}

func loadchunk(c *command.Call) error {
	iterator, err := c.Int(2)
	if err != nil {
		return errIterator
	}
	piece := c.Args[3]
	e, err := c.Write(1, types.Bloom)
	if err == nil && iterator == afterHeader {
		root, err := bloom.FromHeader(piece)
		if err == nil {
			_, err = install(c, root)
		}
		if err != nil {
			return err
		}
	} else if f, err := existing(e, err); err != nil {
		return err
	} else if err := f.Write(iterator-afterHeader-int64(len(piece)), piece); err != nil {
		return err
	}
	changed(c, "bf.loadchunk")
	c.Reply.OK()
	return nil
}

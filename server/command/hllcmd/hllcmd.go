// Package hllcmd holds the HyperLogLog commands. A dense sketch is changed where it is stored, and a
// sparse one in a copy, so a command that finds its runs damaged changes nothing.
package hllcmd

import (
	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/hll"
)

const writes = command.Write | command.DenyOOM

// Family declares the commands.
func Family() command.Family {
	return command.Family{Group: "hyperloglog", Specs: []command.Spec{
		{Name: "pfadd", Arity: -2, Flags: writes | command.Fast, ACL: acl.HyperLogLog, Keys: command.Key(1, command.RW|command.Insert),
			Syntax: "key [element ...]", Summary: "Shows elements to a HyperLogLog, and says whether that changed it.", Run: pfadd},
		{Name: "pfcount", Arity: -2, Flags: command.ReadOnly | command.MayReplicate | command.Quick, ACL: acl.HyperLogLog,
			Keys:   []command.KeySpec{{Flags: command.RW | command.Access, Index: 1, Last: -1, Step: 1, Notes: "A single key's count is cached in its value."}},
			Syntax: "key [key ...]", Summary: "Estimates how many distinct elements some HyperLogLogs have seen together.", Run: pfcount},
		{Name: "pfmerge", Arity: -2, Flags: writes, ACL: acl.HyperLogLog,
			Keys:   append(command.Key(1, command.RW|command.Access|command.Insert), command.KeysFrom(2, 1, command.RO|command.Access)...),
			Syntax: "destkey [sourcekey ...]", Summary: "Adds to a HyperLogLog all that others have seen.", Run: pfmerge},
		{Name: "pfdebug", Arity: 3, Flags: writes | command.Admin, ACL: acl.HyperLogLog, Keys: command.Key(2, command.RW|command.Access),
			Syntax: "GETREG|DECODE|ENCODING|TODENSE key", Summary: "Shows how a HyperLogLog is stored, or makes it dense.", Run: pfdebug},
		{Name: "pfselftest", Arity: 1, Flags: command.Admin, ACL: acl.HyperLogLog,
			Summary: "Checks the HyperLogLog code on random elements.", Run: pfselftest},
	}}
}

const (
	errNotSketch resp.Error = "WRONGTYPE Key is not a valid HyperLogLog string value."
	errCorrupt   resp.Error = "INVALIDOBJ Corrupted HLL object detected"

	// A copy is made on the stack, in room for a sparse sketch at the default limit or, since that takes
	// time to clear, in less where it will do. One element adds at most maxGrowth bytes.
	sparseRoom = 3008
	smallRoom  = 256
	maxGrowth  = 3
)

// sketchOf returns a view of what a look-up found, or nil for no key.
func sketchOf(e keyspace.Entry, err error) (hll.Sketch, error) {
	if e == 0 {
		return nil, err
	}
	sketch, ok := hll.Parse(e.Bytes())
	if !ok {
		return nil, errNotSketch
	}
	return sketch, nil
}

// A draft is a key's sketch while a command changes it.
type draft struct {
	key     *keyspace.Key
	entry   keyspace.Entry
	stored  hll.Sketch // a view, until the first change
	inPlace bool
}

func open(c *command.Call, arg int) (d draft, err error) {
	d.key = c.Key(arg)
	d.entry, err = c.Write(arg, types.String)
	d.stored, err = sketchOf(d.entry, err)
	return d, err
}

// edit returns the sketch to change, which is empty for no key, and may be in buffer.
func (d *draft) edit(c *command.Call, buffer []byte) hll.Sketch {
	if d.stored == nil {
		return hll.New(buffer)
	}
	if d.inPlace = d.stored.IsDense(); d.inPlace {
		return c.Tx.EditString(d.key, d.entry, len(d.stored))
	}
	return append(buffer[:0], d.stored...)
}

func (d *draft) save(c *command.Call, sketch hll.Sketch) {
	if !d.inPlace {
		copy(c.Tx.EditString(d.key, d.entry, len(sketch)), sketch)
	}
}

// publish saves a sketch whose registers the request has changed.
func (d *draft) publish(c *command.Call, sketch hll.Sketch) {
	sketch.Invalidate()
	d.save(c, sketch)
	c.Tx.Changed(d.key, config.EventString, "pfadd")
	c.EmitAsIs()
}

func pfadd(c *command.Call) error {
	d, err := open(c, 1)
	if err != nil {
		return err
	}
	elements := c.Args[2:]
	for d.stored != nil && len(elements) > 0 && d.stored.Covers(elements[0]) {
		elements = elements[1:]
	}
	changes := d.stored == nil || len(elements) > 0
	if changes {
		err = d.addAll(c, elements)
	}
	if err == nil {
		c.Reply.Flag(changes)
	}
	return err
}

func (d *draft) addAll(c *command.Call, elements [][]byte) (err error) {
	var sketch hll.Sketch
	if d.stored != nil && d.stored.IsDense() || len(d.stored)+maxGrowth*len(elements) <= smallRoom {
		sketch = d.edit(c, make([]byte, smallRoom))
	} else {
		sketch = d.edit(c, make([]byte, sparseRoom))
	}
	for _, element := range elements {
		if sketch, _, err = sketch.Add(element, c.Tx.Settings.HLLSparseMaxBytes); err != nil {
			return errCorrupt
		}
	}
	d.publish(c, sketch)
	return nil
}

// unite merges all the keys of a request.
func unite(c *command.Call, registers *hll.Registers) error {
	for arg := 1; arg < len(c.Args); arg++ {
		sketch, err := sketchOf(c.Read(arg, types.String))
		if err != nil {
			return err
		} else if sketch != nil && registers.Merge(sketch) != nil {
			return errCorrupt
		}
		c.Scanned(len(sketch))
	}
	return nil
}

func countUnion(c *command.Call) error {
	var registers hll.Registers
	err := unite(c, &registers)
	if err == nil {
		c.Reply.Int64(int64(registers.Count()))
	}
	return err
}

func pfcount(c *command.Call) error {
	if len(c.Args) > 2 {
		return countUnion(c)
	}
	sketch, err := sketchOf(c.Read(1, types.String))
	if err != nil {
		return err
	}
	count, fresh := uint64(0), true
	if sketch != nil {
		count, fresh = sketch.Cached()
	}
	if !fresh {
		c.Scanned(len(sketch))
		if count, err = sketch.Count(); err != nil {
			return errCorrupt
		}
		// The cache is part of the value, which a replica changes only on its primary's word.
		if key := c.Key(1); c.Tx.MayExpire() || c.Tx.Replaying() {
			hll.Sketch(c.Tx.EditString(key, c.Tx.Write(key), len(sketch))).Cache(count)
			c.Tx.Count().Changes++
			c.Tx.Signal(key)
			c.EmitAsIs()
		}
	}
	c.Reply.Int64(int64(count))
	return nil
}

func pfmerge(c *command.Call) error {
	var registers hll.Registers
	if err := unite(c, &registers); err != nil {
		return err
	}
	d, err := open(c, 1)
	if err != nil {
		return err
	}
	sketch, err := d.edit(c, make([]byte, sparseRoom)).Take(&registers, c.Tx.Settings.HLLSparseMaxBytes)
	if err != nil {
		return errCorrupt
	}
	d.publish(c, sketch)
	c.Reply.OK()
	return nil
}

func pfdebug(c *command.Call) error {
	if c.Is(1, "SIMD") {
		if !c.Is(2, "ON") && !c.Is(2, "OFF") {
			return resp.Error("ERR Argument must be ON or OFF")
		}
		c.Reply.Status("disabled") // there is no vector code to switch to
		return nil
	}
	d, err := open(c, 2)
	switch sketch := d.stored; {
	case err != nil:
		return err
	case d.entry == 0:
		return resp.Error("ERR The specified key does not exist")
	case c.Is(1, "ENCODING") && sketch.IsDense():
		c.Reply.Status("dense")
	case c.Is(1, "ENCODING"):
		c.Reply.Status("sparse")
	case c.Is(1, "DECODE") && sketch.IsDense():
		return resp.Error("ERR HLL encoding is not sparse")
	case c.Is(1, "DECODE"):
		c.Reply.Bulk(sketch.Describe())
	case c.Is(1, "TODENSE"), c.Is(1, "GETREG"):
		return d.densify(c)
	default:
		return resp.Errorf("ERR Unknown PFDEBUG subcommand '%s'", command.Excerpt(c.Args[1], len(c.Args[1])))
	}
	return nil
}

func (d *draft) densify(c *command.Call) error {
	var registers hll.Registers
	wasSparse := !d.stored.IsDense()
	sketch, err := d.edit(c, nil).ToDense()
	if err != nil || registers.Merge(sketch) != nil {
		return errCorrupt
	}
	if wasSparse {
		d.save(c, sketch)
		c.Tx.Count().Changes++
		c.Tx.Signal(d.key)
		c.Tx.Emit("PFDEBUG").Text("TODENSE").Bytes(d.key.Name)
	}
	if c.Is(1, "TODENSE") {
		c.Reply.Flag(wasSparse)
		return nil
	}
	c.Reply.Array(len(registers.Values()))
	for _, value := range registers.Values() {
		c.Reply.Int(int(value))
	}
	return nil
}

func pfselftest(c *command.Call) error {
	if err := hll.SelfTest(); err != nil {
		return resp.Errorf("TESTFAILED %v", err)
	}
	c.Reply.OK()
	return nil
}

package tablecmd

import (
	"strings"
	"sync"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
)

// descriptions keeps each command's encoded entry: many clients ask for all of them whenever they connect.
type descriptions struct{ inRESP2, inRESP3 sync.Map } // from *command.Spec to []byte

func (d *descriptions) describe(c *command.Call) error {
	specs := named(c)
	c.Reply.Array(len(specs))
	for _, spec := range specs {
		switch {
		case c.Reply.Overflowed:
		case spec == nil:
			c.Reply.Null()
		case c.Reply.Sink != nil:
			writeInfo(c.Reply, spec)
		default:
			c.Reply.Encoded(d.of(spec, c.Reply.RESP3))
		}
	}
	return nil
}

func (d *descriptions) of(spec *command.Spec, resp3 bool) []byte {
	known := &d.inRESP2
	if resp3 {
		known = &d.inRESP3
	}
	if encoded, ok := known.Load(spec); ok {
		return encoded.([]byte)
	}
	w := resp.Writer{RESP3: resp3}
	writeInfo(&w, spec)
	known.Store(spec, w.Bytes)
	return w.Bytes
}

func writeInfo(w *resp.Writer, s *command.Spec) {
	fixed, _ := s.FixedKeys()
	w.Array(10)
	w.Text(s.Name)
	w.Int(s.Arity)
	statuses(w, "", s.Flags.Names())
	w.Int(fixed.First)
	w.Int(fixed.Last)
	w.Int(fixed.Step)
	statuses(w, "@", s.ACL.Names())
	tips := strings.Fields(s.Tips)
	w.Set(len(tips))
	for _, tip := range tips {
		w.Text(tip)
	}
	w.Set(len(s.Keys))
	for _, k := range s.Keys {
		writeKeySpec(w, k)
	}
	if len(s.Subcommands) == 0 {
		w.Set(0)
		return
	}
	w.Array(len(s.Subcommands))
	for i := range s.Subcommands {
		writeInfo(w, &s.Subcommands[i])
	}
}

func writeKeySpec(w *resp.Writer, k command.KeySpec) {
	step := func(name, kind string, fields int) {
		w.Text(name)
		w.Map(2)
		w.TextField("type", kind)
		w.Text("spec")
		w.Map(fields)
	}
	if k.Notes == "" {
		w.Map(3)
	} else {
		w.Map(4)
		w.TextField("notes", k.Notes)
	}
	w.Text("flags")
	statuses(w, "", k.Flags.Names())
	switch {
	case k.Keyword != "":
		step("begin_search", "keyword", 2)
		w.TextField("keyword", k.Keyword)
		w.IntField("startfrom", int64(k.Index))
	case k.Index != 0:
		step("begin_search", "index", 1)
		w.IntField("index", int64(k.Index))
	default:
		step("begin_search", "unknown", 0)
	}
	switch {
	case k.Counted:
		step("find_keys", "keynum", 3)
		w.IntField("keynumidx", 0)
		w.IntField("firstkey", 1)
		w.IntField("keystep", int64(k.Step))
	case k.Step != 0:
		step("find_keys", "range", 3)
		w.IntField("lastkey", int64(k.Last))
		w.IntField("keystep", int64(k.Step))
		w.IntField("limit", int64(k.Limit))
	default:
		step("find_keys", "unknown", 0)
	}
}

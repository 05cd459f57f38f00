// Package sortcmd is SORT and SORT_RO.
//
// A pattern with a star names keys that the request does not declare, so such a request locks the whole
// keyspace. What STORE stores is journalled as its elements, so a replica needs neither those keys nor
// the same collation.
package sortcmd

import (
	"bytes"
	"math"
	"slices"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
)

const (
	categories = acl.Set | acl.SortedSet | acl.List | acl.Dangerous
	revealed   = command.RO | command.Access
	replaced   = command.OW | command.Update
	syntax     = "key [BY pattern] [LIMIT offset count] [GET pattern [GET pattern ...]] [ASC|DESC] [ALPHA]"
)

var readKeys = append(command.Key(1, revealed), command.KeySpec{Flags: revealed, Notes: "BY and GET make key names from the elements."})

// Family returns the commands.
func Family() command.Family {
	return command.Family{Group: "generic", Specs: []command.Spec{
		declare(command.Spec{
			Name: "sort", Flags: command.Write | command.DenyOOM,
			Keys:   append(slices.Clip(readKeys), command.KeySpec{Flags: replaced, Notes: "STORE may come anywhere among the options."}),
			Syntax: syntax + " [STORE destination]", Summary: "Orders the elements of a list, set or sorted set, and gives or saves them.",
		}),
		declare(command.Spec{
			Name: "sort_ro", Flags: command.ReadOnly, Keys: readKeys, Syntax: syntax, Summary: "Is SORT without STORE, which replicas serve.",
		}),
	}}
}

func declare(s command.Spec) command.Spec {
	s.Arity, s.ACL, s.Run = -2, categories, sort
	s.FindKeys = func(args [][]byte, found []command.KeyArg) []command.KeyArg {
		found = append(found, command.KeyArg{Index: 1, Flags: revealed})
		if store, _ := survey(args); store != 0 && s.Flags&command.Write != 0 {
			found = append(found, command.KeyArg{Index: store, Flags: replaced})
		}
		return found
	}
	s.FlagsFor = func(args [][]byte) command.Flag {
		if _, roams := survey(args); roams {
			return s.Flags | command.Exclusive
		}
		return s.Flags
	}
	return s
}

// survey finds, in a request that may be malformed, the last STORE's key and whether a pattern names keys.
func survey(args [][]byte) (store int, roams bool) {
	for arg := 2; arg+1 < len(args); arg++ {
		switch word := args[arg]; {
		case command.Is(word, "LIMIT"):
			arg += 2
		case command.Is(word, "STORE"):
			arg++
			store = arg
		case command.Is(word, "BY"), command.Is(word, "GET"):
			arg++
			roams = roams || bytes.IndexByte(args[arg], '*') >= 0
		}
	}
	return store, roams
}

type options struct {
	by                          *pattern
	gets                        []pattern
	offset, count               int64
	descending, alpha, unsorted bool
	store                       int // the argument, or zero
}

func parse(c *command.Call) (o options, err error) {
	o.count = math.MaxInt64
	for arg := 2; arg < len(c.Args) && err == nil; arg++ {
		switch {
		case c.Is(arg, "ASC"), c.Is(arg, "DESC"):
			o.descending = c.Is(arg, "DESC")
		case c.Is(arg, "ALPHA"):
			o.alpha = true
		case c.IsOption(arg, "LIMIT", 2):
			if o.offset, err = c.Int(arg + 1); err == nil {
				o.count, err = c.Int(arg + 2)
			}
			arg += 2
		case c.IsOption(arg, "STORE", 1) && c.Spec.Flags&command.Write != 0:
			arg++
			o.store = arg
		case c.IsOption(arg, "BY", 1):
			arg++
			if o.by = new(parsePattern(c.Args[arg])); o.by.namesKeys {
				err = admit(c, "BY", c.Args[arg])
			} else {
				o.unsorted = true
			}
		case c.IsOption(arg, "GET", 1):
			arg++
			o.gets, err = append(o.gets, parsePattern(c.Args[arg])), admit(c, "GET", c.Args[arg])
		default:
			err = command.ErrSyntax
		}
	}
	return o, err
}

// admit refuses a pattern that could reach keys in another node's slots, or past the user's key rules.
func admit(c *command.Call, option string, text []byte) error {
	switch {
	case c.Session.Role == command.Primary:
	case c.OneSlot() && string(text) != itself && !staysInSlot(text, c.Key(1).Slot()):
		return resp.Errorf("ERR %s option of SORT denied in Cluster mode when keys formed by the pattern may be in different slots.", option)
	case !c.Session.User.ReadsEveryKey(c.Spec.ID, c.Args):
		return resp.Errorf("ERR %s option of SORT denied due to insufficient ACL permissions.", option)
	}
	return nil
}

// staysInSlot reports whether all that decides a pattern's slot comes before its star, and decides for this one.
func staysInSlot(text []byte, slot int) bool {
	fixed, _, hasStar := bytes.Cut(text, []byte("*"))
	_, tag, _ := bytes.Cut(fixed, []byte("{"))
	return (!hasStar || bytes.IndexByte(tag, '}') > 0) && int(keyspace.Slot(fixed)) == slot
}

// window returns the part of n elements that LIMIT leaves.
func (o *options) window(n int) (from, to int) {
	from = int(min(max(o.offset, 0), int64(n)))
	if o.count < 0 {
		return from, n
	}
	return from, from + int(min(o.count, int64(n-from)))
}

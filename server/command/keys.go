package command

import (
	"slices"
	"strings"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/numeric"
)

// KeyFlag says what a command does with a key, in the terms of Redis's key specifications.
type KeyFlag uint16

// The key flags, in COMMAND's order.
const (
	RO KeyFlag = 1 << iota
	RW
	OW
	RM
	Access
	Update
	Insert
	Delete
	NotKey
	Incomplete
	VariableFlags
)

var keyFlagNames = strings.Fields("RO RW OW RM access update insert delete not_key incomplete variable_flags")

// Names lists the flags.
func (f KeyFlag) Names() []string { return namesOf(uint32(f), keyFlagNames) }

func (f KeyFlag) access() (a acl.Access) {
	if f&Access != 0 {
		a |= acl.ReadAccess
	}
	if f&(Update|Insert|Delete) != 0 {
		a |= acl.WriteAccess
	}
	return a
}

// KeySpec says where some of a command's keys are. With only Flags, it is one that Spec.FindKeys finds.
type KeySpec struct {
	Flags KeyFlag
	Notes string
	// Index is the first key. With a Keyword it is where the search for that starts, backwards if
	// negative, and the first key follows the keyword.
	Index   int
	Keyword string
	// Last is relative to the first key, or to the end if negative. With a Limit, only that fraction of
	// the remaining arguments are keys.
	Last, Step, Limit int
	// Counted has the number of keys at Index, and the keys after it.
	Counted bool
}

// Key declares the key at an index.
func Key(index int, flags KeyFlag) []KeySpec { return []KeySpec{{Flags: flags, Index: index, Step: 1}} }

// KeysFrom declares every step-th argument from an index to the end.
func KeysFrom(index, step int, flags KeyFlag) []KeySpec {
	return []KeySpec{{Flags: flags, Index: index, Last: -1, Step: step}}
}

// KeyPair declares a key at index 1 and one at index 2.
func KeyPair(first, second KeyFlag) []KeySpec { return append(Key(1, first), Key(2, second)...) }

// CountedKeys declares keys that follow their number, which is at an index.
func CountedKeys(index, step int, flags KeyFlag) []KeySpec {
	return []KeySpec{{Flags: flags, Index: index, Step: step, Counted: true}}
}

// KeyArg is an argument that names a key.
type KeyArg struct {
	Index int
	Flags KeyFlag
}

func (k *KeySpec) plain() bool { return k.Index > 0 && k.Keyword == "" && !k.Counted && k.Limit <= 1 }

// in returns the keys of one request; none if they cannot be told.
func (k *KeySpec) in(args [][]byte) Range {
	first := k.Index
	if k.Keyword != "" {
		first = k.afterKeyword(args)
	}
	switch {
	case first <= 0 || first >= len(args):
		return Range{}
	case k.Counted:
		count, _ := numeric.ParseInt(args[first])
		if count <= 0 || count > int64(len(args)) || first+1+int(count-1)*k.Step >= len(args) {
			return Range{}
		}
		return Range{first + 1, first + 1 + int(count-1)*k.Step, k.Step}
	case k.Last >= 0:
		return Range{first, first + k.Last, k.Step}
	}
	return Range{first, first + (len(args)-first)/max(k.Limit, 1) + k.Last, k.Step}
}

func (k *KeySpec) afterKeyword(args [][]byte) int {
	at, step := k.Index, 1
	if at < 0 {
		at, step = len(args)+at, -1
	}
	for ; at > 0 && at < len(args); at += step {
		if Is(args[at], k.Keyword) {
			return at + 1
		}
	}
	return 0
}

// KeyArgs appends the arguments of a request that name keys.
func (s *Spec) KeyArgs(args [][]byte, found []KeyArg) []KeyArg {
	if s.FindKeys != nil {
		return s.FindKeys(args, found)
	}
	for i := range s.Keys {
		if k := &s.Keys[i]; k.Flags&NotKey == 0 {
			r, flags := k.in(args), k.Flags
			if s.KeyFlagsFor != nil {
				flags = s.KeyFlagsFor(args)
			}
			for at := r.First; r.Step > 0 && at <= r.last(len(args)); at += r.Step {
				found = append(found, KeyArg{at, flags})
			}
		}
	}
	return found
}

// Miscounts reports whether a request gives a number of keys that it cannot have.
func (s *Spec) Miscounts(args [][]byte) bool {
	return slices.ContainsFunc(s.Keys, func(k KeySpec) bool { return k.Counted && k.in(args) == Range{} })
}

// FixedKeys returns the first key, last key and step that COMMAND reports, and whether those are all the keys.
func (s *Spec) FixedKeys() (r Range, all bool) {
	all = true
	for _, k := range s.Keys {
		last := k.Last
		if last >= 0 {
			last += k.Index
		}
		switch {
		case !k.plain():
			all = false
		case r.Step == 0:
			r = Range{k.Index, last, k.Step}
		case k.Step == 1 && r.Step == 1 && k.Index == r.Last+1:
			r.Last = last
		default:
			all = false
		}
		all = all && k.Flags&Incomplete == 0
	}
	return r, all
}

// locate appends the keys of a request.
func (s *Spec) locate(args [][]byte, keys []keyspace.Key, scratch *[]KeyArg) []keyspace.Key {
	add := func(at int) {
		keys = append(keys, keyspace.Key{})
		k := &keys[len(keys)-1]
		k.Arg = int32(at)
		k.Locate(args[at])
	}
	if r := s.firstKeys; r.Step > 0 {
		for at, last := r.First, r.last(len(args)); at <= last; at += r.Step {
			add(at)
		}
	} else if len(s.Keys) > 0 {
		*scratch = s.KeyArgs(args, (*scratch)[:0])
		for _, k := range *scratch {
			add(k.Index)
		}
	}
	return keys
}

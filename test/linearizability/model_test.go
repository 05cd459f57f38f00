// Package linearizability checks that what concurrent clients see of a real server could have come from one
// that runs a command, a transaction or a script at a time.
package linearizability

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/anishathalye/porcupine"
)

// The keys lie in different partitions, but for two that share a hash tag. The last two are lists.
var keys = [...]string{"a", "b", "{b}c", "d", "left", "right"}

const stringKeys = 4

// state has each key's value: empty if it is missing, and a list's elements each followed by a blank.
type state [len(keys)]string

// An operation is commands that take effect as one.
type operation struct {
	commands [][]string
	// watched is the key that a transaction watched, and seen the reply to reading it.
	watched, seen string
}

const (
	null    = "$-1"
	aborted = "*-1"
	// swap names no key, and so runs alone; rotate declares its two.
	swap   = `local x, y = redis.call('GET', ARGV[1]), redis.call('GET', ARGV[2]) redis.call('MSET', ARGV[1], y or 0, ARGV[2], x or 0) return x`
	rotate = `local x = redis.call('LPOP', KEYS[1]) if x then redis.call('RPUSH', KEYS[2], x) end return x`
)

var model = porcupine.Model{
	Init: func() any { return state{} },
	Step: func(before, input, output any) (bool, any) {
		s, op, replies := before.(state), input.(operation), output.([]string)
		switch {
		case op.watched != "" && replies == nil: // any write to the key may abort it, even one that was undone
			return true, s
		case op.watched != "" && bulk(*s.at(op.watched)) != op.seen || len(replies) != len(op.commands):
			return false, s
		}
		for i, args := range op.commands {
			if s.run(args[0], args[1:]) != replies[i] {
				return false, s
			}
		}
		return true, s
	},
}

func (s *state) at(key string) *string { return &s[slices.Index(keys[:], key)] }

func bulk(value string) string {
	if value == "" {
		return null
	}
	return `$"` + value + `"`
}

func array(values ...string) string {
	replies := make([]string, len(values))
	for i, value := range values {
		replies[i] = bulk(value)
	}
	return "*[" + strings.Join(replies, " ") + "]"
}

func (s *state) count(names []string) (n int) {
	for _, key := range names {
		n += min(len(*s.at(key)), 1)
	}
	return n
}

func (s *state) pop(key string) (element string) {
	element, *s.at(key), _ = strings.Cut(*s.at(key), " ")
	return element
}

func (s *state) move(from, to string) string {
	element := s.pop(from)
	if element != "" {
		*s.at(to) += element + " "
	}
	return element
}

// run returns the reply to a command. One that blocks takes effect when it is served, or while there was nothing to pop.
func (s *state) run(name string, args []string) string {
	switch name {
	case "PING":
		return "+PONG"
	case "MGET":
		var values []string
		for _, key := range args {
			values = append(values, *s.at(key))
		}
		return array(values...)
	case "MSETNX":
		if s.count([]string{args[0], args[2]}) > 0 {
			return ":0"
		}
		s.run("MSET", args)
		return ":1"
	case "MSET":
		for pair := range slices.Chunk(args, 2) {
			*s.at(pair[0]) = pair[1]
		}
		return "+OK"
	case "DEL":
		deleted := s.count(args)
		*s.at(args[0]), *s.at(args[1]) = "", ""
		return fmt.Sprint(":", deleted)
	case "RENAME":
		if *s.at(args[0]) == "" {
			return "-ERR no such key"
		}
		*s.at(args[1]), *s.at(args[0]) = *s.at(args[0]), ""
		return "+OK"
	case "INCR":
		n, _ := strconv.Atoi(*s.at(args[0])) // a missing key is zero
		*s.at(args[0]) = strconv.Itoa(n + 1)
		return fmt.Sprint(":", n+1)
	case "RPUSH":
		*s.at(args[0]) += args[1] + " "
		return fmt.Sprint(":", strings.Count(*s.at(args[0]), " "))
	case "LRANGE":
		return array(strings.Fields(*s.at(args[0]))...)
	case "BLPOP":
		for _, key := range args[:2] {
			if element := s.pop(key); element != "" {
				return array(key, element)
			}
		}
		return aborted
	case "BLMOVE":
		if element := s.move(args[0], args[1]); element != "" {
			return bulk(element)
		}
		return aborted
	case "EVAL":
		if args[0] == rotate {
			return bulk(s.move(args[2], args[3]))
		}
		x, y := s.at(args[2]), s.at(args[3])
		reply := bulk(*x)
		*x, *y = max(*y, "0"), max(*x, "0")
		return reply
	}
	panic("the model lacks " + name)
}

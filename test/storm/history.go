//go:build chaos && linux

package storm

import (
	"fmt"
	"hash/crc64"
	"math"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

// An Exchange is a command and what came of it.
type Exchange struct {
	Member           *servers.Process
	Args             []string
	Reply            client.Reply
	Answered         bool
	Called, Returned time.Duration
}

// Succeeded reports whether there was a reply, and it was no error.
func (e Exchange) Succeeded() bool { return e.Answered && e.Reply.Err() == nil }

func (e Exchange) String() string {
	return fmt.Sprintf("%v to %v on %s: %v gave %.80s", e.Called, e.Returned, e.Member.Addr, e.Args, e.Reply)
}

// A listState stands for a list, whose copies would be too much for the checker to keep.
type listState struct {
	length int64
	last   string
	digest uint64
}

var digestTable = crc64.MakeTable(crc64.ECMA)

func (s listState) push(token string) listState {
	return listState{s.length + 1, token, crc64.Update(s.digest, digestTable, []byte(token+" "))}
}

// An operation's input is its command, and its output as much of the list's state as the reply shows.
var listModel = porcupine.Model{
	Init: func() any { return listState{} },
	Step: func(before, input, output any) (bool, any) {
		s, args, seen := before.(listState), input.([]string), output.(listState)
		switch args[0] {
		case "RPUSH":
			return s.length+1 == seen.length, s.push(args[2])
		case "LLEN":
			return s.length == seen.length, s
		case "LINDEX":
			return s.last == seen.last, s
		}
		return s == seen, s
	},
}

// operations returns one list's history, ending with a read of it all. That read settles each write of unknown
// outcome, since nothing is ever removed: it took effect at its place there, at any time after its call, or not at all.
// A refused write is left out, so that any sight of it is illegal.
func operations(exchanges []Exchange, whole Exchange) []porcupine.Operation {
	var final listState
	places, key := map[string]int64{}, whole.Args[1]
	for _, token := range whole.Reply.Strings() {
		final = final.push(token)
		places[token] = final.length
	}
	ops := []porcupine.Operation{{Input: []string{"LRANGE"}, Output: final, Call: int64(whole.Called), Return: int64(whole.Returned)}}
	for _, e := range exchanges {
		op := porcupine.Operation{Input: e.Args, Call: int64(e.Called), Return: int64(e.Returned), Metadata: e}
		switch {
		case e.Args[1] != key:
			continue
		case e.Succeeded():
			op.Output = listState{length: e.Reply.Int(), last: e.Reply.Text}
		case !e.Answered && e.Args[0] == "RPUSH" && places[e.Args[2]] > 0:
			op.Output, op.Return = listState{length: places[e.Args[2]]}, math.MaxInt64
		default:
			continue
		}
		ops = append(ops, op)
	}
	return ops
}

// Disorder describes why the RPUSH, LLEN and LINDEX -1 on a list are not linearizable, or returns "".
// whole is an LRANGE of all of it, after the other exchanges.
func Disorder(t *testing.T, exchanges []Exchange, whole Exchange) string {
	key, ops := whole.Args[1], operations(exchanges, whole)
	if len(ops) == 1 {
		t.Fatalf("nothing was done to %s", key)
	}
	switch result, info := porcupine.CheckOperationsVerbose(listModel, ops, servers.Patience); result {
	case porcupine.Unknown:
		t.Fatalf("the check of %s did not finish", key)
	case porcupine.Illegal:
		return key + " is not linearizable" + impasse(ops, info)
	}
	return ""
}

// impasse lists the operations around the end of the longest order that the checker found.
func impasse(ops []porcupine.Operation, info porcupine.LinearizationInfo) (text string) {
	var longest []int
	for _, order := range info.PartialLinearizations()[0] {
		if len(order) > len(longest) {
			longest = order
		}
	}
	placed := make([]bool, len(ops))
	for _, i := range longest {
		placed[i] = true
	}
	for _, i := range longest[max(0, len(longest)-3):] {
		text += fmt.Sprint("\n  ordered: ", ops[i].Metadata)
	}
	for i, shown := 1, 0; i < len(ops) && shown < 3; i++ {
		if !placed[i] {
			text, shown = text+fmt.Sprint("\n  left:    ", ops[i].Metadata), shown+1
		}
	}
	return text
}

package server

import (
	"bufio"
	"bytes"
	"flag"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
)

var argumentSeed = flag.Uint64("seed", 1, "the seed of the random arguments")

const oneKeyOfEachType = `FLUSHALL
	SET string 12 EX 1000
	RPUSH list a b 1
	SADD set a b 1
	HSET hash a 1 b 2
	HEXPIRE hash 1000 FIELDS 1 a
	ZADD zset 1 a 2 b
	GEOADD geo 1 1 a 2 2 b
	PFADD sketch a b
	BF.ADD filter a
	XADD stream 1 a 1
	XGROUP CREATE stream a 0
	XREADGROUP GROUP a b STREAMS stream >`

var (
	keyNames = strings.Fields("string list set hash zset geo sketch filter stream missing")
	usual    = strings.Fields("0 1 1 1 2 a a b")
	unusual  = append(strings.Fields(`-1 -2 3 100 1.5 inf -inf nan 1e400 2147483648 4294967296 9223372036854775807 -9223372036854775807
		-9223372036854775808 18446744073709551615 * - + $ > # #1 ( (1 [a 1-1 1-* i8 u63 km hash->a *->a`), "", "\x00\r\n")

	innermostGroup = regexp.MustCompile(`[\[<(][^\[\]<>()]*[\]>)]`)
	keyword        = regexp.MustCompile(`\b[A-Z][A-Z-]+\b`)
	keyParameter   = regexp.MustCompile(`^(new|dest)?key\d?$|^source|^destination`)
	// These end or stall the server, or reach for a disk or another host.
	reachesOut = regexp.MustCompile(`^(shutdown|save|bgsave|bgrewriteaof|client\|pause|replicaof|slaveof|failover|p?sync|migrate|cluster\|meet|sentinel.*)$`)
)

func oneOf(rng *rand.Rand, choices []string) string { return choices[rng.IntN(len(choices))] }

// randomRequest follows a declaration's syntax, and then half the time departs from it.
func randomRequest(rng *rand.Rand, spec *command.Spec) []string {
	syntax := spec.Syntax
	for innermostGroup.MatchString(syntax) {
		syntax = innermostGroup.ReplaceAllStringFunc(syntax, func(group string) string {
			if group[0] == '[' && rng.IntN(2) == 0 {
				return ""
			}
			return oneOf(rng, strings.Split(group[1:len(group)-1], "|"))
		})
	}
	var args []string
	for word := range strings.FieldsSeq(strings.ReplaceAll(syntax, "...", "")) {
		switch word = oneOf(rng, strings.Split(word, "|")); {
		case keyword.MatchString(word):
		case keyParameter.MatchString(word):
			word = oneOf(rng, keyNames)
		case rng.IntN(4) == 0:
			word = oneOf(rng, unusual)
		default:
			word = oneOf(rng, usual)
		}
		args = append(args, word)
	}
	strays := slices.Concat(keyNames, usual, unusual, slices.Repeat(keyword.FindAllString(spec.Syntax, -1), 4))
	for rng.IntN(2) == 0 {
		from := rng.IntN(len(args) + 1)
		args = slices.Replace(args, from, min(from+rng.IntN(2), len(args)), []string{oneOf(rng, strays)}[:rng.IntN(2)]...)
	}
	return append(strings.Split(spec.Name, "|"), args...)
}

// A handler that asks for a key which its declaration does not cover panics, and so does any misuse of the arena.
func TestNoArgumentsCrashTheServer(t *testing.T) {
	engine := newEngine(t)
	engine.Keyspace.Journal().SetBacklog(1)
	if err := engine.Config.Set("proto-max-bulk-len", "1mb", "notify-keyspace-events", "KEAmn"); err != nil {
		t.Fatal(err)
	}
	var fixture []byte
	for line := range strings.Lines(oneKeyOfEachType) {
		fixture = resp.AppendCommand(fixture, strings.Fields(line)...)
	}
	for _, spec := range engine.Table.All() {
		if reachesOut.MatchString(spec.Name) {
			continue
		}
		rng := rand.New(rand.NewPCG(*argumentSeed, uint64(spec.ID)))
		for i := range 1 + 150*min(len(spec.Syntax), 1) {
			if i%50 == 0 {
				send(t, engine, fixture)
			}
			args := randomRequest(rng, spec)
			switch i % 8 {
			case 6:
				send(t, engine, resp.AppendCommand(resp.AppendCommand([]byte("MULTI\r\n"), args...), "EXEC"))
			case 7:
				send(t, engine, resp.AppendCommand(nil, append([]string{"EVAL", "return redis.pcall(unpack(ARGV))", "0"}, args...)...))
			default:
				send(t, engine, resp.AppendCommand(nil, args...))
			}
		}
	}
}

// send runs requests in a session of their own, and wants well-formed replies.
func send(t *testing.T, engine *command.Engine, requests []byte) {
	returned := false
	defer func() {
		if !returned {
			t.Errorf("in %q", requests)
		}
	}()
	session := engine.NewSession(idleLink{})
	session.Process(requests)
	replies := bufio.NewReader(bytes.NewReader(slices.Concat(session.Reply.Pieces(nil)...)))
	session.Close()
	for _, err := replies.Peek(1); err == nil; _, err = replies.Peek(1) {
		if _, err := client.ReadReply(replies); err != nil {
			t.Errorf("%q: %v", requests, err)
			break
		}
	}
	returned = true
}

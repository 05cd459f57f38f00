package server

import (
	"bufio"
	"bytes"
	"flag"
	"math"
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

func oneOf(rng *rand.Rand, words []string) string { return words[rng.IntN(len(words))] }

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

// observedEngine has a journal and keyspace events, so that effects are encoded too.
func observedEngine(t testing.TB) (engine *command.Engine, fixture []byte) {
	engine = newEngine(t)
	engine.Keyspace.Journal().SetBacklog(1)
	if err := engine.Config.Set("proto-max-bulk-len", "1mb", "notify-keyspace-events", "KEAmn"); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(oneKeyOfEachType) {
		fixture = resp.AppendCommand(fixture, strings.Fields(line)...)
	}
	return engine, fixture
}

// choices is a source of random numbers that a fuzzer steers, a byte for each.
type choices struct{ left []byte }

func (c *choices) Uint64() uint64 {
	if len(c.left) == 0 {
		return math.MaxUint64
	}
	next := c.left[0]
	c.left = c.left[1:]
	return uint64(next) * 0x0101010101010101
}

// FuzzCommands runs series of commands on keys, each on what the others have left.
func FuzzCommands(f *testing.F) {
	engine, fixture := observedEngine(f)
	specs := slices.DeleteFunc(slices.Clone(engine.Table.All()), func(s *command.Spec) bool {
		return len(s.Keys) == 0 || reachesOut.MatchString(s.Name)
	})
	for i := range specs {
		f.Add([]byte{byte(i), byte(i * 7), byte(i * 31), byte(i * 101)})
	}
	f.Fuzz(func(t *testing.T, steps []byte) {
		send(t, engine, fixture)
		for source := (&choices{steps[:min(len(steps), 512)]}); len(source.left) > 0; {
			spec := specs[int(byte(source.Uint64()))%len(specs)]
			send(t, engine, resp.AppendCommand(nil, randomRequest(rand.New(source), spec)...))
		}
	})
}

// A handler that asks for a key which its declaration does not cover panics, and so does any misuse of the arena.
func TestNoArgumentsCrashTheServer(t *testing.T) {
	engine, fixture := observedEngine(t)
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

package network

import (
	"encoding/binary"
	"fmt"
	"hash/crc64"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

// A trial is a request on one side of a limit, and something that the server has to answer it with.
type trial struct{ request, want string }

const (
	noRoom      = "-OOM the command needs more memory than is left"
	noReply     = "-OOM the reply is too large"
	noLuaMemory = "-ERR not enough memory"
	closed      = "EOF"
	longPattern = "-ERR the pattern is too long"
)

func words(line string, more ...string) string {
	return string(client.AppendCommand(nil, append(strings.Fields(line), more...)...))
}

func lua(source string) string { return words("EVAL_RO", source, "0") }

func times(n int, args ...string) []string { return slices.Repeat(args, n) }

func numbered(n int, format string) (args []string) {
	for i := range n {
		args = append(args, strings.Fields(fmt.Sprintf(format, i))...)
	}
	return args
}

// restore seals the bytes of a value as DUMP does.
func restore(value string) string {
	const jones = 0x95ac9329ac4bc9b5
	payload := []byte(value + "\x0b\x00")
	sum := ^crc64.Update(^uint64(0), crc64.MakeTable(jones), payload)
	return words("RESTORE restored 0", string(binary.LittleEndian.AppendUint64(payload, sum)), "REPLACE")
}

func rdbLength(n int) string { return string(binary.BigEndian.AppendUint64([]byte{0x81}, uint64(n))) }

// packed is a string in LZF, of 264 bytes for each three.
func packed(runs int) string {
	return "\xc3" + rdbLength(2+3*runs) + rdbLength(1+264*runs) + "\x00a" + strings.Repeat("\xe0\xff\x00", runs)
}

// wild has so many bytes, and nearly matches a run of a's at every place.
func wild(bytes int) string { return "*" + strings.Repeat("a", bytes-2) + "b" }

// Each list of trials runs in order on one server, whose memory must stay under the cap throughout.
var trials = map[string]func() []trial{
	"requests": func() []trial {
		inline := "EXISTS " + strings.Repeat("k", 64<<10-len("EXISTS \n"))
		return []trial{
			{inline + "\n", ":0"},
			{inline + "kk", "too big inline request"},
			{words("CONFIG SET proto-max-bulk-len 1mb"), "+OK"},
			{words("SET s", strings.Repeat("v", 1<<20)), "+OK"},
			{"*2\r\n$4\r\nECHO\r\n$1048577\r\n", "invalid bulk length"},
			{words("APPEND s v"), "string exceeds maximum allowed size"},
			{words("SETBIT s 8388607 1"), ":0"},
			{words("SETBIT s 8388608 1"), "bit offset is not an integer or out of range"},
			{"*2147483648\r\n", "invalid multibulk length"},
			{"*2147483647\r\n*1\r\n", "expected '$'"},
			{words("CLIENT TRACKING ON BCAST", numbered(100_000, "PREFIX %06d")...), "+OK"},
			{words("CLIENT TRACKING ON BCAST", numbered(100_000, "PREFIX %d")...), "'1' overlaps with another provided prefix '10'"},
			{words("CONFIG SET requirepass secret"), "+OK"},
			{words("AUTH", strings.Repeat("p", 16<<10)), "-WRONGPASS"},
			{"*2\r\n$4\r\nAUTH\r\n$16385\r\n", "unauthenticated bulk length"},
			{words("DEL", times(9, "k")...), "-NOAUTH"},
			{"*11\r\n", "unauthenticated multibulk length"},
		}
	},
	"patterns": func() []trial {
		name := strings.Repeat("a", 8<<20)
		return []trial{
			{words("SADD", name, name), ":1"},
			{words("KEYS", wild(1024)), "*0"},
			{words("KEYS", name[1:]+"*"), "*1"},
			{words("KEYS", wild(1025)), longPattern},
			{words("SCAN 0 MATCH", wild(1025)), longPattern},
			{words("SSCAN", name, "0", "MATCH", wild(1025)), longPattern},
			{words("PSUBSCRIBE", wild(1024)), "psubscribe"},
			{words("PUBLISH", name+"c", "m"), ":0"},
			{words("PSUBSCRIBE", wild(1025)), longPattern},
			{words("PUBSUB CHANNELS", wild(1025)), longPattern},
			{words("CONFIG GET", wild(1025)), longPattern},
			{words("COMMAND LIST FILTERBY PATTERN", wild(1025)), longPattern},
			{words("FUNCTION LIST LIBRARYNAME", wild(1025)), longPattern},
			{words("ACL SETUSER u +@all", "~"+wild(1024)), "+OK"},
			{words("ACL DRYRUN u GET", name+"b"), "+OK"},
			{words("ACL SETUSER u", "~"+wild(1025)), longPattern},
			{words("ACL SETUSER u", "(&"+wild(1025)+")"), longPattern},
			{lua("return #string.rep('a', 5e3):match(string.rep('a?', 5e3))"), ":5000"},
			{lua("return string.rep('a', 1e4):find(string.rep('a*', 20) .. 'b')"), "pattern too complex"},
		}
	},
	"small requests": func() []trial {
		return []trial{
			{words("SADD s a"), ":1"}, {words("HSET h a 1"), ":1"}, {words("ZADD z 1 a"), ":1"},
			{words("SRANDMEMBER s -100000"), "*100000"},
			{words("SRANDMEMBER s -9223372036854775807"), "value is out of range"},
			{words("HRANDFIELD h -60000000 WITHVALUES"), noReply},
			{words("ZRANDMEMBER z -4611686018427387903 WITHSCORES"), "value is out of range"},
			{words("COMMAND INFO", times(100_000, "client")...), closed},
			{words("SETRANGE b 500000000 x"), noRoom},
			{words("SETBIT b 4294967295 1"), noRoom},
			{words("BITFIELD b SET u8 4294967000 1"), noRoom},
			{words("BF.RESERVE f 0.001 1000000000"), "-OOM"},
			{words("LCS k k LEN"), "Insufficient memory"},
			{words("SET short", strings.Repeat("v", 8000)), "+OK"},
			{words("LCS k short LEN"), ":8000"},
			{words("RPUSH l", times(20_000, "k")...), ":20000"},
			{words("SORT l BY nosort LIMIT 0 500 GET * STORE sorted"), ":500"},
			{words("SORT l BY nosort GET * STORE sorted"), noRoom},
			{words("SORT l BY * ALPHA"), noRoom},
			{words("SORT l BY nosort", times(4000, "GET", "none")...), noRoom},
			{restore("\x00" + packed(30_000)), "+OK"},
			{restore("\x00" + packed(1_500_000)), noRoom},
			{restore("\x01" + rdbLength(3000) + strings.Repeat(packed(500), 3000)), noRoom},
			{restore("\x00" + rdbLength(1<<31) + "a"), "Bad data format"},
			{restore("\x02" + rdbLength(1<<40) + "\x01a"), "Bad data format"},
			{restore("\x04" + rdbLength(1<<40) + "\x01a\x01b"), "Bad data format"},
		}
	},
	"garbage": func() []trial { return []trial{{words("COMMAND DOCS", times(100_000, "set")...), closed}} },
	"copies of a string": func() []trial {
		return []trial{
			{words("SETRANGE b 20000000 x"), ":20000001"},
			{words("COPY b c"), ":1"},
			{words("BITOP NOT c b"), ":20000001"},
			{words("DEL b c"), ":2"}, {words("MEMORY PURGE"), "+OK"},
			{words("SETRANGE b 100000000 x"), ":100000001"},
			{words("SETBIT b 7 1"), ":0"},
			{words("SETRANGE b 101000000 x"), noRoom},
			{words("COPY b c"), noRoom},
			{words("BITOP NOT c b"), noRoom},
			{words("DUMP b"), noRoom},
			{lua("return #redis.call('GET', 'b')"), noLuaMemory},
		}
	},
	"copies of a collection": func() []trial {
		var all []trial
		for i := range 10 {
			all = append(all, trial{words("ZADD z", numbered(1000, "1 %010000d"+strconv.Itoa(i))...), ":1000"})
		}
		return append(all, []trial{
			{words("ZRANGESTORE d z 0 499"), ":500"},
			{words("ZRANGESTORE d z 0 -1"), noRoom},
			{words("ZUNIONSTORE d 1 z"), noRoom},
			{words("ZINTERSTORE d 2 z z"), noRoom},
			{words("ZDIFF 2 z none"), noRoom},
			{words("ZINTERSTORE e 2 z d"), ":500"},
			{words("GEOSEARCHSTORE d z FROMLONLAT -180 -85 BYRADIUS 100 km"), noRoom},
			{words("GEOSEARCHSTORE d z FROMLONLAT -180 -85 BYRADIUS 100 km COUNT 300 ANY"), ":300"},
			{words("SORT z ALPHA LIMIT 0 1"), noRoom},
			{words("ZSCAN z 0 COUNT 100000"), noReply},
		}...)
	},
	"parts of a set": func() []trial {
		var all []trial
		for i := range 10 {
			all = append(all, trial{words("SADD s", numbered(1000, "%010000d"+strconv.Itoa(i))...), ":1000"})
		}
		return append(all, []trial{
			{words("SADD few", numbered(300, "%010000d0")...), ":300"},
			{words("SINTERSTORE d s few"), ":300"},
			{words("SINTERSTORE d s s"), noRoom},
			{words("SDIFFSTORE d s few"), noRoom},
		}...)
	},
	"writes of one request": func() []trial {
		const writes = "local v = redis.call('GET', 'k') for i = 1, ARGV[1] do redis.call('SET', i, v) end return 1"
		return []trial{
			{words("EVAL", writes, "0", "3000"), ":1"},
			{words("EVAL", writes, "0", "50000"), noRoom},
			{words("FLUSHALL SYNC"), "+OK"}, {words("MEMORY PURGE"), "+OK"},
			{words("BF.RESERVE f 0.0001 30000 EXPANSION 32768"), "+OK"},
			{words("BF.MADD f", numbered(32_000, "%d")...), noRoom},
		}
	},
	"scripts": func() []trial {
		const nested = "local t = {} for i = 1, %d do t = {t} end return %s"
		const doubled = "local t = {1} for i = 1, 40 do t = {t, t} end return "
		return []trial{
			{lua("return #string.rep('x', 3e7)"), ":30000000"},
			{lua("return #string.rep('x', 7e7)"), noLuaMemory},
			{lua("local t = {} for i = 1, 1e9 do t[i] = {i} end"), noLuaMemory},
			{lua(doubled + "t"), "reply is too large"},
			{lua(doubled + "cjson.encode(t)"), noLuaMemory},
			{lua(fmt.Sprintf(nested, 1999, "t")), "*1\r\n*0\r\n"},
			{lua(fmt.Sprintf(nested, 2000, "t")), "reached lua stack limit"},
			{lua(fmt.Sprintf(nested, 999, "#cjson.encode(t)")), ":2000"},
			{lua(fmt.Sprintf(nested, 1000, "#cjson.encode(t)")), "excessive nesting"},
			{lua("return #cjson.decode(string.rep('[', 1000) .. string.rep(']', 1000))"), ":1"},
			{lua("cjson.decode_max_depth(2^30) return cjson.decode(string.rep('[', 1e7))"), "too many nested data structures"},
			{lua(`return #cmsgpack.unpack(string.rep('\145', 1000) .. '\1')`), ":1"},
			{lua(`return cmsgpack.unpack(string.rep('\145', 1e7))`), "stack overflow"},
			{lua(`return cmsgpack.unpack('\221\127\255\255\255')`), "Missing bytes"},
			{lua("local function f(n) return n > 0 and 1 + f(n - 1) or 0 end return f(19000)"), ":19000"},
			{lua("local function f() return 1 + f() end return f()"), "stack overflow"},
			{lua("return select('#', unpack({}, 1, 7900))"), ":7900"},
			{lua("return unpack({}, 1, 8001)"), "too many results"},
			{lua("local a " + strings.Repeat("a=1 ", 100_000) + "return a"), ":1"},
			{lua("local a " + strings.Repeat("a=1 ", 1_300_000)), noRoom},
		}
	},
}

func TestEachLimitFromBothSides(t *testing.T) {
	for name, list := range trials {
		t.Run(name, func(t *testing.T) {
			server, other := capped(t)
			for _, trial := range list() {
				c := server.Connect(t)
				c.SendRaw([]byte(trial.request))
				_ = c.Flush() // the server may hang up first
				if reply, err := c.Receive(); !strings.Contains(fmt.Sprint(string(reply.Raw), err), trial.want) {
					t.Errorf("%.100q: got %.150q and error %v, want %s", trial.request, reply.Raw, err, trial.want)
				}
				other.Expect("+PONG", "PING")
			}
		})
	}
}

func TestSubscriptionsStopWhereMemoryEnds(t *testing.T) {
	server, _ := capped(t)
	c, long := server.Connect(t), strings.Repeat("c", 100<<10)
	for i := 0; ; i++ {
		reply, err := c.Do("SUBSCRIBE", strconv.Itoa(i)+long)
		if check(t, err); reply.String() == noRoom && i > 300 {
			break
		} else if reply.Err() != nil || i > 2000 {
			t.Fatalf("channel %d: %.80s", i, reply)
		}
	}
	c.Close()
	servers.Eventually(t, "there is room again", func() bool {
		reply, _ := server.Connect(t).Do("SETRANGE", "b", "50000000", "x")
		return reply.Err() == nil
	})
}

package differential

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

// upheavals is what the families leave out: deadlines that pass, waits that are served, and large values.
var upheavals = Family{
	Name: "upheavals",
	Pools: Pools{
		"list": Words("list:k1 list:k2 q1 q2"), "zset": Words("zset:k1 z1"), "stream": Words("stream:k1 x1"),
		"any":  Words("list:k1 q1 zset:k1 z1 stream:k1 x1 hash:k1 set:k1 string:k1 bloom big"),
		"hash": Words("hash:k1 hash:k2"), "bloom": Words("bloom"), "soon": Between(1, 8), "brief": Words("0.002 0.02"),
		"end": Words("LEFT RIGHT"), "group": Words("g"), "fresh": OneOf(">"), "next": OneOf("*"), "last": OneOf("$"),
		"large": OneOf(strings.Repeat("L", 40_000)), "big": Words("big"), "many": Between(0, 3000), "channel": Words("news"),
		"script": OneOf(`redis.call('RPUSH', KEYS[1], redis.call('DBSIZE')) redis.call('PUBLISH', 'news', 1) return redis.call('SPOP', 'set:k1')`),
	},
	Grammar: `
		PEXPIRE any soon => x3 intact
		SET many value [PX soon] => x6 intact
		HPEXPIRE hash soon FIELDS 1 member => x2 intact
		HSETEX hash PX soon FIELDS 1 member value => intact
		(SET|APPEND) big large => intact
		(GET big|SETRANGE big many value|COPY big many) => x2 intact
		(BLPOP|BRPOP) list... brief => x2 intact
		BLMOVE list list end end brief => x2 intact
		RPUSH list value... => x4 intact
		BZPOPMIN zset... brief => intact
		ZADD zset int member => x2 intact
		XGROUP CREATE stream group 0 MKSTREAM => intact
		XREADGROUP GROUP group member BLOCK soon STREAMS stream fresh => x2 intact
		XREAD BLOCK soon STREAMS stream last => intact
		XADD stream next member value => x2 intact
		BF.ADD bloom many => intact
		SORT list [BY pattern] ALPHA STORE list => intact
		(RENAME any any|MOVE any db) => intact
		EVAL script 1 list => intact
		PUBLISH channel value => intact
		(WATCH any...|UNWATCH) => intact
	`,
}

var chores = [][]string{
	{"BGREWRITEAOF"}, {"BGREWRITEAOF"}, {"BGSAVE", "SCHEDULE"}, {"INFO", "everything"}, {"CLIENT", "LIST"}, {"MEMORY", "STATS"},
	{"CLIENT", "PAUSE", "3", "WRITE"}, {"CONFIG", "SET", "appendfsync", "always"}, {"CONFIG", "SET", "appendfsync", "everysec"},
	{"CONFIG", "SET", "notify-keyspace-events", "KEA"}, {"CONFIG", "SET", "notify-keyspace-events", ""}, {"KEYS", "*1"},
}

const (
	stressClients = 8
	stressBursts  = 25
)

// TestStress runs every family's commands at once beside all that the server does in the background. The checked build
// and the race detector watch, and after a kill the files have to give what memory held.
func TestStress(t *testing.T) {
	all := must(Mixes(append(slices.Clone(families), upheavals)))(t)
	mixes := slices.DeleteFunc(all, func(m *Mix) bool {
		return !slices.Contains(strings.Fields("string keys list set hash zset lex geo stream bitmap hyperloglog dump upheavals"), m.Name)
	})
	for _, cores := range []string{"1", "4"} {
		t.Run("cores="+cores, func(t *testing.T) {
			t.Parallel()
			server := servers.Prepare(t, servers.Redkite, append(slices.Clone(mixes[0].Config), "--hz", "100", "--proto-max-bulk-len", "1mb")...)
			server.Env = []string{"GOMAXPROCS=" + cores}
			must(0, server.Start())(t)
			for seed := *firstSeed; seed < *firstSeed+(*rounds+1)/2 && !t.Failed(); seed++ {
				stress(t, server, mixes, seed)
			}
		})
	}
}

func stress(t *testing.T, server *servers.Process, mixes []*Mix, seed uint64) {
	admin, rng := server.Connect(t), rand.New(rand.NewPCG(seed, 0))
	// The ballast makes a snapshot last, and gives eviction something to take.
	admin.Must("EVAL", "for i = 1, 1000 do redis.call('SET', 'ballast' .. i, string.rep('b', 300)) end", "0")
	if seed%2 == 0 {
		admin.Must("CONFIG", "SET", "maxmemory", must(admin.Info("memory"))(t)["used_memory"],
			"maxmemory-policy", pick(rng, []string{"allkeys-lru", "allkeys-lfu", "allkeys-random"}))
	}
	var writers, others sync.WaitGroup
	done := make(chan struct{})
	run := func(group *sync.WaitGroup, id uint64, work func(*client.Conn, *rand.Rand) error) {
		conn := server.Connect(t).Conn
		group.Go(func() {
			defer conn.Close()
			if err := work(conn, rand.New(rand.NewPCG(seed, id))); err != nil {
				t.Errorf("seed %d, client %d: %v", seed, id, err)
			}
		})
	}
	for id := range uint64(stressClients) {
		run(&writers, id+1, func(conn *client.Conn, rng *rand.Rand) error { return sendBursts(conn, rng, mixes) })
	}
	for id, commands := range [][][]string{chores, listening, listening} {
		run(&others, uint64(100+id), func(conn *client.Conn, rng *rand.Rand) (err error) {
			for ticker := time.NewTicker(2 * time.Millisecond); err == nil; {
				select {
				case <-done:
					return nil
				case <-ticker.C:
					err = sendAndSkip(conn, pick(rng, commands))
				}
			}
			return err
		})
	}
	writers.Wait()
	close(done)
	if others.Wait(); t.Failed() {
		return
	}
	admin.Must("CONFIG", "SET", "maxmemory", "0")
	admin.AwaitInfo("aof_rewrite_in_progress", "0")
	want := lasting(admin)
	server.Kill()
	must(0, server.Start())(t)
	got := lasting(server.Connect(t))
	for _, key := range slices.Concat(slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got))) {
		if got[key] != want[key] {
			t.Fatalf("seed %d: after a restart %q is\n%.2000s\nand was\n%.2000s", seed, key, got[key], want[key])
		}
	}
}

var listening = [][]string{
	{"SUBSCRIBE", "news"}, {"UNSUBSCRIBE"}, {"PSUBSCRIBE", "__key*"}, {"PUNSUBSCRIBE"}, {"RESET"}, {"MONITOR"},
	{"CLIENT", "TRACKING", "ON"}, {"CLIENT", "TRACKING", "ON", "BCAST"}, {"MGET", "string:k1", "big"}, {"WATCH", "q1", "big"},
}

// sendAndSkip sends commands, and reads past their replies and any pushes.
func sendAndSkip(conn *client.Conn, commands ...[]string) error {
	const end = "the end of the commands"
	for _, args := range commands {
		conn.Send(args...)
	}
	if commands[0][0] == "RESET" {
		conn.Send("HELLO", "3")
	}
	conn.Send("PING", end)
	for err := conn.Flush(); ; {
		reply, readErr := conn.Receive()
		if err = errors.Join(err, readErr); err != nil {
			return fmt.Errorf("%.1000q: %w", commands, err)
		}
		if reply.Text == end || len(reply.Elems) == 2 && reply.Elems[1].Text == end {
			return nil
		}
	}
}

var usualKey = regexp.MustCompile(`^k[1-5]$`)

// sendBursts sends pipelines and transactions. Each family mostly has keys of its own, or nearly every reply would be
// WRONGTYPE.
func sendBursts(conn *client.Conn, rng *rand.Rand, mixes []*Mix) error {
	for range stressBursts {
		var burst [][]string
		for len(burst) < 20 {
			mix := mixes[min(rng.IntN(len(mixes)*3/2), len(mixes)-1)]
			args, owner := mix.draw(rng).args, mix.Name
			if mix.Name == "keys" || rng.IntN(50) == 0 {
				owner = pick(rng, mixes).Name
			}
			for i := range args {
				args[i] = usualKey.ReplaceAllString(args[i], owner+":$0")
			}
			if !strings.HasPrefix(strings.ToUpper(args[0]), "FLUSH") || rng.IntN(4) == 0 {
				burst = append(burst, args)
			}
		}
		if rng.IntN(3) == 0 {
			at := rng.IntN(len(burst) - 5)
			burst = slices.Insert(slices.Insert(burst, at+5, []string{"EXEC"}), at, []string{"MULTI"})
		}
		if err := sendAndSkip(conn, append(burst, []string{"SELECT", strconv.Itoa(rng.IntN(5) / 4)})...); err != nil {
			return err
		}
	}
	return nil
}

// describeLasting describes each key of the selected database, but for keys and fields that expire before ARGV[1].
const describeLasting = `
local function lasts(deadline) return deadline == -1 or deadline > tonumber(ARGV[1]) end
local readers = {
	string = function(k) return {redis.call('GET', k)} end,
	list = function(k) return redis.call('LRANGE', k, 0, -1) end,
	zset = function(k) return redis.call('ZRANGE', k, 0, -1, 'WITHSCORES') end,
	set = function(k) local members = redis.call('SMEMBERS', k) table.sort(members) return members end,
	hash = function(k)
		local fields, kept = redis.call('HKEYS', k), {}
		table.sort(fields)
		for _, f in ipairs(fields) do
			local deadline = redis.call('HPEXPIRETIME', k, 'FIELDS', 1, f)[1]
			if lasts(deadline) then kept[#kept + 1] = {f, redis.call('HGET', k, f), deadline} end
		end
		return kept
	end,
	stream = function(k)
		local groups = redis.call('XINFO', 'GROUPS', k)
		for _, group in ipairs(groups) do
			for _, p in ipairs(redis.call('XPENDING', k, group[2], '-', '+', 1000000)) do group[#group + 1] = {p[1], p[2], p[4]} end
		end
		return {redis.call('XRANGE', k, '-', '+'), groups}
	end,
}
local all = {}
for _, k in ipairs(redis.call('KEYS', '*')) do
	local deadline = redis.call('PEXPIRETIME', k)
	local read = readers[redis.call('TYPE', k).ok]
	local value = read and read(k) or {redis.call('DUMP', k)}
	if lasts(deadline) and #value > 0 then all[#all + 1] = {k, deadline, value} end
end
return all`

// horizon is past every deadline that may come during a test.
var horizon = strconv.FormatInt(time.Now().Add(2*time.Hour).UnixMilli(), 10)

func lasting(c servers.Client) map[string]string {
	all := map[string]string{}
	for db := range 16 {
		c.Must("SELECT", strconv.Itoa(db))
		for _, key := range c.Must("EVAL_RO", describeLasting, "0", horizon).Elems {
			all[fmt.Sprint(db, " ", key.Elems[0].Text)] = key.String()
		}
	}
	return all
}

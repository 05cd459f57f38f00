// Package persistence_test runs real servers on each other's files, on files of earlier releases, and
// under kill -9.
package persistence_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const farFuture = 7_000_000_000_000

// fill writes keys of every type that all three servers have, small and large, in several databases.
func fill(c servers.Client, seed uint64, keys, largest int) {
	r := rand.New(rand.NewPCG(seed, 0))
	text := func() string {
		switch r.IntN(4) {
		case 0:
			return strconv.FormatInt(r.Int64()>>r.IntN(64)-100, 10)
		case 1:
			return strings.Repeat("\x00\r\n#\xff", r.IntN(30))
		}
		return strconv.FormatUint(r.Uint64(), 36)
	}
	for i := range keys {
		key, size := fmt.Sprint(seed, ":", i), 1+r.IntN([]int{3, largest}[i/7%2])
		many := func(name string, element func() []string) {
			args := []string{name, key}
			for range size {
				args = append(args, element()...)
			}
			c.Must(args...)
		}
		c.Must("SELECT", strconv.Itoa(r.IntN(3)*5))
		switch i % 7 {
		case 0:
			c.Must("SET", key, strings.Repeat(text(), size))
		case 1:
			many("RPUSH", func() []string { return []string{text()} })
		case 2:
			many("SADD", func() []string { return []string{text()} })
		case 3:
			many("SADD", func() []string { return []string{strconv.Itoa(r.IntN(1 << 20))} })
		case 4:
			many("HSET", func() []string { return []string{text(), text()} })
		case 5:
			many("ZADD", func() []string { return []string{fmt.Sprint(float64(r.IntN(999)) / 8), text()} })
		case 6:
			for id := range size + 1 {
				c.Must("XADD", key, fmt.Sprint(id+1), "field", text())
			}
			c.Must("XGROUP", "CREATE", key, "group", "0")
			c.Must("XREADGROUP", "GROUP", "group", "consumer", "COUNT", "2", "STREAMS", key, ">")
		}
		if r.IntN(3) == 0 {
			c.Must("PEXPIREAT", key, fmt.Sprint(farFuture+i))
		}
	}
	c.Must("FUNCTION", "LOAD", fmt.Sprintf("#!lua name=l%d\nredis.register_function('f%[1]d', function() return 1 end)", seed))
}

func addFieldDeadlines(c servers.Client) {
	for key, value := range map[string]string{"small": "v", "large": strings.Repeat("v", 100)} {
		c.Must("HSET", key, "timed", value, "lasting", value)
		c.Must("HPEXPIREAT", key, fmt.Sprint(farFuture), "FIELDS", "1", "timed")
	}
}

func eachKey(c servers.Client, visit func(db, key string)) {
	for _, db := range []string{"0", "5", "10"} {
		c.Must("SELECT", db)
		for _, key := range c.Must("KEYS", "*").Strings() {
			visit(db, key)
		}
	}
}

// contents describes everything that a server holds, in the same words for every server.
func contents(c servers.Client) map[string]string {
	all := map[string]string{}
	eachKey(c, func(db, key string) {
		all[db+" "+key] = fmt.Sprint(c.Must("PEXPIRETIME", key), valueOf(c, key))
	})
	for _, library := range c.Must("FUNCTION", "LIST", "WITHCODE").Elems {
		all["library "+library.Field("library_name").Text] = client.Quote(library.Field("library_code").Text)
	}
	return all
}

func valueOf(c servers.Client, key string) (parts []string) {
	add := func(args ...string) { parts = append(parts, c.Must(args...).String()) }
	switch c.Must("TYPE", key).Text {
	case "string":
		add("GET", key)
	case "list":
		add("LRANGE", key, "0", "-1")
	case "set":
		parts = append(parts, client.Join(slices.Sorted(slices.Values(c.Must("SMEMBERS", key).Strings()))))
	case "zset":
		add("ZRANGE", key, "0", "-1", "WITHSCORES")
	case "hash":
		fields := slices.Sorted(slices.Values(c.Must("HKEYS", key).Strings()))
		parts = append(parts, client.Join(fields))
		add(append([]string{"HMGET", key}, fields...)...)
		add(append([]string{"HPEXPIRETIME", key, "FIELDS", fmt.Sprint(len(fields))}, fields...)...)
	case "stream":
		add("XRANGE", key, "-", "+")
		add("XPENDING", key, "group")
	default:
		add("BF.MEXISTS", key, "a", "b", "c")
	}
	return parts
}

func wantContents(t *testing.T, server *servers.Process, want map[string]string) {
	t.Helper()
	got := contents(server.Connect(t))
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if got[name] != want[name] {
			t.Fatalf("%s has %s as %.300s, want %.300s", server.Program.Name, name, got[name], want[name])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%s has %d keys and libraries, want %d", server.Program.Name, len(got), len(want))
	}
}

// startOn starts a server on a copy of a directory.
func startOn(t *testing.T, program servers.Program, dir string, args ...string) *servers.Process {
	t.Helper()
	server := servers.Prepare(t, program, args...)
	must(t, os.CopyFS(server.Dir, os.DirFS(dir)))
	must(t, server.Start())
	return server
}

package moves

import (
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/server/words"
	"redkite.dev/redkite/test/servers"
)

// A line goes to the source, or after "target" to the target, whose port stands in for PORT.
const migrateScript = `
MIGRATE 127.0.0.1 PORT a 0 5000
MSET a 1 b 2 c 3 KEYS 4
MIGRATE 127.0.0.1 PORT a 0 5000 sideways
MIGRATE 127.0.0.1 PORT a 0 5000 KEYS a
MIGRATE 127.0.0.1 PORT a x 5000
MIGRATE 127.0.0.1 PORT a 0 x
MIGRATE 127.0.0.1 PORT a 0 5000 AUTH
MIGRATE 127.0.0.1 PORT a 0 5000 AUTH2 user
MIGRATE 127.0.0.1 PORT "" 0 5000 KEYS
MIGRATE 127.0.0.1 PORT "" 0 5000 KEYS x y
MIGRATE 127.0.0.1 noport a 0 5000
MIGRATE 127.0.0.1 PORT a 0 5000 COPY
MIGRATE 127.0.0.1 PORT a 0 -1
MIGRATE 127.0.0.1 PORT "" 0 5000 KEYS a b missing
MGET a b c
target MGET a b c
MIGRATE 127.0.0.1 PORT "" 0 5000 REPLACE KEYS a a KEYS
MGET a KEYS
MIGRATE 127.0.0.1 PORT c 99 5000
GET c
target FLUSHALL
HSET h f 1 g 2
HPEXPIREAT h 4000000000000 FIELDS 1 f
EXPIRE h 100000
XADD s 1-1 f v
MULTI
MIGRATE 127.0.0.1 PORT "" 3 5000 KEYS h s
EXISTS h s
EXEC
target SELECT 3
target HPEXPIRETIME h FIELDS 2 f g
target PERSIST h
target XRANGE s - +
EVAL "return redis.call('MIGRATE', '127.0.0.1', ARGV[1], 'c', 3, 5000, 'COPY')" 1 c PORT
target CLIENT KILL TYPE normal
target CONFIG SET requirepass secret
MIGRATE 127.0.0.1 PORT c 3 5000 REPLACE
MIGRATE 127.0.0.1 PORT c 3 5000 REPLACE AUTH wrong
MIGRATE 127.0.0.1 PORT c 3 5000 COPY REPLACE AUTH secret
MIGRATE 127.0.0.1 PORT c 3 5000 COPY REPLACE AUTH2 default secret
target CLIENT PAUSE 60000 WRITE
MIGRATE 127.0.0.1 PORT c 3 50 REPLACE AUTH secret
GET c
COMMAND GETKEYS MIGRATE host 1 "" 0 1 AUTH KEYS AUTH2 KEYS KEYS KEYS a b
COMMAND GETKEYSANDFLAGS MIGRATE host 1 k 0 1 COPY
`

func TestMigrateAnswersAsRedisDoes(t *testing.T) {
	t.Parallel()
	lines := strings.Split(strings.TrimSpace(migrateScript), "\n")
	run := func(from, to servers.Program) (replies []string) {
		target := servers.Start(t, to)
		conns := map[bool]servers.Client{false: servers.Start(t, from).Connect(t), true: target.Connect(t)}
		for _, line := range lines {
			line, atTarget := strings.CutPrefix(strings.ReplaceAll(line, "PORT", strconv.Itoa(target.Port)), "target ")
			args, err := words.SplitString(line)
			if err != nil {
				t.Fatal(err)
			}
			reply, err := conns[atTarget].Do(args...)
			if err != nil {
				t.Fatalf("%s: %v", line, err)
			}
			replies = append(replies, reply.String())
		}
		return replies
	}
	want := run(servers.Redis, servers.Redis)
	for _, to := range []servers.Program{servers.Redis, servers.Redkite} {
		for i, got := range run(servers.Redkite, to) {
			if got != want[i] {
				t.Errorf("to %s: %s\n   got %s\n  want %s", to.Name, lines[i], got, want[i])
			}
		}
	}
}

package scriptcmd_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"redkite.dev/redkite/server/lua/luatest"
	"redkite.dev/redkite/test/servers"
)

func TestGeneratedProgramsAgreeWithRedis(t *testing.T) {
	t.Parallel()
	redis, redkite := servers.Start(t, servers.Redis).Connect(t), servers.Start(t, servers.Redkite).Connect(t)
	for seed := range uint64(40) {
		source := luatest.Program(10_000 + seed)
		redkite.Expect(redis.Must("EVAL", source, "0").String(), "EVAL", source, "0")
	}
}

func expectError(t *testing.T, c servers.Client, want string, args ...string) {
	t.Helper()
	if reply, err := c.Do(args...); err != nil || !strings.HasPrefix(reply.String(), "-"+want) {
		t.Errorf("%q: got %v, %v, want %s", args, reply, err, want)
	}
}

func TestScriptMaxMemory(t *testing.T) {
	t.Parallel()
	c := servers.Start(t, servers.Redkite).Connect(t)
	const source = "return #string.rep('x', 8e6)"
	c.Expect(":8000000", "EVAL", source, "0")
	c.Must("CONFIG", "SET", "script-max-memory", "4mb")
	expectError(t, c, "ERR not enough memory", "EVAL", source, "0")
	c.Must("CONFIG", "SET", "script-max-memory", "0", "maxmemory", "100mb")
	expectError(t, c, "ERR not enough memory", "EVAL", "return #string.rep('x', 7e7)", "0")
	c.Expect(":8000000", "EVAL", source, "0")
}

func TestAScriptThatWroteCannotBeKilled(t *testing.T) {
	t.Parallel()
	port, err := servers.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	server := servers.Start(t, servers.Redkite, "--busy-reply-threshold", "1", "--http-port", fmt.Sprint(port))
	runner, other := server.Connect(t), server.Connect(t)
	runner.Send("EVAL", "redis.call('SET', 'k', 1) while true do end", "0")
	if err := runner.Flush(); err != nil {
		t.Fatal(err)
	}
	servers.Eventually(t, "the script is busy", func() bool {
		reply, err := other.Do("PING")
		return err == nil && strings.HasPrefix(reply.Text, "BUSY")
	})
	expectError(t, other, "UNKILLABLE", "SCRIPT", "KILL")
	expectError(t, server.Connect(t), "BUSY", "GET", "k")
	for _, probe := range []string{"livez", "readyz"} {
		response, err := (&http.Client{Timeout: servers.Patience}).Get(fmt.Sprintf("http://127.0.0.1:%d/%s", port, probe))
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			t.Errorf("%s: %s", probe, response.Status)
		}
	}
	if reply, err := other.Do("SHUTDOWN", "NOSAVE"); !errors.Is(err, io.EOF) {
		t.Errorf("SHUTDOWN NOSAVE: got %v, %v", reply, err)
	}
	if reply, err := runner.Receive(); err == nil {
		t.Errorf("the script's client got %v", reply)
	}
}

func TestAnErrorIsCountedOnce(t *testing.T) {
	t.Parallel()
	c := servers.Start(t, servers.Redkite).Connect(t)
	c.Must("SET", "k", "v")
	expectError(t, c, "WRONGTYPE", "EVAL", "redis.call('LPOP', 'k')", "0")
	expectError(t, c, "WRONGTYPE", "EVAL", "return redis.pcall('LPOP', 'k')", "0")
	expectError(t, c, "MINE", "EVAL", "redis.pcall('LPOP', 'k') return {err = 'MINE x'}", "0")
	c.AwaitInfo("errorstat_WRONGTYPE", "count=3")
	c.AwaitInfo("errorstat_MINE", "count=1")
}

func TestLibrariesAndEffectsSurviveACrash(t *testing.T) {
	t.Parallel()
	const library = "#!lua name=l\nredis.register_function('bump', function(keys) redis.set_repl(redis.REPL_NONE) return redis.call('INCR', keys[1]) end)"
	for name, persist := range map[string]func(servers.Client){
		"log": func(servers.Client) {},
		"rewritten log": func(c servers.Client) {
			c.Must("BGREWRITEAOF")
			c.AwaitInfo("aof_rewrite_in_progress", "0")
		},
		"snapshot": func(c servers.Client) { c.Must("SAVE") },
	} {
		t.Run(name, func(t *testing.T) {
			appendOnly := map[bool]string{true: "no", false: "yes"}[name == "snapshot"]
			server := servers.Start(t, servers.Redkite, "--appendonly", appendOnly, "--appendfsync", "always")
			c := server.Connect(t)
			c.Must("FUNCTION", "LOAD", "#!lua name=gone\nredis.register_function('gone', function() end)")
			c.Must("FUNCTION", "LOAD", library)
			c.Must("FUNCTION", "DELETE", "gone")
			c.Expect(":1", "FCALL", "bump", "1", "k")
			persist(c)
			server.Kill()
			if err := server.Start(); err != nil {
				t.Fatal(err)
			}
			c = server.Connect(t)
			c.Expect(":2", "FCALL", "bump", "1", "k")
			expectError(t, c, "ERR Function not found", "FCALL", "gone", "0")
		})
	}
}

package network

import (
	"strings"
	"syscall"
	"testing"

	"redkite.dev/redkite/test/servers"
)

// spin starts a script that never ends after its first statements, and returns once other clients get BUSY.
func spin(t *testing.T, server *servers.Process, first string) {
	runner, other := server.Connect(t), server.Connect(t)
	runner.Must("CONFIG", "SET", "busy-reply-threshold", "1")
	runner.Send("EVAL", first+" while true do end", "0")
	check(t, runner.Flush())
	servers.Eventually(t, "the script is busy", func() bool {
		reply, err := other.Do("PING")
		check(t, err)
		return strings.HasPrefix(reply.Text, "BUSY")
	})
}

func TestResetDuringAScriptLeavesItsKeysAlone(t *testing.T) {
	server := start(t)
	c := server.Connect(t)
	c.Must("CLIENT", "TRACKING", "ON")
	c.Must("WATCH", "k")
	spin(t, server, "")
	c.Send("RESET")
	check(t, c.Flush())
	plain := server.Connect(t)
	for range 50 { // by which time the first has been read
		plain.Expect("+RESET", "RESET")
	}
	plain.Must("SCRIPT", "KILL")
	reply, err := c.Receive()
	if check(t, err); reply.Text != "RESET" {
		t.Errorf("got %s", reply)
	}
}

func TestShutdownNosaveOvertakesASaveThatWaitsForAScript(t *testing.T) {
	server := start(t, "--save", "100 1")
	spin(t, server, "redis.call('SET', 'k', 1)")
	c := server.Connect(t)
	check(t, server.Signal(syscall.SIGTERM))
	servers.Eventually(t, "the signal is seen", func() bool { return strings.Contains(server.Log(), "shutting down") })
	c.Send("SHUTDOWN", "NOSAVE")
	check(t, c.Flush())
	check(t, server.Wait())
}

func TestPushesThatCannotBeSentYetCountAgainstTheLimit(t *testing.T) {
	server := start(t, "--client-output-buffer-limit", "pubsub 1mb 0 0")
	subscriber := server.Connect(t)
	subscriber.Must("SUBSCRIBE", "news")
	spin(t, server, "redis.call('SET', 'k', 1) for i = 1, 50 do redis.call('PUBLISH', 'news', string.rep('x', 1e5)) end")
	expectClosed(t, subscriber)
}

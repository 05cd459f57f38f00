package scriptcmd_test

import (
	"log/slog"
	"strings"
	"testing"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/command/scriptcmd"
	"redkite.dev/redkite/server/command/stringcmd"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
)

type idleLink struct{}

func (idleLink) Wake()                      {}
func (idleLink) Close()                     {}
func (idleLink) Buffered() (_, _ int64)     { return 0, 0 }
func (idleLink) Status() command.LinkStatus { return command.LinkStatus{} }

// evaluator returns an engine with no sockets, and a check of how the reply to an EVAL starts.
func evaluator(t *testing.T, settings *config.Settings) (*command.Engine, func(source, want string)) {
	store := config.NewStore(settings)
	ks := keyspace.New(store, journal.New())
	t.Cleanup(ks.Close)
	e := command.NewEngine(store, ks)
	if err := e.Declare(stringcmd.Family(), scriptcmd.New(e, slog.New(slog.DiscardHandler)).Family()); err != nil {
		t.Fatal(err)
	}
	s := e.NewSession(idleLink{})
	t.Cleanup(s.Close)
	return e, func(source, want string) {
		t.Helper()
		s.Process(client.AppendCommand(nil, "EVAL", source, "1", "a"))
		if got := string(s.Reply.Bytes); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
		s.Reply.Reset()
	}
}

func TestFlagsDecideWhatRunsOnAReplica(t *testing.T) {
	e, expect := evaluator(t, config.Default())
	e.Refuse(command.IsReplica, command.Refusal{With: command.Write, Err: resp.Error("READONLY replica")})
	expect("return redis.call('GET', 'a')", "$-1")
	expect("return redis.call('SET', 'a', 1)", "-READONLY replica script: ")
	expect("#!lua\nreturn 1", "-READONLY replica\r\n")
	expect("#!lua flags=no-writes\nreturn redis.call('GET', 'a')", "$-1")

	e.Refuse(command.IsStale, command.Refusal{Without: command.Stale, Err: resp.Error("MASTERDOWN stale")})
	expect("return 1", "-MASTERDOWN")
	expect("#!lua flags=no-writes\nreturn 1", "-MASTERDOWN")
	expect("#!lua flags=no-writes,allow-stale\nreturn 1", ":1")
	expect("#!lua flags=no-writes,allow-stale\nreturn redis.call('GET', 'a')", "-ERR Can not execute the command on a stale replica")
}

// allSlots routes for a bare cluster of one shard.
type allSlots struct{}

func (allSlots) Refusal(int, command.Use) error { return nil }
func (allSlots) Owns(int) bool                  { return true }
func (allSlots) MixesSlots() bool               { return false }

func TestHashSlotsInACluster(t *testing.T) {
	e, expect := evaluator(t, config.Default())
	e.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) { e.SetRouter(tx, allSlots{}) })
	expect("return redis.call('GET', 'b')", "$-1")
	expect("return redis.call('MGET', 'a', 'b')", "-ERR Command 'mget' in script attempted to access keys that don't hash to the same slot")
	expect("#!lua\nreturn redis.call('MGET', 'a', '{a}b')", "*2")
	expect("#!lua\nreturn redis.call('GET', 'b')", "-ERR Script attempted to access keys that do not hash to the same slot")
	expect("#!lua flags=allow-cross-slot-keys\nreturn redis.call('GET', 'b')", "$-1")
	expect("#!lua flags=no-cluster\nreturn 1", "-ERR Can not run script on cluster")
}

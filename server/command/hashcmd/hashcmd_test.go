package hashcmd

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/command/keycmd"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
)

// quietLink is the connection of a session that is only ever given commands.
type quietLink struct{ command.Link }

func (quietLink) Wake()                      {}
func (quietLink) Status() command.LinkStatus { return command.LinkStatus{} }

// node is a keyspace with the hash commands, and a reader of its journal.
type node struct {
	t       *testing.T
	engine  *command.Engine
	session *command.Session
	log     *journal.Reader
}

func newNode(t *testing.T, compactEntries int) *node {
	settings, j := config.Default(), journal.New()
	settings.HashMaxListpackEntries = compactEntries
	store := config.NewStore(settings)
	n := &node{t: t, engine: command.NewEngine(store, keyspace.New(store, j))}
	err := n.engine.Declare(Family(), keycmd.Family(), command.Transactions())
	if err == nil {
		n.log, err = j.NewReader(0)
	}
	if err != nil {
		t.Fatal(err)
	}
	n.session = n.engine.NewSession(quietLink{})
	return n
}

// inEachEncoding runs a test on a clock of its own, which starts at 946684800000.
func inEachEncoding(t *testing.T, test func(t *testing.T, newNode func() *node)) {
	for name, entries := range map[string]int{"listpack": 512, "hashtable": 0} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, func() *node { return newNode(t, entries) }) })
		})
	}
}

func replies(data []byte) (all []client.Reply) {
	for in := bufio.NewReader(bytes.NewReader(data)); ; {
		reply, err := client.ReadReply(in)
		if err != nil {
			return all
		}
		all = append(all, reply)
	}
}

// expect runs lines of the form "COMMAND => REPLY".
func (n *node) expect(script string) {
	n.t.Helper()
	for line := range strings.Lines(strings.TrimSpace(script)) {
		request, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		n.session.Process(client.AppendCommand(nil, strings.Fields(request)...))
		if got := replies(n.session.Reply.Bytes); len(got) != 1 || got[0].String() != want {
			n.t.Errorf("%s: got %v, want %s", request, got, want)
		}
		n.session.Reply.Reset()
	}
}

// journalled takes what is new in the journal.
func (n *node) journalled() []byte {
	pieces, end := n.log.Peek(nil, n.engine.Keyspace.Settle())
	defer n.log.Advance(end)
	return bytes.TrimPrefix(bytes.Join(pieces, nil), journal.AppendSelect(nil, 0))
}

func (n *node) expectJournal(want string) {
	n.t.Helper()
	var commands []string
	for _, effect := range replies(n.journalled()) {
		commands = append(commands, strings.Join(effect.Strings(), " "))
	}
	if got := strings.Join(commands, "; "); got != want {
		n.t.Errorf("journal: got %s\nwant %s", got, want)
	}
}

func (n *node) expectCounts(timedHashes, expiredFields int64) {
	n.t.Helper()
	n.engine.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) {
		var timed int64
		for _, db := range tx.Census() {
			timed += db.TimedValues
		}
		if expired := tx.Stats().ExpiredFields; timed != timedHashes || expired != expiredFields {
			n.t.Errorf("%d hashes have deadlines and %d fields expired, want %d and %d", timed, expired, timedHashes, expiredFields)
		}
	})
}

func (n *node) expireInBackground() {
	ctx, stop := context.WithCancel(context.Background())
	n.t.Cleanup(stop)
	go n.engine.Keyspace.Run(ctx)
}

func TestEffectsAreAbsolute(t *testing.T) {
	inEachEncoding(t, func(_ *testing.T, newNode func() *node) {
		n := newNode()
		n.expect(`
			HSETEX h FNX EX 5 FIELDS 2 a 1 b 2 => :1
			HEXPIRE h 7 GT FIELDS 2 a none => *[:1 :-2]
			HINCRBYFLOAT h a 0.5 => $"1.5"
			HGETEX h PERSIST FIELDS 2 a a => *[$"1.5" $"1.5"]
			HINCRBYFLOAT h a 1 => $"2.5"`)
		n.expectJournal("HSETEX h PXAT 946684805000 FIELDS 2 a 1 b 2; HPEXPIREAT h 946684807000 FIELDS 1 a; " +
			"HSETEX h PXAT 946684807000 FIELDS 1 a 1.5; HPERSIST h FIELDS 1 a; HSET h a 2.5")
		n.expectCounts(1, 0)
		n.expect(`HEXPIRE h 0 FIELDS 1 b => *[:2]`)
		n.expectJournal("HDEL h b")
		n.expectCounts(0, 0)
	})
}

func TestCommandsRemoveExpiredFields(t *testing.T) {
	inEachEncoding(t, func(_ *testing.T, newNode func() *node) {
		for _, script := range []string{
			`HGET h a => $-1`, `HMGET h a b => *[$-1 $"2"]`, `HEXISTS h a => :0`, `HSTRLEN h a => :0`, `HLEN h => :1`,
			`HGETALL h => *[$"b" $"2"]`, `HRANDFIELD h -3 => *[$"b" $"b" $"b"]`, `HTTL h FIELDS 1 a => *[:-2]`,
			`HDEL h a => :0`, `HGETDEL h FIELDS 1 a => *[$-1]`, `HPERSIST h FIELDS 1 a => *[:-2]`,
			`HEXPIRE h 9 FIELDS 1 a => *[:-2]`, `HGETEX h EX 9 FIELDS 1 a => *[$-1]`, `HSETEX h FXX FIELDS 1 a 1 => :0`,
		} {
			n := newNode()
			n.expect("HSET h b 2 => :1\nHSETEX h PX 10 FIELDS 1 a 1 => :1")
			n.journalled()
			time.Sleep(11 * time.Millisecond)
			n.expect(script)
			n.expectJournal("HDEL h a")
			n.expectCounts(0, 1)
		}
	})
}

func TestWriteAfterTheLastFieldExpiredStartsAnew(t *testing.T) {
	inEachEncoding(t, func(_ *testing.T, newNode func() *node) {
		n := newNode()
		n.expect("HSETEX h PX 10 FIELDS 1 a 5 => :1\nEXPIRE h 100 => :1")
		n.journalled()
		time.Sleep(11 * time.Millisecond)
		n.expect("HINCRBY h a 1 => :1\nHTTL h FIELDS 1 a => *[:-1]\nTTL h => :-1")
		n.expectJournal("MULTI; HDEL h a; HINCRBY h a 1; EXEC")
	})
}

func TestReplicaHidesExpiredFieldsAndAwaitsItsPrimary(t *testing.T) {
	inEachEncoding(t, func(t *testing.T, newNode func() *node) {
		primary, replica := newNode(), newNode()
		replica.engine.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) { tx.SetPassive(keyspace.WhileReplica, true) })
		replica.expireInBackground()
		primary.expect(`
			HSETEX h PX 10 FIELDS 2 a 1 b 2 => :1
			HINCRBY h b 1 => :3
			HPERSIST h FIELDS 1 b => *[:1]`)
		time.Sleep(time.Second)
		if _, err := replica.engine.NewReplaySession(nil).Replay(primary.journalled()); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Second)
		replica.expect(`
			HGET h a => $-1
			HTTL h FIELDS 2 a b => *[:-2 :-1]
			HGETALL h => *[$"b" $"3"]
			HSCAN h 0 => *[$"0" *[$"b" $"3"]]`)
		replica.expectJournal("")
		replica.expectCounts(1, 0)
	})
}

func TestActiveExpiry(t *testing.T) {
	inEachEncoding(t, func(_ *testing.T, newNode func() *node) {
		const fields, hashes = 5000, 300 // more fields than one step removes
		n := newNode()
		n.expireInBackground()
		for i := range fields {
			n.expect(fmt.Sprintf("HSETEX large EX %d FIELDS 1 %d v => :1", 1+i%2*2, i))
		}
		for i := range hashes {
			n.expect(fmt.Sprintf("HSETEX %d EX 1 FIELDS 1 a v => :1\nHSETEX %[1]d EX 3 FIELDS 1 b v => :1", i))
		}
		n.expect("RENAME 0 renamed => +OK\nCOPY 1 copied => :1\nEXPIRE 2 100 => :1\nPERSIST 2 => :1")
		n.expectCounts(hashes+2, 0)
		time.Sleep(2 * time.Second)
		n.expectCounts(hashes+2, fields/2+hashes+1)
		time.Sleep(2 * time.Second)
		n.expectCounts(0, fields+2*(hashes+1))
		n.expect("EXISTS large renamed copied 1 2 => :0")
	})
}

func TestRepeatsAreBounded(t *testing.T) {
	const tooLarge = "-ERR value is out of range, the reply would exceed proto-max-bulk-len"
	n := newNode(t, 512)
	if err := n.engine.Config.Update(func(s *config.Settings) { s.ProtoMaxBulkLen = 1 << 20 }); err != nil {
		t.Fatal(err)
	}
	n.expect(`
		HSET h a ` + strings.Repeat("v", 1000) + ` => :1
		HRANDFIELD h -9223372036854775807 => ` + tooLarge + `
		HRANDFIELD h -2000 WITHVALUES => ` + tooLarge + `
		HRANDFIELD h 9223372036854775807 => *[$"a"]`)
}

func TestCommonCommandsDoNotAllocate(t *testing.T) {
	const pipelined = 200 // which drowns what the race detector drops from pools
	for _, entries := range []int{512, 0} {
		n := newNode(t, entries)
		n.log.Close()
		for _, request := range []string{
			"HSET h a 1 b text", "HGET h a", "HMGET h a b", "HINCRBY h a 1", "HDEL h none", "HEXPIRE h 100 FIELDS 1 a", "HTTL h FIELDS 1 a",
			"HSETEX h EX 100 FIELDS 1 b text",
		} {
			input := bytes.Repeat(client.AppendCommand(nil, strings.Fields(request)...), pipelined)
			allocations := testing.AllocsPerRun(5, func() {
				n.session.Process(input)
				n.session.Reply.Reset()
			})
			if allocations > pipelined/2 {
				t.Errorf("%s: %v allocations in %d runs", request, allocations, pipelined)
			}
		}
	}
}

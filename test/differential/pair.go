package differential

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"syscall"
	"testing"
	"time"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

// replyTimeout ends a wait for a reply that never comes.
const replyTimeout = 20 * time.Second

// The two sides of a pair.
const (
	subject = iota
	oracle
)

// Ask runs a command on one server. A broken connection gives an error reply that starts with "(".
type Ask func(args ...string) client.Reply

// Exchange is one command with both replies, as a rule sees it.
type Exchange struct {
	Args      []string
	Got, Want client.Reply
	// Subject and Oracle use the connections that the command went over.
	Subject, Oracle Ask
	// Skew bounds how far a time to live may differ, because the servers never run a command at the same moment.
	Skew time.Duration
}

// Pair is a subject and an oracle with the same settings.
type Pair struct {
	servers [2]*servers.Process
	// slowest is the longest that any command has taken on both.
	slowest time.Duration
}

// StartPair starts both servers. Only the subject keeps an AOF. The small proto-max-bulk-len keeps a random
// offset from making a huge string.
func StartPair(t testing.TB, subjectProgram, oracleProgram servers.Program, config ...string) *Pair {
	base := []string{"--save", "", "--appendfsync", "no", "--proto-max-bulk-len", "1mb", "--appendonly"}
	return &Pair{servers: [2]*servers.Process{
		subject: servers.Start(t, subjectProgram, slices.Concat(base, []string{"yes"}, config)...),
		oracle:  servers.Start(t, oracleProgram, slices.Concat(base, []string{"no"}, config)...),
	}}
}

// twin is one connection to each server of a pair.
type twin struct {
	pair  *Pair
	conns [2]*client.Conn
}

func (p *Pair) dial(resp3 bool) (*twin, error) {
	t := &twin{pair: p}
	for side, server := range p.servers {
		conn, err := client.Options{Addr: server.Addr, RESP3: resp3, Timeout: replyTimeout}.Dial()
		if err != nil {
			t.close()
			return nil, fmt.Errorf("connecting to %s: %w", server.Program.Name, err)
		}
		t.conns[side] = conn
	}
	return t, nil
}

func (t *twin) close() {
	for _, conn := range t.conns {
		if conn != nil {
			conn.Close()
		}
	}
}

// closedReply stands for the end of a connection, which both servers may rightly agree on.
const closedReply = "(connection closed)"

// asReply turns a failure into a reply. Any failure but a close names the connection, so it equals no other reply.
func asReply(conn *client.Conn, reply client.Reply, err error) client.Reply {
	if err == nil {
		return reply
	}
	text := fmt.Sprintf("(%s: %v)", conn.Socket().RemoteAddr(), err)
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) {
		text = closedReply
	}
	return client.Reply{Kind: client.Error, Text: text, Raw: []byte(text)}
}

func (t *twin) asker(side int) Ask {
	return func(args ...string) client.Reply {
		reply, err := t.conns[side].Do(args...)
		return asReply(t.conns[side], reply, err)
	}
}

// receive sends what is queued and reads one reply from each server.
func (t *twin) receive(args []string) Exchange {
	start := time.Now()
	var replies [2]client.Reply
	var errs [2]error
	for side, conn := range t.conns {
		errs[side] = conn.Flush()
	}
	for side, conn := range t.conns {
		// A server may have said its last words before the write failed.
		reply, err := conn.Receive()
		if err != nil {
			err = errors.Join(err, errs[side])
		}
		replies[side] = asReply(conn, reply, err)
	}
	t.pair.slowest = max(t.pair.slowest, time.Since(start))
	return Exchange{
		Args: args, Got: replies[subject], Want: replies[oracle],
		Subject: t.asker(subject), Oracle: t.asker(oracle), Skew: 2 * t.pair.slowest,
	}
}

func (t *twin) exchange(args ...string) Exchange {
	for _, conn := range t.conns {
		conn.Send(args...)
	}
	return t.receive(args)
}

// compare runs a command on both servers and returns the oracle's reply, or a *Difference.
func (t *twin) compare(rules []Rule, args ...string) (client.Reply, error) {
	e := t.exchange(args...)
	return e.Want, e.check(rules)
}

// Difference is a command whose replies do not agree.
type Difference struct {
	Args      []string
	Got, Want client.Reply
}

func (d *Difference) Error() string {
	got, want := d.Got.String(), d.Want.String()
	if len(got) > 600 || len(want) > 600 {
		same := 0
		for same < min(len(got), len(want)) && got[same] == want[same] {
			same++
		}
		if skip := same - 200; skip > 0 {
			got, want = "..."+got[skip:], "..."+want[skip:]
		}
	}
	return fmt.Sprintf("%.400s\n   got %.600s\n  want %.600s", client.Join(d.Args), got, want)
}

func (e Exchange) check(rules []Rule) error {
	if agree(e, rules) {
		return nil
	}
	e = e.normalized(rules)
	return &Difference{e.Args, e.Got, e.Want}
}

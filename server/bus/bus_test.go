package bus

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"redkite.dev/redkite/server/topology"
)

// A network connects addresses to what serves them, in memory.
type network struct{ servers sync.Map }

func (n *network) dial(_ context.Context, address string) (net.Conn, error) {
	serve, listening := n.servers.Load(address)
	if !listening {
		return nil, syscall.ECONNREFUSED
	}
	near, far := net.Pipe()
	go func() {
		defer far.Close()
		serve.(func(net.Conn))(far)
	}()
	return near, nil
}

func (n *network) listen(address string, port *Port) {
	n.servers.Store(address, func(conn net.Conn) { _ = port.Serve(conn, nil, func() { conn.Close() }) }) // the other end reports why
}

type process struct {
	*Bus
	delivered chan topology.Message
	refused   chan topology.ID
}

var group = topology.Group{ID: 7, Generation: 1}

func (n *network) start(t *testing.T, id topology.ID, address, secret string, seeds ...string) *process {
	p, port := &process{delivered: make(chan topology.Message, 1000), refused: make(chan topology.ID, 1000)}, NewPort(nil, nil)
	p.Bus = port.Join(Config{
		Charter: Charter{Group: group, Secret: []byte(secret), Voters: seeds}, Self: Identity{ID: id, Address: address, Voter: true},
		Dial: n.dial, Log: slog.New(slog.DiscardHandler),
		Deliver: func(m topology.Message) { p.delivered <- m }, Refused: func(id topology.ID) { p.refused <- id },
	})
	n.listen(address, port)
	t.Cleanup(func() {
		p.Close()
		time.Sleep(2 * patience) // of the test's own clock, for which its goroutines wait
	})
	return p
}

func message(t *testing.T, from, to topology.ID) topology.Message {
	voter, err := topology.NewVoter(topology.VoterConfig{ID: from, Group: group}, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	m := voter.Tick(0).Send[0]
	m.To = to
	return m
}

func (p *process) sendTo(t *testing.T, id topology.ID, address string) {
	p.SetPeers(map[topology.ID]topology.Address{id: {Name: address}})
	p.Send(message(t, p.config.Self.ID, id))
	synctest.Wait()
}

func TestLinkServesBothWaysAndItsEndIsReportedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var n network
		a, b := n.start(t, 1, "a", "secret", "b"), n.start(t, 2, "b", "secret")
		n.servers.Delete("a")
		a.Send(message(t, 1, topology.Seeds))
		time.Sleep(10 * patience)
		a.Send(message(t, 1, topology.Seeds))
		b.Send(message(t, 2, 1))
		if got, back := <-b.delivered, <-a.delivered; got.From != 1 || back.From != 2 || len(a.refused)+len(b.refused) > 0 {
			t.Errorf("got %+v and %+v, or a refusal", got, back)
		}
		began := time.Now()
		if a.Close(); <-b.refused != 1 || time.Since(began) > 0 {
			t.Errorf("the end was reported after %v", time.Since(began))
		}
	})
}

func TestOnlyEvidenceIsARefusal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var n network
		a := n.start(t, 1, "a", "secret")
		wrongSecret, wrongID := n.start(t, 2, "another secret", "other"), n.start(t, 3, "another id", "secret")
		n.listen("no group", NewPort(nil, nil))
		n.servers.Store("hangs up", func(conn net.Conn) {
			_, _ = bufio.NewReader(conn).ReadString('\n')
			time.Sleep(time.Millisecond) // until the dialler reads: a closed pipe, unlike a socket, also refuses deadlines
		})
		n.servers.Store("frozen", func(net.Conn) { time.Sleep(patience + time.Second) })
		for address, want := range map[string]bool{"closed": true, "hangs up": true, "no group": true, "another secret": true, "another id": true, "frozen": false} {
			a.sendTo(t, 2, address)
			time.Sleep(2 * patience)
			if got := len(a.refused) > 0; got != want {
				t.Errorf("%s: refused is %t", address, got)
			}
			for len(a.refused) > 0 {
				<-a.refused
			}
		}
		if len(wrongSecret.delivered)+len(wrongID.delivered) > 0 {
			t.Error("a stranger got a message")
		}
	})
}

func TestSendNeverWaitsAndKeepsTheNewest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var n network
		a := n.start(t, 1, "a", "secret")
		n.servers.Store("frozen", func(net.Conn) { time.Sleep(patience) })
		a.sendTo(t, 2, "frozen")
		m, began := message(t, 1, 2), time.Now()
		for range 10 * maxQueued {
			m.Group.Generation++
			a.Send(m)
		}
		oldest, err := topology.DecodeMessage(<-a.peers[2].queue)
		if time.Since(began) > 0 || err != nil || oldest.Group.Generation != m.Group.Generation-maxQueued+1 {
			t.Errorf("after %v the oldest is %+v (%v)", time.Since(began), oldest, err)
		}
	})
}

type echo struct{}

func (echo) Enrol(r Request) (Standing, error) {
	return Standing{Member: 1, Charter: r.Offer, Upstream: r.Reached}, nil
}

func needsPassword(login Login) error {
	if login.Password != "right" {
		return errors.New("wrong password")
	}
	return nil
}

func TestEnrolmentNeedsALoginEachTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var n network
		n.listen("data", NewPort(echo{}, needsPassword))
		caller := Caller{Dial: n.dial, Address: "data"}
		defer caller.Close()
		for range 2 { // the second finds its connection closed
			got, err := caller.Enrol(t.Context(), Login{Password: "right"}, Request{Offer: &Charter{Group: group, Secret: []byte("s")}})
			if err != nil || got.Charter.Group != group || got.Upstream != "data" {
				t.Fatalf("got %+v, %v", got, err)
			}
			time.Sleep(2 * patience)
		}
		if _, err := caller.Enrol(t.Context(), Login{Password: "right"}, Request{Offer: &Charter{}}); err == nil {
			t.Error("an empty charter was taken")
		}
		if _, err := caller.Enrol(t.Context(), Login{}, Request{}); err == nil || !strings.Contains(err.Error(), "wrong password") {
			t.Errorf("got %v", err)
		}
	})
}

// A sink is a connection with no more to read.
type sink struct {
	net.Conn
	written *bytes.Buffer
}

func (sink) Read([]byte) (int, error)         { return 0, net.ErrClosed }
func (s sink) Write(p []byte) (int, error)    { return s.written.Write(p) }
func (sink) SetReadDeadline(time.Time) error  { return nil }
func (sink) SetWriteDeadline(time.Time) error { return nil }

func FuzzPortTellsNothingWithoutALogin(f *testing.F) {
	for _, frame := range []string{`{"Hello":{"Group":7}}`, `{"Request":{},"Login":{}}`, `{"Request":{}}`, `[`} {
		f.Add(appendFrame([]byte(Greeting+version+"\r\n"), []byte(frame)))
	}
	f.Add([]byte(Greeting + "2\r\n"))
	f.Fuzz(func(t *testing.T, input []byte) {
		port, conn := NewPort(echo{}, func(Login) error { return errors.New("no") }), sink{written: new(bytes.Buffer)}
		defer port.Join(Config{Charter: Charter{Group: group, Secret: []byte("secret")}}).Close()
		err := port.Serve(conn, input, func() {})
		if answer := conn.written.String(); strings.Contains(answer, `{"Standing":`) || strings.Contains(answer, `{"Hello":`) {
			t.Errorf("it answered %q (%v)", answer, err)
		}
	})
}

package cluster_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/topology"
)

// members returns members 1 to 3 of a chart, joined by pipes. Member 1's pipe to a deaf member is never read.
func members(t *testing.T, deaf topology.ID) map[topology.ID]*server {
	all := map[topology.ID]*server{}
	for id := topology.ID(1); id <= 3; id++ {
		s := newServer(t, func(s *config.Settings) { s.ClusterLinkSendbufLimit = 64 << 10 })
		all[id] = s
		s.Relay().Attach(func(ctx context.Context, _ uint64, to topology.ID, _ topology.Address, _ string) (net.Conn, error) {
			near, far := net.Pipe()
			context.AfterFunc(ctx, func() { near.Close() })
			if to != deaf {
				go func() { _ = all[to].Relay().Receive(far, id) }() // it ends when the pipe is closed
			}
			return near, nil
		})
		s.Show(id, chart(slotOfB))
		t.Cleanup(func() { s.Show(id, nil) })
	}
	return all
}

func TestASlowMemberHoldsNoOneUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := members(t, 3)
		publisher, subscriber, relay := all[1].connect(), all[2].connect(), all[1].Relay()
		subscriber.send("SUBSCRIBE news")
		for i := range 300 {
			message := fmt.Sprint(i, strings.Repeat("x", 1<<10))
			publisher.expect("PUBLISH news "+message, ":0")
			synctest.Wait()
			subscriber.expect("", `*[$"message" $"news" $"`+message+`"]`)
			for _, link := range relay.Links(all[1].View()) {
				if link.Unsent > 66<<10 {
					t.Fatalf("%d bytes wait for a member", link.Unsent)
				}
			}
		}
		if relay.Overflows.Load() != 4 {
			t.Errorf("%d overflows", relay.Overflows.Load())
		}
	})
}

func TestMessagesWaitForTheWritesBeforeThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := members(t, 0)
		log := all[1].engine.Keyspace.Journal()
		reader, err := log.NewReader(0)
		if err != nil {
			t.Fatal(err)
		}
		defer reader.Close()
		gate, publisher, subscriber := log.NewGate(0), all[1].connect(), all[2].connect()
		subscriber.send("SUBSCRIBE news")
		announce := func(message string) {
			for _, line := range []string{"MULTI", "PUBLISH news " + message, "SET f 1", "EXEC"} {
				publisher.send(line)
			}
			synctest.Wait()
			subscriber.expect("", "")
		}
		announce("kept")
		gate.Pass(log.End())
		synctest.Wait()
		subscriber.expect("", `*[$"message" $"news" $"kept"]`)

		announce("undone")
		deposed := chart(slotOfB)
		deposed.Shards[0].Primary, deposed.Shards[0].Epoch = 3, 2
		all[1].Show(1, deposed)
		gate.Pass(log.End())
		synctest.Wait()
		subscriber.expect("", "")
	})
}

type input struct {
	net.Conn
	io.Reader
}

func (i input) Read(into []byte) (int, error) { return i.Reader.Read(into) }

func FuzzReceive(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x00\x01\x00\x00\x00\x02abc"))
	f.Add([]byte("\x02\xff\xff\xff\xff\xff\xff\xff\xffa"))
	f.Add([]byte("\x07\x00\x00\x00\x00\x00\x00\x00\x00"))
	relay := newServer(f, nil).Relay()
	f.Fuzz(func(t *testing.T, data []byte) {
		const header = 9
		before := relay.Received.Load()
		if err := relay.Receive(input{Reader: bytes.NewReader(data)}, 1); err == nil || relay.Received.Load()-before > int64(len(data)/header) {
			t.Errorf("%d messages, and then %v", relay.Received.Load()-before, err)
		}
	})
}

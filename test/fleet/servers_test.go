//go:build chaos

package fleet

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/resp"
)

// group stands in for one cluster's servers: a sound shard of three and its three voters, each on a loopback
// address of its own.
type group struct {
	build   objects.Builder
	number  int
	shown   []byte // the reply to CONFIG GET
	silent  atomic.Bool
	mu      sync.Mutex
	epoch   int // the primary follows from it
	changed chan struct{}
}

const setSize = 3

func places() (all []objects.Place) {
	for _, set := range []objects.Set{objects.Voters, 0} {
		for ordinal := range setSize {
			all = append(all, objects.Place{Set: set, Ordinal: ordinal})
		}
	}
	return all
}

func (g *group) ip(place objects.Place) string {
	return fmt.Sprintf("127.%d.%d.%d", 200+g.number/256, g.number%256, 20+10*int(place.Set)+place.Ordinal)
}

func (g *group) listen() {
	g.epoch, g.changed = 1, make(chan struct{})
	var pairs []string
	for _, pair := range config.NewStore(config.Default()).Get("*") {
		pairs = append(pairs, pair.Name, pair.Value)
	}
	for _, setting := range g.build.Settings {
		pairs = append(pairs, setting.Name, setting.Shown)
	}
	g.shown = resp.AppendCommand(nil, pairs...)
	for _, place := range places() {
		listener, err := net.Listen("tcp", net.JoinHostPort(g.ip(place), strconv.Itoa(place.Set.Port())))
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(listener.Close)
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				go g.serve(conn, g.ops(place))
			}
		}()
	}
}

// failOver returns the pod that leads from now on.
func (g *group) failOver() string {
	g.mu.Lock()
	g.epoch++
	close(g.changed)
	g.changed = make(chan struct{})
	g.mu.Unlock()
	view, _ := g.view()
	return objects.PodOf(view.Shards[0].Primary)
}

func (g *group) view() (admin.Topology, <-chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	name := func(set objects.Set, ordinal int) string {
		return g.build.MemberName(objects.Place{Set: set, Ordinal: ordinal})
	}
	shard := admin.Shard{
		Settings: admin.Settings{MasterName: g.build.Cluster.Name, Durability: admin.Safe, DownAfter: time.Second},
		Version:  uint64(g.epoch), Epoch: uint64(g.epoch), Primary: name(0, g.epoch%setSize), Cause: admin.Failure,
	}
	view := admin.Topology{Group: admin.Group{ID: 1}, Revision: strconv.Itoa(g.epoch), Leader: name(objects.Voters, 0)}
	for ordinal := range setSize {
		view.Voters = append(view.Voters, admin.Voter{Name: name(objects.Voters, ordinal)})
		shard.Members = append(shard.Members, admin.Seat{Name: name(0, ordinal), InSync: true})
	}
	view.Shards = []admin.Shard{shard}
	return view, g.changed
}

func (g *group) ops(place objects.Place) *admin.Mux {
	process := admin.Process{Name: g.build.MemberName(place), Standing: admin.Grouped, Charter: &admin.Charter{Group: admin.Group{ID: 1}}}
	for _, voter := range places()[:setSize] {
		process.Charter.Voters = append(process.Charter.Voters, g.build.Address(voter))
	}
	if place.Set != objects.Voters {
		process.Data = &admin.Data{}
	}
	mux := &admin.Mux{}
	admin.Describe.Handle(mux, func(context.Context, admin.None) (admin.Process, error) { return process, nil })
	admin.Watch.Handle(mux, func(_ context.Context, request admin.WatchRequest) (admin.Topology, error) {
		if view, changed := g.view(); view.Revision == request.Revision {
			select {
			case <-changed:
			case <-time.After(request.Wait):
			}
		}
		view, _ := g.view()
		return view, nil
	})
	return mux
}

func (g *group) serve(conn net.Conn, ops *admin.Mux) {
	defer conn.Close()
	for in := bufio.NewReader(conn); ; {
		request, err := client.ReadReply(in)
		if err != nil {
			return
		}
		reply := []byte("+OK\r\n")
		switch args := request.Strings(); strings.ToLower(args[0]) {
		case "hello":
			reply = []byte("-ERR unknown command\r\n")
		case "config":
			reply = g.shown
		case "info":
			reply = resp.AppendBulk(nil, "# Memory\r\nused_memory:0\r\n")
		case admin.Command:
			answer, err := ops.Serve(context.Background(), args[1], []byte(args[2]))
			if err != nil {
				answer = []byte("{}") // it has nothing to say of loads, archives or users
			}
			reply = resp.AppendBulk(nil, answer)
		}
		if g.silent.Load() {
			_, _ = io.Copy(io.Discard, conn) // until the caller gives up
			return
		}
		if _, err := conn.Write(reply); err != nil {
			return
		}
	}
}

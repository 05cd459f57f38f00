package bootstrap

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/bucket"
	"redkite.dev/redkite/server/topology"
)

// sourcePatience bounds the wait for an answer to a question about the source's state.
const sourcePatience = 5 * time.Second

// A source is the Redis or Valkey that an import follows.
type source struct {
	admin.ImportSource
	tls *tls.Config
	// seeds are whom to ask for the primaries, the last that answered first. Only one goroutine asks.
	seeds []string
}

func newSource(given admin.ImportSource) (*source, error) {
	s := &source{ImportSource: given, seeds: slices.Clone(given.Addresses)}
	if len(s.seeds) == 0 {
		return nil, errors.New("the source has no address")
	}
	for _, address := range s.seeds {
		if _, _, err := net.SplitHostPort(address); err != nil || strings.ContainsAny(address, "/@") {
			return nil, errors.New("an address of the source is not HOST:PORT")
		}
	}
	if given.TLS == nil {
		return s, nil
	}
	roots, err := bucket.Trust(given.TLS.CA)
	if err != nil {
		return nil, err
	}
	s.tls = &tls.Config{ServerName: given.TLS.ServerName, RootCAs: roots}
	if len(given.TLS.Certificate) > 0 {
		pair, err := tls.X509KeyPair(given.TLS.Certificate, given.TLS.Key)
		if err != nil {
			return nil, fmt.Errorf("the client certificate for the source: %w", err)
		}
		s.tls.Certificates = []tls.Certificate{pair}
	}
	return s, nil
}

// A connection ends with the context that it was dialled with, and has to be closed.
type connection struct {
	*client.Conn
	forget func() bool
}

func (c connection) Close() {
	c.forget()
	c.Conn.Close()
}

func (s *source) dial(ctx context.Context, address string) (connection, error) {
	return s.dialAs(ctx, address, s.Username, s.Password)
}

func (s *source) dialAs(ctx context.Context, address, user, password string) (connection, error) {
	if strings.Contains(address, "/") {
		return connection{}, fmt.Errorf("%.100q is not an address", address)
	}
	conn, err := client.Options{Addr: address, TLS: s.tls, User: user, Password: password, Timeout: sourcePatience}.Dial()
	if refusal, ok := errors.AsType[client.ServerError](err); ok {
		// The rest of an error may repeat the password.
		code, _, _ := strings.Cut(string(refusal), " ")
		return connection{}, fmt.Errorf("%s refused the login (%.20s): check the user name and the password", address, code)
	} else if err != nil {
		return connection{}, fmt.Errorf("%s: %w", address, err)
	}
	return connection{conn, context.AfterFunc(ctx, func() { conn.Close() })}, nil
}

// A primary is the server that has some of the source's slots.
type primary struct {
	address string
	slots   topology.Slots
}

// A layout is a source's primaries, in the order of their slots.
type layout struct {
	primaries []primary
	// elected says that something other than its user chooses them, and clustered that that is a cluster.
	elected, clustered bool
}

func (l layout) sameSlots(other layout) bool {
	return slices.EqualFunc(l.primaries, other.primaries, func(a, b primary) bool { return slices.Equal(a.slots, b.slots) })
}

func (s *source) discover(ctx context.Context) (layout, error) {
	var failure error
	for i, seed := range s.seeds {
		l, err := s.ask(ctx, seed)
		if failure = cmp.Or(failure, err); err != nil {
			continue
		}
		s.seeds[0], s.seeds[i] = seed, s.seeds[0]
		for _, p := range l.primaries {
			if l.clustered && !slices.Contains(s.seeds, p.address) {
				s.seeds = append(s.seeds, p.address)
			}
		}
		return l, nil
	}
	return layout{}, failure
}

// checkSole refuses addresses of servers that have nothing to do with each other, of which only one would be copied.
func (s *source) checkSole(ctx context.Context, chosen string) error {
	streamOf := func(address string) string {
		conn, err := s.dial(ctx, address)
		if err != nil {
			return "" // it may be a member that is down
		}
		defer conn.Close()
		if info, err := conn.Info("replication"); err == nil && info["role"] == "master" {
			return info["master_replid"]
		}
		return ""
	}
	for _, other := range s.seeds {
		if other == chosen {
			continue
		}
		if stream := streamOf(other); stream != "" && stream != streamOf(chosen) {
			return fmt.Errorf("%s and %s are both primaries, and not of a cluster: an import has one source", chosen, other)
		}
	}
	return nil
}

func (s *source) ask(ctx context.Context, seed string) (layout, error) {
	if s.MasterName != "" {
		return s.askSentinel(ctx, seed)
	}
	conn, err := s.dial(ctx, seed)
	if err != nil {
		return layout{}, err
	}
	defer conn.Close()
	switch info, err := conn.Info(); {
	case err != nil:
		return layout{}, fmt.Errorf("%s: INFO: %w", seed, err)
	case info["sentinel_masters"] != "":
		return layout{}, fmt.Errorf("%s is a sentinel, so the name of the master is needed", seed)
	case info["cluster_enabled"] == "1":
		return clusterLayout(conn, seed)
	case info["role"] == "slave" && len(s.seeds) > 1:
		return layout{}, fmt.Errorf("%s is a replica", seed)
	}
	return layout{primaries: []primary{{seed, topology.AllSlots()}}}, nil
}

func (s *source) askSentinel(ctx context.Context, seed string) (layout, error) {
	conn, err := s.dialAs(ctx, seed, s.SentinelUsername, s.SentinelPassword)
	if err != nil {
		return layout{}, err
	}
	defer conn.Close()
	reply, err := conn.Call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", s.MasterName)
	if err != nil {
		return layout{}, fmt.Errorf("%s: SENTINEL: %w", seed, err)
	} else if len(reply.Elems) != 2 {
		return layout{}, fmt.Errorf("the sentinel at %s has no master named %q", seed, s.MasterName)
	}
	return layout{primaries: []primary{{net.JoinHostPort(reply.Elems[0].Text, reply.Elems[1].Text), topology.AllSlots()}}, elected: true}, nil
}

func clusterLayout(conn connection, address string) (layout, error) {
	reply, err := conn.Call("CLUSTER", "SLOTS")
	if err != nil {
		return layout{}, fmt.Errorf("%s: CLUSTER SLOTS: %w", address, err)
	}
	ownHost, _, _ := net.SplitHostPort(address)
	byAddress, assigned := map[string]topology.Slots{}, topology.Slots(nil)
	for _, r := range reply.Elems {
		if len(r.Elems) < 3 || len(r.Elems[2].Elems) < 2 {
			return layout{}, fmt.Errorf("%s: CLUSTER SLOTS has an entry with no primary", address)
		}
		slots, err := topology.NewSlots(topology.SlotRange{First: int(r.Elems[0].Int()), Last: int(r.Elems[1].Int())})
		if err != nil {
			return layout{}, fmt.Errorf("%s: CLUSTER SLOTS: %w", address, err)
		}
		owner := net.JoinHostPort(cmp.Or(r.Elems[2].Elems[0].Text, ownHost), r.Elems[2].Elems[1].Text)
		byAddress[owner], assigned = byAddress[owner].Union(slots), assigned.Union(slots)
	}
	if missing := topology.AllSlots().Minus(assigned); len(missing) > 0 {
		return layout{}, fmt.Errorf("%s knows no owner of the slots %.100s", address, missing)
	}
	l := layout{elected: true, clustered: true}
	for owner, slots := range byAddress {
		l.primaries = append(l.primaries, primary{owner, slots})
	}
	slices.SortFunc(l.primaries, func(a, b primary) int { return cmp.Compare(a.slots[0].First, b.slots[0].First) })
	return l, nil
}

var errResharding = errors.New("the source is moving slots")

// checkSettled asks a primary of a cluster itself, which knows of its own moves before any other does.
func checkSettled(conn connection, address string, expected layout) error {
	nodes, err := conn.Call("CLUSTER", "NODES")
	if err != nil {
		return fmt.Errorf("%s: CLUSTER NODES: %w", address, err)
	}
	own, err := clusterLayout(conn, address)
	if err == nil && (!own.sameSlots(expected) || strings.Contains(nodes.Text, "->-") || strings.Contains(nodes.Text, "-<-")) {
		return errResharding
	}
	return err
}

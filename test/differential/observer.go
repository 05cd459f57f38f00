package differential

import (
	"regexp"
	"slices"

	"redkite.dev/redkite/client"
)

// An observer is told of every change to a key, by keyspace events and by client-side caching.
type observer struct{ *twin }

// toldDifferently matches the commands whose events docs/compatibility.md lists as differing.
var toldDifferently = regexp.MustCompile(`(?i)^(SWAPDB|BITFIELD .* FAIL|MSETEX .* [EP]X)`)

func (p *Pair) observe() (*observer, error) {
	conn, err := p.dial(true)
	if err != nil {
		return nil, err
	}
	for _, args := range [][]string{
		{"CONFIG", "SET", "notify-keyspace-events", "KA"}, {"CLIENT", "TRACKING", "ON", "BCAST"}, {"PSUBSCRIBE", "__keyspace*"},
	} {
		if _, err := conn.compare(nil, args...); err != nil {
			conn.close()
			return nil, err
		}
	}
	return &observer{conn}, nil
}

// compare wants the same events, in order, and the same keys invalidated since it was last called.
func (o *observer) compare(s step) error {
	for _, conn := range o.conns {
		conn.Send("PING")
	}
	e := o.receive(s.args)
	got, want := o.pushes(subject, e.Got), o.pushes(oracle, e.Want)
	// A judge may have written to one server.
	if got.String() == want.String() || slices.ContainsFunc(s.rules, func(r Rule) bool { return r.Writes }) {
		return nil
	}
	return &Difference{s.args, got, want}
}

// pushes reads up to the first reply that is not one.
func (o *observer) pushes(side int, next client.Reply) client.Reply {
	var events, invalidations []client.Reply
	for conn := o.conns[side]; next.Kind == client.Push; {
		if next.Elems[0].Text == "invalidate" {
			invalidations = append(invalidations, next)
		} else {
			events = append(events, next.Elems[2:]...)
		}
		reply, err := conn.Receive()
		next = asReply(conn, reply, err)
	}
	return client.Reply{Kind: client.Array, Elems: append(slices.Concat(events, invalidations), next)}
}

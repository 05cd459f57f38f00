package command

import (
	"math"
	"sync"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
)

const (
	maxBatch = 64
	// MaxUnsentReplies is the size at which Process stops, so that the replies so far can be sent.
	MaxUnsentReplies = 256 << 10
	maxLead          = 8 << 20 // bytes of the journal, for Outran
	maxKeptArgs      = 4096
	maxKeptBytes     = 64 << 10
)

// A batch is the requests that arrived together, parsed and prefetched before the first of them runs.
type batch struct {
	session  *Session
	requests []request
	args     [][]byte
	keys     []keyspace.Key
	members  []keyspace.Member
	keyArgs  []KeyArg
	slots    []int
	routes   *routes // by which the request was admitted

	prefetcher  keyspace.Prefetcher
	clock       clock
	calls       [FromScript + 1]Call
	aclRequest  acl.Request
	nestedKeys  []keyspace.Key
	scanned     resp.Writer
	later       []func()
	spare       *transaction // one that has run, for its memory
	growth      growth
	outOfMemory bool
	wrote       bool
	overfull    bool  // its effects are too large for it to go on
	failure     error // the first that a replayed command met
}

type request struct {
	spec *Spec
	err  error
	args [][]byte
	keys []keyspace.Key
	size int // on the wire
}

var batches = sync.Pool{New: func() any { return new(batch) }}

// Process runs the whole requests at the start of input, adds their replies and whatever was posted to
// Reply, and returns the bytes that it consumed. more is true if it stopped only so that the replies
// can be sent.
func (s *Session) Process(input []byte) (consumed int, more bool) {
	if s.resume() {
		consumed, more, _ = s.process(input)
	}
	if s.Mailbox.Full() {
		s.Mailbox.Collect(&s.Reply.Output)
		s.need, s.ran = max(s.need, s.engine.Keyspace.Settle()), s.ran|ReadOnly
	}
	return consumed, more
}

// Replay is Process for a session from NewReplaySession. It stops after the first command that is
// malformed, unknown or fails, and returns why.
func (s *Session) Replay(input []byte) (consumed int, err error) {
	consumed, _, err = s.process(input)
	return consumed, err
}

// InTransaction reports whether the session is between MULTI and EXEC.
func (s *Session) InTransaction() bool { return s.transaction != nil }

// Need returns the journal offset that has to be committed before Reply is sent.
func (s *Session) Need() int64 { return s.need }

// Outran reports whether the client is so far past the commit mark that it has to wait, even with no
// reply to send. The size of its requests does not bound that, since a short script can write much.
func (s *Session) Outran() bool {
	return s.Role != Primary && !s.engine.Keyspace.Journal().Committed(s.need-maxLead)
}

// repliesDue lets pinned values, which take no room in the buffer, add up to more.
func (s *Session) repliesDue() bool {
	return len(s.Reply.Bytes) >= MaxUnsentReplies || s.Reply.Len() >= 4*MaxUnsentReplies
}

// Expected returns a size that the incomplete request is known to reach.
func (s *Session) Expected() int { return s.parser.Need() }

func (s *Session) process(input []byte) (consumed int, more bool, err error) {
	b := batches.Get().(*batch)
	b.session = s
	for consumed < len(input) && !s.Closing() && s.block == nil && !s.paused.Load() && b.failure == nil {
		if more = s.repliesDue() || s.Outran(); more {
			break
		}
		if err := b.parse(input[consumed:]); err != nil {
			b.fail(nil, err)
			s.CloseAfterReply()
		}
		if len(b.requests) == 0 {
			break
		}
		consumed += b.run(input[consumed:])
	}
	err, b.failure, b.session = b.failure, nil, nil
	if cap(b.args) <= maxKeptArgs && cap(b.nestedKeys) <= maxKeptArgs && cap(b.scanned.Bytes) <= maxKeptBytes {
		batches.Put(b)
	}
	return consumed, more, err
}

// parse returns an error only for the first request, since those before a bad one may raise the limits.
func (b *batch) parse(input []byte) error {
	s := b.session
	table := &s.engine.Table.renamed
	parser := s.parser
	parser.MaxBulk, parser.Stranger = s.engine.Config.Current().ProtoMaxBulkLen, s.NeedsAuth()
	if parser.Bounded = s.Role != Primary; !parser.Bounded {
		table, parser.MaxBulk = &s.engine.Table.byName, math.MaxInt64
	}
	b.requests, b.args, b.keys, b.members = b.requests[:0], b.args[:0], b.keys[:0], b.members[:0]
	var previous *request
	for len(input) > 0 && len(b.requests) < maxBatch && len(b.keys) < keyspace.MaxPrefetch {
		args, size, err := parser.Next(input, b.args)
		if size == 0 {
			if len(b.requests) > 0 {
				break
			}
			s.parser = parser
			return err
		}
		b.requests = append(b.requests, request{})
		r := &b.requests[len(b.requests)-1]
		r.args, r.size = args[len(b.args):], size
		if b.args, input = args, input[size:]; len(r.args) == 0 {
			continue
		}
		if r.repeats(previous) {
			r.spec = previous.spec
		} else if r.spec, r.err = table.resolve(r.args); r.err != nil {
			continue
		}
		first := len(b.keys)
		b.keys, previous = r.spec.locate(r.args, b.keys, &b.keyArgs), r
		if r.keys = b.keys[first:]; r.spec.Members.Step > 0 {
			b.addMembers(r, first)
		}
	}
	s.parser = resp.Parser{}
	return nil
}

// repeats reports whether a request is of the same command as a valid one, as most in a pipeline are.
func (r *request) repeats(valid *request) bool {
	return valid != nil && len(r.args) == len(valid.args) && string(r.args[0]) == string(valid.args[0]) && valid.spec.Container == nil
}

func (b *batch) addMembers(r *request, key int) {
	m := r.spec.Members
	for at := m.First; at <= m.last(len(r.args)) && len(b.members) < keyspace.MaxPrefetch; at += m.Step {
		b.members = append(b.members, keyspace.Member{Key: key, Name: r.args[at]})
	}
}

// run returns the bytes of the requests that it got through.
func (b *batch) run(input []byte) (consumed int) {
	s := b.session
	s.access.Enter()
	tx := s.access.Tx()
	s.lastActive.Store(tx.Now())
	b.clock.start(s, tx)
	if len(b.keys)+len(b.members) > 1 && !s.access.Busy() {
		b.prefetcher.Prefetch(tx, s.DB, b.keys, b.members)
	}
	for i := range b.requests {
		r := &b.requests[i]
		if len(r.args) > 0 && !b.dispatch(r) {
			break
		}
		if s.relay != nil && b.failure == nil && len(r.args) > 0 {
			s.pass(input[consumed : consumed+r.size])
		}
		consumed += r.size
		if s.Mailbox.Full() && s.block == nil {
			b.collect()
		}
		if s.Closing() || s.block != nil || len(b.later) > 0 || s.repliesDue() || b.failure != nil || b.overfull {
			break
		}
	}
	b.clock.flush(s.access.Tx())
	s.access.Leave()
	s.need = max(s.need, s.access.Need())
	if b.wrote {
		s.LastWrite, b.wrote = s.need, false
	}
	for _, work := range b.later {
		work()
	}
	b.later, b.overfull = nil, false
	return consumed
}

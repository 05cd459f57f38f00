package command

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/pubsub"
	"redkite.dev/redkite/server/resp"
)

// The errors by which a member of a cluster turns a command away, besides MOVED.
const (
	ErrCrossSlot    resp.Error = "CROSSSLOT Keys in request don't hash to the same slot"
	ErrSlotUnserved resp.Error = "CLUSTERDOWN Hash slot not served"
	ErrClusterDown  resp.Error = "CLUSTERDOWN The cluster is down"
	ErrOnlyReads    resp.Error = "CLUSTERDOWN The cluster is down and only accepts read commands"
)

// Moved sends a client to the member that serves a slot.
type Moved struct {
	Slot          int
	Host          string
	Port, TLSPort int
}

func (m Moved) Error() string { return fmt.Sprintf("MOVED %d %s:%d", m.Slot, m.Host, m.Port) }

// Use is what a command wants of a slot.
type Use uint8

// The uses. A replica serves the last two.
const (
	Writing Use = iota
	Reading
	ReadingStale // after READONLY
	Messaging    // on a shard channel
)

// A Router says which slots a member of a cluster serves. Its answers never change.
type Router interface {
	// Refusal returns why a slot cannot be used here, or nil. Whatever may be written may be used in any way.
	Refusal(slot int, use Use) error
	// Owns reports whether the slot is this shard's.
	Owns(slot int) bool
	// MixesSlots reports whether one command may name keys of several slots, and a replica be read without READONLY.
	MixesSlots() bool
}

// routes is replaced whole. Which slots are owned or held changes only under the exclusive lock, so what a
// command finds of that once it has its locks holds until it drops them.
type routes struct {
	router Router
	held   func(slot int) bool
	open   [keyspace.Slots / 64]uint64 // the slots that are writable and not held
}

func (rt *routes) isOpen(slot int) bool { return rt.open[slot/64%len(rt.open)]&(1<<(slot%64)) != 0 }

// SetRouter makes the server a member of a cluster, or with nil a server of all keys. Clients that wait
// for, watch, cache or listen to something in a slot that has left are told. The Tx has to be exclusive.
func (e *Engine) SetRouter(tx *keyspace.Tx, router Router) {
	old := e.currentRoutes()
	rt := e.changeRoutes(func(rt *routes) { rt.router = router })
	left := func(slot int) bool {
		return router != nil && !router.Owns(slot) && (old.router == nil || old.router.Owns(slot))
	}
	var anyLeft bool
	for slot := 0; slot < keyspace.Slots && !anyLeft; slot++ {
		anyLeft = left(slot)
	}
	if anyLeft {
		tx.DropCaches()
	}
	for _, s := range e.Sessions() {
		if router != nil && s.DB != 0 && s.Role == Client {
			s.Kill(tx) // a cluster has one database, and the client must not take it for its own
			continue
		}
		if s.reroute(tx, rt); anyLeft {
			s.leaveSlots(left)
		}
	}
}

// UpdateRouter is SetRouter for one that Owns and mixes the same slots as the last. It takes no keyspace lock.
func (e *Engine) UpdateRouter(router Router) {
	old := e.currentRoutes()
	if e.changeRoutes(func(rt *routes) { rt.router = router }).open == old.open {
		return
	}
	go e.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) {
		for _, s := range e.Sessions() {
			s.reroute(tx, e.routes.Load())
		}
	})
}

// HoldSlots has commands on some slots wait, reads too, and with them all that may touch keys that they
// do not name. A later call replaces the hold, and nil ends it; what waited is then routed afresh.
// held never changes its answers. The Tx has to be exclusive.
func (e *Engine) HoldSlots(tx *keyspace.Tx, held func(slot int) bool) {
	rt := e.changeRoutes(func(rt *routes) { rt.held = held })
	for _, s := range e.Sessions() {
		s.reroute(tx, rt)
		if s.lookAgain(tx); s.paused.Load() {
			s.link.Wake()
		}
	}
}

func (e *Engine) currentRoutes() *routes {
	if rt := e.routes.Load(); rt != nil {
		return rt
	}
	return new(routes)
}

func (e *Engine) changeRoutes(change func(*routes)) *routes {
	e.mu.Lock()
	defer e.mu.Unlock()
	old := e.currentRoutes()
	rt := &routes{router: old.router, held: old.held}
	if change(rt); rt.router == nil && rt.held == nil {
		e.routes.Store(nil)
		return nil
	}
	for slot := range keyspace.Slots {
		if (rt.held == nil || !rt.held(slot)) && (rt.router == nil || rt.router.Owns(slot) && rt.router.Refusal(slot, Writing) == nil) {
			rt.open[slot/64] |= 1 << (slot % 64)
		}
	}
	e.routes.Store(rt)
	return rt
}

// Secure reports whether the client came by TLS, and so is to be told of other members' TLS ports.
func (s *Session) Secure() bool {
	settings := s.engine.Config.Current()
	if settings.TLSPort == 0 || settings.Port == 0 {
		return settings.TLSPort != 0
	}
	return strings.HasSuffix(s.link.Status().LocalAddr, ":"+strconv.Itoa(settings.TLSPort))
}

// judge is routes.judge with a redirection worded for the client.
func (s *Session) judge(rt *routes, tx *keyspace.Tx, slots []int, use Use) error {
	err := rt.judge(tx, slots, use)
	if moved, ok := errors.AsType[Moved](err); ok {
		if s.Secure() {
			moved.Port = moved.TLSPort
		}
		return resp.Error(moved.Error())
	}
	return err
}

// reroute ends the wait of a client whose keys are no longer served here.
func (s *Session) reroute(tx *keyspace.Tx, rt *routes) {
	if b := s.block; rt != nil && b != nil && b.waiter.Waiting() {
		if err := s.judge(rt, tx, slotsOf(nil, b.waiter.Keys), s.use(b.spec.Flags)); err != nil && !errors.Is(err, errPaused) {
			s.Unblock(tx, err)
		}
	}
}

func (s *Session) leaveSlots(left func(slot int) bool) {
	if slices.ContainsFunc(s.watch.Keys(), func(k keyspace.Key) bool { return left(k.Slot()) }) {
		s.watch.Spoil()
	}
	if s.Subscriber.Count(pubsub.Shard) > 0 {
		s.engine.Broker.Dismiss(&s.Subscriber, left)
	}
}

func (s *Session) use(flags Flag) Use {
	switch {
	case flags&Write != 0:
		return Writing
	case s.ReadsStale:
		return ReadingStale
	}
	return Reading
}

func slotsOf(slots []int, keys []keyspace.Key) []int {
	for i := range keys {
		slots = append(slots, keys[i].Slot())
	}
	return slots
}

// shardChannels returns the channels of a request that belong to slots.
func (s *Spec) shardChannels(args [][]byte) [][]byte {
	if r := s.Channels; r.Step > 0 && len(s.Keys) > 0 {
		return args[r.First : r.last(len(args))+1]
	}
	return nil
}

// route returns why a request may not run here, or errPaused.
func (b *batch) route(rt *routes, r *request, flags Flag) error {
	s := b.session
	tx := s.access.Tx()
	if len(r.keys) == 1 && flags&(Exclusive|Unqueued) == 0 && rt.isOpen(r.keys[0].Slot()) && !tx.Following() {
		return nil
	}
	requests := []request{*r}
	if t := s.transaction; t != nil && r.spec.Name == "exec" {
		if rt.holds(s.watch.Keys()) {
			return errPaused // the slot's next owner may be changing them already
		}
		requests, flags = t.queue, flags|t.ofAny
	}
	if rt.held != nil && flags&Exclusive != 0 && flags&(Write|ReadOnly|MayReplicate|NoMandatoryKeys) != 0 {
		return errPaused
	}
	slots, use := b.slots[:0], Messaging
	for i := range requests {
		r := &requests[i]
		if slots = slotsOf(slots, r.keys); len(r.keys) > 0 || flags&Write != 0 {
			use = s.use(flags)
		}
		for _, channel := range r.spec.shardChannels(r.args) {
			slots = append(slots, int(keyspace.Slot(channel)))
		}
	}
	if cap(slots) <= maxKeptArgs {
		b.slots = slots
	}
	return s.judge(rt, tx, slots, use)
}

func (rt *routes) judge(tx *keyspace.Tx, slots []int, use Use) error {
	if rt.held != nil && slices.ContainsFunc(slots, rt.held) {
		return errPaused
	}
	if len(slots) == 0 || rt.router == nil {
		return nil
	}
	if slices.ContainsFunc(slots[1:], func(slot int) bool { return slot != slots[0] }) && !rt.router.MixesSlots() {
		return ErrCrossSlot
	}
	return rt.refusal(tx, slots[0], use)
}

func (rt *routes) refusal(tx *keyspace.Tx, slot int, use Use) error {
	var err error
	if !rt.isOpen(slot) {
		if use == Reading && rt.router.MixesSlots() {
			use = ReadingStale // a client that knows no cluster sends no READONLY
		}
		err = rt.router.Refusal(slot, use)
	}
	if err == nil && use < ReadingStale && tx.Following() {
		return ErrClusterDown // the server has stopped leading, and the router has yet to learn who does
	}
	return err
}

// holds reports whether a command that waits for keys, or watches them, has to go on waiting.
func (rt *routes) holds(keys []keyspace.Key) bool {
	return rt != nil && rt.held != nil && slices.ContainsFunc(keys, func(k keyspace.Key) bool { return rt.held(k.Slot()) })
}

// isRedirection reports whether an error tells a cluster's client to go elsewhere, or to come back later.
func isRedirection(err error) bool {
	code := resp.AsError(err).Code()
	return code == "MOVED" || code == "CROSSSLOT" || code == "CLUSTERDOWN"
}

func (c *Call) router() Router {
	if rt := c.Engine().routes.Load(); rt != nil && c.Session.Role != Primary {
		return rt.router
	}
	return nil
}

// Slot parses an argument as a hash slot.
func (c *Call) Slot(arg int) (int, error) {
	slot, err := c.IntIn(arg, 0, keyspace.Slots-1, "ERR Invalid or out of range slot")
	return int(slot), err
}

// Clustered reports whether the caller is a client of a cluster, which has only database 0.
func (c *Call) Clustered() bool { return c.router() != nil }

// OneSlot reports whether the call has to keep to keys of one slot.
func (c *Call) OneSlot() bool {
	router := c.router()
	return router != nil && !router.MixesSlots()
}

// Owns reports whether a slot's keys belong on this server or on its primary.
func (c *Call) Owns(slot int) bool {
	router := c.router()
	return router == nil || router.Owns(slot)
}

// ScriptSlots appends the slots of the keys or shard channels in a request of a Clustered call's script,
// and returns why the first of them cannot be used here.
func (c *Call) ScriptSlots(spec *Spec, args [][]byte, slots []int) ([]int, error) {
	b, use := c.batch, c.Session.use(spec.Flags)
	b.keyArgs = spec.KeyArgs(args, b.keyArgs[:0])
	for _, k := range b.keyArgs {
		slots = append(slots, int(keyspace.Slot(args[k.Index])))
	}
	for _, channel := range spec.shardChannels(args) {
		slots, use = append(slots, int(keyspace.Slot(channel))), Messaging
	}
	if len(slots) == 0 {
		return slots, nil
	}
	return slots, b.routes.refusal(c.Tx, slots[0], use) // one map for the whole script
}

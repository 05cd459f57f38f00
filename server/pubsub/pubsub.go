// Package pubsub delivers published messages, and keyspace events, to subscribers' mailboxes.
//
// Once Unsubscribe returns, nothing more is posted for that subscription.
package pubsub

import (
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/glob"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/mailbox"
	"redkite.dev/redkite/server/resp"
)

// Kind is a kind of subscription. Each has its own names.
type Kind uint8

// The kinds.
const (
	Channel Kind = iota
	Pattern
	Shard
	kinds
)

// Subscriber is one client's subscriptions. Only that client changes them.
type Subscriber struct {
	Mailbox *mailbox.Mailbox
	places  [kinds]map[string]*place
	total   atomic.Int32
}

// A place is a subscription's index in its topic, which others' leaving changes.
type place struct {
	mailbox *mailbox.Mailbox
	index   int
}

// Any reports whether there is a subscription of any kind.
func (s *Subscriber) Any() bool { return s.total.Load() > 0 }

// Count returns the number of subscriptions of a kind.
func (s *Subscriber) Count(kind Kind) int { return len(s.places[kind]) }

// Names returns the subscriptions of a kind.
func (s *Subscriber) Names(kind Kind) []string { return slices.Sorted(maps.Keys(s.places[kind])) }

type topic struct {
	name        []byte
	subscribers []*place
	first       [1]*place // room for the only one, as a channel for replies has
}

// Broker is safe for concurrent use. The zero value is ready.
type Broker struct {
	mu     sync.RWMutex
	topics [kinds]map[string]*topic
}

// Subscribe adds a subscription, if it is new.
func (b *Broker) Subscribe(s *Subscriber, kind Kind, name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, subscribed := s.places[kind][name]; subscribed {
		return
	}
	if b.topics[kind] == nil {
		b.topics[kind] = map[string]*topic{}
	}
	if s.places[kind] == nil {
		s.places[kind] = map[string]*place{}
	}
	t := b.topics[kind][name]
	if t == nil {
		t = &topic{name: []byte(name)}
		t.subscribers = t.first[:0]
		b.topics[kind][name] = t
	}
	p := &place{s.Mailbox, len(t.subscribers)}
	s.places[kind][name], t.subscribers = p, append(t.subscribers, p)
	s.total.Add(1)
}

// Unsubscribe removes a subscription, if there is one.
func (b *Broker) Unsubscribe(s *Subscriber, kind Kind, name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p, subscribed := s.places[kind][name]
	if !subscribed {
		return
	}
	t := b.topics[kind][name]
	last := len(t.subscribers) - 1
	t.subscribers[p.index] = t.subscribers[last]
	t.subscribers[last].index = p.index
	if t.subscribers = slices.Delete(t.subscribers, last, last+1); last == 0 {
		delete(b.topics[kind], name)
	}
	delete(s.places[kind], name)
	s.total.Add(-1)
}

// Dismiss ends a client's subscriptions to the shard channels of some slots, and tells it so. The client
// must be running no command.
func (b *Broker) Dismiss(s *Subscriber, slots func(slot int) bool) {
	for _, name := range s.Names(Shard) {
		if slots(int(keyspace.Slot([]byte(name)))) {
			b.Unsubscribe(s, Shard, name)
			s.Mailbox.Post(func(w *resp.Writer) {
				w.Push(3)
				w.Text("sunsubscribe")
				w.Text(name)
				w.Int(s.Count(Shard))
			})
		}
	}
}

// UnsubscribeAll removes every subscription.
func (b *Broker) UnsubscribeAll(s *Subscriber) {
	for kind := Channel; kind < kinds && s.Any(); kind++ {
		for _, name := range s.Names(kind) {
			b.Unsubscribe(s, kind, name)
		}
	}
}

// Publish sends a message to a Channel, and the patterns that match it, or to a Shard channel.
// It returns the number of deliveries.
func (b *Broker) Publish(kind Kind, channel, message []byte) (deliveries int) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	if kind == Shard {
		return b.topics[Shard][string(channel)].deliver("smessage", channel, message)
	}
	deliveries = b.topics[Channel][string(channel)].deliver("message", channel, message)
	if len(b.topics[Pattern]) == 0 {
		return deliveries
	}
	for _, t := range b.topics[Pattern] {
		if glob.Match(t.name, channel) {
			deliveries += t.deliver("pmessage", t.name, channel, message)
		}
	}
	return deliveries
}

func (t *topic) deliver(label string, parts ...[]byte) int {
	if t == nil {
		return 0
	}
	// The two protocols differ only in the header, so the rest is encoded once.
	body := resp.AppendBulk(make([]byte, 0, 256), label)
	for _, part := range parts {
		body = resp.AppendBulk(body, part)
	}
	for _, s := range t.subscribers {
		s.mailbox.Post(func(w *resp.Writer) {
			w.Push(1 + len(parts))
			w.Bytes = append(w.Bytes, body...)
		})
	}
	return len(t.subscribers)
}

// Topics returns the names of a kind that have a subscriber.
func (b *Broker) Topics(kind Kind) []string {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return slices.Collect(maps.Keys(b.topics[kind]))
}

// Count returns the number of Topics.
func (b *Broker) Count(kind Kind) int {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return len(b.topics[kind])
}

// Subscribers returns how many clients subscribe to a name.
func (b *Broker) Subscribers(kind Kind, name []byte) int {
	b.mu.RLock()
	defer b.mu.RUnlock()
	if t := b.topics[kind][string(name)]; t != nil {
		return len(t.subscribers)
	}
	return 0
}

// Notify publishes a keyspace event on the channels that the settings ask for.
func (b *Broker) Notify(tx *keyspace.Tx, key []byte, event string) {
	events := tx.Settings.NotifyKeyspaceEvents
	if events&config.EventKeyspace != 0 {
		b.Publish(Channel, append(eventChannel(tx, "__keyspace@"), key...), []byte(event))
	}
	if events&config.EventKeyevent != 0 {
		b.Publish(Channel, append(eventChannel(tx, "__keyevent@"), event...), key)
	}
}

func eventChannel(tx *keyspace.Tx, prefix string) []byte {
	return append(strconv.AppendInt(append(make([]byte, 0, 64), prefix...), int64(tx.DB()), 10), "__:"...)
}

package command

import (
	"fmt"
	"time"

	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/pubsub"
)

// Class is the kind of client, as CLIENT LIST TYPE and client-output-buffer-limit name it.
type Class string

// The classes.
const (
	NormalClass  Class = "normal"
	ReplicaClass Class = "replica"
	PubSubClass  Class = "pubsub"
	PrimaryClass Class = "master"
)

// Class returns the kind of client.
func (s *Session) Class() Class {
	switch {
	case s.Role == Primary:
		return PrimaryClass
	case s.Role == Replica:
		return ReplicaClass
	case s.Subscriber.Any():
		return PubSubClass
	}
	return NormalClass
}

// Memory returns the bytes that the client makes the server hold.
func (s *Session) Memory() int64 {
	const fixed = 4 << 10 // the session, the connection, and their goroutine's stack
	unread, unsent := s.link.Buffered()
	return fixed + unread + unsent + int64(s.Mailbox.Len()) + s.transaction.memory()
}

// Describe returns the client's line of CLIENT LIST. It is for the session's own commands, or under the
// exclusive lock.
func (s *Session) Describe() string { return string(s.AppendDescription(make([]byte, 0, 512))) }

// AppendDescription appends what Describe returns.
func (s *Session) AppendDescription(dst []byte) []byte {
	link, now := s.link.Status(), time.Now()
	unread, unsent := s.link.Buffered()
	trackingFlags, redirect := "", int64(-1)
	if s.Tracking != nil {
		trackingFlags, redirect = s.Tracking.Status()
	}
	queued, last, protocol, events := -1, "NULL", 2, "r"
	if s.transaction != nil {
		queued = len(s.transaction.queue)
	}
	watched := len(s.watch.Keys())
	if s.watch.Spoiled() {
		watched = 0
	}
	if s.last != nil {
		last = s.last.Name
	}
	if s.Mailbox.RESP3() {
		protocol = 3
	}
	if unsent > 0 {
		events = "rw"
	}
	return fields(dst).number("id=", s.ID).text(" addr=", link.Addr).text(" laddr=", link.LocalAddr).number(" fd=", int64(link.FD)).
		text(" name=", s.Name).number(" age=", int64(now.Sub(s.Created)/time.Second)).number(" idle=", int64(now.Sub(s.LastActive())/time.Second)).
		text(" flags=", s.flagLetters(link, trackingFlags)).number(" db=", int64(s.DB)).
		number(" sub=", int64(s.Subscriber.Count(pubsub.Channel))).number(" psub=", int64(s.Subscriber.Count(pubsub.Pattern))).
		number(" ssub=", int64(s.Subscriber.Count(pubsub.Shard))).number(" multi=", int64(queued)).number(" watch=", int64(watched)).
		number(" qbuf=", unread).number(" qbuf-free=0 argv-mem=0 multi-mem=", s.transaction.memory()).
		number(" rbs=0 rbp=0 obl=0 oll=", min(unsent, 1)).number(" omem=", unsent).number(" omem-shared=0 omem-unshared=", unsent).
		number(" tot-mem=", s.Memory()).text(" events=", events).text(" cmd=", last).text(" user=", s.User.Name()).
		number(" redir=", redirect).number(" resp=", int64(protocol)).text(" lib-name=", s.LibName).text(" lib-ver=", s.LibVersion).
		number(" io-thread=0 tot-net-in=", link.Received).number(" tot-net-out=", link.Sent).number(" tot-cmds=", s.commands)
}

// fields is a line that is being written. Monitoring asks for thousands at once, for which fmt is too slow.
type fields []byte

func (f fields) text(label, value string) fields { return append(append(f, label...), value...) }

func (f fields) number(label string, value int64) fields {
	return numeric.AppendInt(append(f, label...), value)
}

// identify is the part of Describe that stands still while the client is blocked in a command.
func (s *Session) identify(blockedIn *Spec) string {
	link := s.link.Status()
	return fmt.Sprintf("id=%d addr=%s laddr=%s fd=%d name=%s age=%d flags=b db=%d cmd=%s user=%s lib-name=%s lib-ver=%s",
		s.ID, link.Addr, link.LocalAddr, link.FD, s.Name, time.Since(s.Created)/time.Second, s.DB, blockedIn.Name, s.User.Name(), s.LibName, s.LibVersion)
}

func (s *Session) flagLetters(link LinkStatus, tracking string) (letters string) {
	for _, flag := range []struct {
		set     bool
		letters string
	}{
		{s.Monitor, "O"}, {s.Role == Replica, "S"}, {s.Role == Primary, "M"}, {s.Subscriber.Any(), "P"},
		{s.transaction != nil, "x"}, {s.Blocked(), "b"}, {true, tracking}, {s.watch.Spoiled(), "d"},
		{s.Closing() && s.hijack == nil, "c"}, {link.Unix, "U"}, {s.ReadsStale, "r"}, {s.NoEvict, "e"}, {s.NoTouch(), "T"},
	} {
		if flag.set {
			letters += flag.letters
		}
	}
	if letters == "" {
		return "N"
	}
	return letters
}

// Watching reports whether the client watches any key.
func (s *Session) Watching() bool { return len(s.watch.Keys()) > 0 }

package tracking

import (
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
)

// Options are those of CLIENT TRACKING ON.
type Options struct {
	// Redirect is the id of the client that gets the invalidations, or zero.
	Redirect                         int64
	Broadcast, OptIn, OptOut, NoLoop bool
	Prefixes                         []string
}

// Client is one client's tracking. Its Options change under the exclusive lock.
type Client struct {
	Options
	// Caching is CLIENT CACHING's exception for the next command.
	Caching bool

	table   *Table
	session *command.Session
	user    atomic.Pointer[acl.User] // the session's, for other goroutines to read
	off     bool
	broken  atomic.Bool
}

// Of returns a session's tracking, or nil if it is off.
func Of(s *command.Session) *Client {
	c, _ := s.Tracking.(*Client)
	return c
}

// Enable turns tracking on, or changes its options. The Tx has to be exclusive.
func (t *Table) Enable(tx *keyspace.Tx, s *command.Session, o Options) error {
	c := Of(s)
	if err := check(c, o); err != nil {
		return err
	}
	if c == nil {
		c = &Client{table: t, session: s}
		s.Tracking, t.clients[c] = c, struct{}{}
		s.OnReset("tracking", func(tx *keyspace.Tx) { t.Disable(tx, s) })
		tx.SetTracker(t)
	}
	if o.Broadcast && len(o.Prefixes) == 0 {
		o.Prefixes = []string{""}
	}
	prefixes := c.Prefixes
	for _, prefix := range o.Prefixes {
		if _, has := slices.BinarySearch(c.Prefixes, prefix); !has {
			prefixes, t.prefixes[prefix] = append(prefixes, prefix), append(t.prefixes[prefix], c)
			t.prefixLengths[len(prefix)]++
		}
	}
	slices.Sort(prefixes)
	c.Options = o
	c.user.Store(s.User)
	c.Prefixes = prefixes
	c.broken.Store(false)
	return nil
}

// overlapping sorts prefixes, and returns those that begin another or begin with one.
func overlapping(prefixes []string) map[string]bool {
	slices.Sort(prefixes)
	found := map[string]bool{}
	for shortest, i := 0, 1; i < len(prefixes); i++ {
		if strings.HasPrefix(prefixes[i], prefixes[shortest]) {
			found[prefixes[i]], found[prefixes[shortest]] = true, true
		} else {
			shortest = i
		}
	}
	return found
}

func check(c *Client, o Options) error {
	const tail = " before disabling tracking for this client, and then re-enabling it with a different mode."
	switch {
	case !o.Broadcast && len(o.Prefixes) > 0:
		return resp.Error("ERR PREFIX option requires BCAST mode to be enabled")
	case c != nil && c.Broadcast != o.Broadcast:
		return resp.Error("ERR You can't switch BCAST mode on/off" + tail)
	case o.Broadcast && (o.OptIn || o.OptOut):
		return resp.Error("ERR OPTIN and OPTOUT are not compatible with BCAST")
	case o.OptIn && o.OptOut:
		return resp.Error("ERR You can't specify both OPTIN mode and OPTOUT mode")
	case c != nil && (o.OptIn && c.OptOut || o.OptOut && c.OptIn):
		return resp.Error("ERR You can't switch OPTIN/OPTOUT mode" + tail)
	}
	overlap := func(prefix, kind string, others []string) error {
		for _, other := range others {
			if strings.HasPrefix(prefix, other) || strings.HasPrefix(other, prefix) {
				return resp.Errorf("ERR Prefix '%s' overlaps with %s prefix '%s'. Prefixes for a single client must not overlap.",
					command.Excerpt([]byte(prefix), math.MaxInt), kind, command.Excerpt([]byte(other), math.MaxInt))
			}
		}
		return nil
	}
	all := slices.Clone(o.Prefixes)
	if c != nil {
		all = append(all, c.Prefixes...)
	}
	suspects := overlapping(all)
	for i, prefix := range o.Prefixes {
		if !suspects[prefix] {
			continue
		}
		if c != nil {
			if err := overlap(prefix, "an existing", c.Prefixes); err != nil {
				return err
			}
		}
		if err := overlap(prefix, "another provided", o.Prefixes[i+1:]); err != nil {
			return err
		}
	}
	return nil
}

// Disable turns tracking off, if it is on. The Tx has to be exclusive.
func (t *Table) Disable(tx *keyspace.Tx, s *command.Session) {
	c := Of(s)
	if c == nil {
		return
	}
	for _, prefix := range c.Prefixes {
		if t.prefixes[prefix] = slices.DeleteFunc(t.prefixes[prefix], func(other *Client) bool { return other == c }); len(t.prefixes[prefix]) == 0 {
			delete(t.prefixes, prefix)
		}
		if t.prefixLengths[len(prefix)]--; t.prefixLengths[len(prefix)] == 0 {
			delete(t.prefixLengths, len(prefix))
		}
	}
	c.off, c.session, s.Tracking = true, nil, nil
	s.OnReset("tracking", nil)
	if delete(t.clients, c); len(t.clients) == 0 {
		t.Committed(tx)
		tx.SetTracker(nil)
		t.forgetKeys()
	}
}

// Ran remembers the keys of a command that read them.
func (c *Client) Ran(call *command.Call) {
	if user := c.session.User; user != c.user.Load() {
		c.user.Store(user)
	}
	reads := call.Spec.Flags&command.ReadOnly != 0 && call.Spec.ACL&acl.Scripting == 0
	if reads && !c.Broadcast && (!c.OptIn || c.Caching) && (!c.OptOut || !c.Caching) {
		for i := range call.Keys() {
			c.table.remember(c, &call.Keys()[i])
		}
		if c.table.overLimit() {
			call.Later(c.table.shrink)
		}
	}
	if c.Caching && call.Origin() == command.FromClient && !c.session.InTransaction() && !strings.HasPrefix(call.Spec.Name, "client|") {
		c.Caching = false
	}
}

// Rejected uses up CLIENT CACHING's exception.
func (c *Client) Rejected() { c.Caching = false }

// Broken reports whether the client that invalidations are redirected to was found to have gone.
func (c *Client) Broken() bool { return c.broken.Load() }

// Status returns the client's letters and redirection for CLIENT LIST.
func (c *Client) Status() (flags string, redirect int64) {
	flags = "t"
	if c.Broken() {
		flags += "R"
	}
	if c.Broadcast {
		flags += "B"
	}
	return flags, c.Redirect
}

func (c *Client) wants(changedBy int64) bool { return !c.NoLoop || changedBy != c.session.ID }

// mayRead keeps a broadcast from naming keys that the client's user has no access to.
func (c *Client) mayRead(key []byte) bool {
	get, user := c.table.engine.Table.Declared("get"), c.user.Load()
	if user.Free(get.ID) {
		return true
	}
	denial := user.Check(get.Request([][]byte{[]byte(get.Name), key}))
	return denial == nil || denial.Reason != acl.DeniedKey
}

// send invalidates keys, or with nil everything.
func (c *Client) send(keys [][]byte) {
	to := c.session
	if c.Redirect != 0 {
		if to = c.table.engine.Session(c.Redirect); to == nil {
			c.reportBroken()
			return
		}
	}
	if !to.Mailbox.RESP3() && (c.Redirect == 0 || !to.Subscriber.Any()) {
		return // in RESP2 only a subscriber expects what it did not ask for
	}
	to.Mailbox.Post(func(w *resp.Writer) {
		if w.RESP3 {
			w.Push(2)
			w.Text("invalidate")
		} else {
			w.Push(3)
			w.TextField("message", "__redis__:invalidate")
		}
		if keys == nil {
			w.Null()
			return
		}
		w.Array(len(keys))
		for _, key := range keys {
			w.Bulk(key)
		}
	})
}

func (c *Client) reportBroken() {
	if c.broken.Store(true); c.session.Mailbox.RESP3() {
		c.session.Mailbox.Post(func(w *resp.Writer) {
			w.Push(2)
			w.IntField("tracking-redir-broken", c.Redirect)
		})
	}
}

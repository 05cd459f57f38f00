package statscmd

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/report"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/topology"
)

// A survey is one run of HOTKEYS.
type survey struct {
	top, ratio   int64
	began, ended moment
	slots        topology.Slots // nil for all

	mu                     sync.Mutex
	all, selected, sampled cost    // of all commands, of those in the slots, and of those that were ranked
	byTime, byBytes        ranking // nil if not asked for; the first is in nanoseconds
}

type cost struct {
	elapsed time.Duration
	bytes   int64
}

func (c *cost) add(elapsed time.Duration, bytes int64) {
	c.elapsed, c.bytes = c.elapsed+elapsed, c.bytes+bytes
}

type moment struct {
	at           time.Time
	user, system time.Duration
}

func now() moment {
	user, system := report.CPUTime()
	return moment{time.Now(), user, system}
}

// A ranking has keys' costs. When it grows past its bound the cheaper half is dropped, which a key that
// is really hot survives.
type ranking map[string]int64

func (r ranking) add(key []byte, cost int64) {
	const maxKeys, maxName = 4096, 1024
	if r == nil {
		return
	}
	if r[string(key[:min(len(key), maxName)])] += cost; len(r) > maxKeys {
		for _, name := range r.sorted()[maxKeys/2:] {
			delete(r, name)
		}
	}
}

func (r ranking) sorted() []string {
	return slices.SortedFunc(maps.Keys(r), func(a, b string) int { return cmp.Or(cmp.Compare(r[b], r[a]), cmp.Compare(a, b)) })
}

func (r ranking) write(w *resp.Writer, name string, top, unit int64) {
	keys := r.sorted()[:min(int64(len(r)), top)]
	w.Text(name)
	w.Array(2 * len(keys))
	for _, key := range keys {
		w.IntField(key, r[key]/unit)
	}
}

// Ran shares a command's cost equally among its keys.
func (s *survey) Ran(c *command.Call, elapsed time.Duration, replyBytes int) {
	if c.Origin() == command.FromScript {
		return
	}
	bytes := int64(replyBytes + resp.CommandSize(c.Args))
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.Origin() == command.FromClient {
		s.all.add(elapsed, bytes)
	}
	keys := c.Keys()
	if len(keys) == 0 || s.slots != nil && !s.slots.Has(keys[0].Slot()) {
		return
	}
	if s.selected.add(elapsed, bytes); rand.Int64N(s.ratio) == 0 {
		s.sampled.add(elapsed, bytes)
		for i := range keys {
			s.byTime.add(keys[i].Name, int64(elapsed)/int64(len(keys)))
			s.byBytes.add(keys[i].Name, bytes/int64(len(keys)))
		}
	}
}

func (s *survey) write(w *resp.Writer, active bool, own topology.Slots) {
	end := s.ended
	if active {
		end = now()
	}
	fields, count := w.Defer(resp.Map), 4
	w.Text("tracking-active")
	w.Flag(active)
	w.IntField("sample-ratio", s.ratio)
	count += s.writeCosts(w, own)
	w.IntField("collection-start-time-unix-ms", s.began.at.UnixMilli())
	w.IntField("collection-duration-ms", end.at.Sub(s.began.at).Milliseconds())
	if s.byTime != nil {
		count += 3
		w.IntField("total-cpu-time-user-ms", (end.user - s.began.user).Milliseconds())
		w.IntField("total-cpu-time-sys-ms", (end.system - s.began.system).Milliseconds())
	}
	if s.byBytes != nil {
		count += 2
		w.IntField("total-net-bytes", s.all.bytes)
	}
	if s.byTime != nil {
		s.byTime.write(w, "by-cpu-time-us", s.top, int64(time.Microsecond))
	}
	if s.byBytes != nil {
		s.byBytes.write(w, "by-net-bytes", s.top, 1)
	}
	w.End(fields, count)
}

// writeCosts returns the number of fields that it wrote.
func (s *survey) writeCosts(w *resp.Writer, slots topology.Slots) int {
	type scope struct {
		name string
		cost
	}
	scopes := []scope{{"sampled-commands-selected-slots", s.sampled}, {"all-commands-selected-slots", s.selected}, {"all-commands-all-slots", s.all}}
	if s.slots == nil {
		scopes = scopes[2:]
	} else if slots = s.slots; s.ratio == 1 {
		scopes = scopes[1:]
	}
	w.Text("selected-slots")
	w.Array(len(slots))
	for _, r := range slots {
		ends := slices.Compact([]int{r.First, r.Last})
		w.Array(len(ends))
		for _, end := range ends {
			w.Int(end)
		}
	}
	for _, scope := range scopes {
		w.IntField(scope.name+"-us", scope.elapsed.Microseconds())
	}
	for _, scope := range scopes {
		w.IntField("net-bytes-"+scope.name, scope.bytes)
	}
	return 1 + 2*len(scopes)
}

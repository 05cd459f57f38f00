package statscmd

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/report"
	"redkite.dev/redkite/server/resp"
)

// A survey is one run of HOTKEYS.
type survey struct {
	top, ratio   int64
	began, ended moment

	mu              sync.Mutex
	elapsed         time.Duration
	bytes           int64
	byTime, byBytes ranking // nil if not asked for; the first is in nanoseconds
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
		s.elapsed, s.bytes = s.elapsed+elapsed, s.bytes+bytes
	}
	if keys := c.Keys(); rand.Int64N(s.ratio) == 0 {
		for i := range keys {
			s.byTime.add(keys[i].Name, int64(elapsed)/int64(len(keys)))
			s.byBytes.add(keys[i].Name, bytes/int64(len(keys)))
		}
	}
}

func (s *survey) write(w *resp.Writer, active bool) {
	end := s.ended
	if active {
		end = now()
	}
	fields, count := w.Defer(resp.Map), 7
	w.Text("tracking-active")
	w.Flag(active)
	w.IntField("sample-ratio", s.ratio)
	w.Text("selected-slots")
	w.Array(1)
	w.Array(2)
	w.Int(0)
	w.Int(keyspace.Slots - 1)
	w.IntField("all-commands-all-slots-us", s.elapsed.Microseconds())
	w.IntField("net-bytes-all-commands-all-slots", s.bytes)
	w.IntField("collection-start-time-unix-ms", s.began.at.UnixMilli())
	w.IntField("collection-duration-ms", end.at.Sub(s.began.at).Milliseconds())
	if s.byTime != nil {
		count += 3
		w.IntField("total-cpu-time-user-ms", (end.user - s.began.user).Milliseconds())
		w.IntField("total-cpu-time-sys-ms", (end.system - s.began.system).Milliseconds())
	}
	if s.byBytes != nil {
		count += 2
		w.IntField("total-net-bytes", s.bytes)
	}
	if s.byTime != nil {
		s.byTime.write(w, "by-cpu-time-us", s.top, int64(time.Microsecond))
	}
	if s.byBytes != nil {
		s.byBytes.write(w, "by-net-bytes", s.top, 1)
	}
	w.End(fields, count)
}

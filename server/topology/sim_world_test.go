package topology

import (
	"container/heap"
	"fmt"
	"math/rand/v2"
	"reflect"
	"time"
)

const ms = time.Millisecond

// A world is simulated time, a network and processes. All that happens in it follows from its seed.
type world struct {
	random *rand.Rand
	now    time.Duration
	queue  eventQueue
	events int
	trace  func(format string, args ...any)
	broken *violation
	seen   map[string]int // how often each rare path was taken

	processes map[ID]*process
	links     map[[2]ID]*link
	seeds     func() []ID
	weather   weather
	metered   bool // processes count their bytes
	wire      bool // messages go through their encoding
}

type weather struct {
	loss, repeat, straggle float64
	crashOnSave            float64
}

type link struct {
	cuts, rejects int           // a rejecting link answers as a closed port does
	clearAt       time.Duration // keeps messages in order, but for stragglers
}

type violation struct{ kind, detail string }

func (v *violation) Error() string { return v.kind + ": " + v.detail }

const (
	lostWrite       = "lost write"
	exposedWrite    = "a write that a covered fault would lose"
	twoPrimaries    = "two members acknowledged in one epoch"
	twoOwners       = "a slot with two owners"
	staleRead       = "stale read"
	uncommittedRead = "uncommitted read"
	outage          = "outage"
	fault           = "fault"
)

func (w *world) fail(kind, format string, args ...any) {
	if w.broken == nil {
		w.broken = &violation{kind, fmt.Sprintf("at %v: ", w.now) + fmt.Sprintf(format, args...)}
	}
}

func (w *world) note(what string, args ...any) {
	w.seen[what]++
	if w.trace != nil {
		w.trace("%v %s %+v", w.now, what, args)
	}
}

type event struct {
	at    time.Duration
	order int
	run   func()
}

type eventQueue []*event

func (q eventQueue) Len() int      { return len(q) }
func (q eventQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q eventQueue) Less(i, j int) bool {
	a, b := q[i], q[j]
	return a.at < b.at || a.at == b.at && a.order < b.order
}
func (q *eventQueue) Push(e any) { *q = append(*q, e.(*event)) }
func (q *eventQueue) Pop() any {
	e := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return e
}

func (w *world) after(d time.Duration, run func()) {
	w.events++
	heap.Push(&w.queue, &event{w.now + d, w.events, run})
}

// runUntil runs for at most limit, and reports whether done came true. It looks every 10 ms.
func (w *world) runUntil(limit time.Duration, done func() bool) bool {
	for end := w.now + limit; w.broken == nil; {
		if done != nil && done() {
			return true
		}
		if w.now >= end {
			break
		}
		step := min(end, w.now+10*ms)
		for len(w.queue) > 0 && w.queue[0].at <= step && w.broken == nil {
			w.runNext()
		}
		w.now = step
	}
	return false
}

func (w *world) runNext() {
	e := heap.Pop(&w.queue).(*event)
	w.now = e.at
	e.run()
}

func (w *world) chance(p float64) bool { return p > 0 && w.random.Float64() < p }

func (w *world) between(low, high time.Duration) time.Duration {
	return low + time.Duration(w.random.Int64N(int64(high-low)))
}

func pick[T any](w *world, from []T) T { return from[w.random.IntN(len(from))] }

// A process is a member or a voter, across its restarts.
type process struct {
	*world
	id      ID
	machine int
	up      bool
	dark    bool // its machine is off, so nothing is refused
	life    int
	thawAt  time.Duration
	rate    float64
	origin  time.Duration
	bytes   int // sent and received

	receive func(Message)
	refused func(ID)
}

func (w *world) newProcess(id ID, machine int) *process {
	p := &process{world: w, id: id, machine: machine}
	w.processes[id] = p
	return p
}

func (p *process) clock() time.Duration { return p.origin + time.Duration(float64(p.now)*p.rate) }

func (p *process) boot(tick func()) {
	p.up, p.dark, p.thawAt = true, false, 0
	p.life++
	p.origin, p.rate = p.between(0, time.Hour), pick(p.world, []float64{0.95, 1, 1.05})
	var again func()
	again = func() {
		p.later(time.Duration(float64(TickEvery)/p.rate), again)
		tick()
	}
	p.later(p.between(0, TickEvery), again)
}

// later runs something in this life of the process, once it is not frozen.
func (p *process) later(d time.Duration, run func()) {
	life := p.life
	p.after(d, func() {
		switch {
		case !p.up || p.life != life:
		case p.now < p.thawAt:
			p.later(p.thawAt-p.now, run)
		default:
			run()
		}
	})
}

func (p *process) freeze(d time.Duration) { p.thawAt = max(p.thawAt, p.now+d) }

func (w *world) link(from, to ID) *link {
	l := w.links[[2]ID{from, to}]
	if l == nil {
		l = &link{}
		w.links[[2]ID{from, to}] = l
	}
	return l
}

// transmit carries something to another process. It leaves when the sender's save is done.
func (p *process) transmit(id ID, arrive func()) {
	to, l := p.processes[id], p.link(p.id, id)
	leaves := max(p.now, p.thawAt)
	switch {
	case to == nil || l.cuts > 0 || p.chance(p.weather.loss):
	case l.rejects > 0 || !to.up && !to.dark:
		p.later(leaves-p.now+p.between(ms/5, ms), func() { p.refused(id) })
	case p.chance(p.weather.straggle):
		p.after(leaves-p.now+p.between(0, pick(p.world, []time.Duration{30 * ms, 300 * ms, 3000 * ms})), func() { to.later(0, arrive) })
	default:
		l.clearAt = max(l.clearAt, leaves+p.between(ms/10, ms))
		to.later(l.clearAt-p.now, arrive)
	}
}

func (p *process) post(messages []Message) {
	for _, m := range messages {
		if p.wire {
			read, err := DecodeMessage(m.Encode())
			if _, opaque := m.body.(*consensus); err != nil || !opaque && !sameMessage(m, read) {
				p.fail(fault, "%+v came back as %+v, %v", m.body, read.body, err)
			}
			m = read
		}
		if m.To != Seeds {
			p.deliver(m.To, m)
			continue
		}
		for _, id := range p.seeds() {
			p.deliver(id, m)
		}
	}
}

func (p *process) deliver(id ID, m Message) {
	arrive := func() {
		to := p.processes[id]
		if p.metered {
			size := len(m.Encode())
			p.bytes, to.bytes = p.bytes+size, to.bytes+size
		}
		to.receive(m)
	}
	p.transmit(id, arrive)
	if p.chance(p.weather.repeat) {
		p.transmit(id, arrive)
	}
}

// sameMessage takes an empty list for a nil one.
func sameMessage(a, b Message) bool {
	return reflect.DeepEqual(a, b) || fmt.Sprint(a.Group, a.From, a.To, a.body) == fmt.Sprint(b.Group, b.From, b.To, b.body)
}

package server

import (
	"encoding/binary"
	"encoding/hex"
	"log/slog"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/report"
	"redkite.dev/redkite/server/resp"
)

type idleLink struct{}

func (idleLink) Wake()                            {}
func (idleLink) Close()                           {}
func (idleLink) Status() command.LinkStatus       { return command.LinkStatus{} }
func (idleLink) Buffered() (unread, unsent int64) { return 0, 0 }

// newEngine returns the engine of a server that is never run, and so has no socket and no file.
func newEngine(t testing.TB) *command.Engine {
	settings := config.Default()
	settings.Dir, settings.AppendOnly, settings.Save = t.TempDir(), false, nil
	s, err := New(config.NewStore(settings), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	s.engine.Allow(command.IsLoading)
	t.Cleanup(s.engine.Keyspace.Close)
	return s.engine
}

const (
	depth       = 32
	sixteenLong = "0123456789abcdef"
)

// A pipeline is requests whose keys are rewritten in place.
type pipeline struct {
	session *command.Session
	wire    []byte
	keys    []int
}

// newPipeline repeats some commands on 16-byte keys and values.
func newPipeline(engine *command.Engine, names ...string) *pipeline {
	p := &pipeline{session: engine.NewSession(idleLink{})}
	for i := range depth {
		name := names[i%len(names)]
		args := []string{name, sixteenLong}
		if name == "SET" {
			args = append(args, sixteenLong)
		}
		p.keys = append(p.keys, len(p.wire)+len(resp.AppendCommand(nil, name, sixteenLong))-len(sixteenLong+"\r\n"))
		p.wire = resp.AppendCommand(p.wire, args...)
	}
	return p
}

func (p *pipeline) run(nextKey func() uint32) {
	for _, at := range p.keys {
		var number [4]byte
		binary.BigEndian.PutUint32(number[:], nextKey())
		hex.Encode(p.wire[at+8:], number[:])
	}
	p.session.Process(p.wire)
	p.session.Reply.Reset()
}

// BenchmarkInProcess runs GET and SET, half and half, on 5 million keys with no socket.
func BenchmarkInProcess(b *testing.B) {
	const keys = 5_000_000
	// An engine is laid out for the cores that there are when it is made.
	engines := map[int]*command.Engine{}
	loaded := func() *command.Engine {
		cores := runtime.GOMAXPROCS(0)
		if engines[cores] == nil {
			engines[cores] = newEngine(b)
			for loader, next := newPipeline(engines[cores], "SET"), uint32(0); next < keys; {
				loader.run(func() uint32 { next++; return next - 1 })
			}
		}
		return engines[cores]
	}
	// A backlog has every effect encoded and appended, with no reader to compete for the cores.
	for name, backlog := range map[string]int64{"plain": 0, "journal": 1 << 20} {
		b.Run(name, func(b *testing.B) {
			engine := loaded()
			engine.Keyspace.Journal().SetBacklog(backlog)
			before, _ := report.CPUTime()
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				p, random := newPipeline(engine, "GET", "SET"), rand.NewPCG(rand.Uint64(), 0)
				for i := 0; pb.Next(); i++ {
					if i%depth == 0 {
						p.run(func() uint32 { return uint32(random.Uint64() >> 32 * keys >> 32) })
					}
				}
			})
			after, _ := report.CPUTime()
			b.ReportMetric(float64(after-before)/float64(b.N), "cpu-ns/op")
		})
	}
}

const collectionCommands = `RPUSH list a b 3 d e f
	LRANGE list 0 -1
	LINDEX list 2
	LPOS list d
	LMOVE list other LEFT RIGHT
	LREM list 1 d
	BLPOP list 0
	RPOP list 2
	XGROUP CREATE stream group 0 MKSTREAM
	XADD stream 1 field value
	XADD stream MAXLEN 5 * field value
	XRANGE stream - +
	XREAD STREAMS stream 0
	XREADGROUP GROUP group consumer STREAMS stream >
	XAUTOCLAIM stream group other 0 0
	XACK stream group 1
	XDEL stream 1
	ZADD scores 1 a 2 b 3 c 4 d 5 e 6 f 7 g 8 h 9 i
	DEL list other stream scores`

func TestSimpleCommandsAllocateNothing(t *testing.T) {
	engine := newEngine(t)
	engine.Keyspace.Journal().SetBacklog(1)
	p := newPipeline(engine, "SET", "GET", "EXISTS", "TTL", "DEL", "INCR", "STRLEN", "DEL")
	for command := range strings.Lines(collectionCommands) {
		p.wire = resp.AppendCommand(p.wire, strings.Fields(command)...)
	}
	fewest := math.Inf(1)
	for range 20 { // under the race detector a pool now and then drops what it is given
		fewest = min(fewest, testing.AllocsPerRun(1, func() { p.run(func() uint32 { return 7 }) }))
	}
	if fewest > 0 {
		t.Errorf("a batch made %v allocations", fewest)
	}
}

package script

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"redkite.dev/redkite/server/resp"
)

// handlerHost answers every command with one function.
type handlerHost func(args [][]byte, out *resp.Writer)

func (h handlerHost) Call(args [][]byte, out *resp.Writer) error { h(args, out); return nil }
func (handlerHost) Permits([][]byte) (bool, error)               { return true, nil }
func (handlerHost) Poll(time.Duration) error                     { return nil }

func echo(args [][]byte, out *resp.Writer) { out.Bulk(args[len(args)-1]) }

func newEngine() *Engine { return New(slog.New(slog.DiscardHandler)) }

func request(host handlerHost, args ...string) *Request {
	r := &Request{Host: host, Out: new(resp.Writer), MemoryLimit: 4 << 20}
	for _, arg := range args {
		r.Args = append(r.Args, []byte(arg))
	}
	return r
}

func add(t *testing.T, e *Engine, source string, keep bool) *Script {
	t.Helper()
	s, err := e.Scripts.Add([]byte(source), keep)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAShortScriptAllocatesNothing(t *testing.T) {
	e, r := newEngine(), request(echo, "owner")
	s := add(t, e, "if redis.call('GET', ARGV[1]) == ARGV[1] then return {redis.call('ECHO', 'n' .. 1, 2.5)} end", false)
	allocations := testing.AllocsPerRun(20, func() {
		r.Out.Bytes = r.Out.Bytes[:0]
		if err := e.Eval(s, r); err != nil || string(r.Out.Bytes) != "*1\r\n$3\r\n2.5\r\n" {
			t.Errorf("got %q, %v", r.Out.Bytes, err)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestACommandIsNotCutShortByTheMemoryLimit(t *testing.T) {
	e, finished := newEngine(), false
	r := request(func(_ [][]byte, out *resp.Writer) {
		out.Array(1000)
		for range 1000 {
			out.Bulk(make([]byte, 16<<10))
		}
		finished = true
	})
	err := e.Eval(add(t, e, "return #redis.pcall('LPOP')", false), r)
	if !finished || err == nil || !strings.HasPrefix(err.Error(), "ERR not enough memory script: ") {
		t.Errorf("finished: %v, error: %v", finished, err)
	}
	if err := e.Eval(add(t, e, "return redis.call('x'):len()", false), request(echo)); err != nil {
		t.Errorf("the next script: %v", err)
	}
}

func TestResultsAreBounded(t *testing.T) {
	e, r := newEngine(), request(echo)
	err := e.Eval(add(t, e, "local t = {} t[1], t[2] = t, t return t", false), r)
	if err == nil || !strings.Contains(err.Error(), "reply is too large") || len(r.Out.Bytes) > 0 {
		t.Errorf("got %v after %d bytes", err, len(r.Out.Bytes))
	}
	err = e.Eval(add(t, e, "local t = {} t[1] = t return t", false), r)
	if want := strings.Repeat("*1\r\n", maxResultDepth) + "-ERR reached lua stack limit\r\n"; err != nil || string(r.Out.Bytes) != want {
		t.Errorf("got %v and %d bytes", err, len(r.Out.Bytes))
	}
}

func TestTheCacheEvictsOnlyWhatCameByEval(t *testing.T) {
	e := newEngine()
	used, unused := add(t, e, "return 'used'", false), add(t, e, "return 'unused'", false)
	add(t, e, "return 'loaded'", false)
	loaded := add(t, e, "return 'loaded'", true)
	for i := range maxEvalScripts {
		e.Scripts.Use(used)
		add(t, e, fmt.Sprint("return ", i), false)
	}
	cached := func(s *Script) bool { return e.Scripts.ByDigest([]byte(s.Digest)) == s }
	if !cached(used) || cached(unused) || !cached(loaded) || e.Scripts.Len() != maxEvalScripts+1 || e.Scripts.Evicted != 2 {
		t.Errorf("%d scripts, %d evicted", e.Scripts.Len(), e.Scripts.Evicted)
	}
	huge := add(t, e, "--"+strings.Repeat("x", maxEvalBytes), false)
	if !cached(huge) || !cached(loaded) || e.Scripts.Len() != 2 {
		t.Errorf("%d scripts beside a huge one", e.Scripts.Len())
	}
}

func TestAFunctionKeepsItsArguments(t *testing.T) {
	e := newEngine()
	const library = `#!lua name=l
		local kept
		redis.register_function('keep', function(_, args) kept = {args[1], redis.call('ECHO', args[1] .. '!')} end)
		redis.register_function('churn', function(_, args) return {args[1] .. args[1]} end)
		redis.register_function('kept', function() return table.concat(kept) end)`
	if _, err := e.LoadLibrary([]byte(library), Append, Limits{Memory: 4 << 20}); err != nil {
		t.Fatal(err)
	}
	call := func(name, arg string, times int) (reply []byte) {
		for range times {
			r := request(echo, arg)
			if err := e.Call(e.Function([]byte(name)), r); err != nil {
				t.Fatal(err)
			}
			clear(r.Args[0]) // as the connection reuses its buffer
			reply = r.Out.Bytes
		}
		return reply
	}
	call("churn", "lost", 5000)
	call("keep", "kept", 1)
	call("churn", "lost", 5000)
	if got := call("kept", "", 1); string(got) != "$9\r\nkeptkept!\r\n" {
		t.Errorf("got %q", got)
	}
}

func FuzzShebang(f *testing.F) {
	f.Add("#!lua flags=no-writes,allow-stale\r\nreturn 1")
	f.Add("#!lua name=\"l\"\nreturn 1")
	f.Fuzz(func(t *testing.T, source string) {
		if flags, _, err := parseScript(source); err == nil && FlagsOf([]byte(source)) != flags {
			t.Errorf("dispatch sees the flags %v, and the script has %v", FlagsOf([]byte(source)), flags)
		}
		name, body, err := parseLibrary(source)
		if err == nil && (!isName(name) || strings.Count(body, "\n") != strings.Count(source, "\n")) {
			t.Errorf("name %q, body %q", name, body)
		}
	})
}

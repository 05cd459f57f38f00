package servers

import (
	"testing"

	"redkite.dev/redkite/client"
)

// Prepare is New for a test: the server is closed when the test ends, and a race or crash in its log fails the test.
// Put files into Dir, then call the Start method.
func Prepare(t testing.TB, program Program, args ...string) *Process {
	t.Helper()
	p, err := New(program, args...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := p.Close(); err != nil {
			t.Error(err)
		}
	})
	return p
}

// Start prepares a server and starts it.
func Start(t testing.TB, program Program, args ...string) *Process {
	t.Helper()
	p := Prepare(t, program, args...)
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

// Client is a connection that fails its test in place of returning errors.
type Client struct {
	*client.Conn
	t testing.TB
}

// Connect opens a connection that is closed when the test ends.
func (p *Process) Connect(t testing.TB) Client {
	t.Helper()
	conn, err := p.Dial()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return Client{conn, t}
}

// Must runs a command that has to succeed.
func (c Client) Must(args ...string) client.Reply {
	c.t.Helper()
	reply, err := c.Call(args...)
	if err != nil {
		c.t.Fatalf("%.200s: %v", client.Join(args), err)
	}
	return reply
}

// Expect runs a command and wants a reply whose String form is given, such as `$"a"`, ":1" or "-ERR syntax error".
func (c Client) Expect(want string, args ...string) {
	c.t.Helper()
	if reply, err := c.Do(args...); err != nil {
		c.t.Fatalf("%.200s: %v", client.Join(args), err)
	} else if reply.String() != want {
		c.t.Errorf("%.200s: got %s, want %s", client.Join(args), reply, want)
	}
}

// AwaitInfo waits until a field of INFO has a value.
func (c Client) AwaitInfo(field, want string) {
	c.t.Helper()
	Eventually(c.t, field+" is "+want, func() bool {
		info, err := c.Info()
		if err != nil {
			c.t.Fatal(err)
		}
		return info[field] == want
	})
}

// Eventually is Until for a test.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if err := Until(what, holds); err != nil {
		t.Fatal(err)
	}
}

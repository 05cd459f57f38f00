package servers

import (
	"context"
	"syscall"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/server/admin"
)

// Do makes a server that has no operator and no password an admin.Conn.
func (p *Process) Do(_ context.Context, args ...string) ([]byte, error) {
	return Order(p.Dial, args...)
}

// Order makes one call of package admin, on a connection of its own.
func Order(dial func() (*client.Conn, error), args ...string) ([]byte, error) {
	conn, err := dial()
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	reply, err := conn.Do(args...)
	if err == nil && reply.Err() != nil {
		err = admin.ParseError(reply.Text)
	}
	return []byte(reply.Text), err
}

// DieWithParent has another kind of server end with the test, as these do.
func DieWithParent() *syscall.SysProcAttr { return dieWithParent() }

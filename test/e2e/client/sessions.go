package main

import (
	"crypto/rand"
	"errors"
	"os"
	"sync"

	"redkite.dev/redkite/client"
)

// sessions are what outlasts the command line that began it.
type sessions[T any] struct{ byID sync.Map }

var (
	writers     sessions[*writer]
	ledgers     sessions[*ledger]
	connections sessions[connection]
)

func (s *sessions[T]) add(session T) (id string) {
	id = "id-" + rand.Text()
	s.byID.Store(id, session)
	return id
}

func (s *sessions[T]) with(id string, act func(T) (string, error)) (string, error) {
	session, ok := s.byID.Load(id)
	if !ok {
		return "", errors.New("nothing has the id " + id)
	}
	return act(session.(T))
}

// A connection is that of a client which knows nothing of failovers.
type connection struct{ *client.Conn }

func open(to route) (string, error) {
	conn, err := client.Options{Addr: to.Addr, TLS: to.TLSConfig, User: to.Username, Password: to.Password, Timeout: to.ReadTimeout}.Dial()
	if err != nil {
		return "", err
	}
	return connections.add(connection{conn}), nil
}

func (c connection) send(words []string) error {
	c.Send(words...)
	return c.Flush()
}

func (c connection) receive() (string, error) {
	reply, err := c.Receive()
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return "", err
	case err != nil:
		return "closed", nil
	}
	return reply.Text, nil
}

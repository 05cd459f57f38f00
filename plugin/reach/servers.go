package reach

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/controllers/grant"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/plugin/picture"
	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/admin"
)

const (
	answerTime = 10 * time.Second
	asksAtOnce = 32
)

var errSilent = fmt.Errorf("no answer in %v: %w", answerTime, os.ErrDeadlineExceeded)

// Servers are a cluster's processes, as the operator's account sees them.
type Servers struct {
	api      *API
	names    objects.Names
	password string
	tls      *tls.Config
}

// Servers reads the operator's password.
func (a *API) Servers(ctx context.Context, cluster string) (*Servers, error) {
	names := objects.Names(cluster)
	var internal corev1.Secret
	if err := a.Read(ctx, names.InternalSecret(), &internal); err != nil {
		return nil, err
	}
	return &Servers{a, names, objects.StoredPasswords(&internal).Operator, grant.ClientTLS(&internal)}, nil
}

// Call makes one call on a pod's server. The pod must be the cluster's own.
func Call[Request, Answer any](ctx context.Context, s *Servers, pod string, op admin.Op[Request, Answer], request Request) (answer Answer, err error) {
	err = s.talk(ctx, pod, func(c conn) error {
		answer, err = op.Call(ctx, c, request)
		return err
	})
	return answer, err
}

// talk keeps a connection for as long as the conversation and the context last.
func (s *Servers) talk(ctx context.Context, pod string, conversation func(conn) error) error {
	place, _ := s.names.PlaceOf(pod)
	brief, cancel := context.WithTimeoutCause(ctx, answerTime, errSilent)
	defer cancel()
	socket, err := s.api.dial(brief, pod, place.Set.Port(), s.tls)
	if err != nil {
		return err
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	c, err := client.Options{User: acl.OperatorName, Password: s.password, Open: func(string) (net.Conn, error) { return socket, nil }}.Dial()
	if err == nil {
		err = conversation(conn{c})
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// conn is an admin.Conn.
type conn struct{ *client.Conn }

func (c conn) Do(_ context.Context, args ...string) ([]byte, error) {
	reply, err := c.Conn.Do(args...)
	if err == nil && reply.Err() != nil {
		return nil, admin.ParseError(reply.Text)
	}
	return []byte(reply.Text), err
}

func (s *Servers) ask(ctx context.Context, pod string) (server picture.Server) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTime, errSilent)
	defer cancel()
	server.Silence = s.talk(ctx, pod, func(c conn) error {
		process, err := admin.Describe.Call(ctx, c, admin.None{})
		if err != nil {
			return err
		}
		process.Charter, server.Process = nil, &process
		switch data := process.Data; {
		case data == nil && process.Standing == admin.Grouped:
			view, err := admin.Watch.Call(ctx, c, admin.WatchRequest{})
			if err == nil {
				server.Topology = &view
			}
			return err
		case data != nil:
			server.Info, err = c.Info("clients", "memory", "persistence", "stats")
		}
		if _, refused := errors.AsType[client.ServerError](err); refused {
			return nil // as while a script runs: what Describe has said stands
		}
		return err
	})
	return server
}

// Observe asks Kubernetes and then every running server. The Servers are nil if Unasked is set.
func (a *API) Observe(ctx context.Context, name string) (o picture.Observation, servers *Servers, err error) {
	if o.Cluster, err = a.Cluster(ctx, name); err != nil {
		return o, nil, err
	}
	if o.Pods, err = a.Pods(ctx, name); err != nil {
		return o, nil, err
	}
	var asks errgroup.Group
	asks.SetLimit(asksAtOnce)
	asks.Go(func() error {
		o.StoppedOperator = a.StoppedOperator(ctx)
		o.Backups, _ = a.Backups(ctx, name) // a user who may not list them is shown none
		return nil
	})
	var answers sync.Mutex
	o.Servers = map[string]picture.Server{}
	if len(o.Pods) > 0 {
		servers, o.Unasked = a.Servers(ctx, name)
	}
	for name, pod := range o.Pods {
		if servers != nil && objects.Running(pod) {
			asks.Go(func() error {
				server := servers.ask(ctx, name)
				answers.Lock()
				defer answers.Unlock()
				o.Servers[name] = server
				return nil
			})
		}
	}
	_ = asks.Wait() // none fails
	o.Time = time.Now()
	return o, servers, context.Cause(ctx)
}

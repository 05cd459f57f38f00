package reach

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// dial connects to a pod's port, by TLS unless that is nil. The context bounds only the connecting.
func (a *API) dial(ctx context.Context, pod string, port int, secure *tls.Config) (net.Conn, error) {
	type result struct {
		conn net.Conn
		err  error
	}
	// The dialers of client-go take no context.
	opened := make(chan result)
	go func() {
		conn, err := a.forward(pod, port)
		select {
		case opened <- result{conn, err}:
		case <-ctx.Done():
			if err == nil {
				conn.Close()
			}
		}
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case r := <-opened:
		if r.err != nil || secure == nil {
			return r.conn, r.err
		}
		conn := tls.Client(r.conn, secure)
		if err := conn.HandshakeContext(ctx); err != nil {
			r.conn.Close()
			return nil, err
		}
		return conn, nil
	}
}

// upgrade tries WebSockets and then SPDY, as kubectl does, since proxies differ in what they pass.
func (a *API) upgrade(pod string) (httpstream.Connection, error) {
	server, _, err := rest.DefaultServerUrlFor(a.config)
	if err != nil {
		return nil, err
	}
	url := server.JoinPath("/api/v1/namespaces", a.Namespace, "pods", pod, "portforward")
	webSocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(url, a.config)
	if err != nil {
		return nil, err
	}
	transport, upgrader, err := spdy.RoundTripperFor(a.config)
	if err != nil {
		return nil, err
	}
	plain := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, url)
	link, _, err := portforward.NewFallbackDialerForStreaming(webSocket, plain, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	}).Dial(portforward.PortForwardProtocolV1Name)
	return link, err
}

func (a *API) forward(pod string, port int) (net.Conn, error) {
	link, err := a.upgrade(pod)
	if err != nil {
		return nil, err
	}
	open := func(kind string) (httpstream.Stream, error) {
		headers := http.Header{}
		headers.Set(corev1.StreamType, kind)
		headers.Set(corev1.PortHeader, strconv.Itoa(port))
		headers.Set(corev1.PortForwardRequestIDHeader, "0")
		return link.CreateStream(headers)
	}
	failures, err := open(corev1.StreamTypeError)
	if err != nil {
		return nil, errors.Join(err, link.Close())
	}
	data, err := open(corev1.StreamTypeData)
	if err = errors.Join(err, failures.Close()); err != nil {
		return nil, errors.Join(err, link.Close())
	}

	near, far := net.Pipe()
	t := &tunnel{Conn: near}
	explained := make(chan struct{})
	go func() {
		defer close(explained)
		if words, _ := io.ReadAll(failures); len(words) > 0 { // a broken link shows in the data stream too
			t.failure.Store(new(errors.New(string(words))))
		}
	}()
	go func() {
		defer link.Close()
		_, _ = io.Copy(data, far) // either end's failure ends the reads
	}()
	go func() {
		defer far.Close()
		_, _ = io.Copy(far, data)
		select {
		case <-explained:
		case <-time.After(explanationTime):
		}
	}()
	return t, nil
}

// explanationTime is how long after a stream's end the node may still say why.
const explanationTime = 200 * time.Millisecond

// A tunnel is a forwarded stream behind a pipe, which gives it deadlines.
type tunnel struct {
	net.Conn
	failure atomic.Pointer[error]
}

func (t *tunnel) explain(err error) error {
	if failure := t.failure.Load(); err != nil && failure != nil {
		return *failure
	} else if errors.Is(err, io.ErrClosedPipe) {
		return io.EOF
	}
	return err
}

func (t *tunnel) Read(p []byte) (int, error) {
	n, err := t.Conn.Read(p)
	return n, t.explain(err)
}

func (t *tunnel) Write(p []byte) (int, error) {
	n, err := t.Conn.Write(p)
	return n, t.explain(err)
}

// A pipe refuses deadlines once it is closed, which would hide the replies that its reader has buffered.

func (t *tunnel) SetReadDeadline(at time.Time) error {
	_ = t.Conn.SetReadDeadline(at)
	return nil
}

func (t *tunnel) SetWriteDeadline(at time.Time) error {
	_ = t.Conn.SetWriteDeadline(at)
	return nil
}

package listen

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"os/user"
	"strconv"
	"strings"
	"syscall"
	"time"

	"redkite.dev/redkite/server/config"
)

// endpoint is one socket that the settings ask for.
type endpoint struct {
	setting          string
	network, address string
	tls, optional    bool
}

func endpoints(s *config.Settings, primary bool) []endpoint {
	all := onPort(s, "port", s.Port, false)
	all = append(all, onPort(s, "tls-port", s.TLSPort, true)...)
	if primary {
		all = append(all, onPort(s, "primary-port", s.PrimaryPort, s.Port == 0 && s.TLSPort != 0)...)
	}
	if s.UnixSocket != "" {
		all = append(all, endpoint{setting: "unixsocket", network: "unix", address: s.Path(s.UnixSocket)})
	}
	return all
}

func onPort(s *config.Settings, setting string, port int, secure bool) []endpoint {
	if port == 0 {
		return nil
	}
	var all []endpoint
	for _, bind := range s.Bind {
		host, optional := strings.CutPrefix(bind, "-")
		network := "tcp4"
		if strings.Contains(host, ":") {
			network = "tcp6"
		}
		address := net.JoinHostPort(strings.TrimSuffix(host, "*"), strconv.Itoa(port))
		all = append(all, endpoint{setting: setting, network: network, address: address, tls: secure, optional: optional})
	}
	return all
}

// mayLack reports whether err says only that the machine lacks the address's whole family, or an optional address.
func (e endpoint) mayLack(err error) bool {
	return errors.Is(err, syscall.EAFNOSUPPORT) || errors.Is(err, syscall.EPROTONOSUPPORT) ||
		e.optional && errors.Is(err, syscall.EADDRNOTAVAIL)
}

func (e endpoint) listen(s *config.Settings) (net.Listener, error) {
	if e.network == "unix" {
		if err := removeStaleSocket(e.address); err != nil {
			return nil, err
		}
	}
	options := net.ListenConfig{KeepAlive: -1}
	options.SetMultipathTCP(false)
	listener, err := options.Listen(context.Background(), e.network, e.address)
	if err != nil {
		return nil, err
	}
	if err = setBacklog(listener.(syscall.Conn), s.TCPBacklog); err == nil && e.network == "unix" {
		err = setOwnership(e.address, s)
	}
	if err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}

// setBacklog listens again, which changes only the backlog; package net has no option for it.
func setBacklog(listener syscall.Conn, backlog int) error {
	raw, err := listener.SyscallConn()
	if err != nil {
		return err
	}
	var listenErr error
	err = raw.Control(func(fd uintptr) { listenErr = syscall.Listen(int(fd), backlog) })
	return errors.Join(err, listenErr)
}

// removeStaleSocket removes what a killed server left. A live socket or another kind of file stays, and fails the bind.
func removeStaleSocket(path string) error {
	if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fs.ModeSocket {
		return nil
	}
	conn, err := net.Dial("unix", path)
	if err == nil {
		return conn.Close()
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		return os.Remove(path)
	}
	return err
}

func setOwnership(path string, s *config.Settings) error {
	if s.UnixSocketGroup != "" {
		group, err := user.LookupGroup(s.UnixSocketGroup)
		if err != nil {
			return err
		}
		id, err := strconv.Atoi(group.Gid)
		if err != nil {
			return err
		}
		if err := os.Chown(path, -1, id); err != nil {
			return err
		}
	}
	if s.UnixSocketPerm == 0 {
		return nil
	}
	return os.Chmod(path, s.UnixSocketPerm)
}

// keepAlive finds a dead peer after about twice idle, as Redis does.
func keepAlive(conn net.Conn, idle time.Duration) error {
	tcp, ok := conn.(*net.TCPConn)
	if !ok || idle == 0 {
		return nil
	}
	return tcp.SetKeepAliveConfig(net.KeepAliveConfig{Enable: true, Idle: idle, Interval: max(idle/3, time.Second), Count: 3})
}

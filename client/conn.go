package client

import (
	"bufio"
	"crypto/tls"
	"net"
	"strconv"
	"strings"
	"time"
)

const dialTimeout = 10 * time.Second

// Conn is a connection to a server. One goroutine may send while another receives.
type Conn struct {
	// Timeout bounds each Flush and each Receive. Zero waits for ever.
	Timeout time.Duration

	socket net.Conn
	in     *bufio.Reader
	out    []byte
}

// Options say how to reach a server and who to be there.
type Options struct {
	// Addr is "host:port", or the path of a Unix socket if it has a slash.
	Addr           string
	TLS            *tls.Config
	User, Password string
	DB             int
	RESP3          bool
	// Timeout becomes the connection's Timeout.
	Timeout time.Duration
	// Open, if set, connects to Addr in its own way, TLS included.
	Open func(addr string) (net.Conn, error)
}

// Dial connects, then authenticates, switches protocol and selects a database as far as the options ask.
func (o Options) Dial() (*Conn, error) {
	socket, err := o.open()
	if err != nil {
		return nil, err
	}
	c := &Conn{Timeout: o.Timeout, socket: socket, in: bufio.NewReaderSize(socket, 16<<10)}
	for _, command := range o.greeting() {
		if _, err := c.Call(command...); err != nil {
			socket.Close()
			return nil, err
		}
	}
	return c, nil
}

func (o Options) open() (net.Conn, error) {
	if o.Open != nil {
		return o.Open(o.Addr)
	}
	network, dialer := "tcp", &net.Dialer{Timeout: dialTimeout}
	if strings.Contains(o.Addr, "/") {
		network = "unix"
	}
	if o.TLS != nil {
		return tls.DialWithDialer(dialer, network, o.Addr, o.TLS)
	}
	return dialer.Dial(network, o.Addr)
}

func (o Options) greeting() [][]string {
	var commands [][]string
	if o.User != "" {
		commands = append(commands, []string{"AUTH", o.User, o.Password})
	} else if o.Password != "" {
		commands = append(commands, []string{"AUTH", o.Password})
	}
	if o.RESP3 {
		commands = append(commands, []string{"HELLO", "3"})
	}
	if o.DB != 0 {
		commands = append(commands, []string{"SELECT", strconv.Itoa(o.DB)})
	}
	return commands
}

// AppendCommand appends a command's wire form to dst.
func AppendCommand(dst []byte, args ...string) []byte {
	dst = appendHeader(dst, Array, len(args))
	for _, arg := range args {
		dst = appendHeader(dst, Bulk, len(arg))
		dst = append(append(dst, arg...), '\r', '\n')
	}
	return dst
}

func appendHeader(dst []byte, kind Kind, length int) []byte {
	return append(strconv.AppendInt(append(dst, byte(kind)), int64(length), 10), '\r', '\n')
}

// Send queues a command until the next Flush.
func (c *Conn) Send(args ...string) { c.out = AppendCommand(c.out, args...) }

// SendRaw queues bytes as they are.
func (c *Conn) SendRaw(data []byte) { c.out = append(c.out, data...) }

// Flush writes what is queued.
func (c *Conn) Flush() error {
	if err := c.socket.SetWriteDeadline(c.deadline()); err != nil {
		return err
	}
	_, err := c.socket.Write(c.out)
	c.out = c.out[:0]
	return err
}

// Receive reads the next reply or push. An error reply is not an error here.
func (c *Conn) Receive() (Reply, error) {
	if err := c.socket.SetReadDeadline(c.deadline()); err != nil {
		return Reply{}, err
	}
	return ReadReply(c.in)
}

// Do sends a command and returns the next reply, which may be an error reply.
func (c *Conn) Do(args ...string) (Reply, error) {
	c.Send(args...)
	if err := c.Flush(); err != nil {
		return Reply{}, err
	}
	return c.Receive()
}

// Call is Do for a command that must succeed: an error reply comes back as a ServerError.
func (c *Conn) Call(args ...string) (Reply, error) {
	reply, err := c.Do(args...)
	if err != nil {
		return reply, err
	}
	return reply, reply.Err()
}

// Info returns the fields of the given INFO sections.
func (c *Conn) Info(sections ...string) (map[string]string, error) {
	reply, err := c.Call(append([]string{"INFO"}, sections...)...)
	if err != nil {
		return nil, err
	}
	return reply.InfoFields(), nil
}

// InfoFields returns the fields in a reply to INFO.
func (r Reply) InfoFields() map[string]string {
	fields := map[string]string{}
	for line := range strings.Lines(strings.TrimPrefix(r.Text, "txt:")) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
			fields[name] = value
		}
	}
	return fields
}

// Socket returns the connection underneath, for a caller that takes over when no reply is pending.
func (c *Conn) Socket() net.Conn { return c.socket }

// Close closes the connection.
func (c *Conn) Close() error { return c.socket.Close() }

func (c *Conn) deadline() time.Time {
	if c.Timeout == 0 {
		return time.Time{}
	}
	return time.Now().Add(c.Timeout)
}

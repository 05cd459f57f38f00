package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"

	"redkite.dev/redkite/client"
)

const maxRedirections = 16

// Session is a connection that comes back, as it was, when the next command needs it. A command is never sent twice.
type Session struct {
	Console Console
	Options client.Options
	Format  Format
	// FollowRedirections has it go where MOVED and ASK say.
	FollowRedirections bool
	// FailOnError turns an error reply into ErrReported.
	FailOnError bool

	conn          *client.Conn
	inTransaction bool
}

// startsWith reports whether a command's first words, in any case, are those of one of the prefixes.
func startsWith(args []string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		words := strings.Fields(prefix)
		return len(args) >= len(words) && slices.EqualFunc(args[:len(words)], words, strings.EqualFold)
	})
}

func isExit(args []string) bool { return startsWith(args, "quit", "exit") }

func (s *Session) connect() (err error) {
	if s.conn == nil {
		if s.conn, err = s.Options.Dial(); err != nil {
			return fmt.Errorf("could not connect to %s: %w", s.Options.Addr, err)
		}
	}
	return nil
}

// Close drops the connection.
func (s *Session) Close() {
	if s.conn != nil {
		s.conn.Close()
		s.conn, s.inTransaction = nil, false
	}
}

func (s *Session) execute(args []string) error { return s.executeUntil(context.Background(), args) }

// executeUntil runs a command and prints its reply, or for a subscription all that follows. When the context ends, it
// drops the connection, which is the only way to take back a command that blocks.
func (s *Session) executeUntil(ctx context.Context, args []string) error {
	if startsWith(args, "help", "?") {
		return s.help(args[1:])
	}
	err := s.converse(ctx, args, false, maxRedirections)
	if err == nil && ctx.Err() == nil || errors.Is(err, ErrReported) {
		return err
	}
	s.Close()
	switch closed := errors.Is(err, io.EOF); {
	case ctx.Err() != nil, closed && startsWith(args, "shutdown"):
		return nil
	case closed:
		return errors.New("the server closed the connection")
	}
	return err
}

func (s *Session) converse(ctx context.Context, args []string, asking bool, redirections int) error {
	if err := s.connect(); err != nil {
		return err
	}
	conn := s.conn
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if asking {
		if _, err := conn.Call("ASKING"); err != nil {
			return err
		}
	}
	reply, err := conn.Do(args...)
	// In RESP3 these commands answer with pushes; for any other, pushes may come before the answer.
	answersWithPush := strings.HasSuffix(strings.ToLower(args[0]), "subscribe")
	for err == nil && reply.Kind == client.Push && !answersWithPush {
		if err = s.print(reply, s.Format); err == nil {
			reply, err = conn.Receive()
		}
	}
	if err != nil {
		return err
	}
	if asking, ok := s.redirect(reply); ok {
		if redirections == 0 {
			return fmt.Errorf("gave up after %d redirections", maxRedirections)
		}
		return s.converse(ctx, args, asking, redirections-1)
	}

	s.remember(args, reply)
	if reply.Err() != nil && s.FailOnError {
		fmt.Fprintln(s.Console.Err, reply.Text)
		return ErrReported
	}
	format := s.Format
	if isReport(args) && reply.Err() == nil && !reply.Kind.IsAggregate() {
		format = formatReport
	}
	err = s.print(reply, format)
	endless := startsWith(args, "subscribe", "psubscribe", "ssubscribe", "monitor") && reply.Err() == nil && !s.inTransaction
	for endless && err == nil {
		if reply, err = conn.Receive(); err == nil {
			err = s.print(reply, format)
		}
	}
	return err
}

// isReport tells the commands whose reply is text for people, which is never quoted.
func isReport(args []string) bool {
	return startsWith(args, "info", "lolwut", "client list", "client info", "cluster nodes", "cluster info",
		"memory doctor", "memory malloc-stats", "latency doctor", "latency graph")
}

func (s *Session) print(reply client.Reply, f Format) error {
	_, err := io.WriteString(s.Console.Out, f(reply))
	return err
}

// redirect moves the session to the node that a MOVED or ASK error names. A transaction cannot move.
func (s *Session) redirect(reply client.Reply) (asking, ok bool) {
	if !s.FollowRedirections || s.inTransaction || reply.Err() == nil {
		return false, false
	}
	words := strings.Fields(reply.Text)
	if len(words) != 3 || !startsWith(words, "MOVED", "ASK") || !strings.Contains(words[2], ":") {
		return false, false
	}
	colon := strings.LastIndexByte(words[2], ':')
	host, port := strings.Trim(words[2][:colon], "[]"), words[2][colon+1:]
	if host == "" {
		host = s.Options.Addr[:max(strings.LastIndexByte(s.Options.Addr, ':'), 0)]
	}
	s.Close()
	s.Options.Addr = net.JoinHostPort(strings.Trim(host, "[]"), port)
	if IsTerminal(s.Console.Out) {
		fmt.Fprintf(s.Console.Out, "-> Redirected to slot [%s] located at %s\n", words[1], s.Options.Addr)
	}
	return words[0] == "ASK", true
}

// remember keeps what the prompt shows and what a new connection must restore.
func (s *Session) remember(args []string, reply client.Reply) {
	switch {
	case startsWith(args, "exec", "discard"):
		s.inTransaction = false
	case reply.Err() != nil || reply.Text == "QUEUED":
	case startsWith(args, "multi"):
		s.inTransaction = true
	case startsWith(args, "select") && len(args) == 2:
		if db, err := strconv.Atoi(args[1]); err == nil {
			s.Options.DB = db
		}
	case startsWith(args, "auth") && len(args) > 1:
		s.Options.User, s.Options.Password = strings.Join(args[1:len(args)-1], ""), args[len(args)-1]
	case startsWith(args, "hello"):
		s.Options.RESP3 = reply.Kind == client.Map
		if at := slices.IndexFunc(args, func(arg string) bool { return strings.EqualFold(arg, "auth") }); at > 0 && at+2 < len(args) {
			s.Options.User, s.Options.Password = args[at+1], args[at+2]
		}
	case startsWith(args, "reset"):
		s.Options.DB, s.Options.RESP3, s.Options.User, s.Options.Password, s.inTransaction = 0, false, "", "", false
	}
}

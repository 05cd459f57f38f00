package replication

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/dial"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
)

func (u *upstream) dial(ctx context.Context) (net.Conn, error) {
	return dial.With(u.node.engine.Config, u.node.host.ClientTLS)(ctx, u.primary.String())
}

// A refusal is an error reply.
type refusal struct{ command, reply string }

func (r refusal) Error() string { return "the primary answered " + r.command + " with " + r.reply }

// readLine returns the next line that is not empty. A primary sends empty ones while it gets ready.
func readLine(from *bufio.Reader) (string, error) {
	for {
		line, err := from.ReadSlice('\n')
		if text := strings.TrimRight(string(line), "\r\n"); text != "" || err != nil {
			return text, err
		}
	}
}

// call returns a status reply.
func (l *link) call(args ...string) (string, error) {
	if _, err := l.wire.Write(resp.AppendCommand(nil, args...)); err != nil {
		return "", err
	}
	line, err := readLine(l.lines)
	switch {
	case err != nil:
		return "", fmt.Errorf("%s: %w", args[0], err)
	case line[0] == '+':
		return line[1:], nil
	}
	return "", refusal{args[0], fmt.Sprintf("%.200q", withoutArguments(line))}
}

// withoutArguments keeps passwords and values out of the log: the error for an unknown command repeats them.
func withoutArguments(reply string) string {
	reply, _, _ = strings.Cut(reply, ", with args")
	return reply
}

// valkeyRelease is what a replica has to claim for Valkey to send it hash fields with deadlines.
const valkeyRelease = "9.0.0"

func (l *link) logIn(s *config.Settings) (err error) {
	switch {
	case s.MasterAuth != "":
		login := []string{"AUTH", s.MasterAuth}
		if s.MasterUser != "" {
			login = []string{"AUTH", s.MasterUser, s.MasterAuth}
		}
		if _, err := l.call(login...); err != nil {
			return fmt.Errorf("%w; check masteruser and masterauth", err)
		}
	case s.MasterUser == "":
		// A new password does not reach every member at once.
		for _, password := range s.MemberPasswords {
			if _, err = l.call("AUTH", acl.MemberName, password); err == nil {
				break
			}
		}
	}
	return err
}

func (l *link) introduce() error {
	s := l.node.settings()
	if err := l.logIn(s); err != nil {
		return err
	}
	options := [][]string{
		{"REPLCONF", "listening-port", strconv.Itoa(cmp.Or(s.ReplicaAnnouncePort, dial.OwnPort(s)))},
		{"REPLCONF", "capa", "eof", "capa", "psync2", "capa", "redkite"},
		{"REPLCONF", "version", valkeyRelease},
	}
	if s.ReplicaAnnounceIP != "" {
		options = append(options, []string{"REPLCONF", "ip-address", s.ReplicaAnnounceIP})
	}
	for _, option := range options {
		// A primary may lack an option. If it refuses them all, PSYNC will say why.
		if _, err := l.call(option...); err != nil && !errors.As(err, new(refusal)) {
			return err
		}
	}
	if claim := l.upstream.claim; claim != (Claim{}) {
		_, err := l.call("REPLCONF", ClaimOption, claim.String())
		return err
	}
	return nil
}

// parseSync reads the answer to PSYNC. The offset is negative for CONTINUE, whose id may be empty.
func parseSync(answer string) (id string, offset int64, err error) {
	switch words := strings.Fields(answer); {
	case len(words) == 1 && words[0] == "CONTINUE":
		return "", -1, nil
	case len(words) < 2 || len(words[1]) != idSize:
	case len(words) == 2 && words[0] == "CONTINUE":
		return words[1], -1, nil
	case len(words) == 3 && words[0] == "FULLRESYNC":
		if offset, err := strconv.ParseUint(words[2], 10, 62); err == nil {
			return words[1], int64(offset), nil
		}
	}
	return "", 0, refusal{"PSYNC", fmt.Sprintf("%.200q", answer)}
}

// synchronize brings the data to a point from which the primary's stream goes on.
func (l *link) synchronize(ctx context.Context) error {
	n, u := l.node, l.upstream
	if err := l.introduce(); err != nil {
		return err
	}
	request := []string{"PSYNC", "?", "-1"}
	var resuming, trading bool
	err := u.whileCurrent(func(*keyspace.Tx) error {
		n.locked(func() {
			if resuming = n.resumable(); resuming {
				request[1], request[2] = n.history.ID, strconv.FormatInt(n.journal.End()+n.history.Shift+1, 10)
			}
			if trading = n.failover != nil; trading {
				request = append(request, "FAILOVER")
			}
		})
		return nil
	})
	if err != nil {
		return err
	}
	var id string
	var offset int64
	answer, err := l.call(request...)
	if err == nil {
		id, offset, err = parseSync(answer)
	}
	if trading && (err == nil || errors.As(err, new(refusal))) {
		failure := err
		err = cmp.Or(u.whileCurrent(func(tx *keyspace.Tx) error {
			n.endFailover(tx, failure)
			return nil
		}), err)
	}
	switch {
	case err != nil:
		return err
	case offset >= 0:
		return l.receiveCopy(ctx, id, offset)
	case !resuming:
		return refusal{"PSYNC", "CONTINUE, though there is nothing to continue"}
	}
	return u.whileCurrent(func(*keyspace.Tx) error {
		n.locked(func() {
			if n.log.Info("Resuming the primary's stream", "primary", u.primary.String()); id != "" && id != n.history.ID {
				n.fork(id)
			}
		})
		return nil
	})
}

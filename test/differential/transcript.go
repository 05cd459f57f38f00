package differential

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/server/words"
	"redkite.dev/redkite/test/servers"
)

// Transcript is a text script of cases that talk to both servers over named connections.
type Transcript struct {
	Config []string
	Valkey bool
	Cases  []*Case
}

// Case is a part of a transcript that starts with empty databases and no connections.
type Case struct {
	Name  string
	moves []move
}

// What a line does on its connection.
const (
	opCall  = ":" // send a command, compare its reply
	opSend  = ">" // send a command
	opBlock = "!" // send a command, wait until it blocks
	opRead  = "<" // compare the next replies
	opRaw   = "=" // send bytes
	opUntil = "?" // repeat a command until its reply holds a text
	opClose = "." // close
)

type move struct {
	lineNumber int
	conn, op   string
	args       []string
	rules      []Rule
	saveAs     string
	until      string
	replies    int
}

var (
	movePattern     = regexp.MustCompile(`^([a-z]\w*)([:>!<=?.])(?:\s+|$)`)
	variablePattern = regexp.MustCompile(`\$\{(other\.)?(\w+)\}`)
)

// ParseTranscript reads a transcript. Its lines may name the given rules beside the common ones.
func ParseTranscript(text string, rules Rules) (*Transcript, error) {
	t := &Transcript{}
	for i, text := range strings.Split(text, "\n") {
		if err := t.parseLine(i+1, strings.TrimSpace(text), rules); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	if len(t.Cases) == 0 {
		return nil, errors.New(`no case: start one with "== NAME"`)
	}
	return t, nil
}

func (t *Transcript) parseLine(number int, text string, rules Rules) error {
	word, rest, _ := strings.Cut(text, " ")
	switch {
	case text == "" || text[0] == '#':
	case word == "==":
		t.Cases = append(t.Cases, &Case{Name: rest})
	case len(t.Cases) > 0:
		m, err := parseMove(text, rules)
		m.lineNumber = number
		last := t.Cases[len(t.Cases)-1]
		last.moves = append(last.moves, m)
		return err
	case word == "config":
		args, err := words.SplitString(rest)
		t.Config = append(t.Config, args...)
		return err
	case text == "oracle valkey":
		t.Valkey = true
	default:
		return errors.New(`only "config" and "oracle valkey" come before the first case`)
	}
	return nil
}

func parseMove(text string, rules Rules) (m move, err error) {
	m = move{conn: "a", op: opCall, replies: 1}
	text, marks := cutMarks(text)
	if match := movePattern.FindStringSubmatch(text); match != nil {
		m.conn, m.op, text = match[1], match[2], text[len(match[0]):]
	}
	for _, mark := range marks {
		if name, ok := strings.CutPrefix(mark, "save:"); ok {
			m.saveAs = name
			continue
		}
		rule, err := findRule(mark, rules)
		if err != nil {
			return m, err
		}
		m.rules = append(m.rules, rule)
	}
	if m.args, err = words.SplitString(text); err != nil {
		return m, err
	}
	switch {
	case m.op == opRead && len(m.args) > 0:
		m.replies, err = strconv.Atoi(m.args[0])
		m.args = nil
	case m.op == opUntil && len(m.args) > 1:
		m.until, m.args = m.args[0], m.args[1:]
	case m.op == opUntil || len(m.args) == 0 && m.op != opRead && m.op != opClose:
		err = errors.New("too few words")
	}
	return m, err
}

// Commands returns the commands that the transcript sends.
func (t *Transcript) Commands() [][]string {
	var commands [][]string
	for _, c := range t.Cases {
		for _, m := range c.moves {
			if len(m.args) > 0 && m.op != opRaw {
				commands = append(commands, m.args)
			}
		}
	}
	return commands
}

// Stage runs cases on a pair. Its own connection dates from before any case could ask for a password.
type Stage struct {
	pair    *Pair
	control *twin
	resp3   bool

	conns     map[string]*twin
	listening map[string]bool // the connection's last move read a reply
	variables map[string][2]string
}

// Stage prepares to run cases whose connections start in the given protocol.
func (p *Pair) Stage(resp3 bool) (*Stage, error) {
	control, err := p.dial(false)
	return &Stage{pair: p, control: control, resp3: resp3}, err
}

// Close closes the stage's own connection.
func (s *Stage) Close() { s.control.close() }

// Run runs a case, then checks that no reply is left unread and that the keyspaces are equal.
func (s *Stage) Run(c *Case) error {
	s.conns, s.listening, s.variables = map[string]*twin{}, map[string]bool{}, map[string][2]string{}
	defer func() {
		for _, conn := range s.conns {
			conn.close()
		}
	}()
	// A client that the last case left blocked must be gone before there is anything for it to take.
	if err := s.awaitBlocked(func(_, blocked int) bool { return blocked == 0 }); err != nil {
		return err
	}
	if _, err := s.control.compare(nil, "FLUSHALL"); err != nil {
		return err
	}
	var failures []error
	for _, m := range c.moves {
		if err := s.play(m); err != nil {
			failures = append(failures, fmt.Errorf("line %d: %w", m.lineNumber, err))
			// While both servers answer, the case goes on to the lines that undo its settings.
			if d, ok := errors.AsType[*Difference](err); !ok || strings.HasPrefix(d.Got.Text, "(") || strings.HasPrefix(d.Want.Text, "(") {
				break
			}
		}
	}
	if failures != nil {
		return errors.Join(failures...)
	}
	for name, conn := range s.conns {
		if s.listening[name] {
			if _, err := conn.compare(nil, "PING", "end of case"); err != nil {
				return fmt.Errorf("left over on connection %s: %w", name, err)
			}
		}
	}
	return s.control.compareKeyspace(false)
}

func (s *Stage) play(m move) (err error) {
	conn := s.conns[m.conn]
	if conn == nil {
		if conn, err = s.pair.dial(s.resp3); err != nil {
			return err
		}
		s.conns[m.conn] = conn
	}
	s.listening[m.conn] = m.op == opCall || m.op == opRead
	switch m.op {
	case opClose:
		conn.close()
		delete(s.conns, m.conn)
		return nil
	case opUntil:
		return s.until(conn, m)
	case opBlock:
		return s.block(m)
	case opSend, opRaw:
		s.queue(conn, m)
		return errors.Join(conn.conns[subject].Flush(), conn.conns[oracle].Flush())
	case opCall:
		s.queue(conn, m)
	}
	for range m.replies {
		e := conn.receive(m.args)
		if m.saveAs != "" {
			s.variables[m.saveAs] = [2]string{subject: e.Got.Text, oracle: e.Want.Text}
		}
		if err := e.check(m.rules); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stage) queue(conn *twin, m move) {
	for side, c := range conn.conns {
		if args := s.expand(m.args, side); m.op == opRaw {
			c.SendRaw([]byte(strings.Join(args, "")))
		} else {
			c.Send(args...)
		}
	}
}

// expand puts in what one side saved, or for ${other.NAME} what the other side did.
func (s *Stage) expand(args []string, side int) []string {
	expanded := make([]string, len(args))
	for i, arg := range args {
		expanded[i] = variablePattern.ReplaceAllStringFunc(arg, func(use string) string {
			match := variablePattern.FindStringSubmatch(use)
			if match[1] != "" {
				return s.variables[match[2]][1-side]
			}
			return s.variables[match[2]][side]
		})
	}
	return expanded
}

func (s *Stage) until(conn *twin, m move) error {
	for side := range conn.conns {
		var reply client.Reply
		err := servers.Until("the reply holds "+m.until, func() bool {
			reply = conn.asker(side)(s.expand(m.args, side)...)
			return strings.Contains(reply.String(), m.until)
		})
		if err != nil {
			return fmt.Errorf("%s: %w: %.600s", s.pair.servers[side].Program.Name, err, reply)
		}
	}
	return nil
}

func (s *Stage) block(m move) error {
	var before [2]int
	err := s.awaitBlocked(func(side, blocked int) bool {
		before[side] = blocked
		return true
	})
	if err != nil {
		return err
	}
	m.op = opSend
	if err := s.play(m); err != nil {
		return err
	}
	return s.awaitBlocked(func(side, blocked int) bool { return blocked > before[side] })
}

func (s *Stage) awaitBlocked(enough func(side, blocked int) bool) error {
	for side, conn := range s.control.conns {
		var err error
		timeout := servers.Until("the expected number of clients is blocked", func() bool {
			var info map[string]string
			if info, err = conn.Info("clients"); err != nil {
				return true
			}
			var blocked int
			blocked, err = strconv.Atoi(info["blocked_clients"])
			return err != nil || enough(side, blocked)
		})
		if err := errors.Join(err, timeout); err != nil {
			return fmt.Errorf("%s: blocked_clients: %w", s.pair.servers[side].Program.Name, err)
		}
	}
	return nil
}

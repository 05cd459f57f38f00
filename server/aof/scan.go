package aof

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/resp"
)

// ending is what reading a file found at its end.
type ending struct {
	path string
	// good is where the last whole transaction ends. If torn, more than padding follows it.
	good, size int64
	torn       bool

	// ours says that the file has seals, and sealed that no command follows the last.
	ours, sealed bool
	salt         uint32
	first, last  seal
	history      *journal.History
}

// A scanner reads the commands of one file, and hands on whole transactions that it has verified.
type scanner struct {
	ending
	source io.Reader
	err    error // the source's

	buffer []byte // holds the input from good on, in its part past start
	start  int
	args   [][]byte

	apply     func(commands []byte) error
	pending   []byte
	pendingAt int64
}

const scanSize = 256 << 10

func (s *scanner) unread() []byte { return s.buffer[s.start:] }

func (s *scanner) consume(n int) { s.start, s.good = s.start+n, s.good+int64(n) }

// more extends unread, or returns false at the end of the input.
func (s *scanner) more() bool {
	if s.err != nil {
		return false
	}
	if s.start > 0 {
		s.buffer, s.start = append(s.buffer[:0], s.unread()...), 0
	}
	end := len(s.buffer)
	if wanted := int(min(max(s.size, longestSeal), scanSize)); cap(s.buffer)-end < wanted/2 {
		s.buffer = slices.Grow(s.buffer, max(end, wanted))
	}
	var n int
	n, s.err = io.ReadAtLeast(s.source, s.buffer[end:min(cap(s.buffer), end+scanSize)], 1)
	s.buffer = s.buffer[:end+n]
	return n > 0
}

// has reports whether unread is, or can be made, this long.
func (s *scanner) has(n int) bool {
	for len(s.unread()) < n && s.more() {
	}
	return len(s.unread()) >= n
}

func (s *scanner) startsWith(at int, prefix string) bool {
	return s.has(at+len(prefix)) && string(s.unread()[at:at+len(prefix)]) == prefix
}

// span returns where, from at, unread first has a byte outside a set.
func (s *scanner) span(at int, set string) int {
	for s.has(at + 1) {
		rest := bytes.TrimLeft(s.unread()[at:], set)
		if at = len(s.unread()) - len(rest); len(rest) > 0 {
			break
		}
	}
	return at
}

// find returns where, from at, unread has some text, or -1.
func (s *scanner) find(at int, text string) int {
	for {
		if i := bytes.Index(s.unread()[at:], []byte(text)); i >= 0 {
			return at + i
		}
		if at = max(at, len(s.unread())-len(text)); !s.more() {
			return -1
		}
	}
}

func (s *scanner) damage(at int64, format string, args ...any) error {
	return &DamageError{Path: s.path, Offset: at, Cause: fmt.Errorf(format, args...), Cuttable: true}
}

func (s *scanner) scan(sealed bool) (err error) {
	if sealed || s.good == 0 && s.startsWith(0, headerPrefix) {
		err = s.scanSealed()
	} else {
		err = s.scanPlain()
	}
	if s.err != nil && !errors.Is(s.err, io.EOF) {
		return s.err
	}
	if err != nil {
		return err
	}
	return s.flush()
}

// accept takes whole transactions from the start of unread. Small ones are gathered, so that their
// cache misses overlap.
func (s *scanner) accept(commands []byte) error {
	if len(s.pending)+len(commands) > scanSize {
		if err := s.flush(); err != nil {
			return err
		}
	}
	if len(s.pending) == 0 {
		s.pendingAt = s.good
	}
	if len(commands) > scanSize {
		return s.run(commands)
	}
	s.pending = append(s.pending, commands...)
	return nil
}

func (s *scanner) flush() error {
	commands := s.pending
	s.pending = s.pending[:0]
	return s.run(commands)
}

func (s *scanner) run(commands []byte) error {
	if err := s.apply(commands); err != nil {
		return fmt.Errorf("%s, at or after offset %d: %w", s.path, s.pendingAt, err)
	}
	return nil
}

// nextSeal finds the first seal in unread. Its size is zero if there is none.
func (s *scanner) nextSeal() (found seal, at, size int) {
	for ; ; at++ {
		if at = s.find(at, sealPrefix); at < 0 {
			return seal{}, 0, 0
		}
		s.has(at + longestSeal)
		text := s.unread()[at:]
		if found, size = parseSeal(text[:min(len(text), longestSeal)], s.salt, s.good+int64(at)); size > 0 {
			return found, at, size
		}
	}
}

func (s *scanner) readHeader() error {
	s.has(longestSeal)
	var version int
	if _, err := fmt.Fscanf(bytes.NewReader(s.unread()), headerPrefix+"%d %d", &version, &s.salt); err != nil {
		return s.damage(0, "the header is unreadable")
	}
	if version > formatVersion {
		return &DamageError{Path: s.path, Cause: fmt.Errorf("its format is %d, which only a later release of Redkite may know", version)}
	}
	return nil
}

func (s *scanner) scanSealed() error {
	if err := s.readHeader(); err != nil {
		return err
	}
	for {
		if s.ours && !s.startsWith(0, batchPrefix) && s.redisFollows() {
			s.sealed = false
			return s.scanPlain()
		}
		found, at, size := s.nextSeal()
		batch := s.unread()[:at]
		if size == 0 || found.crc != int64(crc32.Checksum(batch, castagnoli)) {
			return s.judgeRest()
		}
		if !s.ours {
			s.ours, s.sealed, s.first = true, true, found
		} else {
			s.history, batch = cutNote(bytes.TrimPrefix(batch, []byte(batchPrefix)), s.history)
			if err := s.accept(batch); err != nil {
				return err
			}
		}
		s.last = found
		s.consume(at + size)
	}
}

// redisFollows reports whether what follows the last seal, and any padding, is a command or a timestamp.
func (s *scanner) redisFollows() bool {
	at := s.span(0, "#\n")
	if at > 0 && s.startsWith(at-1, "#TS:") {
		at--
	} else if !s.startsWith(at, "*") {
		return false
	}
	return at == 0 || s.unread()[at-1] == '\n'
}

// judgeRest tells a torn tail from damage: a later seal may vouch that these bytes were once durable.
func (s *scanner) judgeRest() error {
	if !s.ours {
		return s.damage(0, "the header is unreadable")
	}
	good := s.good
	defer func() { s.good = good }()
	s.torn = s.has(s.span(0, "#\n\x00") + 1)
	for {
		found, at, size := s.nextSeal()
		if size == 0 {
			return nil
		}
		if found.synced > good {
			return s.damage(good, "a batch that had been synced does not match its checksum")
		}
		s.consume(at + size)
	}
}

// scanPlain reads commands as Redis writes them, with nothing to verify them by but their syntax.
func (s *scanner) scanPlain() error {
	var transaction []byte // from a MULTI on
	for at := 0; s.has(at + 1); {
		name, size, err := s.plainItem(at)
		if err != nil {
			return s.damage(s.good, "%w at offset %d", err, s.good+int64(at))
		} else if size == 0 {
			break
		}
		switch command := s.unread()[at : at+size]; {
		case name == nil:
		case len(transaction) > 0 && bytes.EqualFold(name, []byte("exec")):
			err, transaction = s.accept(append(transaction, command...)), transaction[:0]
		case len(transaction) > 0 || bytes.EqualFold(name, []byte("multi")):
			transaction = append(transaction, command...)
		default:
			err = s.accept(command)
		}
		if err != nil {
			return err
		}
		if at += size; len(transaction) == 0 {
			s.consume(at)
			at = 0
		}
	}
	s.torn = s.has(1)
	return nil
}

// plainItem measures the command, or the nameless comment, at a place in unread. Its size is zero if
// the input ends inside it.
func (s *scanner) plainItem(at int) (name []byte, size int, err error) {
	switch s.unread()[at] {
	case '#':
		if s.startsWith(at, sealPrefix) {
			return nil, 0, errors.New("the header or the batch is unreadable before the checksum")
		}
		return nil, max(0, s.find(at, "\n")+1-at), nil
	case '*':
		parser := resp.Parser{MaxBulk: math.MaxUint32}
		for more := true; more; more = size == 0 && err == nil && s.more() {
			s.args, size, err = parser.Next(s.unread()[at:], s.args[:0])
		}
		if err == nil && size == 0 {
			return nil, 0, nil
		}
		if err == nil && len(s.args) > 0 && string(s.unread()[at+size-2:at+size]) == "\r\n" {
			return s.args[0], size, nil
		}
	}
	if s.zerosEnd(at + max(size-1, 0)) {
		return nil, 0, nil
	}
	return nil, 0, errors.New("a malformed command")
}

// zerosEnd reports whether the input has only zeros from at on, as a file that grew before a crash may.
func (s *scanner) zerosEnd(at int) bool { return !s.has(s.span(at, "\x00") + 1) }

package shell

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"redkite.dev/redkite/server/words"
)

// ByteOrderMark is what some editors put at the start of a file.
const ByteOrderMark = "\uFEFF"

// Run runs a command or, given none, those that are typed or piped in.
func (s *Session) Run(command []string) error {
	switch {
	case len(command) > 0:
		return s.execute(command)
	case IsTerminal(s.Console.In):
		return s.interact()
	}
	return s.runLines()
}

// Repeat runs a command a number of times, or for -1 until it fails.
func (s *Session) Repeat(command []string, times int, interval time.Duration) error {
	for i := 0; i != times; i++ {
		if i > 0 {
			time.Sleep(interval)
		}
		if err := s.execute(command); err != nil {
			return err
		}
	}
	return nil
}

// runLines runs a command for each line of standard input. A line that cannot be read as one stops the run, because
// those after it may depend on it.
func (s *Session) runLines() error {
	in := bufio.NewReader(s.Console.In)
	for number := 1; ; number++ {
		line, readErr := in.ReadString('\n')
		if number == 1 {
			line = strings.TrimPrefix(line, ByteOrderMark)
		}
		args, err := words.SplitString(line)
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
		if isExit(args) {
			return nil
		}
		if len(args) > 0 {
			if err := s.execute(args); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return readErr
		}
	}
}

package shell

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/peterh/liner"

	"redkite.dev/redkite/server/words"
)

// interact reads commands from a terminal until quit or Ctrl-D.
func (s *Session) interact() error {
	editor := liner.NewLiner()
	defer editor.Close()
	editor.SetCtrlCAborts(true)
	editor.SetMultiLineMode(true)
	var docs []commandDoc
	editor.SetCompleter(func(line string) []string {
		if docs == nil {
			docs, _ = s.docs() // A server that does not answer, or wants a password first, leaves nothing to complete.
		}
		return complete(docs, line)
	})
	history := historyPath()
	s.report(loadHistory(editor, history))
	s.report(s.connect())

	for {
		line, err := editor.Prompt(s.prompt())
		if errors.Is(err, io.EOF) || errors.Is(err, liner.ErrPromptAborted) {
			return nil
		} else if err != nil {
			return err
		}
		args, err := words.SplitString(line)
		s.report(err)
		if len(args) == 0 {
			continue
		}
		times := 1
		if n, err := strconv.Atoi(args[0]); err == nil && len(args) > 1 {
			times, args = n, args[1:]
		}
		if !holdsSecret(args) {
			editor.AppendHistory(line)
			if err := saveHistory(editor, history); err != nil {
				s.report(fmt.Errorf("history is not kept: %w", err))
				history = os.DevNull
			}
		}
		switch {
		case isExit(args):
			return nil
		case startsWith(args, "clear"):
			fmt.Fprint(s.Console.Out, "\x1b[H\x1b[2J")
		default:
			s.report(s.executeInterruptibly(args, times))
		}
	}
}

func (s *Session) executeInterruptibly(args []string, times int) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for ; times > 0 && err == nil && ctx.Err() == nil; times-- {
		err = s.executeUntil(ctx, args)
	}
	return err
}

func (s *Session) report(err error) {
	if err != nil && !errors.Is(err, ErrReported) {
		fmt.Fprintln(s.Console.Err, err)
	}
}

func (s *Session) prompt() string {
	prompt := s.Options.Addr
	if s.Options.DB != 0 {
		prompt += fmt.Sprintf("[%d]", s.Options.DB)
	}
	if s.inTransaction {
		prompt += "(TX)"
	}
	if s.conn == nil {
		prompt += " (not connected)"
	}
	return prompt + "> "
}

// holdsSecret keeps passwords out of the history.
func holdsSecret(args []string) bool {
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(arg), word) })
		})
	}
	return startsWith(args, "auth", "acl setuser") ||
		startsWith(args, "hello", "migrate", "config set", "sentinel") && mentions("auth", "pass", "secret")
}

func historyPath() string {
	if path := os.Getenv("REDISCLI_HISTFILE"); path != "" {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return os.DevNull
	}
	return filepath.Join(home, ".redkite_history")
}

func loadHistory(editor *liner.State, path string) error {
	history, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = editor.ReadHistory(bytes.NewReader(history))
	return err
}

func saveHistory(editor *liner.State, path string) error {
	var history bytes.Buffer
	if _, err := editor.WriteHistory(&history); err != nil {
		return err
	}
	return os.WriteFile(path, history.Bytes(), 0o600)
}

package shell

import (
	"crypto/rand"
	"fmt"
	"io"
	"strconv"
	"time"

	"redkite.dev/redkite/client"
)

// progressStride is how many keys or replies pass between two lines of progress.
const progressStride = 10_000

// Scan prints every key that matches.
func (s *Session) Scan(pattern string, count int, interval time.Duration) error {
	if err := s.connect(); err != nil {
		return err
	}
	defer s.Console.Progress("")
	keys := 0
	for cursor := "0"; ; time.Sleep(interval) {
		page, err := s.conn.Call("SCAN", cursor, "MATCH", pattern, "COUNT", strconv.Itoa(count))
		if err != nil {
			return err
		}
		if len(page.Elems) != 2 {
			return fmt.Errorf("SCAN answered %.100s", page)
		}
		for _, key := range page.Elems[1].Elems {
			if err := s.print(key, s.Format); err != nil {
				return err
			}
			if keys++; keys%progressStride == 0 && !IsTerminal(s.Console.Out) {
				s.Console.Progress(fmt.Sprint(keys, " keys"))
			}
		}
		if cursor = page.Elems[0].Text; cursor == "0" {
			return nil
		}
	}
}

// Pipe sends standard input, then an ECHO whose answer shows that all replies have come.
func (s *Session) Pipe() error {
	if err := s.connect(); err != nil {
		return err
	}
	marker, socket := rand.Text(), s.conn.Socket()
	if err := socket.SetWriteDeadline(time.Time{}); err != nil {
		return err
	}
	sent := make(chan error, 1)
	go func() {
		_, err := io.Copy(socket, s.Console.In)
		if err == nil {
			// The line end completes a last inline command that lacks one.
			_, err = socket.Write(client.AppendCommand([]byte("\r\n"), "ECHO", marker))
		}
		sent <- err
		// Input that stops in the middle of a command would swallow the ECHO, and leave both sides waiting.
		_ = socket.SetReadDeadline(time.Now().Add(pipePatience))
	}()

	var replies, failures int
	for {
		select {
		case err := <-sent:
			if err != nil {
				return fmt.Errorf("sending, after %d replies: %w", replies, err)
			}
			s.conn.Timeout = max(s.conn.Timeout, pipePatience)
		default:
		}
		reply, err := s.conn.Receive()
		if err != nil {
			return fmt.Errorf("the last reply did not come, after %d replies with %d errors: %w", replies, failures, err)
		}
		if reply.Text == marker {
			break
		}
		if replies++; replies%progressStride == 0 {
			s.Console.Progress(fmt.Sprintf("errors: %d, replies: %d", failures, replies))
		}
		if reply.Err() != nil {
			failures++
			s.Console.Progress("")
			fmt.Fprintln(s.Console.Err, reply.Text)
		}
	}
	s.Console.Progress("")
	fmt.Fprintf(s.Console.Out, "errors: %d, replies: %d\n", failures, replies)
	if failures > 0 {
		return ErrReported
	}
	return nil
}

// pipePatience is the longest silence once all input is sent.
const pipePatience = 30 * time.Second

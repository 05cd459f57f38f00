// Package shell runs commands for people and scripts, and prints the replies as redis-cli does.
//
// No command is sent twice, and no password reaches the history.
package shell

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"
)

// ErrReported stands for a failure whose cause has been printed already.
var ErrReported = errors.New("reported")

// Console is the standard streams.
type Console struct {
	In       io.Reader
	Out, Err io.Writer
}

// IsTerminal reports whether a person is at the other end of a stream.
func IsTerminal[Stream any](stream Stream) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Progress replaces the line of progress on a terminal. An empty text clears it.
func (con Console) Progress(text string) {
	if IsTerminal(con.Err) {
		fmt.Fprint(con.Err, "\r\x1b[K", text)
	}
}

package client

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
)

// Each byte of escapedBytes is written as a backslash and the letter in the same place of escapeLetters.
const (
	escapedBytes  = "\\\"\n\r\t\a\b"
	escapeLetters = `\"nrtab`
	blanks        = " \t\r\n"
)

// ErrQuotes marks a line whose quotes are not closed, or not followed by a blank.
var ErrQuotes = errors.New("unbalanced quotes")

// Quote puts text in double quotes as redis-cli does, escaping all that is not printable ASCII.
func Quote(text string) string {
	var out strings.Builder
	out.WriteByte('"')
	for _, b := range []byte(text) {
		if i := strings.IndexByte(escapedBytes, b); i >= 0 {
			out.Write([]byte{'\\', escapeLetters[i]})
		} else if b < ' ' || b > '~' {
			fmt.Fprintf(&out, `\x%02x`, b)
		} else {
			out.WriteByte(b)
		}
	}
	out.WriteByte('"')
	return out.String()
}

// Join writes a command as a line that Split and redis-cli read back.
func Join(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = Quote(arg)
		if arg != "" && len(words[i]) == len(arg)+2 && !strings.ContainsAny(arg, " '") {
			words[i] = arg
		}
	}
	return strings.Join(words, " ")
}

// Split cuts a line into arguments as redis-cli does: at blanks, with "double quotes" that know backslash escapes
// and 'single quotes' that know only \'.
func Split(line string) ([]string, error) {
	var args []string
	for {
		if line = strings.TrimLeft(line, blanks); line == "" {
			return args, nil
		}
		end := strings.IndexAny(line, blanks+`"'`)
		if end < 0 {
			return append(args, line), nil
		}
		arg := line[:end]
		if line = line[end:]; line[0] == '"' || line[0] == '\'' {
			quoted, rest, closed := unquote(line[1:], line[0])
			if !closed || rest != "" && !strings.Contains(blanks, rest[:1]) {
				return nil, ErrQuotes
			}
			arg, line = arg+quoted, rest
		}
		args = append(args, arg)
	}
}

func unquote(s string, quote byte) (text, rest string, closed bool) {
	var out []byte
	for i := 0; i < len(s); i++ {
		b := s[i]
		if b == quote {
			return string(out), s[i+1:], true
		}
		if b == '\\' && i+1 < len(s) && (quote == '"' || s[i+1] == quote) {
			i++
			b = s[i]
			if at := strings.IndexByte(escapeLetters, b); at >= 0 {
				b = escapedBytes[at]
			} else if b == 'x' && i+2 < len(s) {
				if decoded, err := hex.DecodeString(s[i+1 : i+3]); err == nil {
					b, i = decoded[0], i+2
				}
			}
		}
		out = append(out, b)
	}
	return "", "", false
}

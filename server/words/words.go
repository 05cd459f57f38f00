// Package words splits a line into words, and quotes words, by the rules that
// redis.conf, inline commands, ACL files and the AOF manifest share.
//
// Any bytes can be quoted, the result is one line of printable ASCII, and Split
// gives the same bytes back.
package words

import (
	"encoding/hex"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ErrUnbalancedQuotes means that a quote was left open, or closed in the middle of a word.
var ErrUnbalancedQuotes = errors.New("unbalanced quotes")

// Inside double quotes, a backslash and escapeLetters[i] stand for escapedBytes[i].
const (
	escapeLetters = `nrtba"\`
	escapedBytes  = "\n\r\t\b\a\"\\"
)

// Split returns the words of line, which share no memory with it. Double quotes
// allow \n, \r, \t, \b, \a and \xHH; single quotes allow only \'.
func Split(line []byte) ([][]byte, error) {
	var words [][]byte
	text := make([]byte, 0, len(line))
	for {
		for len(line) > 0 && isSpace(line[0]) {
			line = line[1:]
		}
		if len(line) == 0 {
			return words, nil
		}
		start := len(text)
		for len(line) > 0 && !endsBareText(line[0]) {
			text, line = append(text, line[0]), line[1:]
		}
		if len(line) > 0 && !isSpace(line[0]) {
			var closed bool
			text, line, closed = appendUnquoted(text, line)
			if !closed || len(line) > 0 && !isSpace(line[0]) {
				return nil, ErrUnbalancedQuotes
			}
		}
		words = append(words, text[start:len(text):len(text)])
	}
}

// SplitString is Split for strings.
func SplitString(line string) ([]string, error) {
	split, err := Split([]byte(line))
	return Strings(split), err
}

// Strings copies words into strings.
func Strings(words [][]byte) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return texts
}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

func endsBareText(c byte) bool {
	return c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '"' || c == '\''
}

// appendUnquoted decodes the quoted text that starts line, and returns what follows it.
func appendUnquoted(text, line []byte) (_, rest []byte, closed bool) {
	quote := line[0]
	for line = line[1:]; len(line) > 0; {
		c, width := line[0], 1
		switch {
		case c == quote:
			return text, line[1:], true
		case c == '\\' && len(line) > 1 && (quote == '"' || line[1] == '\''):
			c, width = unescape(line)
		}
		text, line = append(text, c), line[width:]
	}
	return text, nil, false
}

func unescape(escape []byte) (c byte, width int) {
	if len(escape) >= 4 && escape[1] == 'x' {
		var decoded [1]byte
		if _, err := hex.Decode(decoded[:], escape[2:4]); err == nil {
			return decoded[0], 4
		}
	}
	if i := strings.IndexByte(escapeLetters, escape[1]); i >= 0 {
		return escapedBytes[i], 2
	}
	return escape[1], 2
}

// Quote returns word as Split would read it back, in quotes only if it needs them.
func Quote(word string) string {
	special := func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\'' || r == '\\' }
	if word != "" && !strings.ContainsFunc(word, special) {
		return word
	}
	return string(AppendQuoted(nil, []byte(word)))
}

// Join quotes each word and puts spaces between them.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}

// AppendQuoted appends word in double quotes, as MONITOR and redis-cli show strings.
func AppendQuoted(dst, word []byte) []byte {
	dst = append(dst, '"')
	for i, c := range word {
		if e := strings.IndexByte(escapedBytes, c); e >= 0 {
			dst = append(dst, '\\', escapeLetters[e])
		} else if c < ' ' || c > '~' {
			dst = hex.AppendEncode(append(dst, `\x`...), word[i:i+1])
		} else {
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}

// Name returns as much of a directive's or a command's name as an error may repeat. What follows a sign that no
// name has, such as = or a no-break space, was meant for the next word and may be a password; the sign stays, as the cause.
func Name(word string) string {
	end := strings.IndexFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.+@|", r)
	})
	if end < 0 {
		return word
	}
	_, size := utf8.DecodeRuneInString(word[end:])
	return word[:end+size]
}

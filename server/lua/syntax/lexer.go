package syntax

import (
	"fmt"
	"strings"
)

// Token is a kind of token. Keywords and punctuation are their own spelling.
type Token string

// The tokens that have many spellings, under the names that errors give them.
const (
	tokenEOF    Token = "<eof>"
	tokenName   Token = "<name>"
	tokenNumber Token = "<number>"
	tokenString Token = "<string>"
)

// maxTokens bounds the memory that the tree of one chunk takes.
const maxTokens = 4 << 20

// Error is a fault in the source.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%d: %s", e.Line, e.Message) }

type lexeme struct {
	token  Token
	text   string // as errors quote it
	value  string // of a string
	number float64
}

type lexer struct {
	source string
	pos    int
	line   int
	tokens int
}

func (l *lexer) failNear(message, near string) {
	near, _, _ = strings.Cut(near, "\x00")
	panic(&Error{l.line, message + " near '" + near + "'"})
}

func (l *lexer) rest() string { return l.source[l.pos:] }

func (l *lexer) atNewline() bool {
	return l.pos < len(l.source) && (l.source[l.pos] == '\n' || l.source[l.pos] == '\r')
}

// skipNewline passes one of LF, CR, CRLF and LFCR.
func (l *lexer) skipNewline() {
	first := l.source[l.pos]
	if l.pos++; l.atNewline() && l.source[l.pos] != first {
		l.pos++
	}
	l.line++
}

func (l *lexer) skipBlanks() {
	for l.pos < len(l.source) {
		switch {
		case l.atNewline():
			l.skipNewline()
		case strings.IndexByte(Spaces, l.source[l.pos]) >= 0:
			l.pos++
		case strings.HasPrefix(l.rest(), "--"):
			l.pos += 2
			if level, ok := l.longBracket(); ok {
				l.longText(level, "comment")
			} else {
				l.pos += span(l.rest(), func(c byte) bool { return c != '\n' && c != '\r' })
			}
		default:
			return
		}
	}
}

func (l *lexer) scan() lexeme {
	if l.tokens++; l.tokens > maxTokens {
		panic(&Error{l.line, "chunk has too many tokens"})
	}
	l.skipBlanks()
	rest := l.rest()
	if rest == "" {
		return lexeme{token: tokenEOF, text: string(tokenEOF)}
	}
	length := 1
	switch c := rest[0]; {
	case isNameStart(c):
		if length = span(rest, isNamePart); !isKeyword(rest[:length]) {
			l.pos += length
			return lexeme{token: tokenName, text: rest[:length]}
		}
	case isDigit(c), c == '.' && len(rest) > 1 && isDigit(rest[1]):
		return l.numeral()
	case c == '"', c == '\'':
		return l.quoted()
	case c == '[':
		level, ok := l.longBracket()
		if ok {
			value := l.longText(level, "string")
			return lexeme{token: tokenString, value: value, text: rest[:len(rest)-len(l.rest())]}
		}
		if level > 0 {
			l.failNear("invalid long string delimiter", rest[:1+level])
		}
	case c == '.':
		length = span(rest[:min(3, len(rest))], func(c byte) bool { return c == '.' })
	case strings.IndexByte("=<>~", c) >= 0 && strings.HasPrefix(rest[1:], "="):
		length = 2
	case c < ' ', c == 0x7f:
		l.pos++
		return lexeme{token: Token(rest[:1]), text: fmt.Sprintf("char(%d)", c)}
	}
	l.pos += length
	return lexeme{token: Token(rest[:length]), text: rest[:length]}
}

func isKeyword(word string) bool {
	switch word {
	case "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "if", "in",
		"local", "nil", "not", "or", "repeat", "return", "then", "true", "until", "while":
		return true
	}
	return false
}

func (l *lexer) numeral() lexeme {
	rest := l.rest()
	end := span(rest, func(c byte) bool { return isDigit(c) || c == '.' })
	if hasPrefixFold(rest[end:], "e+") || hasPrefixFold(rest[end:], "e-") {
		end += 2
	}
	end += span(rest[end:], isNamePart)
	n, ok := ParseNumber(rest[:end])
	if !ok {
		l.failNear("malformed number", rest[:end])
	}
	l.pos += end
	return lexeme{token: tokenNumber, text: rest[:end], number: n}
}

// longBracket looks for "[", some "=" and "[", and counts the "=".
func (l *lexer) longBracket() (level int, ok bool) {
	rest, ok := strings.CutPrefix(l.rest(), "[")
	if !ok {
		return 0, false
	}
	level = span(rest, func(c byte) bool { return c == '=' })
	return level, strings.HasPrefix(rest[level:], "[")
}

func (l *lexer) longText(level int, what string) string {
	closing := "]" + strings.Repeat("=", level) + "]"
	if l.pos += len(closing); l.atNewline() {
		l.skipNewline()
	}
	var text strings.Builder
	for !strings.HasPrefix(l.rest(), closing) {
		switch {
		case l.pos == len(l.source):
			l.failNear("unfinished long "+what, string(tokenEOF))
		case l.atNewline():
			l.skipNewline()
			text.WriteByte('\n')
		default:
			text.WriteByte(l.source[l.pos])
			l.pos++
		}
	}
	l.pos += len(closing)
	return text.String()
}

func (l *lexer) quoted() lexeme {
	quote := l.source[l.pos]
	var text strings.Builder
	text.WriteByte(quote)
	for l.pos++; ; {
		if l.pos == len(l.source) {
			l.failNear("unfinished string", string(tokenEOF))
		}
		if l.atNewline() {
			l.failNear("unfinished string", text.String())
		}
		c := l.source[l.pos]
		l.pos++
		if c == '\\' {
			l.escape(&text)
			continue
		}
		if text.WriteByte(c); c == quote {
			return lexeme{token: tokenString, text: text.String(), value: text.String()[1 : text.Len()-1]}
		}
	}
}

func (l *lexer) escape(text *strings.Builder) {
	switch rest := l.rest(); {
	case rest == "":
	case l.atNewline():
		l.skipNewline()
		text.WriteByte('\n')
	case isDigit(rest[0]):
		digits := span(rest[:min(3, len(rest))], isDigit)
		code, _ := parseDigits(rest[:digits])
		if code > 255 {
			l.failNear("escape sequence too large", text.String())
		}
		text.WriteByte(byte(code))
		l.pos += digits
	default:
		c := rest[0]
		if i := strings.IndexByte("abfnrtv", c); i >= 0 {
			c = "\a\b\f\n\r\t\v"[i]
		}
		text.WriteByte(c)
		l.pos++
	}
}

package tablecmd

import (
	"regexp"
	"slices"
	"strings"
)

// An argument is a node of the tree that COMMAND DOCS gives, from which clients draw their hints.
type argument struct {
	name, kind, token string
	flags             []string
	parts             []argument
}

var syntaxToken = regexp.MustCompile(`[\[\]<>()|]|[^\s\[\]<>()|]+`)

// parseSyntax reads a declaration's Syntax: words in capitals stand for themselves, [] is optional,
// <> groups, | separates choices, and ... repeats the group that it ends.
func parseSyntax(syntax string) []argument {
	p := syntaxParser{tokens: syntaxToken.FindAllString(syntax, -1)}
	var all []argument
	for len(p.tokens) > 0 {
		// Outside brackets, | binds tighter than a blank: "key LEFT|RIGHT count".
		choices := p.term(false)
		for p.take("|") {
			choices = append(choices, p.term(false)...)
		}
		if len(choices) > 0 {
			all = append(all, combine("oneof", choices))
		}
	}
	return foldRepeats(all)
}

type syntaxParser struct{ tokens []string }

func (p *syntaxParser) take(token string) bool {
	found := len(p.tokens) > 0 && p.tokens[0] == token
	if found {
		p.tokens = p.tokens[1:]
	}
	return found
}

func isKeyword(word string) bool { return word == strings.ToUpper(word) }

func isPunctuation(token string) bool { return strings.Contains("[]<>()|", token) || token == "..." }

// term returns one argument, or none for a stray mark. Inside brackets a keyword takes the name after it.
func (p *syntaxParser) term(inBrackets bool) []argument {
	if len(p.tokens) == 0 {
		return nil
	}
	word := p.tokens[0]
	p.tokens = p.tokens[1:]
	switch {
	case word == "[":
		return p.group("]", "optional")
	case word == "<":
		return p.group(">")
	case word == "(":
		return p.group(")")
	case isPunctuation(word):
		return nil
	case !isKeyword(word):
		return []argument{leaf(word)}
	case inBrackets && len(p.tokens) > 0 && !isPunctuation(p.tokens[0]) && !isKeyword(p.tokens[0]):
		valued := p.term(true)
		valued[0].token = word
		return valued
	}
	return []argument{{name: strings.ToLower(word), kind: "pure-token", token: word}}
}

func leaf(name string) argument {
	switch {
	case name == "key" || name == "source" || name == "destination":
		return argument{name: name, kind: "key"}
	case strings.HasPrefix(name, "unix-time"):
		return argument{name: name, kind: "unix-time"}
	case name == "pattern":
		return argument{name: name, kind: "pattern"}
	}
	return argument{name: name, kind: "string"}
}

func (p *syntaxParser) group(closer string, flags ...string) []argument {
	var choices, sequence []argument
	for more := true; more; {
		switch more = len(p.tokens) > 0 && !p.take(closer); {
		case more && p.take("..."):
			flags = append(flags, "multiple")
		case more && !p.take("|"):
			sequence = append(sequence, p.term(true)...)
		case len(sequence) > 0:
			choices, sequence = append(choices, combine("block", foldRepeats(sequence))), nil
		}
	}
	if len(choices) == 0 {
		return nil
	}
	group := combine("oneof", choices)
	group.flags = slices.Compact(append(flags, group.flags...))
	return []argument{group}
}

func combine(kind string, parts []argument) argument {
	if len(parts) == 1 {
		return parts[0]
	}
	return argument{name: parts[0].name + "-" + kind, kind: kind, parts: parts}
}

// foldRepeats turns "a b [a b ...]" into one argument that may be repeated.
func foldRepeats(all []argument) (folded []argument) {
	for _, a := range all {
		unit := []argument{a}
		if a.kind == "block" {
			unit = a.parts
		}
		start := len(folded) - len(unit)
		sameName := func(a, b argument) bool { return a.name == b.name }
		if slices.Contains(a.flags, "multiple") && start >= 0 && slices.EqualFunc(folded[start:], unit, sameName) {
			folded, a.flags = folded[:start], []string{"multiple"}
			if a.token != "" {
				a.flags = append(a.flags, "multiple_token")
			}
		}
		folded = append(folded, a)
	}
	return folded
}

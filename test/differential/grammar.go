// Package differential gives the same commands to a subject and to an oracle, and wants the same bytes back.
//
// Commands come from seeded grammars (Family) and from text scripts (Transcript). Two replies may differ only as far
// as a Rule that the command's line names. A round is a function of its seed alone, so every failure can be replayed.
// docs/testing.md describes the formats.
package differential

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A term is a part of a grammar line, which adds its arguments to a draft.
type term func(*draft)

// draft is a command in the making.
type draft struct {
	rng   *rand.Rand
	args  []string
	count int // the latest "#"
}

// maxRepeat bounds "..." and "#".
const maxRepeat = 4

var (
	tokenPattern   = regexp.MustCompile(`'[^']*'|\.\.\.|\{[^}]*\}|[\[\]()|]|(?:[^\s\[\]()|{.]|\.[^.\s\])|])+|\S`)
	poolPattern    = regexp.MustCompile(`^[a-z]\w*$`)
	keywordPattern = regexp.MustCompile(`^[A-Z][A-Z_-]+$`)
)

// grammarParser reads one line by recursive descent.
type grammarParser struct {
	tokens   []string
	pools    Pools
	keywords []string
	err      error
}

// parseGrammar returns a line's generator and the option names that occur in it.
func parseGrammar(text string, pools Pools) (term, []string, error) {
	p := &grammarParser{tokens: tokenPattern.FindAllString(text, -1), pools: pools}
	generate := p.choice("")
	return generate, p.keywords, p.err
}

func (p *grammarParser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

func (p *grammarParser) take() string {
	token := p.peek()
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return token
}

func (p *grammarParser) fail(format string, args ...any) {
	p.err = errors.Join(p.err, fmt.Errorf(format, args...))
}

func (p *grammarParser) choice(closer string) term {
	branches := []term{p.sequence()}
	for p.peek() == "|" {
		p.take()
		branches = append(branches, p.sequence())
	}
	if got := p.take(); got != closer {
		p.fail("unbalanced brackets: found %q, want %q", got, closer)
	}
	return func(d *draft) { pick(d.rng, branches)(d) }
}

func (p *grammarParser) sequence() term {
	var terms []term
	for !slices.Contains([]string{"", "|", "]", ")"}, p.peek()) {
		if p.peek() == "[" {
			terms = append(terms, p.options())
		} else {
			terms = append(terms, p.repeated(p.atom()))
		}
	}
	return func(d *draft) {
		for _, t := range terms {
			t(d)
		}
	}
}

// options reads neighbouring optional groups, which now and then come in another order.
func (p *grammarParser) options() term {
	var groups []term
	for p.peek() == "[" {
		p.take()
		groups = append(groups, p.repeated(p.choice("]")))
	}
	return func(d *draft) {
		order := slices.Clone(groups)
		if d.rng.IntN(5) == 0 {
			d.rng.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		}
		for _, group := range order {
			if d.rng.IntN(5) < 2 {
				group(d)
			}
		}
	}
}

func (p *grammarParser) atom() term {
	token := p.take()
	switch {
	case token == "(":
		return p.choice(")")
	case token == "#":
		return func(d *draft) {
			d.count = 1 + d.rng.IntN(maxRepeat)
			d.args = append(d.args, strconv.Itoa(d.count))
		}
	case poolPattern.MatchString(token):
		pool, ok := p.pools[token]
		if !ok {
			p.fail("no pool is named %q", token)
		}
		return func(d *draft) { d.args = append(d.args, pool(d.rng)) }
	case keywordPattern.MatchString(token):
		p.keywords = append(p.keywords, token)
		return func(d *draft) { d.args = append(d.args, recase(d.rng, token)) }
	default:
		return func(d *draft) { d.args = append(d.args, strings.Trim(token, "'")) }
	}
}

func (p *grammarParser) repeated(t term) term {
	low, high, counted := 1, maxRepeat, false
	switch suffix := p.peek(); {
	case suffix == "...":
	case suffix == "{#}":
		counted = true
	case strings.HasPrefix(suffix, "{"):
		if _, err := fmt.Sscanf(suffix, "{%d,%d}", &low, &high); err != nil || low > high {
			p.fail("%s is not {#} or {LOW,HIGH}", suffix)
		}
	default:
		return t
	}
	p.take()
	return func(d *draft) {
		n := d.count
		if !counted {
			n = low + d.rng.IntN(high-low+1)
		}
		for range n {
			t(d)
		}
	}
}

func recase(rng *rand.Rand, keyword string) string {
	switch rng.IntN(10) {
	case 0:
		return strings.ToLower(keyword)
	case 1:
		return keyword[:1] + strings.ToLower(keyword[1:])
	}
	return keyword
}

func pick[T any](rng *rand.Rand, items []T) T { return items[rng.IntN(len(items))] }

package differential

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// Family generates random commands of one kind.
type Family struct {
	Name string
	// Grammar has one command on each line, with marks and rules after "=>".
	Grammar string
	Pools   Pools
	Rules   Rules
	// Config is added to both servers' command lines, such as "--set-max-intset-entries 4". It holds in the rounds of
	// every family with the same oracle, because families borrow each other's lines.
	Config string
	// Valkey makes Valkey the oracle. Such a family neither borrows nor lends lines.
	Valkey bool
	// Apart keeps the family's lines out of the mixed rounds.
	Apart bool
	// Prelude is sent before each round, to reset what FLUSHALL leaves and a restart of one server does not.
	Prelude [][]string
	// Avoid names commands that must not be sent even by accident, because the oracle itself mishandles them.
	Avoid func(args []string) bool
}

// line is one parsed line of a grammar.
type line struct {
	text     string
	generate term
	keywords []string
	rules    []Rule
	avoid    func(args []string) bool
	weight   int
	shared   bool // every family borrows it
	tame     bool // damage puts no numbers in
	intact   bool // never damaged
}

func (f Family) lines() ([]*line, error) {
	pools := maps.Clone(commonPools)
	maps.Copy(pools, f.Pools)
	var lines []*line
	for text := range strings.Lines(f.Grammar) {
		if text = strings.TrimSpace(text); text == "" || strings.HasPrefix(text, "//") {
			continue
		}
		l, err := parseLine(text, pools, f.Rules)
		if err != nil {
			return nil, fmt.Errorf("family %s: %s: %w", f.Name, text, err)
		}
		l.avoid = f.Avoid
		lines = append(lines, l)
	}
	return lines, nil
}

func parseLine(text string, pools Pools, own Rules) (*line, error) {
	grammar, marks := cutMarks(text)
	generate, keywords, err := parseGrammar(grammar, pools)
	if err != nil {
		return nil, err
	}
	l := &line{text: text, generate: generate, keywords: keywords, weight: 1}
	for _, mark := range marks {
		weight, notWeight := strconv.Atoi(strings.TrimPrefix(mark, "x"))
		switch {
		case notWeight == nil:
			l.weight = weight
		case mark == "shared":
			l.shared = true
		case mark == "tame":
			l.tame = true
		case mark == "intact":
			l.intact = true
		default:
			rule, err := findRule(mark, own)
			if err != nil {
				return nil, err
			}
			l.rules = append(l.rules, rule)
		}
	}
	return l, nil
}

func cutMarks(text string) (before string, marks []string) {
	before, after, _ := strings.Cut(text, " => ")
	return before, strings.Fields(after)
}

func (l *line) draw(rng *rand.Rand) []string {
	for {
		if args := l.drawAny(rng); l.avoid == nil || !l.avoid(args) {
			return args
		}
	}
}

// drawAny makes one command, and damages one in six.
func (l *line) drawAny(rng *rand.Rand) []string {
	d := &draft{rng: rng}
	l.generate(d)
	if l.intact || rng.IntN(6) != 0 {
		return d.args
	}
	// Only arguments are damaged: under another name the line's rules would not fit.
	args, at := d.args, 1+rng.IntN(len(d.args))
	bad := junk
	if l.tame {
		bad = notNumbers
	}
	switch damage := rng.IntN(8); {
	case damage == 0:
		return args[:at]
	case damage == 1 && at < len(args):
		return slices.Delete(args, at, at+1)
	case damage == 2 && len(l.keywords) > 0:
		return slices.Insert(args, at, pick(rng, l.keywords))
	case damage <= 4 && at > 1:
		// The tail of a second draw repeats options and makes them conflict.
		other := &draft{rng: rng}
		l.generate(other)
		for i := max(2, len(other.args)-3); i < len(other.args); i++ {
			if slices.Contains(l.keywords, strings.ToUpper(other.args[i])) {
				return append(args, other.args[i:]...)
			}
		}
		return append(args, bad(rng))
	case at < len(args):
		args[at] = bad(rng)
		return args
	default:
		return append(args, bad(rng))
	}
}

// Mix is what the rounds of one test draw from.
type Mix struct {
	Name   string
	Valkey bool
	Config []string

	observable bool
	prelude    [][]string
	own        []*line // each as often as its weight
	borrowed   []*line
}

// Mixes returns a mix for each family, and one named "mixed" that has the lines of all.
func Mixes(families []Family) ([]*Mix, error) {
	var mixes []*Mix
	var shared []*line
	mixed := &Mix{Name: "mixed", observable: true}
	for _, f := range families {
		lines, err := f.lines()
		if err != nil {
			return nil, err
		}
		mix := &Mix{Name: f.Name, Valkey: f.Valkey, Config: strings.Fields(f.Config), prelude: f.Prelude, observable: !f.Valkey && !f.Apart}
		for _, l := range lines {
			mix.own = append(mix.own, slices.Repeat([]*line{l}, l.weight)...)
			if l.shared && !f.Valkey {
				shared = append(shared, l)
			}
		}
		if !f.Valkey {
			mixed.Config = append(mixed.Config, mix.Config...)
		}
		if !f.Valkey && !f.Apart {
			mixed.own = append(mixed.own, mix.own...)
		}
		mixes = append(mixes, mix)
	}
	for _, mix := range mixes {
		if !mix.Valkey {
			mix.Config, mix.borrowed = mixed.Config, shared
		}
	}
	return append(mixes, mixed), nil
}

// draw borrows a line now and then, for keys of the wrong type, and deletes a key as often, so that those do not stay.
func (m *Mix) draw(rng *rand.Rand) step {
	l := pick(rng, m.own)
	switch roll := rng.IntN(100); {
	case roll < 2 && len(m.borrowed) > 0:
		l = pick(rng, m.borrowed)
	case roll < 5:
		return step{args: []string{"DEL", commonPools["key"](rng)}}
	}
	return step{args: l.draw(rng), rules: l.rules}
}

// Commands returns a sample of what the mix's own lines generate, large enough to show every command and subcommand.
func (m *Mix) Commands() [][]string {
	var commands [][]string
	rng := rand.New(rand.NewPCG(1, 1))
	for _, l := range slices.Compact(slices.Clone(m.own)) {
		for range 100 {
			d := &draft{rng: rng}
			l.generate(d)
			commands = append(commands, d.args)
		}
	}
	return commands
}

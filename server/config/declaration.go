package config

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"redkite.dev/redkite/server/words"
)

// declaration is all that is known of one setting, bound to its value in one Settings.
type declaration struct {
	name     string
	oldNames []string
	initial  string
	values   string
	doc      string // what it does, or why it does nothing
	section  string // empty for a setting with no meaning here

	restartOnly bool
	restatable  bool // CONFIG SET takes the value that it has, even if restartOnly
	protected   bool // CONFIG SET needs enable-protected-configs
	hidden      bool // CONFIG GET finds it only by its exact name
	secret      bool
	list        bool

	parse func(args []string) error
	get   func() string // as CONFIG GET shows it
	exact func() string // as CONFIG REWRITE writes it
}

// table is every declaration, bound to one Settings.
type table struct {
	all     []*declaration
	byName  map[string]*declaration
	section string
	unused  map[string]string
}

// add declares a setting. names is its name and then its old names, with spaces between.
func (t *table) add(names, initial, doc string) *declaration {
	all := strings.Fields(names)
	d := &declaration{name: all[0], oldNames: all[1:], initial: initial, doc: doc}
	t.all = append(t.all, d)
	for _, name := range all {
		if t.byName[name] != nil {
			panic("config: " + name + " is declared twice")
		}
		t.byName[name] = d
	}
	return d
}

// live declares a setting that CONFIG SET can change.
func live[T any](t *table, field *T, names, initial string, x syntax[T], doc string) *declaration {
	d := t.add(names, initial, doc)
	d.section, d.values, d.list = t.section, x.values, x.list
	d.get = func() string { return x.format(*field) }
	d.exact = d.get
	d.parse = func(args []string) error {
		v, err := x.parse(*field, args)
		if err == nil {
			*field = v
		}
		return err
	}
	return d
}

// notInRedis is for a fixed setting that a tool which writes back all of CONFIG GET * cannot know to leave out.
func (d *declaration) notInRedis() *declaration { d.restatable = true; return d }

// fixed declares a setting that only a restart can change.
func fixed[T any](t *table, field *T, names, initial string, x syntax[T], doc string) *declaration {
	return live(t, field, names, initial, x, doc).atStart()
}

// unused declares a setting that is checked and remembered, and has no effect.
func unused[T any](t *table, names, initial string, x syntax[T], reason string) *declaration {
	d := t.add(names, initial, reason)
	d.list = x.list
	d.get = func() string {
		if value, ok := t.unused[d.name]; ok {
			return value
		}
		return initial
	}
	d.exact = d.get
	d.parse = func(args []string) error {
		var zero T
		v, err := x.parse(zero, args)
		if err != nil {
			return err
		}
		if t.unused[d.name] = x.format(v); t.unused[d.name] == initial {
			delete(t.unused, d.name)
		}
		return nil
	}
	return d
}

func (d *declaration) atStart() *declaration    { d.restartOnly = true; return d }
func (d *declaration) protect() *declaration    { d.protected = true; return d }
func (d *declaration) keepSecret() *declaration { d.secret = true; return d }
func (d *declaration) hide() *declaration       { d.hidden = true; return d }

func (t *table) find(name string) *declaration { return t.byName[strings.ToLower(name)] }

// setText takes a value as CONFIG SET gives it: one string, whatever it holds.
func (d *declaration) setText(value string) error { return d.parse(d.split(value)) }

func (d *declaration) split(value string) []string {
	switch {
	case !d.list:
		return []string{value}
	case value == "":
		return nil
	}
	return strings.Split(value, " ")
}

// setWords takes a value as a line gives it. A list may come as one quoted word.
func (d *declaration) setWords(args []string) (err error) {
	if len(args) == 0 || !d.list && len(args) > 1 {
		return errArgumentCount
	}
	if d.list && len(args) == 1 {
		if args, err = words.SplitString(args[0]); err != nil {
			return err
		}
	}
	return d.parse(args)
}

// line returns the line that gives the setting its present value.
func (d *declaration) line() string {
	args := d.split(d.exact())
	if len(args) == 0 {
		args = []string{""}
	}
	return Line(d.name, args...)
}

// Line returns a line of redis.conf, without its end, quoted so that args stay text.
func Line(name string, args ...string) string {
	return words.Join(slices.Concat([]string{name}, args)...)
}

// Description is what a caller may want to know before it changes a setting.
type Description struct {
	Name      string // the present name, whichever was asked for
	Default   string // as CONFIG GET shows it
	Live      bool   // CONFIG SET can change it
	Protected bool   // but only where enable-protected-configs allows
	List      bool   // it takes several words
	Effective bool   // it has a meaning in Redkite
}

func (d *declaration) describe() Description {
	return Description{Name: d.name, Default: d.initial, Live: !d.restartOnly, Protected: d.protected, List: d.list, Effective: d.section != ""}
}

// described is the table that is only read.
var described = sync.OnceValue(func() *table { return declare(new(Settings)) })

// Describe looks a setting up by any of its names, in any letter case.
func Describe(name string) (Description, bool) {
	d := described().find(name)
	if d == nil {
		return Description{}, false
	}
	return d.describe(), true
}

// Normalize returns what CONFIG GET would show, were "name args..." the only line, or why that is no valid setting.
// It looks at no file, so it can judge a configuration that is meant for another machine.
func Normalize(name string, args []string) (string, error) {
	d := declare(Default()).find(name)
	if d == nil {
		return "", fmt.Errorf("unknown setting %q", name)
	}
	if err := d.setWords(args); err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return d.get(), nil
}

// SecretNames returns every name of the settings that hold credentials. The caller must not change the slice.
var SecretNames = sync.OnceValue(func() (names []string) {
	for name, d := range described().byName {
		if d.secret {
			names = append(names, name)
		}
	}
	return names
})

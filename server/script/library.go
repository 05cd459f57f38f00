package script

import (
	"maps"
	"slices"
	"strings"

	"redkite.dev/redkite/server/lua"
	"redkite.dev/redkite/server/resp"
)

// Library is the functions that one source registered.
type Library struct {
	Name      string
	Source    []byte
	Functions []*Function // in the order of registration
	codeBytes int
}

// Function is what FCALL calls.
type Function struct {
	Name        string
	Description *string
	Flags       Flags
	callback    lua.Value
	library     *Library
}

// libraries is every library of a server. Names of functions are in lower case.
type libraries struct {
	*loader
	byName      map[string]*Library
	byFunction  map[string]*Function
	sourceBytes int
	codeBytes   int
}

// Policy is what happens to the libraries that exist when others are loaded.
type Policy uint8

// The policies of FUNCTION RESTORE.
const (
	Append  Policy = iota // they stay, and a clash of names is an error
	Replace               // those with the same name go
	Flush                 // they all go
)

// Limits bound the code that registers a library's functions.
type Limits struct {
	Memory int
	// Unhurried lifts the limit on time, for what was loaded once already: a slow moment must not
	// make a replica or a restart lose a library.
	Unhurried bool
}

// Function returns the function with a name in any case, or nil. It changes nothing.
func (e *Engine) Function(name []byte) *Function {
	var lower [64]byte
	return e.functions.byFunction[string(appendLower(lower[:0], name))]
}

// Libraries returns the libraries in order of name.
func (e *Engine) Libraries() []*Library {
	all := slices.AppendSeq(make([]*Library, 0, len(e.functions.byName)), maps.Values(e.functions.byName))
	slices.SortFunc(all, func(a, b *Library) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// Sources returns the source of each library, which is all that a snapshot needs. They never change.
func (e *Engine) Sources() (sources [][]byte) {
	for _, library := range e.Libraries() {
		sources = append(sources, library.Source)
	}
	return sources
}

// FlushLibraries forgets every library.
func (e *Engine) FlushLibraries() { e.functions = libraries{} }

// DeleteLibrary forgets one library.
func (e *Engine) DeleteLibrary(name string) error {
	library := e.functions.byName[name]
	if library == nil {
		return resp.Error("ERR Library not found")
	}
	e.functions.remove(library)
	return nil
}

// LoadLibrary adds one library, and returns its name.
func (e *Engine) LoadLibrary(source []byte, policy Policy, limits Limits) (string, error) {
	name, _, err := parseLibrary(string(source))
	if err != nil {
		return "", err
	}
	if policy == Append && e.functions.byName[name] != nil {
		return "", resp.Errorf("ERR Library '%s' already exists", name)
	}
	return strings.Clone(name), e.LoadLibraries([][]byte{source}, policy, limits)
}

// LoadLibraries adds all of some libraries, or on an error changes nothing.
func (e *Engine) LoadLibraries(sources [][]byte, policy Policy, limits Limits) error {
	target := e.functions
	if policy == Flush || target.loader == nil {
		target = newLibraries(newLoader(e.log))
	}
	incoming := newLibraries(target.loader)
	for _, source := range sources {
		library, err := target.load(source, limits)
		if err != nil {
			return err
		}
		if err := incoming.clash(library, nil); err != nil {
			return err
		}
		incoming.add(library)
	}
	var replaced map[string]*Library
	if policy == Replace {
		replaced = incoming.byName
	}
	for _, name := range slices.Sorted(maps.Keys(incoming.byName)) {
		if err := target.clash(incoming.byName[name], replaced); err != nil {
			return err
		}
	}
	for name := range replaced {
		if old := target.byName[name]; old != nil {
			target.remove(old)
		}
	}
	for _, library := range incoming.byName {
		target.add(library)
	}
	e.functions = target
	return nil
}

func newLibraries(l *loader) libraries {
	return libraries{loader: l, byName: map[string]*Library{}, byFunction: map[string]*Function{}}
}

// clash says why library cannot join l, once the libraries with the names in replaced have gone.
func (l *libraries) clash(library *Library, replaced map[string]*Library) error {
	if l.byName[library.Name] != nil && replaced[library.Name] == nil {
		return resp.Errorf("ERR Library %s already exists", library.Name)
	}
	for _, f := range library.Functions {
		if old := l.byFunction[strings.ToLower(f.Name)]; old != nil && replaced[old.library.Name] == nil {
			return resp.Errorf("ERR Function %s already exists", f.Name)
		}
	}
	return nil
}

func (l *libraries) add(library *Library) {
	l.byName[library.Name] = library
	for _, f := range library.Functions {
		l.byFunction[strings.ToLower(f.Name)] = f
	}
	l.sourceBytes += len(library.Source)
	l.codeBytes += library.codeBytes
}

func (l *libraries) remove(library *Library) {
	delete(l.byName, library.Name)
	for _, f := range library.Functions {
		delete(l.byFunction, strings.ToLower(f.Name))
	}
	l.sourceBytes -= len(library.Source)
	l.codeBytes -= library.codeBytes
}

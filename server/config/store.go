package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"redkite.dev/redkite/server/glob"
)

// Store publishes a server's settings. Changes happen one at a time, and whole or not at all.
type Store struct {
	current atomic.Pointer[Settings]
	shown   atomic.Pointer[boundTable]

	mu        sync.Mutex
	appliers  []func(old, next *Settings) error
	listeners []func(old, next *Settings)
}

// A boundTable is the declarations of one Settings, which are dear to make for each CONFIG GET.
type boundTable struct {
	*table
	settings *Settings
}

// NewStore publishes s, which the caller must not change afterwards.
func NewStore(s *Settings) *Store {
	store := new(Store)
	store.current.Store(s)
	return store
}

// Current returns the settings in force, by one atomic load.
func (st *Store) Current() *Settings { return st.current.Load() }

// Watch has apply called for every change, before it is published: Current still
// returns old. If apply fails, the change is dropped, and the appliers before it
// are called again with old and next exchanged. It must not change the store.
// To blame one setting, return a *SetError.
func (st *Store) Watch(apply func(old, next *Settings) error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.appliers = append(st.appliers, apply)
}

// Notify has listen called for every change, after it is published. It suits
// waking a goroutine that reads Current. It must not change the store.
func (st *Store) Notify(listen func(old, next *Settings)) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.listeners = append(st.listeners, listen)
}

// SetError is why a setting was not changed, worded as CONFIG SET's reply without "ERR ".
type SetError struct {
	Name string
	Err  error
}

func (e *SetError) Error() string {
	if errors.Is(e.Err, ErrUnknown) {
		return fmt.Sprintf("Unknown option or number of arguments for CONFIG SET - '%s'", e.Name)
	}
	return fmt.Sprintf("CONFIG SET failed (possibly related to argument '%s') - %v", e.Name, e.Err)
}

func (e *SetError) Unwrap() error { return e.Err }

// The causes of a SetError that callers tell apart.
var (
	ErrUnknown     = errors.New("unknown setting")
	ErrRestartOnly = errors.New("can't set immutable config")
	ErrProtected   = errors.New("can't set protected config")
)

// Set changes settings, given as name, value, name, value and so on.
func (st *Store) Set(pairs ...string) error {
	return st.SetIf(func(Description) error { return nil }, pairs...)
}

// SetIf is Set for a caller with limited rights: allow may refuse each setting.
func (st *Store) SetIf(allow func(Description) error, pairs ...string) error {
	if len(pairs) == 0 || len(pairs)%2 != 0 {
		return errors.New("syntax error")
	}
	err := st.change(func(next *Settings) error {
		t := declare(next)
		seen := map[string]bool{}
		for pair := range slices.Chunk(pairs, 2) {
			if err := mayChange(t.find(pair[0]), pair[1], allow); err != nil {
				return &SetError{Name: pair[0], Err: err}
			}
			name := strings.ToLower(pair[0])
			if seen[name] {
				return &SetError{Name: pair[0], Err: errors.New("duplicate parameter")}
			}
			seen[name] = true
		}
		for pair := range slices.Chunk(pairs, 2) {
			if err := t.find(pair[0]).setText(pair[1]); err != nil {
				return &SetError{Name: strings.ToLower(pair[0]), Err: err}
			}
		}
		return nil
	})
	if _, blamed := errors.AsType[*SetError](err); err != nil && !blamed {
		return &SetError{Name: strings.ToLower(pairs[0]), Err: err}
	}
	return err
}

func mayChange(d *declaration, value string, allow func(Description) error) error {
	if d == nil {
		return ErrUnknown
	}
	if err := allow(d.describe()); err != nil {
		return err
	}
	if d.restartOnly && (!d.restatable || value != d.get()) {
		return ErrRestartOnly
	}
	return nil
}

// Update lets the server itself change any field, as REPLICAOF does. edit gets a
// copy, whose slices it may replace but not write to.
func (st *Store) Update(edit func(next *Settings)) error {
	return st.change(func(next *Settings) error { edit(next); return nil })
}

func (st *Store) change(edit func(next *Settings) error) error {
	st.mu.Lock()
	defer st.mu.Unlock()
	old := st.Current()
	next := old.clone()
	if err := edit(next); err != nil {
		return err
	}
	for i, apply := range st.appliers {
		if err := apply(old, next); err != nil {
			for _, undo := range slices.Backward(st.appliers[:i]) {
				if undoErr := undo(next, old); undoErr != nil {
					err = fmt.Errorf("%w; undoing the change failed too: %w", err, undoErr)
				}
			}
			return err
		}
	}
	st.current.Store(next)
	for _, listen := range st.listeners {
		listen(old, next)
	}
	return nil
}

// Pair is a setting's name and its value.
type Pair struct {
	Name, Value string
	Secret      bool
}

// Get is CONFIG GET: the settings that any of the glob patterns matches, each name once.
func (st *Store) Get(patterns ...string) []Pair {
	t := st.shown.Load()
	if current := st.Current(); t == nil || t.settings != current {
		t = &boundTable{declare(current), current}
		st.shown.Store(t)
	}
	var pairs []Pair
	seen := map[string]bool{}
	add := func(name string, d *declaration) {
		if key := strings.ToLower(name); !seen[key] {
			seen[key] = true
			pairs = append(pairs, Pair{Name: name, Value: d.get(), Secret: d.secret})
		}
	}
	for _, pattern := range patterns {
		if !strings.ContainsAny(pattern, "*?[") {
			if d := t.find(pattern); d != nil {
				add(pattern, d)
			}
			continue
		}
		patternBytes := []byte(pattern)
		for _, d := range t.all {
			for _, name := range append([]string{d.name}, d.oldNames...) {
				if !d.hidden && glob.MatchFold(patternBytes, []byte(name)) {
					add(name, d)
				}
			}
		}
	}
	return pairs
}

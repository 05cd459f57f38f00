package acl

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"redkite.dev/redkite/server/words"
)

// Definition is a whole user, as a line of a file gives it.
type Definition struct {
	Words []string // its name, then its rules
	Where string   // file and line, to begin an error with
}

// Replace makes the defined users the only ones. A user that stays keeps its
// clients. If the default user is not defined, it may do everything, with the
// password of the settings. No error repeats a password.
func (r *Registry) Replace(definitions []Definition) error { return r.replace(definitions, nil) }

func (r *Registry) replace(definitions []Definition, faults []string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	defined := map[string]*rules{}
	for _, d := range definitions {
		if err := r.define(defined, d.Words[0], d.Words[1:]); err != nil {
			faults = append(faults, fmt.Sprintf("%s: %v.", d.Where, err))
		}
	}
	if len(faults) > 0 {
		return errors.New(strings.Join(faults, " "))
	}
	if defined[DefaultName] == nil {
		defined[DefaultName] = r.defaultRules()
	}
	for name, u := range r.users {
		if defined[name] == nil {
			r.remove(u)
		}
	}
	for name, next := range defined {
		r.put(name, next)
	}
	return nil
}

func (r *Registry) define(defined map[string]*rules, name string, list []string) error {
	if err := r.checkName(name); err != nil {
		return err
	}
	if _, twice := defined[name]; twice {
		return refusal("Duplicate user '" + name + "' found")
	}
	next, fault := r.dialect().edit(r.dialect().newRules(), list)
	defined[name] = next
	switch {
	case fault == nil:
		return nil
	case errors.Is(fault.Err, errUnknownCommand) && fault.Rule[0] != '(':
		return refusal(fmt.Sprintf("Error in applying operation '%s': %v", words.Name(fault.Rule), fault.Err))
	}
	return fault.Err
}

// Definitions returns what Replace needs to make the present users again. It leaves
// out a default user that the settings alone would give, so that they stay in charge of it.
func (r *Registry) Definitions() []Definition {
	r.mu.RLock()
	implied := r.defaultRules().list()
	if r.pinned {
		implied = r.defaultRules().withPasswords(r.pinnedPasswords().all()).list()
	}
	r.mu.RUnlock()
	var definitions []Definition
	for _, u := range r.Users() {
		if list := u.Rules(); u != r.defaultUser || !slices.Equal(list, implied) {
			definitions = append(definitions, Definition{Words: append([]string{u.name}, list...)})
		}
	}
	return definitions
}

// LoadFile is Replace with the users of an ACL file.
func (r *Registry) LoadFile(path string) error {
	text, err := words.ReadFile(path)
	if err != nil {
		return refusal(fmt.Sprintf("Error loading ACLs, opening file '%s': %v", path, err))
	}
	if err := r.loadLines(path, words.Lines(text)); err != nil {
		return fmt.Errorf("%w WARNING: ACL errors detected, no change to the previously active ACL rules was performed", err)
	}
	return nil
}

func (r *Registry) loadLines(path string, lines []string) error {
	var definitions []Definition
	var faults []string
	for i, line := range lines {
		if words.IsComment(line) {
			continue
		}
		where := fmt.Sprintf("%s:%d", path, i+1)
		// Unlike redis.conf, this file has no quoting: a quote is part of the password or pattern.
		fields := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
		if len(fields) < 2 || !strings.EqualFold(fields[0], "user") {
			faults = append(faults, where+" should start with user keyword followed by the username.")
			continue
		}
		definitions = append(definitions, Definition{Words: fields[1:], Where: where})
	}
	return r.replace(definitions, faults)
}

// SaveFile writes every user to an ACL file.
func (r *Registry) SaveFile(path string) error {
	r.saving.Lock()
	defer r.saving.Unlock()
	return words.WriteFile(path, r.List())
}

// List returns the lines of ACL LIST.
func (r *Registry) List() []string {
	var lines []string
	for _, u := range r.Users() {
		lines = append(lines, u.String())
	}
	return lines
}

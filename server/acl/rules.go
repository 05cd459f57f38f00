package acl

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"redkite.dev/redkite/server/words"
)

type passwordHash = [sha256.Size]byte

// rules is everything about a user but its name. It is not changed once a User holds it.
type rules struct {
	enabled      bool
	noPassword   bool
	skipSanitize bool // only remembered: every payload is checked
	passwords    []passwordHash
	old          []passwordHash // those of them whose use is counted
	selectors    []*selector    // the first is the one outside parentheses

	// Derived by Registry.publish; the slices are by command id.
	open     bool   // needs no login, though it has passwords
	free     []bool // allowed with any arguments
	reserved []bool // denied whatever the selectors say; nil for none
}

// dialect is what the meaning of a rule depends on.
type dialect struct {
	table       *commandTable
	allChannels bool // acl-pubsub-default
}

func (d dialect) newRules() *rules {
	return &rules{selectors: []*selector{newSelector(d.table, d.allChannels)}}
}

// RuleError is a rule that could not be applied. Its text is ACL SETUSER's reply
// without "ERR ", and repeats the rule, so it is for the sender alone.
type RuleError struct {
	Rule string
	Err  error
}

const errUnmatched = refusal("Unmatched parenthesis in selector definition")

func (e *RuleError) Error() string {
	rule, _, _ := strings.Cut(e.Rule, "\x00")
	if e.Err == errUnmatched { //nolint:errorlint // never wrapped
		return fmt.Sprintf("Unmatched parenthesis in acl selector starting at '%s'.", rule)
	}
	return fmt.Sprintf("Error in ACL SETUSER modifier '%s': %v", rule, e.Err)
}

// edit returns a copy of old with the list of rules applied.
func (d dialect) edit(old *rules, list []string) (*rules, *RuleError) {
	list, err := joinSelectors(list)
	if err != nil {
		return nil, err
	}
	r := *old
	r.passwords, r.selectors = slices.Clone(r.passwords), slices.Clone(r.selectors)
	r.selectors[0] = r.selectors[0].clone()
	for _, rule := range list {
		if err := d.apply(&r, rule); err != nil {
			return nil, &RuleError{Rule: rule, Err: err}
		}
	}
	return &r, nil
}

// joinSelectors makes one rule of each run of words from "(" to ")".
func joinSelectors(list []string) ([]string, *RuleError) {
	var joined []string
	for len(list) > 0 {
		length := 1
		if strings.HasPrefix(list[0], "(") {
			length = 1 + slices.IndexFunc(list, func(word string) bool { return strings.HasSuffix(word, ")") })
		}
		if length == 0 {
			return nil, &RuleError{Rule: list[0], Err: errUnmatched}
		}
		joined, list = append(joined, strings.Join(list[:length], " ")), list[length:]
	}
	return joined, nil
}

func (d dialect) apply(r *rules, rule string) error {
	switch lower := strings.ToLower(rule); {
	case rule == "":
	case lower == "on" || lower == "off":
		r.enabled = lower == "on"
	case lower == "nopass" || lower == "resetpass":
		r.noPassword, r.passwords = lower == "nopass", nil
	case lower == "sanitize-payload" || lower == "skip-sanitize-payload":
		r.skipSanitize = lower != "sanitize-payload"
	case lower == "clearselectors":
		r.selectors = r.selectors[:1]
	case lower == "reset":
		*r = *d.newRules()
	case strings.ContainsRune("><#!", rune(rule[0])):
		return r.changePassword(rule[0], rule[1:])
	case rule[0] == '(':
		s, err := d.parseSelector(rule[1 : len(rule)-1])
		r.selectors = append(r.selectors, s)
		return err
	default:
		return r.selectors[0].apply(d.table, rule)
	}
	return nil
}

func (d dialect) parseSelector(text string) (*selector, error) {
	list, err := words.SplitString(text)
	if err != nil {
		return nil, errSyntax
	}
	s := newSelector(d.table, d.allChannels)
	for _, rule := range list {
		if err := s.apply(d.table, rule); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// changePassword adds (> and #) or removes (< and !) a password or its hash.
func (r *rules) changePassword(operator byte, text string) error {
	hash := sha256.Sum256([]byte(text))
	if operator == '#' || operator == '!' {
		decoded, err := hex.DecodeString(text)
		if err != nil || len(decoded) != len(hash) || text != strings.ToLower(text) {
			return refusal("The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters")
		}
		hash = passwordHash(decoded)
	}
	i := slices.Index(r.passwords, hash)
	switch add := operator == '>' || operator == '#'; {
	case add && i < 0:
		r.passwords, r.noPassword = append(r.passwords, hash), false
	case !add && i < 0:
		return refusal("The password you are trying to remove from the user does not exist")
	case !add:
		r.passwords = slices.Delete(r.passwords, i, i+1)
	}
	return nil
}

// withPasswords returns a copy of r that takes just these passwords, or any if there are none.
func (r *rules) withPasswords(hashes []passwordHash) *rules {
	c := *r
	c.noPassword, c.passwords = len(hashes) == 0, hashes
	return &c
}

func hashAll(passwords []string) []passwordHash {
	var hashes []passwordHash
	for _, password := range passwords {
		if hash := sha256.Sum256([]byte(password)); !slices.Contains(hashes, hash) {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

// Description is a user as ACL GETUSER shows it.
type Description struct {
	Flags     []string
	Passwords []string // SHA-256, in hexadecimal
	SelectorDescription
	Selectors []SelectorDescription
}

// SelectorDescription has a selector's rules of each kind, with spaces between.
type SelectorDescription struct{ Commands, Keys, Channels string }

func (r *rules) describe() Description {
	d := Description{Flags: []string{"off"}}
	if r.enabled {
		d.Flags[0] = "on"
	}
	if r.noPassword {
		d.Flags = append(d.Flags, "nopass")
	}
	if r.skipSanitize {
		d.Flags = append(d.Flags, "skip-sanitize-payload")
	} else {
		d.Flags = append(d.Flags, "sanitize-payload")
	}
	for _, hash := range r.passwords {
		d.Passwords = append(d.Passwords, hex.EncodeToString(hash[:]))
	}
	for _, s := range r.selectors {
		d.Selectors = append(d.Selectors, SelectorDescription{
			Commands: strings.Join(s.commandText, " "),
			Keys:     strings.Join(s.keyRules(), " "),
			Channels: strings.Join(s.channelRules(), " "),
		})
	}
	d.SelectorDescription, d.Selectors = d.Selectors[0], d.Selectors[1:]
	return d
}

// list returns rules that make an equal user from a new one.
func (r *rules) list() []string {
	d := r.describe()
	list := d.Flags
	for _, hash := range d.Passwords {
		list = append(list, "#"+hash)
	}
	list = append(list, r.selectors[0].rules()...)
	for _, s := range r.selectors[1:] {
		inner := s.rules()
		for i, rule := range inner {
			// Inside parentheses quotes are special, and a closing parenthesis would end them.
			if strings.ContainsAny(rule, `"'`) || strings.HasSuffix(rule, ")") {
				inner[i] = string(words.AppendQuoted(nil, []byte(rule)))
			}
		}
		list = append(list, "("+strings.Join(inner, " ")+")")
	}
	return list
}

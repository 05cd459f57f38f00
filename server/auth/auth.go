// Package auth keeps a server's users in step with its settings and its password files.
//
// A server never starts without the password that it was told to read, and a running
// one keeps its password when the file goes missing or empty.
package auth

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/config"
)

// Configure gives users what the settings say, now and after each change, and
// follows the password files until ctx ends.
func Configure(ctx context.Context, users *acl.Registry, store *config.Store, log *slog.Logger) error {
	s := store.Current()
	users.SetAllChannels(s.ACLPubSubDefault == config.AllChannels)
	users.RequirePassword(s.RequirePass)
	if s.MemberPassFile != "" && s.OperatorPassFile == "" {
		return errors.New("member-pass-file needs operator-pass-file")
	}
	setMember := func(password string, others ...string) {
		users.SetMember(password, others...)
		if err := store.Update(func(next *config.Settings) { next.MemberPasswords = append([]string{password}, others...) }); err != nil {
			log.Error("cannot log in to peers with the new password", "setting", "member-pass-file", "error", err)
		}
	}
	limitSentinel := func(s *config.Settings) {
		if s.Sentinel && s.MemberPassFile != "" {
			users.LimitToDiscovery(!s.SentinelRequireAuth)
		}
	}
	limitSentinel(s)
	for _, file := range []*passwordFile{
		{setting: "requirepass-file", path: s.Path(s.RequirePassFile), install: users.PinPasswords, log: log},
		{setting: "operator-pass-file", path: s.Path(s.OperatorPassFile), install: users.SetOperator, log: log},
		{setting: "member-pass-file", path: s.Path(s.MemberPassFile), install: setMember, log: log},
	} {
		if file.path == "" {
			continue
		}
		if _, err := file.refresh(0); err != nil {
			return err
		}
		go file.follow(ctx, store)
	}
	if err := loadUsers(users, s); err != nil {
		return err
	}

	store.Watch(func(old, next *config.Settings) error {
		if next.RequirePass != old.RequirePass && next.RequirePassFile != "" {
			return &config.SetError{Name: "requirepass", Err: errors.New("the password comes from requirepass-file")}
		}
		return nil
	})
	// These cannot fail, and undoing one would not bring back the passwords that ACL SETUSER gave.
	store.Notify(func(old, next *config.Settings) {
		users.SetAllChannels(next.ACLPubSubDefault == config.AllChannels)
		limitSentinel(next)
		if next.RequirePass != old.RequirePass {
			users.RequirePassword(next.RequirePass)
		}
	})
	return nil
}

func loadUsers(users *acl.Registry, s *config.Settings) error {
	if s.ACLFile != "" {
		return users.LoadFile(s.Path(s.ACLFile))
	}
	// CONFIG REWRITE repeats in redis.conf a user that an included file declares, and its line is the newer.
	file := func(where string) string { return where[:max(0, strings.LastIndexByte(where, ':'))] }
	var definitions []acl.Definition
	position := map[string]int{}
	for _, line := range s.Users {
		definition := acl.Definition{Words: line.Args, Where: line.Where}
		if i, ok := position[line.Args[0]]; ok && file(definitions[i].Where) != file(line.Where) {
			definitions[i] = definition
			continue
		}
		position[line.Args[0]] = len(definitions)
		definitions = append(definitions, definition)
	}
	return users.Replace(definitions)
}

// Rewrite is CONFIG REWRITE: it saves the settings, and the users unless they have a file of their own.
func Rewrite(users *acl.Registry, store *config.Store) error {
	return store.Rewrite(func() (lines []config.Directive) {
		if store.Current().ACLFile == "" {
			for _, definition := range users.Definitions() {
				lines = append(lines, config.Directive{Args: definition.Words})
			}
		}
		return lines
	})
}

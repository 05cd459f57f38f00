// Package access puts a server's settings, password files and access-file in force: who may log in,
// and how connections are secured.
//
// A server never listens before the access-file that it was told to read is in force, so it serves the
// right users with no operator. A running one keeps what it has when the file goes missing or is unreadable.
package access

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/auth"
	"redkite.dev/redkite/server/certs"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/command/aclcmd"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/network"
)

const (
	pollInterval = 500 * time.Millisecond
	// patience is how long a start waits for a file that is not there: the operator may write it just
	// after the pod was made.
	patience = 45 * time.Second
)

type follower struct {
	engine *command.Engine
	log    *slog.Logger
	path   string

	file   admin.Access
	expiry time.Time // of the next old password, or zero
	report atomic.Pointer[admin.AccessReport]

	census *census
}

// Start is called before the server listens, and goes on until ctx ends.
func Start(ctx context.Context, engine *command.Engine, clients *network.Clients, mux *admin.Mux, log *slog.Logger) (*certs.Source, error) {
	if err := auth.Configure(ctx, engine.Users, engine.Config, log); err != nil {
		return nil, err
	}
	certificates, err := certs.New(engine.Config, log)
	if err != nil {
		return nil, err
	}
	settings := engine.Config.Current()
	f := &follower{engine: engine, log: log, path: settings.Path(settings.AccessFile), census: newCensus(clients)}
	f.report.Store(&admin.AccessReport{})
	admin.DescribeAccess.Handle(mux, func(context.Context, admin.None) (admin.AccessReport, error) {
		report := *f.report.Load()
		report.SincePlain, report.SinceTLS = f.census.since()
		return report, nil
	})
	engine.Info.Add(info.Server, func(_ *keyspace.Tx, s *info.Section) {
		if expiry := certificates.Expiry(); !expiry.IsZero() {
			s.Int64("tls_certificate_expiry", expiry.Unix())
		}
	})
	engine.Info.Add(info.Stats, func(_ *keyspace.Tx, s *info.Section) {
		var logins int64
		for _, user := range engine.Users.Users() {
			logins += user.OldLogins()
		}
		s.Int64("old_password_logins", logins)
	})
	if f.path == "" {
		return certificates, nil
	}
	engine.Info.Add(info.Clients, f.census.report)
	for started := time.Now(); ; time.Sleep(pollInterval) {
		if err = f.refresh(); !errors.Is(err, fs.ErrNotExist) || time.Since(started) > patience {
			break
		}
	}
	if err != nil {
		return nil, fmt.Errorf("access-file: %w", err)
	}
	go f.follow(ctx)
	go f.census.run(ctx, engine)
	return certificates, nil
}

func (f *follower) follow(ctx context.Context) {
	auth.Poll(ctx, pollInterval, f.log.With("setting", "access-file"), "keeping the present users and certificate", func() error {
		err := f.refresh()
		if !f.expiry.IsZero() && !time.Now().Before(f.expiry) {
			f.grant()
		}
		return err
	})
}

func (f *follower) refresh() error {
	text, err := os.ReadFile(f.path)
	if err != nil {
		return err
	}
	digest := admin.Digest(text)
	if digest == f.report.Load().Digest {
		return nil
	}
	var file admin.Access
	if err := json.Unmarshal(text, &file); err != nil {
		return err
	}
	if err := f.engine.Config.Update(func(next *config.Settings) { next.GivenTLS = file.TLS }); err != nil {
		return err
	}
	f.file = file
	refused := f.grant()
	f.report.Store(&admin.AccessReport{Digest: digest, Refused: refused})
	f.log.Info("access-file is in force", "users", len(file.Users), "refused", len(refused), "tls-stage", file.TLS.Stage)
	return nil
}

// grant gives the users the passwords that work now.
func (f *follower) grant() (refused map[string]string) {
	f.expiry = time.Time{}
	grants := make([]acl.Grant, len(f.file.Users))
	for i, user := range f.file.Users {
		grants[i] = acl.Grant{Name: user.Name, Owner: user.Owner, Passwords: f.working(user.Passwords), Rules: user.Rules, Fallback: user.Fallback}
		if f.engine.Config.Current().Sentinel {
			// Rules name commands that a sentinel lacks, and it leaves users only discovery.
			grants[i].Rules = []string{"+@all", "&*"}
		}
	}
	ofDefault := f.working(f.file.Passwords)
	f.engine.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) {
		refused = f.engine.Users.SetGrants(ofDefault, grants)
		for _, s := range f.engine.Sessions() {
			if aclcmd.IsOutsider(s) {
				s.Kill(tx)
			}
		}
	})
	return refused
}

// working leaves out the passwords that have run out, and notes when the next one will.
func (f *follower) working(passwords []admin.Password) (hashes acl.Passwords) {
	for _, password := range passwords {
		hash, err := hex.DecodeString(password.SHA256)
		switch {
		case err != nil || len(hash) != sha256.Size:
			f.log.Warn("a password in access-file is no SHA-256, and opens nothing")
		case password.Until.IsZero():
			hashes.Current = append(hashes.Current, [sha256.Size]byte(hash))
		case time.Now().Before(password.Until):
			hashes.Old = append(hashes.Old, [sha256.Size]byte(hash))
			if f.expiry.IsZero() || password.Until.Before(f.expiry) {
				f.expiry = password.Until
			}
		}
	}
	return hashes
}

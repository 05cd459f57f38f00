// Package member is how the operator talks to a running server.
//
// Every call is bounded by a short timeout and keeps no connection, since a pod's address may
// belong to another pod a moment later. No error holds a password.
package member

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"redkite.dev/redkite/controllers/settings"
	"redkite.dev/redkite/server/admin"
)

const (
	account = "redkite-operator"
	timeout = 3 * time.Second
)

// Member is one server, as seen through the operator's account.
type Member struct {
	IP       string
	Port     int // for clients
	Password string
	TLS      *tls.Config // nil for plain text
}

// State is what a server says of itself.
type State struct {
	// Settings are as CONFIG GET shows them.
	Settings map[string]string
	// UsedMemory is what counts towards maxmemory.
	UsedMemory int64
	// Rewriting is true while the log is being rewritten.
	Rewriting bool
	// RewriteFailed is true if the last rewrite to end did not succeed.
	RewriteFailed bool
	// Databases is how many there are, and HighestDatabase the number of the last that holds keys, or 0.
	Databases, HighestDatabase int
	// SlotKeys is how many keys each slot has, if that was asked for and the server can tell.
	SlotKeys map[int]int64
	// LogFailing is true while the log cannot be written.
	LogFailing bool
	// TakesPassword is true if the application's password was accepted.
	TakesPassword bool
}

// Refusal is a server's answer that it will not do as asked.
type Refusal struct{ error }

func (m Member) address(port int) string { return net.JoinHostPort(m.IP, strconv.Itoa(port)) }

func (m Member) connect(patience time.Duration) *redis.Client {
	return redis.NewClient(&redis.Options{
		Addr: m.address(m.Port), Username: account, Password: m.Password, TLSConfig: m.TLS,
		DialTimeout: timeout, ReadTimeout: patience, DialerRetries: 1, MaxRetries: -1, PoolSize: 1, DisableIdentity: true,
		ContextTimeoutEnabled: true, ReadBufferSize: 4096, WriteBufferSize: 4096,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	})
}

// Observe reads the server's state, and tries the application's password on it.
// Settings that CONFIG GET shows only when asked for by name must be among names.
func (m Member) Observe(ctx context.Context, names []string, applicationPassword string) (*State, error) {
	client := m.connect(timeout)
	defer client.Close()

	args := []any{"CONFIG", "GET", "*"}
	for _, name := range names {
		args = append(args, name)
	}
	config := redis.NewMapStringStringCmd(ctx, args...)
	if err := client.Process(ctx, config); err != nil {
		return nil, err
	}
	info := client.InfoMap(ctx, "memory", "persistence", "keyspace")
	if err := info.Err(); err != nil {
		return nil, err
	}
	used, err := strconv.ParseInt(info.Item("Memory", "used_memory"), 10, 64)
	if err != nil {
		return nil, fmt.Errorf("used_memory: %w", err)
	}
	databases, err := strconv.Atoi(config.Val()["databases"])
	if err != nil {
		return nil, fmt.Errorf("databases: %w", err)
	}
	highest := 0
	for name := range info.Val()["Keyspace"] {
		if number, err := strconv.Atoi(strings.TrimPrefix(name, "db")); err == nil {
			highest = max(highest, number)
		}
	}
	// Last, since it leaves the connection with the application's rights.
	err = client.Do(ctx, "AUTH", "default", applicationPassword).Err()
	if _, refused := errors.AsType[redis.Error](err); err != nil && !refused {
		return nil, err
	}
	return &State{
		Settings:      config.Val(),
		UsedMemory:    used,
		Rewriting:     info.Item("Persistence", "aof_rewrite_in_progress") == "1" || info.Item("Persistence", "aof_rewrite_scheduled") == "1",
		LogFailing:    info.Item("Persistence", "aof_last_write_status") == "err",
		TakesPassword: err == nil,
		RewriteFailed: info.Item("Persistence", "aof_last_bgrewrite_status") == "err",

		Databases:       databases,
		HighestDatabase: highest,
	}, nil
}

// SlotKeys counts the keys in each of the server's slots. It returns none from a server that refuses.
func (m Member) SlotKeys(ctx context.Context) (map[int]int64, error) {
	client := m.connect(timeout)
	defer client.Close()
	rows, err := client.Do(ctx, "CLUSTER", "SLOT-STATS", "ORDERBY", "key-count").Slice()
	if _, refused := errors.AsType[redis.Error](err); refused {
		return nil, nil
	}
	counts := map[int]int64{}
	for _, row := range rows {
		if pair, _ := row.([]any); len(pair) == 2 {
			slot, _ := pair[0].(int64)
			stats, _ := pair[1].(map[any]any)
			counts[int(slot)], _ = stats["key-count"].(int64)
		}
	}
	return counts, err
}

// Configure changes live settings, all or none.
func (m Member) Configure(ctx context.Context, changes settings.Settings) error {
	args := []any{"CONFIG", "SET"}
	for _, setting := range changes {
		args = append(args, setting.Name, setting.Value)
	}
	return m.order(ctx, args...)
}

// RewriteLog starts a rewrite of the log.
func (m Member) RewriteLog(ctx context.Context) error { return m.order(ctx, "BGREWRITEAOF") }

func (m Member) order(ctx context.Context, args ...any) error {
	client := m.connect(timeout)
	defer client.Close()
	err := client.Do(ctx, args...).Err()
	if _, refused := errors.AsType[redis.Error](err); refused {
		return Refusal{err}
	}
	return err
}

// Do makes a Member an admin.Conn. It waits until the context's deadline, or with none for a few seconds.
func (m Member) Do(ctx context.Context, args ...string) ([]byte, error) {
	patience := timeout
	if deadline, set := ctx.Deadline(); set {
		patience = max(time.Until(deadline), time.Millisecond)
	}
	client := m.connect(patience)
	defer client.Close()
	defer context.AfterFunc(ctx, func() { _ = client.Close() })() // which ends a read at once

	words := make([]any, len(args))
	for i, arg := range args {
		words[i] = arg
	}
	reply, err := client.Do(ctx, words...).Text()
	if _, answered := errors.AsType[redis.Error](err); answered {
		return nil, admin.ParseError(err.Error())
	}
	if err != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("%s gave no answer in time", m.address(m.Port))
	}
	return []byte(reply), err
}

// Readiness returns nil if the server is ready, and otherwise its own words for why not.
func (m Member) Readiness(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+m.address(settings.HTTPPort)+"/readyz", nil)
	if err != nil {
		return err
	}
	// Not the default transport, which would go through the proxy that the environment names.
	client := http.Client{Timeout: timeout, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	cause, err := io.ReadAll(io.LimitReader(response.Body, 512))
	if err != nil || response.StatusCode == http.StatusOK {
		return err
	}
	return errors.New(strings.TrimSpace(string(cause)))
}

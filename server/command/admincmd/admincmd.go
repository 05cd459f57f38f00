// Package admincmd is REDKITE, the command that carries the calls of package admin.
package admincmd

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
)

// Family returns REDKITE.
func Family(mux *admin.Mux) command.Family {
	return command.Family{Group: "server", Specs: []command.Spec{{
		Name: admin.Command, Arity: 3, Run: func(c *command.Call) error { return call(c, mux) },
		// Requests hold secrets, so no log sees them.
		Flags: command.Admin | command.NoScript | command.NoMulti | command.Loading | command.Stale | command.AllowBusy |
			command.SkipMonitor | command.SkipSlowlog,
		Syntax: "operation json", Summary: "Carries an order of the operator's.",
	}}}
}

func call(c *command.Call, mux *admin.Mux) error {
	op, request := strings.ToLower(string(c.Args[1])), bytes.Clone(c.Args[2])
	return c.Await(0, func(ctx context.Context, reply *resp.Writer) error {
		answer, err := mux.Serve(ctx, op, request)
		if err == nil {
			reply.Bulk(answer)
			return nil
		}
		code := admin.Refused
		if refusal, ok := errors.AsType[*admin.Error](err); ok {
			code = refusal.Code
		}
		return resp.Error(string(code) + " " + err.Error())
	})
}

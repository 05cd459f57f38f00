package command

import (
	"bytes"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/resp"
)

// Authorize checks a request that the call's script makes against the client's user, and logs a denial.
func (c *Call) Authorize(spec *Spec, args [][]byte) *acl.Denial {
	return c.batch.authorize(spec, args, FromScript)
}

// Refusal returns why the server refuses a command with these flags for now, or nil.
func (c *Call) Refusal(flags Flag) error {
	if r := c.Engine().restrictions.Load(); r != nil && c.Session.Role != Primary {
		return r.refuse(flags, flags)
	}
	return nil
}

// Reject counts a request of the call's script that was not run. spec may be nil.
func (c *Call) Reject(spec *Spec) {
	if spec != nil {
		c.Engine().counter(c.Tx, spec).Rejected++
	}
}

// Invoke runs a command for the call's script, with no check, and returns the handler's error, which is
// not written to reply or counted in Engine.Errors. The call has to be exclusive. SELECT changes
// Session.DB, which the script's runner puts back with Select.
func (c *Call) Invoke(spec *Spec, args [][]byte, reply *resp.Writer) error {
	b := c.batch
	if spec.firstKeys == (Range{1, 1, 1}) && len(c.keys) > 0 && bytes.Equal(args[1], c.keys[0].Name) {
		// Most of a script's commands are on its first key, which is located already.
		b.nestedKeys = append(b.nestedKeys[:0], c.keys[0])
		b.nestedKeys[0].Arg = 1
	} else {
		b.nestedKeys = spec.locate(args, b.nestedKeys[:0], &b.keyArgs)
	}
	c.Tx.Observe(b.nestedKeys)
	nested := &b.calls[FromScript]
	*nested = Call{Args: args, Reply: reply, Tx: c.Tx, Session: c.Session, Spec: spec, keys: b.nestedKeys, origin: FromScript, batch: b}
	return b.invoke(nested, 0)
}

// Announce shows the call to the taps now, for a SkipMonitor command whose nested commands follow it.
func (c *Call) Announce() {
	if taps := c.Engine().taps.Load(); taps != nil {
		for _, tap := range *taps {
			if announcer, ok := tap.(interface{ Starting(*Call) }); ok {
				announcer.Starting(c)
			}
		}
	}
}

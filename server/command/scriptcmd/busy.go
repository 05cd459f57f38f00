package scriptcmd

import (
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
)

const (
	errBusyScript   resp.Error = "BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE."
	errBusyFunction resp.Error = "BUSY Redis is busy running a script. You can only call FUNCTION KILL or SHUTDOWN NOSAVE."
	errKilled       resp.Error = "ERR Script killed by user with SCRIPT KILL..."
	errUnkillable   resp.Error = "UNKILLABLE Sorry the script already executed write commands against the dataset. " +
		"You can either wait the script termination or kill the server in a hard way using the SHUTDOWN NOSAVE command."
)

// A busy script is killable until it is killed or writes, whichever comes first.
const (
	killable int32 = iota
	killed
	unkillable
)

// busyRun is what other clients may see of a script that is past busy-reply-threshold.
type busyRun struct {
	name    string
	command []string
	started time.Time
	reply   resp.Error // to other clients, which tells a script from a function
	fate    atomic.Int32
	end     func()
}

// Poll lets other clients in once the script has run for long, and ends it if one has killed it.
func (r *run) Poll(running time.Duration) error {
	if r.busy == nil {
		if threshold := r.call.Tx.Settings.BusyReplyThreshold; threshold > 0 && running >= threshold {
			r.becomeBusy(running)
		}
	} else if r.busy.fate.Load() == killed {
		return errKilled
	}
	return nil
}

func (r *run) becomeBusy(running time.Duration) {
	c := r.call
	r.busy = &busyRun{name: r.name, started: time.Now().Add(-running), reply: r.busyError}
	for _, arg := range c.Args {
		r.busy.command = append(r.busy.command, string(arg))
	}
	// What ran once already has to run to its end again.
	if r.wrote || c.Tx.Replaying() {
		r.busy.fate.Store(unkillable)
	}
	r.owner.busy.Store(r.busy)
	r.owner.log.Warn("a slow script is still running; other clients get BUSY", "script", r.name, "running", running)
	r.busy.end = c.SetBusy(r.busyError)
}

// killer returns SCRIPT KILL or FUNCTION KILL, which ends only the sort of script that gives that reply.
func (s *Scripting) killer(reply resp.Error) command.Handler {
	return func(c *command.Call) error {
		switch busy := s.busy.Load(); {
		case busy == nil:
			return resp.Error("NOTBUSY No scripts in execution right now.")
		case busy.fate.Load() != unkillable && busy.reply != reply:
			return busy.reply
		case !busy.fate.CompareAndSwap(killable, killed) && busy.fate.Load() == unkillable:
			return errUnkillable
		}
		c.Reply.OK()
		return nil
	}
}

package scriptcmd

import (
	"cmp"
	"errors"
	"slices"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/script"
)

// run is one script's way to the server.
type run struct {
	owner     *Scripting
	call      *command.Call
	request   script.Request
	name      string
	flags     script.Flags
	db        int
	wrote     bool
	slot      int // in a cluster, of the keys so far, or -1
	slots     []int
	busyError resp.Error
	busy      *busyRun
}

// start refuses a script that its flags rule out for now. Dispatch has judged those flags too, but the
// script may have been replaced, or queued, since.
func (s *Scripting) start(c *command.Call, name string, flags script.Flags, keys int, busyError resp.Error) (*script.Request, error) {
	if err := admit(c, flags); err != nil {
		return nil, err
	}
	if c.Spec.Flags&command.ReadOnly != 0 {
		flags |= script.NoWrites
	}
	r := &s.run
	r.owner, r.call, r.name, r.flags, r.db, r.wrote, r.slot, r.busyError = s, c, name, flags, c.Session.DB, false, -1, busyError
	if keys > 0 {
		r.slot = c.Keys()[0].Slot()
	}
	r.request = script.Request{
		Host: r, Keys: c.Args[3 : 3+keys], Args: c.Args[3+keys:], Out: c.Reply, MemoryLimit: memoryLimit(c.Tx.Settings),
	}
	return &r.request, nil
}

func admit(c *command.Call, flags script.Flags) error {
	if flags&script.Undeclared != 0 {
		return c.Refusal(command.Loading)
	}
	if flags&script.NoCluster != 0 && c.OneSlot() {
		return resp.Error("ERR Can not run script on cluster, 'no-cluster' flag is set.")
	}
	needs := commandFlags(command.Loading|command.Stale, flags)
	if err := c.Refusal(needs); err != nil {
		return err
	}
	if needs&command.Write != 0 && c.Spec.Flags&command.ReadOnly != 0 {
		return resp.Error("ERR Can not execute a script with write flag using *_ro command.")
	}
	if needs&command.DenyOOM != 0 && c.OutOfMemory() {
		return resp.Error("OOM allow-oom flag is not set on the script, can not run it when used memory > 'maxmemory'")
	}
	return nil
}

func (s *Scripting) finish(err error) error {
	r := &s.run
	c := r.call
	if r.busy != nil {
		r.busy.end()
		s.busy.Store(nil)
	}
	c.Select(r.db)
	r.call, r.busy, r.request = nil, nil, script.Request{}
	return err
}

// Call is redis.call.
func (r *run) Call(args [][]byte, out *resp.Writer) error {
	c := r.call
	spec, err := c.Engine().Table.Resolve(args)
	switch {
	case spec == nil:
		err = resp.Error("ERR Unknown Redis command called from script")
	case err != nil:
		err = resp.Error("ERR Wrong number of args calling Redis command from script")
	default:
		err = r.admit(spec, args)
	}
	if err != nil {
		c.Reject(spec)
	} else if err = c.Invoke(spec, args, out); err == nil {
		return nil
	}
	c.Engine().Errors.Add(resp.AsError(err).Code())
	return err
}

func (r *run) admit(spec *command.Spec, args [][]byte) error {
	c := r.call
	if spec.Flags&command.NoScript != 0 {
		return resp.Error("ERR This Redis command is not allowed from script")
	}
	if r.flags&script.AllowStale != 0 && c.Refusal(spec.Flags&command.Stale|command.Loading) != nil {
		return resp.Error("ERR Can not execute the command on a stale replica")
	}
	if denial := c.Authorize(spec, args); denial != nil {
		return resp.Error("ERR ACL failure in script: " + denial.Error())
	}
	if r.flags&script.NoWrites != 0 && spec.Flags&(command.Write|command.MayReplicate) != 0 {
		return resp.Error("ERR Write commands are not allowed from read-only scripts.")
	}
	if c.Clustered() {
		if err := r.checkSlots(spec, args); err != nil {
			return cmp.Or(c.Refusal(spec.Flags&command.Write|command.Stale|command.Loading), err) // on a replica, READONLY comes first
		}
	}
	// Once a script has written it is let finish, since it cannot be undone.
	if r.wrote || spec.Flags&(command.Write|command.DenyOOM) == 0 {
		return nil
	}
	return r.admitFirstWrite(spec.Flags)
}

func (r *run) admitFirstWrite(flags command.Flag) error {
	c := r.call
	if err := c.Refusal(flags&command.Write | command.Stale | command.Loading); err != nil {
		return err
	}
	if flags&command.DenyOOM != 0 && r.flags&script.AllowOOM == 0 && c.OutOfMemory() {
		return command.ErrOOM
	}
	if flags&command.Write != 0 {
		if r.busy != nil && !r.busy.fate.CompareAndSwap(killable, unkillable) {
			return errKilled
		}
		r.wrote = true
	}
	return nil
}

// checkSlots keeps each command to one hash slot that is served here, and a script with a shebang to one in all.
func (r *run) checkSlots(spec *command.Spec, args [][]byte) (err error) {
	if r.slots, err = r.call.ScriptSlots(spec, args, r.slots[:0]); len(r.slots) == 0 {
		return nil
	}
	slot, oneSlot := r.slots[0], r.call.OneSlot()
	switch {
	case errors.Is(err, command.ErrSlotUnserved):
		return resp.Error("ERR Script attempted to access a slot not served")
	case oneSlot && slices.ContainsFunc(r.slots, func(other int) bool { return other != slot }):
		return resp.Errorf("ERR Command '%s' in script attempted to access keys that don't hash to the same slot", spec.Name)
	case errors.Is(err, command.ErrClusterDown):
		return resp.Error("ERR Script attempted to execute a command while the cluster is down")
	case errors.Is(err, command.ErrOnlyReads):
		return resp.Error("ERR Script attempted to execute a write command while the cluster is down and readonly")
	case err != nil:
		return resp.Error("ERR Script attempted to access a non local key in a cluster node")
	case oneSlot && r.slot >= 0 && r.slot != slot && r.flags&(script.Undeclared|script.AllowCrossSlotKeys) == 0:
		return resp.Error("ERR Script attempted to access keys that do not hash to the same slot")
	}
	r.slot = slot
	return nil
}

// Permits is redis.acl_check_cmd.
func (r *run) Permits(args [][]byte) (bool, error) {
	spec, err := r.call.Engine().Table.Resolve(args)
	if spec == nil {
		return false, resp.Error("ERR Invalid command passed to redis.acl_check_cmd()")
	}
	if err != nil {
		return false, resp.Error("ERR Wrong number of args for redis.acl_check_cmd()")
	}
	return r.call.Session.User.Check(spec.Request(args)) == nil, nil
}

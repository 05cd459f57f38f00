// Package persistcmd is the commands that save the data, wait for the disk, and carry single values.
package persistcmd

import (
	"context"
	"math"
	"time"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/persist"
	"redkite.dev/redkite/server/replication"
	"redkite.dev/redkite/server/resp"
)

type handlers struct {
	store *persist.Store
	node  *replication.Node
}

// Families returns the commands.
func Families(store *persist.Store, node *replication.Node) []command.Family {
	const saving = command.Admin | command.NoScript | command.NoAsyncLoading
	h := handlers{store, node}
	return []command.Family{
		{Group: "server", Specs: []command.Spec{
			{Name: "save", Arity: 1, Flags: saving | command.NoMulti, Run: h.save,
				Summary: "Saves a snapshot and waits for it, while other clients are served."},
			{Name: "bgsave", Arity: -1, Flags: saving | command.Exclusive, Run: h.bgsave,
				Syntax: "[SCHEDULE]", Summary: "Starts to save a snapshot."},
			{Name: "bgrewriteaof", Arity: 1, Flags: saving, Run: h.bgrewriteaof,
				Summary: "Starts to replace the log with a snapshot and the writes after it."},
			{Name: "lastsave", Arity: 1, Flags: command.Loading | command.Stale | command.Fast, ACL: acl.Admin | acl.Dangerous,
				Tips: "nondeterministic_output", Run: h.lastsave, Summary: "Returns the Unix time of the last snapshot."},
			restoreSpec("restore-asking", command.Asking, "Is RESTORE for a slot that is being imported."),
		}},
		{Group: "generic", Specs: []command.Spec{
			{Name: "waitaof", Arity: 4, Flags: command.Blocking, ACL: acl.Connection, Run: h.waitaof,
				Tips:   "request_policy:all_shards response_policy:agg_min",
				Syntax: "numlocal numreplicas timeout", Summary: "Waits until the client's writes are synced to disk."},
			{Name: "dump", Arity: 2, Flags: command.ReadOnly, ACL: acl.Keyspace, Keys: command.Key(1, command.RO|command.Access),
				Tips: "nondeterministic_output", Run: dump, Syntax: "key", Summary: "Returns a key's value in the form that RESTORE takes."},
			restoreSpec("restore", 0, "Makes a key from what DUMP returned."),
		}},
	}
}

func (h handlers) save(c *command.Call) (err error) {
	if c.Unlocked(func() { err = h.store.Save(context.Background()) }); err == nil {
		c.Reply.OK()
	}
	return err
}

func (h handlers) bgsave(c *command.Call) error {
	schedule := len(c.Args) == 2 && c.Is(1, "SCHEDULE")
	if len(c.Args) > 1 && !schedule {
		return command.ErrSyntax
	}
	tx, inTransaction := c.Tx, c.Origin() != command.FromClient
	if inTransaction {
		tx = nil // the snapshot must not hold half of it
	}
	waits, err := h.store.StartSave(tx, schedule || inTransaction)
	return announce(c, "Background saving", waits, err)
}

func (h handlers) bgrewriteaof(c *command.Call) error {
	waits, err := h.store.StartRewrite()
	return announce(c, "Background append only file rewriting", waits, err)
}

func announce(c *command.Call, job string, waits bool, err error) error {
	switch {
	case err != nil:
	case waits || c.Origin() != command.FromClient:
		c.Reply.Status(job + " scheduled")
	default:
		c.Reply.Status(job + " started")
	}
	return err
}

func (h handlers) lastsave(c *command.Call) error {
	c.Reply.Int64(h.store.LastSave().Unix())
	return nil
}

const errNoLog resp.Error = "ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled."

func (h handlers) waitaof(c *command.Call) error {
	if _, err := c.Int(1); err != nil {
		return err
	}
	local, err := c.IntIn(1, 0, 1, "ERR value is out of range, value must between 0 and 1")
	if err != nil {
		return err
	}
	replicas, err := c.IntIn(2, 0, math.MaxInt64, command.ErrNotPositive)
	if err != nil {
		return err
	}
	timeout, err := c.TimeoutMillis(3)
	if err != nil {
		return err
	}
	if c.Tx.Following() {
		return resp.Error("ERR WAITAOF cannot be used with replica instances. Please also note that writes to replicas are just local and are not propagated.")
	}
	if local == 1 && !c.Tx.Settings.AppendOnly {
		return errNoLog
	}
	s, settings := c.Session, c.Engine().Config
	synced, _ := h.synced(s.LastWrite)
	if progress := h.node.Progress(s.LastWrite); !c.MayBlock() || !c.WroteInBatch() && (synced || local == 0) && int64(progress.Synced) >= replicas {
		replyCounts(c.Reply, synced, progress)
		return nil
	}
	// LastWrite is read later, once it counts the writes that came in one batch with this command.
	return c.Await(timeout, func(ctx context.Context, reply *resp.Writer) error {
		logMayChange := time.NewTicker(50 * time.Millisecond)
		defer logMayChange.Stop()
		for {
			synced, changed := h.synced(s.LastWrite)
			if local == 1 && !settings.Current().AppendOnly {
				return errNoLog
			}
			progress := h.node.Progress(s.LastWrite)
			enough := int64(progress.Synced) >= replicas
			if ctx.Err() != nil || (synced || local == 0) && enough {
				replyCounts(reply, synced, progress)
				return nil
			}
			if !enough {
				h.node.Hurry(s.LastWrite)
			}
			select {
			case <-progress.Changed:
			case <-changed:
			case <-logMayChange.C:
			case <-ctx.Done():
			}
		}
	})
}

func (h handlers) synced(offset int64) (synced bool, changed <-chan struct{}) {
	log := h.store.Log()
	if log == nil {
		return false, nil
	}
	durable, changed := log.Durable()
	return durable >= offset, changed
}

func replyCounts(reply *resp.Writer, synced bool, replicas replication.Progress) {
	reply.Array(2)
	reply.Flag(synced)
	reply.Int(replicas.Synced)
}

package persist

import (
	"errors"
	"fmt"
	"math"
	"runtime"

	"golang.org/x/sync/errgroup"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/pace"
	"redkite.dev/redkite/server/resp"
)

// A replayer runs the commands of one file on every core. Each core gets those of its own partitions,
// in order. No client reads until the load is over, so a transaction's commands may run apart.
type replayer struct {
	keyspace *keyspace.Keyspace
	table    *command.Table
	sessions []*command.Session
	shares   [][]byte
	args     [][]byte
	keys     []command.KeyArg
}

func newReplayer(engine *command.Engine) *replayer {
	r := &replayer{keyspace: engine.Keyspace, table: engine.Table, shares: make([][]byte, runtime.GOMAXPROCS(0))}
	for range r.shares {
		r.sessions = append(r.sessions, engine.NewReplaySession(nil))
	}
	return r
}

func (r *replayer) close() {
	for _, s := range r.sessions {
		s.Close()
	}
}

// selected returns the database that the commands so far leave selected.
func (r *replayer) selected() int { return r.sessions[0].DB }

// run takes whole transactions.
func (r *replayer) run(commands []byte) error {
	defer pace.Yield()
	if len(r.sessions) == 1 || !r.share(commands) {
		err := r.replay(r.sessions[0], commands)
		for _, s := range r.sessions[1:] {
			s.DB = r.sessions[0].DB
		}
		return err
	}
	var others errgroup.Group
	for i := 1; i < len(r.sessions); i++ {
		others.Go(func() error { return r.replay(r.sessions[i], r.shares[i]) })
	}
	if err := r.replay(r.sessions[0], r.shares[0]); err != nil {
		_ = others.Wait() // one cause is enough
		return err
	}
	return others.Wait()
}

func (r *replayer) replay(s *command.Session, commands []byte) error {
	consumed, err := s.Replay(commands)
	// A base with a writable replica's own writes may not suit its primary's commands, if later ones undid them.
	for err != nil && consumed > 0 && r.keyspace.Strayed() {
		commands = commands[consumed:]
		consumed, err = s.Replay(commands)
	}
	if err == nil && consumed < len(commands) {
		err = errors.New("it is incomplete")
	}
	if err != nil {
		return fmt.Errorf("cannot replay a command: %w", err)
	}
	return nil
}

// share deals commands out to the cores, or returns false if one of them needs more than one core's keys.
func (r *replayer) share(commands []byte) bool {
	const notWorthACopy = 1 << 20
	for i := range r.shares {
		r.shares[i] = r.shares[i][:0]
	}
	parser := resp.Parser{MaxBulk: math.MaxUint32}
	for len(commands) > 0 {
		args, size, _ := parser.Next(commands, r.args[:0]) // a session will meet the same error
		if size == 0 || size > notWorthACopy || len(args) == 0 {
			return false
		}
		r.args = args
		switch core := r.coreFor(args); {
		case core >= 0:
			r.shares[core] = append(r.shares[core], commands[:size]...)
		case command.Is(args[0], "SELECT"):
			for i := range r.shares {
				r.shares[i] = append(r.shares[i], commands[:size]...)
			}
		case !command.Is(args[0], "MULTI") && !command.Is(args[0], "EXEC"):
			return false
		}
		commands = commands[size:]
	}
	return true
}

// coreFor returns the core that has all the keys that a command can touch, or -1.
func (r *replayer) coreFor(args [][]byte) int {
	spec, err := r.table.ResolveOriginal(args)
	if err != nil || spec.Flags&(command.Exclusive|command.Roaming) != 0 || spec.FlagsFor != nil {
		return -1
	}
	core := -1
	r.keys = spec.KeyArgs(args, r.keys[:0])
	for _, k := range r.keys {
		owner := int(keyspace.Slot(args[k.Index])%keyspace.Partitions) * len(r.shares) / keyspace.Partitions
		if core >= 0 && owner != core {
			return -1
		}
		core = owner
	}
	return core
}

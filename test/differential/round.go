package differential

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

const (
	roundCommands  = 600
	keyspaceStride = 150
	shrinkBudget   = 10 * time.Second
)

// A step is a command for both servers, or an action of the harness.
type step struct {
	args   []string
	rules  []Rule
	action action
}

type action string

const (
	checkKeyspace action = "compare the keyspaces"
	rewriteAOF    action = "rewrite the subject's AOF"
	restart       action = "restart the subject and compare the keyspaces"
)

func (s step) String() string {
	if s.action != "" {
		return "# " + string(s.action)
	}
	return client.Join(s.args)
}

// round is a run of steps that starts from empty servers.
type round struct {
	resp3     bool
	encodings bool
	observed  bool
	prelude   [][]string
	steps     []step
}

// round derives everything from the seed. Of four seeds in a row, two use each protocol, and two restart from a
// snapshot with a short journal after it where the others restart from the journal alone, and two have an observer.
func (m *Mix) round(seed uint64) round {
	r := round{resp3: seed%2 == 0, encodings: !m.Valkey, observed: m.observable && seed%4%3 != 0, prelude: m.prelude}
	rng := rand.New(rand.NewPCG(seed, 0))
	for i := 1; i <= roundCommands; i++ {
		if s := m.draw(rng); !r.observed || !toldDifferently.MatchString(client.Join(s.args)) {
			r.steps = append(r.steps, s)
		}
		if i%keyspaceStride == 0 {
			r.steps = append(r.steps, step{action: checkKeyspace})
		}
		if i == roundCommands-30 && seed%4 >= 2 {
			r.steps = append(r.steps, step{action: rewriteAOF})
		}
	}
	r.steps = append(r.steps, step{action: restart})
	return r
}

// Failure is a round that went wrong, cut down to the steps that matter.
type Failure struct {
	Seed  uint64
	Cause error
	round round
}

func (f *Failure) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "seed %d: %v\nto reproduce, on an empty server:\n", f.Seed, f.Cause)
	if f.round.resp3 {
		text.WriteString("  HELLO 3\n")
	}
	steps := f.round.steps
	if hidden := len(steps) - 20; hidden > 0 {
		fmt.Fprintf(&text, "  # %d earlier steps\n", hidden)
		steps = steps[hidden:]
	}
	for _, s := range steps {
		fmt.Fprintf(&text, "  %.400s\n", s)
	}
	return text.String()
}

func (f *Failure) Unwrap() error { return f.Cause }

// Play runs the round of a seed, and returns nil or a *Failure.
func (p *Pair) Play(mix *Mix, seed uint64) error {
	r := mix.round(seed)
	ran, cause := p.play(r)
	if cause == nil {
		return nil
	}
	r.steps = r.steps[:ran]
	failure := &Failure{Seed: seed, Cause: cause, round: r}
	p.shrink(failure)
	return failure
}

// play returns how many steps it began, and why it stopped early.
func (p *Pair) play(r round) (int, error) {
	conn, err := p.dial(r.resp3)
	if err != nil {
		// The subject crashed in an earlier round, which has reported it.
		p.servers[subject].Kill()
		if err := p.servers[subject].Start(); err != nil {
			return 0, err
		}
		if conn, err = p.dial(r.resp3); err != nil {
			return 0, err
		}
	}
	defer conn.close()
	for _, args := range append([][]string{{"FLUSHALL"}}, r.prelude...) {
		// The servers may differ in what there is to reset.
		if e := conn.exchange(args...); errors.Join(e.Got.Err(), e.Want.Err()) != nil {
			return 0, &Difference{args, e.Got, e.Want}
		}
	}
	var watcher *observer
	if r.observed {
		if watcher, err = p.observe(); err != nil {
			return 0, err
		}
		defer watcher.close()
	}
	p.slowest = 0
	for i, s := range r.steps {
		switch s.action {
		case checkKeyspace:
			err = p.compareKeyspace(r.encodings)
		case rewriteAOF:
			err = rewrite(p.servers[subject])
		case restart:
			// Loading chooses encodings afresh.
			if err = p.servers[subject].Restart(); err == nil {
				err = p.compareKeyspace(false)
			}
		default:
			if _, err = conn.compare(s.rules, s.args...); err == nil && r.observed {
				err = watcher.compare(s)
			}
		}
		if err != nil {
			return i + 1, err
		}
	}
	return len(r.steps), nil
}

// rewrite has a connection of its own, since the round's may be in a transaction.
func rewrite(server *servers.Process) error {
	conn, err := server.Dial()
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.Call("BGREWRITEAOF"); err != nil {
		return fmt.Errorf("BGREWRITEAOF: %w", err)
	}
	timeout := servers.Until("the rewrite ends", func() bool {
		var info map[string]string
		info, err = conn.Info("persistence")
		return err != nil || info["aof_rewrite_in_progress"] == "0" && info["aof_rewrite_scheduled"] != "1"
	})
	return errors.Join(err, timeout)
}

// shrink drops steps for as long as the last one still fails and time remains.
func (p *Pair) shrink(f *Failure) {
	difference, ok := errors.AsType[*Difference](f.Cause)
	if !ok || len(f.round.steps) == 0 {
		return
	}
	deadline := time.Now().Add(shrinkBudget)
	try := func(keep func(i int, s step) bool) bool {
		shorter, last := f.round, len(f.round.steps)-1
		shorter.steps = nil
		for i, s := range f.round.steps {
			if i == last || keep(i, s) {
				shorter.steps = append(shorter.steps, s)
			}
		}
		ran, cause := p.play(shorter)
		if ran < len(shorter.steps) || !errors.As(cause, new(*Difference)) {
			return false
		}
		f.round, f.Cause = shorter, cause
		return true
	}
	named := difference.Args[1:min(3, len(difference.Args))]
	_ = try(func(int, step) bool { return false }) ||
		try(func(_ int, s step) bool {
			return s.action == rewriteAOF || slices.ContainsFunc(s.args, func(arg string) bool { return slices.Contains(named, arg) })
		}) ||
		try(func(_ int, s step) bool { return s.action != checkKeyspace })
	for size := (len(f.round.steps) + 1) / 2; size > 0; size /= 2 {
		for from := 0; from < len(f.round.steps)-1 && time.Now().Before(deadline); {
			if !try(func(i int, _ step) bool { return i < from || i >= from+size }) {
				from += size
			}
		}
	}
}

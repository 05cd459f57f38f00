package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/client/shell"
	"redkite.dev/redkite/plugin/picture"
	"redkite.dev/redkite/server/admin"
)

const (
	pollEvery = 500 * time.Millisecond
	barWidth  = 20
)

// patience is how long a command follows the work that it has begun.
type patience struct {
	wait    bool
	timeout time.Duration
}

func declareTimeout(command *cobra.Command, timeout time.Duration) *patience {
	p := &patience{wait: true}
	command.Flags().DurationVar(&p.timeout, "timeout", timeout, "How long to wait for the end; 0 is for ever")
	return p
}

// declareWait is for work that the operator sees through.
func declareWait(command *cobra.Command) *patience {
	p := declareTimeout(command, 0)
	command.Flags().BoolVar(&p.wait, "wait", true, "Follow the work to its end; --wait=false only begins it")
	return p
}

// A step is how far some work is.
type step struct {
	over bool
	// stage is what happens now. Off a terminal, each is printed once.
	stage string
	// unbegun is true while nothing has been done, so that nothing goes on if the waiting ends.
	unbegun bool
	// detail changes often, and is shown only on a terminal, as is the bar for done of total.
	detail      string
	done, total int64
}

func (s step) line(elapsed time.Duration, width int) string {
	line := fmt.Sprintf("%v %s", elapsed.Round(time.Second), s.stage)
	if s.detail != "" {
		line += " (" + s.detail + ")"
	}
	if s.total > 0 {
		line = fmt.Sprintf("%s %3d%% %s", picture.Bar(s.done, s.total, barWidth), min(s.done*100/s.total, 100), line)
	}
	// A line that wraps cannot be written over.
	return fmt.Sprintf("%.*s", max(width-1, barWidth), picture.Plain(line))
}

// passing reports whether an error may go by itself, as while an API server restarts.
func passing(err error) bool {
	_, network := errors.AsType[net.Error](err)
	return network || admin.TryAgain.Is(err) || apierrors.IsConflict(err) || apierrors.IsInternalError(err) || apierrors.IsServerTimeout(err) ||
		apierrors.IsTimeout(err) || apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err)
}

// follow shows some work until it is over or has failed. An interrupt ends only the waiting.
func (p *program) follow(ctx context.Context, limit *patience, poll func(context.Context) (step, error)) error {
	if !limit.wait {
		return nil
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	if limit.timeout > 0 {
		ctx, stop = context.WithTimeoutCause(ctx, limit.timeout, fmt.Errorf("%v have passed", limit.timeout))
		defer stop()
	}
	defer p.con.Progress("")
	var last step
	for began := time.Now(); ; {
		now, err := poll(ctx)
		switch {
		case err == nil && now.over:
			return nil
		case ctx.Err() != nil: // a poll that was cut short may have given the order
			return step{stage: last.stage, unbegun: now.unbegun}.abandon(context.Cause(ctx))
		case passing(err):
			now = step{stage: "Trying again: " + err.Error()}
		case err != nil:
			return err
		}
		if shell.IsTerminal(p.con.Err) {
			p.con.Progress(now.line(time.Since(began), p.width()))
		} else if now.stage != last.stage {
			p.say("%s", now.stage)
		}
		last = now
		select {
		case <-ctx.Done():
			return last.abandon(context.Cause(ctx))
		case <-time.After(pollEvery):
		}
	}
}

// abandon returns the error with which a command ends that stops waiting at this step.
func (s step) abandon(cause error) error {
	if s.unbegun {
		return fmt.Errorf("stopped waiting (%w), and nothing has changed. %s", cause, s.stage)
	}
	return unfinished.errorf("stopped waiting (%w), and what was begun goes on. %s", cause, s.stage)
}

func (p *program) width() (width int) {
	if file, ok := p.con.Err.(*os.File); ok {
		width, _, _ = term.GetSize(int(file.Fd())) // 0 if it is not known
	}
	return cmp.Or(width, 80)
}

// verdict returns what the operator says of the present spec, and an error if it has stalled.
func verdict(conditions []metav1.Condition, generation int64) (step, error) {
	if stalled := picture.Condition(conditions, v1.ConditionStalled, generation); stalled != nil {
		return step{}, fmt.Errorf("the operator has stalled (%s): %s", stalled.Reason, stalled.Message)
	}
	ready := meta.FindStatusCondition(conditions, v1.ConditionReady)
	if ready == nil || ready.ObservedGeneration < generation {
		return step{stage: awaitingOperator}, nil
	}
	return step{over: ready.Status == metav1.ConditionTrue, stage: ready.Message}, nil
}

const awaitingOperator = "Waiting for the operator"

func verdictOn(cluster *v1.RedisCluster) (step, error) {
	return verdict(cluster.Status.Conditions, cluster.Generation)
}

func errNoOperator(namespace string) error {
	return fmt.Errorf("the operator, which does this, has no ready pod in namespace %s", namespace)
}

// needOperator refuses work that would lie in wait, to begin when no one expects it.
func (v view) needOperator() error {
	if v.OperatorDown {
		return errNoOperator(v.seen.StoppedOperator)
	} else if v.Health == picture.Asleep {
		return fmt.Errorf("%s is asleep: unset spec.sleep first", v.Name)
	} else if v.seen.Cluster.Spec.Suspend {
		return fmt.Errorf("the operator, which does this, leaves %s alone: unset spec.suspend first", v.Name)
	}
	return nil
}

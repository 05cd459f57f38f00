package plugin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/client"
	"redkite.dev/redkite/client/shell"
	"redkite.dev/redkite/controllers/objects"
)

const askTime = 10 * time.Second

func (p *program) cli() *cobra.Command {
	command := &cobra.Command{
		Use:   "cli CLUSTER [--] [COMMAND [ARG]...]",
		Short: "Run commands as the application's user",
		Long: "Runs one command, or those that are typed or piped in, on a primary, and follows a cluster's redirections.\n" +
			"Put -- before a command that has an argument which starts with a dash.",
		Example: "  kubectl redkite cli shop\n  kubectl redkite cli shop GET greeting\n  kubectl redkite cli shop -- LRANGE jobs 0 -1",
	}
	flags := command.Flags()
	member := flags.String("member", "", "The `pod` to start on, in place of a primary")
	secret := flags.String("secret", "", "Log in with the username and password in this Secret, such as a RedisUser's")
	db := flags.Uint16("db", 0, "The database's `number`")
	raw := flags.Bool("raw", false, "Print replies bare, as when the output is not a terminal")
	completeFlag(command, "member", p.completion(listPods))
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w. If that belongs to the command, put -- before the command", err)
	})
	return p.runs(command, 0, -1, func(ctx context.Context, c call) error {
		cluster, err := c.api.Cluster(ctx, c.cluster)
		if err != nil {
			return err
		}
		options, err := c.api.Application(ctx, cluster, *secret)
		if err != nil {
			return err
		}
		options.DB, options.RESP3 = int(*db), p.output.json
		if options.Addr = podName(c.cluster, *member); *member == "" {
			if options.Addr, err = c.findPrimary(ctx, cluster, options); err != nil {
				return err
			}
		}
		session := &shell.Session{
			Console: p.con, Options: options, Format: shell.FormatTerminal,
			FollowRedirections: true, FailOnError: len(c.args) > 0 || !shell.IsTerminal(p.con.In),
		}
		defer session.Close()
		if p.output.json {
			session.Format = shell.FormatJSON
		} else if *raw || !shell.IsTerminal(p.con.Out) {
			session.Format = shell.FormatRaw
		}
		if err = session.Run(c.args); errors.Is(err, shell.ErrReported) {
			return failed
		}
		return err
	})
}

// findPrimary asks the members, since their labels are wrong while the operator is down.
func (c call) findPrimary(ctx context.Context, cluster *v1.RedisCluster, options client.Options) (string, error) {
	pods, err := c.api.Pods(ctx, c.cluster)
	if err != nil {
		return "", err
	}
	candidates := likelyPrimaries(pods)
	cause := errors.New("no member is ready")
	options.Timeout = askTime
	for _, options.Addr = range candidates {
		var role client.Reply
		conn, err := options.Dial()
		if err == nil {
			role, err = conn.Do("ROLE")
			conn.Close()
		}
		if _, refused := errors.AsType[client.ServerError](err); refused {
			return "", fmt.Errorf("%s: %w", options.Addr, err)
		} else if err != nil {
			cause = fmt.Errorf("%s: %w", options.Addr, err)
		} else if len(role.Elems) == 0 || role.Elems[0].Text == "master" { // a user who may not ask has to trust the label
			return options.Addr, nil
		} else {
			cause = errors.New("only replicas answer")
		}
	}
	return "", fmt.Errorf("found no primary (%w): see `kubectl redkite status %s -n %s`, or choose a --member", cause, cluster.Name, cluster.Namespace)
}

// likelyPrimaries are the members that are ready, those labelled primary first.
func likelyPrimaries(pods map[string]*corev1.Pod) []string {
	var labelled, others []string
	for _, name := range slices.Sorted(maps.Keys(pods)) {
		switch role := pods[name].Labels[v1.RoleLabel]; {
		case !objects.Serving(pods[name]) || role == v1.RoleSentinel:
		case role == v1.RolePrimary:
			labelled = append(labelled, name)
		default:
			others = append(others, name)
		}
	}
	return append(labelled, others...)
}

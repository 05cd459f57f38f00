// Package plugin is the commands of `kubectl redkite`.
//
// Results go to standard output, and plans, questions and progress to standard error. An order that can lose
// data or stop service says so first, and goes ahead only on its flag or a typed confirmation. Whether an order
// is safe is decided from a picture.Report alone. No password is an argument or is printed.
package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"redkite.dev/redkite/client/shell"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/plugin/picture"
	"redkite.dev/redkite/plugin/reach"
	"redkite.dev/redkite/version"
)

// An exitStatus is an error that says only how the program is to end.
type exitStatus int

const (
	failed exitStatus = 1
	// misused has changed nothing: the arguments are wrong, or the order was not confirmed.
	misused   exitStatus = 2
	unhealthy exitStatus = 3
	// unfinished has stopped waiting for work that goes on.
	unfinished exitStatus = 4
)

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func (s exitStatus) errorf(format string, args ...any) error {
	return exit{fmt.Errorf(format, args...), s}
}

type exit struct {
	error
	status exitStatus
}

// completer is the name under which kubectl asks a plugin for completions.
const completer = "kubectl_complete-redkite"

// program is what every command has: the streams and the common flags.
type program struct {
	con        shell.Console
	kubeconfig clientcmd.ClientConfig
	output     output
	// started is true once the arguments have been accepted.
	started bool
}

// Run runs the program, and returns its exit status.
func Run(con shell.Console, argv []string) int {
	// The libraries' logs repeat the errors that they return.
	klog.SetLogger(logr.Discard())
	log.SetLogger(logr.Discard())

	p, args := &program{con: con}, argv[1:]
	if strings.TrimSuffix(filepath.Base(argv[0]), ".exe") == completer {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root := p.root()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(context.Background())
	if status, silent := errors.AsType[exitStatus](err); silent || err == nil {
		return int(status)
	}
	fmt.Fprintln(con.Err, "error:", strings.TrimSpace(plainLines(err.Error())))
	if ending, chosen := errors.AsType[exit](err); chosen {
		return int(ending.status)
	} else if !p.started {
		fmt.Fprintf(con.Err, "See '%s --help'.\n", command.CommandPath())
		return int(misused)
	}
	return int(failed)
}

func plainLines(text string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = picture.Plain(lines[i])
	}
	return strings.Join(lines, "\n")
}

func (p *program) root() *cobra.Command {
	root := &cobra.Command{
		Use: "kubectl-redkite", Short: "Look at and operate RedisClusters", Version: version.Release,
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl redkite"},
		SilenceErrors: true, SilenceUsage: true,
	}
	root.SetIn(p.con.In)
	root.SetOut(p.con.Out)
	root.SetErr(p.con.Err)

	flags, rules, overrides := root.PersistentFlags(), clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	names := clientcmd.RecommendedConfigOverrideFlags("")
	// These would put a secret among the arguments.
	names.AuthOverrideFlags.Token, names.AuthOverrideFlags.Username, names.AuthOverrideFlags.Password = clientcmd.FlagInfo{}, clientcmd.FlagInfo{}, clientcmd.FlagInfo{}
	clientcmd.BindOverrideFlags(overrides, flags, names)
	flags.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = flag.Name != clientcmd.FlagNamespace && flag.Name != clientcmd.FlagContext
	})
	flags.StringVar(&rules.ExplicitPath, clientcmd.RecommendedConfigPathFlag, "", "The kubeconfig `file`; kubectl's other flags for the connection work too")
	flags.VarP(&p.output, "output", "o", "Print the result as text or json")
	p.kubeconfig = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)

	root.AddCommand(p.status(), p.cli(), p.switchover(), p.promote(), p.backup(), p.restore(), p.replace(), p.repair(), p.restart())
	p.completeFlags(root)
	return root
}

func (p *program) connect() (*reach.API, error) {
	config, err := p.kubeconfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("there is no kubeconfig: set KUBECONFIG or give --kubeconfig")
	} else if err != nil {
		return nil, err
	}
	namespace, _, err := p.kubeconfig.Namespace()
	if err != nil {
		return nil, err
	}
	config.UserAgent = "kubectl-redkite/" + version.Release
	return reach.Connect(config, namespace)
}

// A call is one run of a command on a cluster.
type call struct {
	*program
	api     *reach.API
	cluster string
	// args follow the cluster's name.
	args []string
}

// runs has a command take a cluster and then from least to most arguments. Most is -1 for any number.
func (p *program) runs(command *cobra.Command, least, most int, run func(context.Context, call) error) *cobra.Command {
	command.Args = func(command *cobra.Command, args []string) error {
		switch {
		case len(args) == 0 || args[0] == "":
			return errors.New("name a RedisCluster")
		case len(args) <= least:
			return errors.New("name a member after the cluster")
		case most >= 0 && len(args) > 1+most:
			return fmt.Errorf("%q is one argument too many", args[1+most])
		}
		return nil
	}
	command.ValidArgsFunction = p.completeArguments(most == 1)
	command.RunE = func(command *cobra.Command, args []string) error {
		p.started = true
		api, err := p.connect()
		if err != nil {
			return err
		}
		return run(command.Context(), call{p, api, args[0], args[1:]})
	}
	return command
}

// member returns the pod that the argument after the cluster names, or "".
func (c call) member() string {
	if len(c.args) == 0 {
		return ""
	}
	return podName(c.cluster, c.args[0])
}

// podName also takes the name as `kubectl get -o name` prints it, and without the cluster's.
func podName(cluster, given string) string {
	given = strings.TrimPrefix(given, "pod/")
	if _, ours := objects.Names(cluster).PlaceOf(cluster + "-" + given); ours {
		return cluster + "-" + given
	}
	return given
}

// A view is a cluster at one moment, and the way to its servers.
type view struct {
	*picture.Report
	seen    picture.Observation
	servers *reach.Servers
}

func (c call) look(ctx context.Context) (view, error) {
	seen, servers, err := c.api.Observe(ctx, c.cluster)
	if err != nil {
		return view{}, err
	}
	return view{picture.Draw(seen), seen, servers}, nil
}

// lookClosely is for orders that go to the servers.
func (c call) lookClosely(ctx context.Context) (view, error) {
	v, err := c.look(ctx)
	if err != nil {
		return v, err
	}
	cause := v.seen.Unasked
	for _, server := range v.seen.Servers {
		if server.Process != nil {
			return v, nil
		}
		cause = server.Silence
	}
	return v, fmt.Errorf("cannot ask the servers: %w", cmp.Or(cause, errors.New("none runs")))
}

func noMember(r *picture.Report, name string) error {
	var members []picture.Member
	for _, shard := range r.Shards {
		members = append(members, shard.Members...)
	}
	return misused.errorf("%s has no member %q; it has %s", r.Name, name, cmp.Or(picture.Names(members), "none"))
}

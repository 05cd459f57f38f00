package plugin

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/plugin/reach"
)

// completionTime keeps a shell from hanging on a cluster that does not answer.
const completionTime = 5 * time.Second

func offer(names []string, typed string) ([]string, cobra.ShellCompDirective) {
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) })
	slices.Sort(names)
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completion offers what a list has, and nothing if it fails.
func (p *program) completion(list func(ctx context.Context, api *reach.API, args []string) ([]string, error)) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(command.Context(), completionTime)
		defer cancel()
		listed := make(chan []string, 1)
		go func() { // since discovery takes no context
			var names []string
			api, err := p.connect()
			if err == nil {
				names, err = list(ctx, api, args)
			}
			if err != nil {
				cobra.CompDebugln(err.Error(), false)
			}
			listed <- names
		}()
		select {
		case names := <-listed:
			return offer(names, typed)
		case <-ctx.Done():
			return offer(nil, typed)
		}
	}
}

func listPods(ctx context.Context, api *reach.API, args []string) ([]string, error) {
	if len(args) == 0 {
		return nil, nil
	}
	pods, err := api.Pods(ctx, args[0])
	return slices.Collect(maps.Keys(pods)), err
}

func listBackups(ctx context.Context, api *reach.API, _ []string) (names []string, err error) {
	var list v1.RedisBackupList
	err = api.List(ctx, &list)
	for _, backup := range list.Items {
		if backup.Status.Phase == v1.BackupCompleted {
			names = append(names, backup.Name)
		}
	}
	return names, err
}

func (p *program) completeArguments(takesMember bool) cobra.CompletionFunc {
	return p.completion(func(ctx context.Context, api *reach.API, args []string) ([]string, error) {
		if len(args) == 0 {
			return api.ClusterNames(ctx)
		} else if len(args) == 1 && takesMember {
			return listPods(ctx, api, args)
		}
		return nil, nil
	})
}

func completeFlag(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	if err := command.RegisterFlagCompletionFunc(flag, complete); err != nil {
		panic(err) // there is no such flag
	}
}

func (p *program) completeFlags(root *cobra.Command) {
	completeFlag(root, "output", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
	completeFlag(root, clientcmd.FlagNamespace, p.completion(func(ctx context.Context, api *reach.API, _ []string) ([]string, error) {
		return api.NamespaceNames(ctx)
	}))
	completeFlag(root, clientcmd.FlagContext, func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		config, _ := p.kubeconfig.RawConfig() // one that cannot be read has no contexts
		return offer(slices.Collect(maps.Keys(config.Contexts)), typed)
	})
}

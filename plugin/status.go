package plugin

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"redkite.dev/redkite/client/shell"
	"redkite.dev/redkite/plugin/picture"
)

func (p *program) status() *cobra.Command {
	command := &cobra.Command{
		Use:   "status CLUSTER",
		Short: "Show shards, roles, lag, memory and slots, what is wrong and what to do",
		Long:  "Shows a cluster as its servers see it, and so also while the operator is down.",
	}
	check := command.Flags().Bool("check", false, "Exit with status 3 if the cluster is changing or has a problem")
	return p.runs(command, 0, 0, func(ctx context.Context, c call) error {
		v, err := c.look(ctx)
		switch {
		case err != nil:
		case p.output.json:
			err = printJSON(p, v.Report)
		default:
			_, err = io.WriteString(p.con.Out, v.Text(shell.IsTerminal(p.con.Out) && os.Getenv("NO_COLOR") == ""))
		}
		if err == nil && *check && v.Health != picture.Healthy && v.Health != picture.Asleep {
			return unhealthy
		}
		return err
	})
}

// Command kubectl-redkite is the kubectl plugin: on the PATH, it runs as `kubectl redkite`.
package main

import (
	"os"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // which kubectl has too

	"redkite.dev/redkite/client/shell"
	"redkite.dev/redkite/plugin"
)

func main() {
	os.Exit(plugin.Run(shell.Console{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}, os.Args))
}

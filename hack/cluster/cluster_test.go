// Package cluster holds the scripts that run a local Kubernetes.
package cluster

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// This checks only what is asked of kind, with a stand-in for it and for Docker.
// The end-to-end specs run the other provider for real.
func TestKindIsUsedWhereDockerAnswersAndNeverWithTheCallersKubeconfig(t *testing.T) {
	dir := t.TempDir()
	for program, script := range map[string]string{
		"docker":     "exit 0",
		"recorder":   `echo "$KUBECONFIG $1 $2 $3 $4" >>"$REDKITE_STATE/calls"`,
		"micromamba": `mkdir -p "$5/bin" && cp "$REDKITE_STATE/recorder" "$5/bin/kind"`,
	} {
		if err := os.WriteFile(filepath.Join(dir, program), []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for _, action := range []string{"up", "load a.tar", "down", "down"} {
		command := exec.Command("./cluster.sh", strings.Fields("trial "+action)...)
		command.Env = []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "REDKITE_STATE=" + dir, "REDKITE_TOOLS=" + dir + "/tools", "KUBECONFIG=" + dir + "/callers"}
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", action, err, output)
		}
	}
	want := strings.ReplaceAll(`OWN create cluster --name redkite-trial
OWN load image-archive --name redkite-trial
OWN delete cluster --name redkite-trial
`, "OWN", dir+"/trial/kubeconfig")
	if calls, err := os.ReadFile(dir + "/calls"); string(calls) != want {
		t.Errorf("kind was called as\n%s%v", calls, err)
	}
}

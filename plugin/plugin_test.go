package plugin

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"redkite.dev/redkite/client/shell"
	"redkite.dev/redkite/server/admin"
)

// run has a kubeconfig with contexts and no server, so nothing is dialled.
func run(t *testing.T, argv ...string) (status int, out, errors string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(path, []byte("{apiVersion: v1, kind: Config, contexts: [{name: prod, context: {}}, {name: test, context: {}}]}"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", path)
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	var stdout, stderr strings.Builder
	status = Run(shell.Console{In: strings.NewReader(""), Out: &stdout, Err: &stderr}, argv)
	return status, stdout.String(), stderr.String()
}

func TestMistakesAreNamedBeforeAnythingIsAsked(t *testing.T) {
	for line, want := range map[string]string{
		"stauts shop":                                 "Did you mean this?\n status",
		"status":                                      "name a RedisCluster",
		"status shop more":                            `"more" is one argument too many`,
		"status shop -o yaml":                         "the formats are text and json",
		"status shop --token hunter2":                 "unknown flag: --token",
		"promote shop --accept-data-loss":             "name a member",
		"promote shop shard-0-1 --yes":                "unknown flag: --yes",
		"replace shop":                                "name a member",
		"switchover shop --shard=-1":                  "--shard",
		"cli shop LRANGE l 0 -1":                      "put -- before the command",
		"restore shop":                                "say what to restore",
		"restore shop --latest --backup b":            "say what to restore",
		"restore shop --time 2031-05-04":              "--time wants",
		"restore shop --backup b --history h":         "--history needs",
		"restore shop --file f --from-cluster c":      "--from-cluster cannot",
		"backup shop --region eu":                     "need --bucket",
		"backup shop --bucket https://k:hunter2@s3/b": "--bucket wants",
		"backup shop --bucket s3://b --endpoint https://k:hunter2@s3": "--endpoint takes no keys",
	} {
		status, out, errors := run(t, append([]string{"kubectl-redkite"}, strings.Fields(line)...)...)
		if status != int(misused) || out != "" || !strings.Contains(errors, want) || !strings.Contains(errors, "See 'kubectl redkite") || strings.Contains(errors, "hunter2") {
			t.Errorf("%s: status %d, %q, %q; want %q", line, status, out, errors, want)
		}
	}
}

func TestNoKubeconfig(t *testing.T) {
	if status, _, errors := run(t, "kubectl-redkite", "status", "shop"); status != int(failed) || !strings.Contains(errors, "there is no kubeconfig") {
		t.Errorf("status %d, %q", status, errors)
	}
}

func TestCompletion(t *testing.T) {
	for line, want := range map[string]string{"res": "restart\t", "status --context p": "prod\n:4\n", "status -o j": "json\n", "status ": ":4\n"} {
		status, out, _ := run(t, append([]string{"/bin/" + completer}, strings.Split(line, " ")...)...)
		if status != 0 || !strings.Contains(out, want) {
			t.Errorf("%q: status %d, %q", line, status, out)
		}
	}
}

func TestNames(t *testing.T) {
	for given, want := range map[string]string{"shard-0-1": second, second: second, "pod/" + second: second, "sentinel-2": "shop-sentinel-2", "other": "other"} {
		if got := podName("shop", given); got != want {
			t.Errorf("%s is %s, want %s", given, got, want)
		}
	}
	for _, url := range []string{"s3://b/a/path/", "b/a/path"} {
		if bucket, err := (&bucketFlags{url: url}).bucket(); err != nil || bucket.Name != "b" || bucket.Prefix != "a/path" {
			t.Errorf("%s is %+v, %v", url, bucket, err)
		}
	}
}

func TestAPipedAnswerConfirmsNothing(t *testing.T) {
	var said strings.Builder
	c := call{program: &program{con: shell.Console{In: strings.NewReader("shop\n"), Err: &said}}, cluster: "shop"}
	if err := c.obtain(&consent{flag: "yes", askable: true}, "All is lost."); err == nil || !strings.Contains(err.Error(), "add --yes") || said.String() != "All is lost.\n" {
		t.Errorf("said %q, error %v", &said, err)
	}
}

func TestFollowing(t *testing.T) {
	var said strings.Builder
	p, polls := &program{con: shell.Console{Err: &said}}, 0
	err := p.follow(t.Context(), &patience{wait: true}, func(context.Context) (step, error) {
		if polls++; polls == 1 {
			return step{}, admin.TryAgain.Errorf("no leader")
		}
		return step{stage: "Loading", over: polls == 4}, nil
	})
	if err != nil || said.String() != "Trying again: no leader\nLoading\n" {
		t.Errorf("said %q, error %v", &said, err)
	}
	err = p.follow(t.Context(), &patience{true, time.Millisecond}, func(context.Context) (step, error) { return step{}, nil })
	if ending, _ := errors.AsType[exit](err); ending.status != unfinished {
		t.Errorf("past its time: %v", err)
	}
	err = p.follow(t.Context(), &patience{true, 100 * time.Millisecond}, func(context.Context) (step, error) {
		return step{unbegun: true}, nil
	})
	if _, goesOn := errors.AsType[exit](err); err == nil || goesOn {
		t.Errorf("past its time, with nothing begun: %v", err)
	}
	now := step{stage: "Loading the data", detail: "1 of 4 GiB", done: 1, total: 4}
	if got := now.line(3*time.Second, 80); got != "[#####...............]  25% 3s Loading the data (1 of 4 GiB)" || len(now.line(0, 40)) != 39 {
		t.Errorf("the bar is %q", got)
	}
}

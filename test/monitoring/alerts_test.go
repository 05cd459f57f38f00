//go:build clients

package monitoring

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"redkite.dev/redkite/test/servers"
)

type rules struct {
	Spec struct {
		Groups []struct {
			Rules []struct{ Alert, Expr string }
		}
	}
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	t.Parallel()
	cases := must(os.ReadFile("testdata/alerts.yaml"))(t)
	dir := filepath.Dir(write(t, "rules.yaml", rendered[struct{ Spec json.RawMessage }](t, "PrometheusRule").Spec))
	command := exec.Command(must(servers.Tool("prometheus", "promtool"))(t), "test", "rules", filepath.Join(dir, "cases.yaml"))
	if err := os.WriteFile(command.Args[3], cases, 0o600); err != nil {
		t.Fatal(err)
	}
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, output)
	}
	for _, rule := range rendered[rules](t, "PrometheusRule").Spec.Groups[0].Rules {
		if !regexp.MustCompile(`alertname: ` + rule.Alert + `\s+exp_alerts:\s+- `).Match(cases) {
			t.Errorf("no case has %s fire", rule.Alert)
		}
	}
}

func TestAnAlertCanBeLeftOut(t *testing.T) {
	t.Parallel()
	left := rendered[rules](t, "PrometheusRule", "--set", "monitoring.alerts.disabled={RedkiteBackupOld}").Spec.Groups[0].Rules
	if len(left) == 0 || slices.ContainsFunc(left, func(rule struct{ Alert, Expr string }) bool { return rule.Alert == "RedkiteBackupOld" }) {
		t.Errorf("the alerts are %v", left)
	}
	misspelt := exec.Command(must(servers.Tool("kubectl", "helm"))(t), "template", chart, "--set", "monitoring.alerts.enabled=true,monitoring.alerts.disabled={Backup}")
	if output, err := misspelt.CombinedOutput(); err == nil || !regexp.MustCompile("no alert Backup").Match(output) {
		t.Errorf("a misspelt alert gives %v", err)
	}
}

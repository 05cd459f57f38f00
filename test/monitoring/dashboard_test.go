//go:build clients

package monitoring

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/certs/certstest"
	"redkite.dev/redkite/test/servers"
)

type podMonitor struct {
	Spec struct {
		PodMetricsEndpoints []struct{ Relabelings json.RawMessage }
	}
}

// startPrometheus scrapes servers as pods of shop, by the chart's PodMonitor, and the operator at an address.
func startPrometheus(t *testing.T, operator string, byShard map[string][]server) (url string) {
	var targets []string
	for shard, members := range byShard {
		for i, s := range members {
			targets = append(targets, fmt.Sprintf(`{targets: [%q], labels: {namespace: team, pod: pod-%s-%d, __meta_kubernetes_namespace: team, __meta_kubernetes_pod_name: pod-%[2]s-%[3]d,
				__meta_kubernetes_pod_label_redkite_dev_cluster: shop, __meta_kubernetes_pod_label_redkite_dev_shard: %[2]q}}`, s.metrics, shard, i))
		}
	}
	relabelings := rendered[podMonitor](t, "PodMonitor").Spec.PodMetricsEndpoints[0].Relabelings
	config := fmt.Sprintf(`{global: {scrape_interval: 1s}, scrape_configs: [
		{job_name: servers, static_configs: [%s], relabel_configs: %s},
		{job_name: operator, honor_labels: true, static_configs: [{targets: [%q], labels: {namespace: redkite-system}}]}]}`,
		strings.Join(targets, ", "), strings.NewReplacer("sourceLabels", "source_labels", "targetLabel", "target_label").Replace(string(relabelings)), operator)
	return run(t, "prometheus", "prometheus", "--web.listen-address",
		"--config.file", write(t, "prometheus.yaml", []byte(strings.ReplaceAll(config, "\t", " "))), "--storage.tsdb.path", t.TempDir())
}

// startSecured returns a node of a cluster that takes TLS and plain text.
func startSecured(t *testing.T) server {
	pair := certstest.NewAuthority(t).Issue(t, "server")
	access := admin.Access{TLS: admin.TLS{
		Stage: admin.TLSOffered, Certificate: string(must(os.ReadFile(pair.CertFile))(t)), Key: string(must(os.ReadFile(pair.KeyFile))(t)),
	}}
	return start(t, "--cluster-enabled", "yes", "--access-file", write(t, "access.json", must(json.Marshal(access))(t)))
}

type sample struct {
	Metric map[string]string
	Value  [2]json.RawMessage
}

func query(prometheus, expression string) []sample {
	var answer struct{ Data struct{ Result []sample } }
	if json.Unmarshal(get(prometheus+"/api/v1/query?query="+url.QueryEscape(expression)), &answer) != nil {
		return nil
	}
	return answer.Data.Result
}

func TestEveryQueryFindsData(t *testing.T) {
	t.Parallel()
	primary, replica, sentinel := startGroup(t)
	prometheus := startPrometheus(t, startOperatorMetrics(t), map[string][]server{"0": {primary, replica}, "1": {startSecured(t)}, "2": {startArchiving(t)}, "": {sentinel}})

	sentinel.Connect(t).Expect("+OK", "SENTINEL", "FAILOVER", "shop")
	servers.Eventually(t, "the switchover is counted", func() bool {
		return replica.shows("redkite_switchovers_total 1") && replica.shows("redkite_failovers_total 0") && primary.shows("redkite_primary 0")
	})
	conn := replica.Connect(t)
	await := func(what, expression string, good func([]sample) bool) {
		t.Helper()
		var result []sample
		err := servers.Until(what, func() bool {
			conn.Must("SET", "k", "text")
			conn.Must("GET", "k")
			conn.Expect("-ERR value is not an integer or out of range", "INCR", "k")
			result = query(prometheus, expression)
			return len(result) > 0 && good(result)
		})
		if err != nil {
			t.Fatalf("%v: %s gives %s", err, expression, result)
		}
	}

	var dashboard struct {
		Templating struct {
			List []struct{ Name, Type, Query string }
		}
		Panels []struct {
			Title   string
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	text := rendered[struct{ Data map[string]string }](t, "ConfigMap").Data["redkite.json"]
	if err := json.Unmarshal([]byte(text), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("%d panels: %v", len(dashboard.Panels), err)
	}
	variables := []string{"$__rate_interval", "1m", "$__range", "3h"}
	expand := func(expression string) string { return strings.NewReplacer(variables...).Replace(expression) }
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			call := regexp.MustCompile(`^label_values\((.+), (\w+)\)$`).FindStringSubmatch(variable.Query)
			await("variable "+variable.Name, expand(call[1]), func(result []sample) bool {
				variables = append(variables, "$"+variable.Name, result[0].Metric[call[2]])
				return true
			})
		}
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			label := regexp.MustCompile(`{{(\w+)}}`).FindStringSubmatch(target.LegendFormat)
			await("panel "+panel.Title, expand(target.Expr), func(result []sample) bool {
				return !slices.ContainsFunc(result, func(s sample) bool { return string(s.Value[1]) == `"NaN"` || label != nil && s.Metric[label[1]] == "" })
			})
		}
	}
	// promtool's cases cannot tell whether servers have the series that they make up.
	for _, rule := range rendered[rules](t, "PrometheusRule").Spec.Groups[0].Rules {
		for _, metric := range regexp.MustCompile(`\bred(is|kite)_\w+`).FindAllString(strings.ReplaceAll(rule.Expr, "redis_cluster", ""), -1) {
			await("alert "+rule.Alert, metric+`{namespace="team", redis_cluster="shop"}`, func([]sample) bool { return true })
		}
	}
}

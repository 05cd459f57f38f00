//go:build clients

package monitoring

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/redisbackup"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/servers"
)

// startOperatorMetrics serves the operator's metrics about one good backup, and returns the host and port.
func startOperatorMetrics(t *testing.T) string {
	var backup redkitev1.RedisBackup
	backup.Namespace, backup.Spec.Cluster = "team", "shop"
	backup.Status.Phase, backup.Status.CompletionTime = redkitev1.BackupCompleted, new(metav1.Now())
	registry := prometheus.NewRegistry()
	registry.MustRegister(redisbackup.Collector(func(context.Context) ([]redkitev1.RedisBackup, error) { return []redkitev1.RedisBackup{backup}, nil }))
	operator := httptest.NewServer(promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	t.Cleanup(operator.Close)
	return operator.Listener.Addr().String()
}

// startArchiving returns a server that cannot archive its journal, since its bucket refuses everything.
func startArchiving(t *testing.T) server {
	bucket := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	t.Cleanup(bucket.Close)
	s := start(t, "--appendonly", "yes")
	s.Connect(t).Must(admin.Command, admin.Archive.Name, string(must(json.Marshal(admin.ArchiveOrder{
		Bucket: &admin.Bucket{Endpoint: bucket.URL, Region: "here", Name: "backups", AccessKeyID: "key", SecretAccessKey: "secret"}, History: "first", Interval: time.Second,
	}))(t)))
	servers.Eventually(t, "the failure shows", func() bool { return s.shows("redkite_archive_failing 1") })
	return s
}

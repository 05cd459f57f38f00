package redisbackup

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	redkitev1 "redkite.dev/redkite/api/v1"
)

var lastSuccess = prometheus.NewDesc("redkite_backup_last_success_timestamp_seconds",
	"When the last good backup of a cluster was completed.", []string{"namespace", "redis_cluster"}, nil)

// Collector is a prometheus.Collector of the backups that it lists.
type Collector func(context.Context) ([]redkitev1.RedisBackup, error)

// Describe implements prometheus.Collector.
func (Collector) Describe(out chan<- *prometheus.Desc) { out <- lastSuccess }

// Collect implements prometheus.Collector.
func (list Collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	backups, err := list(ctx)
	if err != nil {
		out <- prometheus.NewInvalidMetric(lastSuccess, err)
	}
	latest := map[client.ObjectKey]int64{}
	for i := range backups {
		if b := &backups[i]; b.Status.Phase == redkitev1.BackupCompleted && b.Status.CompletionTime != nil {
			cluster := client.ObjectKey{Namespace: b.Namespace, Name: b.Spec.Cluster}
			latest[cluster] = max(latest[cluster], b.Status.CompletionTime.Unix())
		}
	}
	for cluster, at := range latest {
		out <- prometheus.MustNewConstMetric(lastSuccess, prometheus.GaugeValue, float64(at), cluster.Namespace, cluster.Name)
	}
}

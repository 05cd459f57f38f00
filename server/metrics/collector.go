package metrics

import (
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/stats"
)

// A source is the metric that a field of INFO becomes. The names are redis_exporter's, where it has one.
type source struct{ name, help string }

var sources = map[string]source{
	"uptime_in_seconds":           {"redis_uptime_in_seconds", "Time since the server started."},
	"connected_clients":           {"redis_connected_clients", "Open client connections."},
	"blocked_clients":             {"redis_blocked_clients", "Clients that wait in a blocking command or a pause."},
	"maxclients":                  {"redis_max_clients", "The maxclients setting."},
	"used_memory":                 {"redis_memory_used_bytes", "Memory that counts against maxmemory."},
	"used_memory_rss":             {"redis_memory_used_rss_bytes", "Memory that the process holds."},
	"used_memory_peak":            {"redis_memory_used_peak_bytes", "The most memory that was seen in use."},
	"maxmemory":                   {"redis_memory_max_bytes", "The maxmemory setting."},
	"mem_fragmentation_ratio":     {"redis_mem_fragmentation_ratio", "Memory held over memory used."},
	"total_connections_received":  {"redis_connections_received_total", "Connections accepted."},
	"rejected_connections":        {"redis_rejected_connections_total", "Connections refused."},
	"total_commands_processed":    {"redis_commands_processed_total", "Commands run."},
	"total_net_input_bytes":       {"redis_net_input_bytes_total", "Bytes read from clients."},
	"total_net_output_bytes":      {"redis_net_output_bytes_total", "Bytes sent to clients."},
	"expired_keys":                {"redis_expired_keys_total", "Keys removed at their deadline."},
	"evicted_keys":                {"redis_evicted_keys_total", "Keys removed for maxmemory."},
	"keyspace_hits":               {"redis_keyspace_hits_total", "Reads that found their key."},
	"keyspace_misses":             {"redis_keyspace_misses_total", "Reads that did not."},
	"pubsub_channels":             {"redis_pubsub_channels", "Channels with a subscriber."},
	"pubsub_patterns":             {"redis_pubsub_patterns", "Patterns with a subscriber."},
	"used_cpu_sys":                {"redis_cpu_sys_seconds_total", "CPU time in the kernel."},
	"used_cpu_user":               {"redis_cpu_user_seconds_total", "CPU time outside the kernel."},
	"loading":                     {"redis_loading_dump_file", "1 while data is being loaded."},
	"rdb_changes_since_last_save": {"redis_rdb_changes_since_last_save", "Changes since the last RDB file."},
	"rdb_last_save_time":          {"redis_rdb_last_save_timestamp_seconds", "When the last RDB file was saved."},
	"rdb_last_bgsave_status":      {"redis_rdb_last_bgsave_status", "1 unless the last save failed."},
	"aof_enabled":                 {"redis_aof_enabled", "1 while the log is on."},
	"aof_rewrite_in_progress":     {"redis_aof_rewrite_in_progress", "1 while the log is being rewritten."},
	"aof_last_write_status":       {"redis_aof_last_write_status", "1 unless the log cannot be written."},
	"aof_last_bgrewrite_status":   {"redis_aof_last_bgrewrite_status", "1 unless the last rewrite failed."},
	"aof_current_size":            {"redis_aof_current_size_bytes", "The size of the log."},
	"connected_slaves":            {"redis_connected_slaves", "Replicas that are attached."},
	"master_repl_offset":          {"redis_master_repl_offset", "The journal's end."},
	"master_link_status":          {"redis_master_link_up", "1 while a replica follows its primary."},
}

var statuses = map[string]string{"ok": "1", "err": "0", "up": "1", "down": "0"}

type collector struct{ engine *command.Engine }

// Describe names nothing, because which metrics there are depends on what the server is doing.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	var report []info.Section
	var commands []stats.Command
	var databases []keyspace.Census
	c.engine.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) {
		report, commands, databases = c.engine.Info.Report(tx), c.engine.CommandStats(tx), tx.Census()
	})
	emit := func(s source, value float64, labels prometheus.Labels) {
		kind := prometheus.GaugeValue
		if strings.HasSuffix(s.name, "_total") {
			kind = prometheus.CounterValue
		}
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(s.name, s.help, nil, labels), kind, value)
	}
	emit(source{"redis_up", "1 whenever the server answers."}, 1, nil)
	for _, section := range report {
		for _, field := range section.Fields {
			if number, isStatus := statuses[field.Value]; isStatus {
				field.Value = number
			}
			value, err := strconv.ParseFloat(field.Value, 64)
			if s, ok := sources[field.Name]; ok && err == nil {
				emit(s, value, nil)
			}
		}
	}
	for _, db := range databases {
		labels := prometheus.Labels{"db": "db" + strconv.Itoa(db.DB)}
		emit(source{"redis_db_keys", "Keys in a database."}, float64(db.Keys-db.Hidden), labels)
		emit(source{"redis_db_keys_expiring", "Keys with a deadline."}, float64(db.Volatile), labels)
	}
	for id, counts := range commands {
		if counts.Calls+counts.Rejected == 0 {
			continue
		}
		labels := prometheus.Labels{"cmd": c.engine.Table.All()[id].Name}
		emit(source{"redis_commands_total", "Calls of a command."}, float64(counts.Calls), labels)
		emit(source{"redis_commands_duration_seconds_total", "Time spent running a command."}, counts.Elapsed.Seconds(), labels)
		emit(source{"redis_commands_rejected_calls_total", "Calls refused before they ran."}, float64(counts.Rejected), labels)
		emit(source{"redis_commands_failed_calls_total", "Calls that ran and gave an error."}, float64(counts.Failed), labels)
		if counts.Latencies != nil {
			out <- histogram(&counts, labels)
		}
	}
}

func histogram(counts *stats.Command, labels prometheus.Labels) prometheus.Metric {
	buckets := map[float64]uint64{}
	for bound := 1024 * time.Nanosecond; bound < 2*time.Second; bound *= 4 {
		buckets[bound.Seconds()] = uint64(counts.Latencies.AtMost(bound))
	}
	desc := prometheus.NewDesc("redkite_command_duration_seconds", "How long calls of a command ran.", nil, labels)
	return prometheus.MustNewConstHistogram(desc, uint64(counts.Latencies.Count()), counts.Elapsed.Seconds(), buckets)
}

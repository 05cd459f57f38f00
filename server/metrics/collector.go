package metrics

import (
	"cmp"
	"net"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/stats"
)

type collector struct {
	engine  *command.Engine
	unready func() *string
}

// Describe names nothing, because which metrics there are depends on what the server is doing.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	var fields map[string]string
	var commands []stats.Command
	var databases []keyspace.Census
	c.engine.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) {
		fields, commands, databases = info.Fields(c.engine.Info.Report(tx)), c.engine.CommandStats(tx), tx.Census()
	})
	out, settings := output(metrics), c.engine.Config.Current()
	out.emit(source{"redis_up", "1 whenever the server answers."}, 1, nil)
	out.emit(source{"redkite_ready", "1 while the server is ready."}, flag(c.unready() == nil), nil)
	out.fields(fields)
	out.identity(fields)
	for id, counts := range commands {
		if counts.Calls+counts.Rejected > 0 {
			out.command(c.engine.Table.All()[id].Name, &counts, settings.LatencyTrackingInfoPercentiles)
		}
	}
	for _, user := range c.engine.Users.Users() {
		out.emit(source{"redkite_old_password_logins_total", "Logins with a password that has been replaced."},
			float64(user.OldLogins()), prometheus.Labels{"user": user.Name()})
	}
	if settings.Sentinel {
		return
	}
	out.emit(source{"redis_config_maxclients", "The maxclients setting."}, float64(settings.MaxClients), nil)
	out.emit(source{"redis_config_maxmemory", "The maxmemory setting."}, float64(settings.MaxMemory), nil)
	out.databases(databases)
	out.slowLog(&c.engine.SlowLog)
	waits, total := c.engine.CommitWaits.Read()
	out.histogram(source{"redkite_commit_wait_seconds", "How long replies waited for the log and for replicas, when they had to."}, waits, total, time.Second, nil)
}

type output chan<- prometheus.Metric

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

// describe keeps a user's text from failing the whole scrape: a label has to be UTF-8.
func (s source) describe(labels prometheus.Labels) *prometheus.Desc {
	for name, value := range labels {
		if !utf8.ValidString(value) {
			labels[name] = strconv.QuoteToASCII(value)
		}
	}
	return prometheus.NewDesc(s.name, s.help, nil, labels)
}

func (out output) emit(s source, value float64, labels prometheus.Labels) {
	kind := prometheus.GaugeValue
	if strings.HasSuffix(s.name, "_total") {
		kind = prometheus.CounterValue
	}
	out <- prometheus.MustNewConstMetric(s.describe(labels), kind, value)
}

var statuses = map[string]string{"ok": "1", "err": "0", "up": "1", "down": "0"}

// field emits nothing for a text that is neither a number nor a status.
func (out output) field(s source, text string, labels prometheus.Labels) {
	if value, err := strconv.ParseFloat(cmp.Or(statuses[text], text), 64); err == nil {
		out.emit(s, value, labels)
	}
}

// pairs reads a field such as "ip=::1,port=6379".
func pairs(text string) map[string]string {
	all := map[string]string{}
	for pair := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(pair, "=")
		all[name] = value
	}
	return all
}

func (out output) fields(fields map[string]string) {
	replicas := map[string]bool{}
	for name, text := range fields {
		if s, ok := sources[name]; ok {
			out.field(s, text, nil)
		} else if s, ok := ofLink[name]; ok {
			out.field(s, text, prometheus.Labels{"master_host": fields["master_host"], "master_port": fields["master_port"]})
		} else if code, ok := strings.CutPrefix(name, "errorstat_"); ok {
			out.field(source{"redis_errors_total", "Error replies, by their first word."}, pairs(text)["count"], prometheus.Labels{"err": code})
		}
		switch strings.TrimRight(name, "0123456789") {
		case "slave":
			// A replica that has reconnected is listed twice for a moment.
			replica := pairs(text)
			if address := net.JoinHostPort(replica["ip"], replica["port"]); !replicas[address] {
				replicas[address] = true
				labels := prometheus.Labels{"slave_ip": replica["ip"], "slave_port": replica["port"], "slave_state": replica["state"]}
				out.field(source{"redis_connected_slave_offset_bytes", "How far a replica has acknowledged the stream."}, replica["offset"], labels)
				out.field(source{"redis_connected_slave_lag_seconds", "Time since it last did."}, replica["lag"], labels)
			}
		case "master":
			master := pairs(text)
			labels := prometheus.Labels{"master_name": master["name"], "master_address": master["address"]}
			out.field(source{"redis_sentinel_master_slaves", "Replicas of a watched primary."}, master["slaves"], labels)
			out.field(source{"redis_sentinel_master_sentinels", "Sentinels that watch it."}, master["sentinels"], labels)
			labels["master_status"] = master["status"]
			out.emit(source{"redis_sentinel_master_status", "1 while a watched primary is up."}, flag(master["status"] == "ok"), labels)
		}
	}
}

func (out output) identity(fields map[string]string) {
	labels := prometheus.Labels{}
	for _, name := range strings.Fields("role redis_version redis_build_id redis_mode os maxmemory_policy tcp_port run_id process_id") {
		labels[name] = fields[name]
	}
	out.emit(source{"redis_instance_info", "What the server is."}, 1, labels)
	if uptime, err := strconv.ParseInt(fields["uptime_in_seconds"], 10, 64); err == nil {
		out.emit(source{"redis_start_time_seconds", "When the server started."}, float64(time.Now().Unix()-uptime), nil)
	}
	if role := cmp.Or(fields["group_role"], fields["role"]); role != "" {
		out.emit(source{"redkite_primary", "1 while the server leads its shard, or stands alone."}, flag(role == "primary" || role == "master"), nil)
	}
	if host := fields["master_host"]; host != "" {
		out.emit(source{"redis_slave_info", "Whom a replica follows."}, 1,
			prometheus.Labels{"master_host": host, "master_port": fields["master_port"], "read_only": fields["slave_read_only"]})
	}
}

func (out output) databases(databases []keyspace.Census) {
	if len(databases) == 0 {
		databases = []keyspace.Census{{}} // so that an empty server reads as 0 keys, and not as no data
	}
	for _, db := range databases {
		labels, keys := prometheus.Labels{"db": "db" + strconv.Itoa(db.DB)}, db.Keys-db.Hidden
		out.emit(source{"redis_db_keys", "Keys in a database."}, float64(keys), labels)
		out.emit(source{"redis_db_keys_expiring", "Keys with a deadline."}, float64(min(db.Volatile, keys)), labels)
		out.emit(source{"redis_db_avg_ttl_seconds", "The mean time that those have left."}, float64(db.AverageTTL)/1000, labels)
	}
}

func (out output) slowLog(log *stats.SlowLog) {
	var last stats.SlowEntry
	if latest := log.Latest(1); len(latest) > 0 {
		last = latest[0]
	}
	out.emit(source{"redis_slowlog_length", "Entries in the slow log."}, float64(log.Len()), nil)
	out.emit(source{"redis_slowlog_last_id", "The id of the newest."}, float64(last.ID), nil)
	out.emit(source{"redis_last_slow_execution_duration_seconds", "How long it ran."}, last.Elapsed.Seconds(), nil)
}

func (out output) command(name string, counts *stats.Command, percentiles []float64) {
	labels := prometheus.Labels{"cmd": name}
	out.emit(source{"redis_commands_total", "Calls of a command."}, float64(counts.Calls), labels)
	out.emit(source{"redis_commands_duration_seconds_total", "Time spent running a command."}, counts.Elapsed.Seconds(), labels)
	out.emit(source{"redis_commands_rejected_calls_total", "Calls refused before they ran."}, float64(counts.Rejected), labels)
	out.emit(source{"redis_commands_failed_calls_total", "Calls that ran and gave an error."}, float64(counts.Failed), labels)
	if counts.Latencies == nil {
		return
	}
	out.histogram(source{"redkite_command_duration_seconds", "How long calls of a command ran."}, counts.Latencies, counts.Elapsed, time.Second, labels)
	out.histogram(source{"redis_commands_latencies_usec", "The same in microseconds."}, counts.Latencies, counts.Elapsed, time.Microsecond, labels)
	quantiles := map[float64]float64{}
	for _, percent := range percentiles {
		quantiles[percent] = in(counts.Latencies.Percentile(percent), time.Microsecond)
	}
	out <- prometheus.MustNewConstSummary(source{"redis_latency_percentiles_usec", "Percentiles of that, since the start."}.describe(labels),
		uint64(counts.Latencies.Count()), in(counts.Elapsed, time.Microsecond), quantiles)
}

func in(d, unit time.Duration) float64 { return float64(d) / float64(unit) }

func (out output) histogram(s source, counts *stats.Histogram, total, unit time.Duration, labels prometheus.Labels) {
	buckets := map[float64]uint64{}
	for bound := 1024 * time.Nanosecond; bound < 2*time.Second; bound *= 4 {
		buckets[in(bound, unit)] = uint64(counts.AtMost(bound))
	}
	out <- prometheus.MustNewConstHistogram(s.describe(labels), uint64(counts.Count()), in(total, unit), buckets)
}

// Package report fills the sections of INFO that describe the process, its clients and its keys.
package report

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/pubsub"
	"redkite.dev/redkite/version"
)

// Reporter describes one server.
type Reporter struct {
	engine  *command.Engine
	traffic func() (received, sent int64)
	started time.Time
	runID   string

	mu               sync.Mutex
	peakMemory       int64
	previous, latest totals
}

// totals are the counters that rates are taken from.
type totals struct {
	at                       time.Time
	commands, received, sent int64
}

// New adds the sections to an engine's INFO.
func New(engine *command.Engine, traffic func() (received, sent int64)) *Reporter {
	id := make([]byte, 20)
	rand.Read(id)
	r := &Reporter{engine: engine, traffic: traffic, started: time.Now(), runID: hex.EncodeToString(id)}
	r.previous.at, r.latest.at = r.started, r.started
	for title, fill := range map[info.Title]func(*keyspace.Tx, *info.Section){
		info.Server: r.server, info.Clients: r.clients, info.Memory: r.memory, info.Stats: r.stats, info.CPU: cpu,
		info.Commandstats: r.commands, info.Errorstats: r.errors, info.Latencystats: r.latencies, info.Keyspace: r.databases,
		info.Cluster: func(tx *keyspace.Tx, s *info.Section) { s.Flag("cluster_enabled", tx.Settings.ClusterEnabled) },
	} {
		engine.Info.Add(title, fill)
	}
	engine.Info.OnReset(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.peakMemory, r.previous, r.latest = 0, totals{at: time.Now()}, totals{at: time.Now()}
	})
	return r
}

// Sample notes the counters, for rates and peaks. It is called about once a second, with no lock held.
func (r *Reporter) Sample() {
	r.engine.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) {
		now := r.totals(tx)
		r.notePeak()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.previous, r.latest = r.latest, now
	})
}

func (r *Reporter) totals(tx *keyspace.Tx) totals {
	received, sent := r.traffic()
	return totals{time.Now(), r.engine.Processed(tx), received, sent}
}

var (
	executable, _ = os.Executable() // left empty where the system does not say
	pid           = os.Getpid()
)

func (r *Reporter) server(tx *keyspace.Tx, s *info.Section) {
	uptime := time.Since(r.started)
	s.Text("redis_version", version.Redis)
	s.Text("redkite_version", version.Release)
	s.Text("redis_git_sha1", "00000000")
	s.Flag("redis_git_dirty", false)
	s.Text("redis_build_id", version.Release)
	s.Text("redis_mode", tx.Settings.Mode())
	s.Text("os", runtime.GOOS+" "+runtime.GOARCH)
	s.Int("arch_bits", strconv.IntSize)
	s.Text("go_version", runtime.Version())
	s.Int("process_id", pid)
	s.Text("run_id", r.runID)
	if port := tx.Settings.Port; port != 0 {
		s.Int("tcp_port", port)
	} else {
		s.Int("tcp_port", tx.Settings.TLSPort)
	}
	s.Int64("server_time_usec", time.Now().UnixMicro())
	s.Int64("uptime_in_seconds", int64(uptime/time.Second))
	s.Int64("uptime_in_days", int64(uptime/(24*time.Hour)))
	s.Int("hz", tx.Settings.Hz)
	s.Int("configured_hz", tx.Settings.Hz)
	s.Int64("lru_clock", tx.Now()/1000%(1<<24))
	s.Text("executable", executable)
	s.Text("config_file", tx.Settings.File)
	s.Int("cores", runtime.GOMAXPROCS(0))
}

func (r *Reporter) clients(tx *keyspace.Tx, s *info.Section) {
	var connected, blocked, tracking, subscribed, watching, timed int
	var maxUnread, maxUnsent int64
	count := func(n *int, holds bool) {
		if holds {
			*n++
		}
	}
	for _, session := range r.engine.Sessions() {
		count(&connected, session.Role != command.Replica)
		count(&blocked, session.Blocked())
		count(&timed, session.BlockedWithTimeout())
		count(&tracking, session.Tracking != nil)
		count(&subscribed, session.Subscriber.Any())
		count(&watching, session.Watching())
		unread, unsent := session.Link().Buffered()
		maxUnread, maxUnsent = max(maxUnread, unread), max(maxUnsent, unsent)
	}
	watched, awaited, awaitedToDelete := tx.Observed()
	s.Int("connected_clients", connected)
	s.Int("maxclients", tx.Settings.MaxClients)
	s.Int64("client_recent_max_input_buffer", maxUnread)
	s.Int64("client_recent_max_output_buffer", maxUnsent)
	s.Int("blocked_clients", blocked)
	s.Int("tracking_clients", tracking)
	s.Int("pubsub_clients", subscribed)
	s.Int("watching_clients", watching)
	s.Int("clients_in_timeout_table", timed)
	s.Int("total_watched_keys", watched)
	s.Int("total_blocking_keys", awaited)
	s.Int("total_blocking_keys_on_nokey", awaitedToDelete)
}

func (r *Reporter) stats(tx *keyspace.Tx, s *info.Section) {
	now, keys := r.totals(tx), tx.Stats()
	r.mu.Lock()
	since := r.previous
	r.mu.Unlock()
	seconds := now.at.Sub(since.at).Seconds()
	errors, _ := r.engine.Errors.Counts()
	s.Int64("total_commands_processed", now.commands)
	s.Int64("instantaneous_ops_per_sec", int64(float64(now.commands-since.commands)/seconds))
	s.Decimal("instantaneous_input_kbps", float64(now.received-since.received)/1024/seconds, 2, "")
	s.Decimal("instantaneous_output_kbps", float64(now.sent-since.sent)/1024/seconds, 2, "")
	s.Int64("expired_subkeys", keys.ExpiredFields)
	s.Int64("expired_keys", keys.Expired)
	s.Int64("evicted_keys", keys.Evicted)
	s.Int64("keyspace_hits", keys.Hits)
	s.Int64("keyspace_misses", keys.Misses)
	s.Int("pubsub_channels", r.engine.Broker.Count(pubsub.Channel))
	s.Int("pubsub_patterns", r.engine.Broker.Count(pubsub.Pattern))
	s.Int("pubsubshard_channels", r.engine.Broker.Count(pubsub.Shard))
	s.Int("latest_fork_usec", 0)
	s.Int("total_forks", 0)
	s.Int64("total_error_replies", errors)
}

func cpu(_ *keyspace.Tx, s *info.Section) {
	user, system := CPUTime()
	s.Decimal("used_cpu_sys", system.Seconds(), 6, "")
	s.Decimal("used_cpu_user", user.Seconds(), 6, "")
	s.Text("used_cpu_sys_children", "0.000000")
	s.Text("used_cpu_user_children", "0.000000")
}

// CPUTime returns what the process has used.
func CPUTime() (user, system time.Duration) {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on a bad argument
	return time.Duration(usage.Utime.Nano()), time.Duration(usage.Stime.Nano())
}

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

func (r *Reporter) commands(tx *keyspace.Tx, s *info.Section) {
	for id, c := range r.engine.CommandStats(tx) {
		slow := ""
		if c.Slow.Calls > 0 {
			slow = fmt.Sprintf(",slowlog_count=%d,slowlog_time_ms_sum=%.2f,slowlog_time_ms_max=%.2f",
				c.Slow.Calls, micros(c.Slow.Elapsed)/1000, micros(c.Slow.Longest)/1000)
		}
		if c.Calls+c.Rejected+c.Failed > 0 {
			s.Textf("cmdstat_"+r.engine.Table.All()[id].Name, "calls=%d,usec=%d,usec_per_call=%.2f,rejected_calls=%d,failed_calls=%d%s",
				c.Calls, c.Elapsed.Microseconds(), micros(c.Elapsed)/float64(max(c.Calls, 1)), c.Rejected, c.Failed, slow)
		}
	}
}

func (r *Reporter) latencies(tx *keyspace.Tx, s *info.Section) {
	for id, c := range r.engine.CommandStats(tx) {
		var percentiles []string
		for _, p := range tx.Settings.LatencyTrackingInfoPercentiles {
			if c.Latencies != nil && tx.Settings.LatencyTracking {
				percentiles = append(percentiles, fmt.Sprintf("p%g=%.3f", p, micros(c.Latencies.Percentile(p))))
			}
		}
		if percentiles != nil {
			s.Text("latency_percentiles_usec_"+r.engine.Table.All()[id].Name, strings.Join(percentiles, ","))
		}
	}
}

var safeName = strings.NewReplacer("#", "_", ":", "_", "\r", "_", "\n", "_")

func (r *Reporter) errors(_ *keyspace.Tx, s *info.Section) {
	_, byCode := r.engine.Errors.Counts()
	for _, code := range slices.Sorted(maps.Keys(byCode)) {
		s.Textf("errorstat_"+safeName.Replace(code), "count=%d", byCode[code])
	}
}

// RunID names this process in INFO.
func (r *Reporter) RunID() string { return r.runID }

func (r *Reporter) databases(tx *keyspace.Tx, s *info.Section) {
	// A group can hold the mark for as long as it has no primary, which is when INFO is needed most.
	if !r.engine.Guarded() {
		tx.ObserveAll()
	}
	for _, c := range tx.Census() {
		if keys := c.Keys - c.Hidden; keys > 0 {
			s.Textf("db"+strconv.Itoa(c.DB), "keys=%d,expires=%d,avg_ttl=%d,subexpiry=%d", keys, min(c.Volatile, keys), c.AverageTTL, min(c.TimedValues, keys))
		}
	}
}

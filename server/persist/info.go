package persist

import (
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
)

func seconds(d time.Duration) int64 { return int64(d / time.Second) }

func status(err error) string {
	if err != nil {
		return "err"
	}
	return "ok"
}

func (r *series) elapsed() time.Duration {
	if r.running == nil {
		return never
	}
	return time.Since(r.running.started)
}

func (s *Store) resetCounts() {
	s.locked(func() { s.saves.count, s.rewrites.count = 0, 0 })
}

func (s *Store) report(tx *keyspace.Tx, out *info.Section) {
	s.mu.Lock()
	defer s.mu.Unlock()
	loading := s.engine.Refused(command.IsLoading) != nil
	out.Flag("loading", loading)
	out.Flag("async_loading", false)
	// Nothing forks. Dashboards and tools read these all the same.
	for _, name := range []string{
		"current_cow_peak", "current_cow_size", "current_cow_size_age", "rdb_last_cow_size", "aof_last_cow_size",
		"module_fork_in_progress", "module_fork_last_cow_size",
	} {
		out.Int(name, 0)
	}
	out.Int64("rdb_changes_since_last_save", tx.Stats().Changes-s.savedChanges)
	out.Flag("rdb_bgsave_in_progress", s.saves.running != nil)
	out.Int64("rdb_last_save_time", s.lastSave.Unix())
	out.Text("rdb_last_bgsave_status", status(s.saves.lastErr))
	out.Int64("rdb_last_bgsave_time_sec", seconds(s.saves.took))
	out.Int64("rdb_current_bgsave_time_sec", seconds(s.saves.elapsed()))
	out.Int64("rdb_saves", s.saves.count)
	out.Int("rdb_saves_consecutive_failures", s.saves.failures)
	out.Int64("rdb_last_load_keys_expired", s.progress.expired.Load())
	out.Int64("rdb_last_load_keys_loaded", s.progress.keys.Load())

	enabled, rewrite, save := s.settings().AppendOnly, s.rewrites.running, s.saves.running
	scheduled := rewrite != nil && save != nil && save.started.Before(rewrite.started) || enabled && s.log == nil && !loading
	out.Flag("aof_enabled", enabled)
	out.Flag("aof_rewrite_in_progress", rewrite != nil && !scheduled)
	out.Flag("aof_rewrite_scheduled", scheduled)
	out.Int64("aof_last_rewrite_time_sec", seconds(s.rewrites.took))
	out.Int64("aof_current_rewrite_time_sec", seconds(s.rewrites.elapsed()))
	out.Text("aof_last_bgrewrite_status", status(s.rewrites.lastErr))
	out.Int64("aof_rewrites", s.rewrites.count)
	out.Int("aof_rewrites_consecutive_failures", s.rewrites.failures)
	out.Text("aof_last_write_status", status(s.engine.Refused(command.LogFailed)))
	if s.log != nil {
		log := s.log.Status()
		out.Int64("aof_current_size", log.Size)
		out.Int64("aof_base_size", log.BaseSize)
		out.Flag("aof_pending_rewrite", scheduled)
		out.Int64("aof_buffer_length", max(0, tx.Keyspace().Journal().End()-log.Written))
	}
	if loading {
		s.progress.report(out)
	}
}

func (p *progress) report(out *info.Section) {
	total, read := p.total.Load(), p.read.Load()
	share := float64(read) / float64(max(total, 1))
	out.Int64("loading_start_time", p.started.Unix())
	out.Int64("loading_total_bytes", total)
	out.Int64("loading_loaded_bytes", read)
	out.Decimal("loading_loaded_perc", 100*share, 2, "")
	out.Int64("loading_eta_seconds", int64(time.Since(p.started).Seconds()*float64(total-read)/float64(max(read, 1))))
	if failure := p.failure.Load(); failure != nil {
		out.Textf("loading_error", "%q", *failure)
	}
}

package config

// declareUnused declares the settings of Redis and Valkey that have no meaning in
// Redkite. Those that Redis 8.8 does not list in CONFIG GET * are hidden here too.
func declareUnused(t *table) {
	oneOf := choice[uint8]

	why := "Sparse memory is always compacted, by Redkite's own allocator."
	unused(t, "activedefrag", "no", boolean, why)
	unused(t, "active-defrag-cycle-min", "1", integer(1, 99), why)
	unused(t, "active-defrag-cycle-max", "25", integer(1, 99), why)
	unused(t, "active-defrag-cycle-us", "500", integer(0, 100000), why).hide()
	unused(t, "active-defrag-ignore-bytes", "104857600", size(1, maxInt64), why)
	unused(t, "active-defrag-max-scan-fields", "1000", integer(1, maxInt64), why)
	unused(t, "active-defrag-threshold-lower", "10", integer(0, 1000), why)
	unused(t, "active-defrag-threshold-upper", "100", integer(0, 1000), why)
	unused(t, "jemalloc-bg-thread", "yes", boolean, why)

	why = "Large values are always freed in the background, and small ones at once."
	unused(t, "lazyfree-lazy-eviction", "no", boolean, why)
	unused(t, "lazyfree-lazy-expire", "no", boolean, why)
	unused(t, "lazyfree-lazy-server-del", "no", boolean, why)
	unused(t, "lazyfree-lazy-user-del", "no", boolean, why)
	unused(t, "lazyfree-lazy-user-flush", "no", boolean, why)
	unused(t, "replica-lazy-flush slave-lazy-flush", "no", boolean, why)

	why = "There is no single event loop to tune: every core runs commands, and background work paces itself."
	unused(t, "io-threads", "1", integer(1, 128), why).atStart()
	unused(t, "io-threads-do-reads", "no", boolean, why).atStart().hide()
	unused(t, "activerehashing", "yes", boolean, why)
	unused(t, "active-expire-effort", "1", integer(1, 10), why)
	unused(t, "dynamic-hz", "yes", boolean, why)
	unused(t, "lookahead", "16", integer(1, maxInt32), why)
	unused(t, "prefetch-batch-max-size", "16", integer(0, 128), why).hide()
	unused(t, "max-new-connections-per-cycle", "10", integer(1, 1000), why)
	unused(t, "max-new-tls-connections-per-cycle", "1", integer(1, 1000), why)
	unused(t, "maxmemory-eviction-tenacity", "10", integer(0, 100), why)
	unused(t, "loading-process-events-interval-bytes", "524288", integer(1024, maxInt32), why).hide()

	why = "The server does not fork, and its threads have no fixed jobs."
	unused(t, "aof-rewrite-cpulist aof_rewrite_cpulist", "", text, why).atStart()
	unused(t, "bgsave-cpulist bgsave_cpulist", "", text, why).atStart()
	unused(t, "bio-cpulist bio_cpulist", "", text, why).atStart()
	unused(t, "disable-thp", "yes", boolean, why).atStart()
	unused(t, "oom-score-adj", "no", oneOf("no", "yes", "relative", "absolute"), why)
	unused(t, "oom-score-adj-values", "0 200 800", oomScores, why)

	why = "The log has one form and one way of syncing: a snapshot as its base, then batches with a time and a checksum."
	unused(t, "aof-use-rdb-preamble", "yes", boolean, why)
	unused(t, "aof-timestamp-enabled", "no", boolean, why)
	unused(t, "aof-load-corrupt-tail-max-size", "0", count, why)
	unused(t, "aof-rewrite-incremental-fsync", "yes", boolean, why)
	unused(t, "rdb-save-incremental-fsync", "yes", boolean, why)
	unused(t, "no-appendfsync-on-rewrite", "no", boolean, why)

	why = "Whatever is loaded or restored is always checked in full."
	unused(t, "sanitize-dump-payload", "no", oneOf("no", "yes", "clients"), why)
	unused(t, "rdb-version-check", "strict", oneOf("strict", "relaxed"), why).hide()

	why = "Replication works one way: a full copy streams from memory at once, on the link itself, and a replica keeps its old data until the new is whole."
	unused(t, "repl-diskless-sync", "yes", boolean, why)
	unused(t, "repl-diskless-sync-delay", "5", count32, why)
	unused(t, "repl-diskless-sync-max-replicas", "0", count32, why)
	unused(t, "repl-diskless-load", "disabled", oneOf("disabled", "on-empty-db", "swapdb", "flushdb"), why)
	unused(t, "repl-disable-tcp-nodelay", "no", boolean, why)
	unused(t, "rdb-del-sync-files", "no", boolean, why)
	unused(t, "replica-full-sync-buffer-limit", "0", anySize, why)
	unused(t, "repl-rdb-channel", "yes", boolean, why).hide()
	unused(t, "dual-channel-replication-enabled", "no", boolean, why).hide()

	why = "A replica's handling of errors is fixed: it never acknowledges what it could not log."
	unused(t, "propagation-error-behavior", "ignore", oneOf("ignore", "panic", "panic-on-replicas"), why)
	unused(t, "replica-ignore-disk-write-errors", "no", boolean, why)

	why = "A node's state is in `redkite-group` under `dir`, so each node needs a `dir` of its own."
	unused(t, "cluster-config-file", "nodes.conf", text, why).atStart()

	why = "The topology is agreed by Raft, not by gossip, and slots move by Redkite's own protocol."
	unused(t, "cluster-allow-replica-migration", "yes", boolean, why)
	unused(t, "cluster-migration-barrier", "1", count32, why)
	unused(t, "cluster-replica-validity-factor cluster-slave-validity-factor", "10", count32, why)
	unused(t, "cluster-slot-migration-handoff-max-lag-bytes", "1048576", anySize, why)
	unused(t, "cluster-slot-migration-write-pause-timeout", "10000", count, why)
	unused(t, "cluster-slot-migration-log-max-len", "1000", count, why).hide()
	unused(t, "slot-migration-max-failover-repl-bytes", "0", bounded[int64]("size", parseSizeOrNone, -1, maxInt64), why).hide()
	unused(t, "cluster-blacklist-ttl", "60", count, why).hide()
	unused(t, "cluster-config-save-behavior", "sync", oneOf("sync", "best-effort"), why).hide()
	unused(t, "cluster-manual-failover-timeout", "5000", integer(1, maxInt32), why).hide()

	why = "A member announces one address and one host name, to clients and peers alike."
	unused(t, "cluster-announce-human-nodename", "", text.unless(hasOtherThan("-._"), "Announced human node name contained invalid character"), why)
	unused(t, "cluster-announce-client-ipv4", "", text, why).hide()
	unused(t, "cluster-announce-client-ipv6", "", text, why).hide()
	unused(t, "cluster-announce-client-port", "0", port, why).hide()
	unused(t, "cluster-announce-client-tls-port", "0", port, why).hide()
	unused(t, "availability-zone", "", text, why).hide()

	why = "Go's TLS chooses among strong ciphers itself, and resumes sessions by ticket."
	unused(t, "tls-ciphers", "", text, why)
	unused(t, "tls-ciphersuites", "", text, why)
	unused(t, "tls-prefer-server-ciphers", "no", boolean, why)
	unused(t, "tls-dh-params-file", "", text, why)
	unused(t, "tls-session-cache-size", "20480", count32, why)
	unused(t, "tls-session-cache-timeout", "300", count32, why)

	unused(t, "tls-auto-reload-interval", "0", count32, "Certificates are always read again when their files change.").hide()
	unused(t, "list-compress-depth", "0", count32, "Lists are not compressed.")
	unused(t, "locale-collate", "", text, "Strings are always compared by their bytes.")
	unused(t, "hash-seed", "", text, "The hash seed is always random.").atStart().hide()

	why = "Logs are structured, and a crash prints Go's stack traces and no keys or values."
	unused(t, "always-show-logo", "no", boolean, why).atStart()
	unused(t, "crash-log-enabled", "yes", boolean, why)
	unused(t, "crash-memcheck-enabled", "yes", boolean, why)
	unused(t, "hide-user-data-from-log", "no", boolean, why)
	unused(t, "ignore-warnings", "", text, why)
	unused(t, "log-timestamp-format", "legacy", oneOf("legacy", "iso8601", "milliseconds"), why).hide()

	why = "The process keeps its own title."
	unused(t, "set-proc-title", "yes", boolean, why).atStart()
	unused(t, "proc-title-template", "{title} {listen-addr} {server-mode}", text, why)

	why = "Clients connect by plain TCP, TLS or a Unix socket."
	unused(t, "socket-mark-id", "0", integer(0, 1<<32-1), why).atStart()
	unused(t, "mptcp", "no", boolean, why).atStart().hide()
	unused(t, "repl-mptcp", "no", boolean, why).atStart().hide()
	unused(t, "rdma-bind", "", addresses, why).hide()
	unused(t, "rdma-port", "0", port, why).hide()
	unused(t, "rdma-rx-size", "1048576", integer(65536, 16777216), why).atStart().hide()
	unused(t, "rdma-completion-vector", "-1", integer(-1, 1024), why).atStart().hide()

	why = "It belongs to a feature that Redkite does not have."
	unused(t, "enable-module-command", "no", gate, why).atStart()
	unused(t, "array-slice-size", "4096", integer(256, 65536), why)
	unused(t, "array-sparse-kmax", "10", integer(0, 256), why)
	unused(t, "array-sparse-kmin", "5", integer(0, 256), why)
	unused(t, "vset-force-single-threaded-execution", "no", boolean, why)
	unused(t, "stream-idmp-duration", "100", integer(1, 86400), why)
	unused(t, "stream-idmp-maxsize", "100", integer(1, 10000), why)
	unused(t, "key-memory-histograms", "no", boolean, why)
	unused(t, "cluster-compatibility-sample-ratio", "0", integer(0, 100), why)
	unused(t, "cluster-databases", "1", integer(1, maxInt32), why).atStart().hide()
	unused(t, "commandlog-request-larger-than", "1048576", integer(-1, maxInt64), why).hide()
	unused(t, "commandlog-reply-larger-than", "1048576", integer(-1, maxInt64), why).hide()
	unused(t, "commandlog-large-request-max-len", "128", count, why).hide()
	unused(t, "commandlog-large-reply-max-len", "128", count, why).hide()
	unused(t, "extended-redis-compatibility", "no", boolean, why).hide()
	unused(t, "import-mode", "no", boolean, why).hide()
	unused(t, "lua-enable-deprecated-api", "no", boolean, why).atStart().hide()

	why = "Redis has retired it, or keeps it for its own tests."
	unused(t, "gopher-enabled", "no", boolean, why).hide()
	unused(t, "lua-replicate-commands", "yes", boolean, why).hide()
	unused(t, "list-max-ziplist-entries", "512", count, why).hide()
	unused(t, "list-max-ziplist-value", "64", count, why).hide()
	unused(t, "aof-disable-auto-gc", "no", boolean, why).hide()
	unused(t, "key-load-delay", "0", integer(-maxInt32-1, maxInt32), why).hide()
	unused(t, "rdb-key-save-delay", "0", integer(-maxInt32-1, maxInt32), why).hide()
	unused(t, "use-exit-on-panic", "no", boolean, why).hide()
	unused(t, "watchdog-period", "0", count32, why).hide()
}

func parseSizeOrNone(s string) (int64, error) {
	if s == "-1" {
		return -1, nil
	}
	return parseSize(s)
}

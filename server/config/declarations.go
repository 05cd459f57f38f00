package config

import "time"

//go:generate go test -run TestReferenceIsCurrent -update

var (
	port     = integer(0, 65535)
	count    = integer(0, maxInt64)
	count32  = integer(0, maxInt32)
	anySize  = size(0, maxInt64)
	bytesInt = bounded[int]("size", parseSize, 0, maxInt64)
	seconds  = duration(time.Second, 0, maxInt32)
	millis   = duration(time.Millisecond, 0, maxInt64)
	path     = text.describedAs("path")
	gate     = choice[Gate]("no", "yes", "local")
	shutdown = flags[ShutdownFlags]("default", "save", "nosave", "now", "force").unless(
		func(f ShutdownFlags) bool { return f&ShutdownSave != 0 && f&ShutdownNoSave != 0 },
		"shutdown options SAVE and NOSAVE can't be used simultaneously")
)

// declare binds every declaration to s. To add a setting, give Settings a field,
// add a line here, and run go generate.
func declare(s *Settings) *table {
	t := &table{byName: make(map[string]*declaration, 512), unused: s.unused}
	declareConnections(t, s)
	declareAccess(t, s)
	declareTLS(t, s)
	declareProcess(t, s)
	declareKeyspace(t, s)
	declareEncodings(t, s)
	declarePersistence(t, s)
	declareReplication(t, s)
	declareCluster(t, s)
	declareDiagnostics(t, s)
	declareUnused(t)
	return t
}

func declareConnections(t *table, s *Settings) {
	t.section = "Connections"
	live(t, &s.Bind, "bind", "* -::*", addresses, "Addresses to listen on. `*` and `::*` are all of IPv4 and IPv6; one that starts with `-` is skipped if the machine lacks it.")
	live(t, &s.BindSourceAddr, "bind-source-addr", "", text, "Local address of the connections that the server makes to its peers.")
	live(t, &s.Port, "port", "6379", port, "TCP port for clients; 0 is none.")
	live(t, &s.PrimaryPort, "primary-port", "0", port, "A second client port, open only while the server is a primary; 0 is none. It speaks TLS if `port` is 0 and `tls-port` is not. Redkite's own.")
	fixed(t, &s.HTTPPort, "http-port", "0", port, "Port for metrics, liveness and readiness; 0 is none. Redkite's own.").notInRedis()
	fixed(t, &s.UnixSocket, "unixsocket", "", path, "Unix socket for clients.")
	fixed(t, &s.UnixSocketPerm, "unixsocketperm", "0", permissions, "Permissions of the Unix socket; 0 leaves them to the umask.")
	fixed(t, &s.UnixSocketGroup, "unixsocketgroup", "", text, "Group that owns the Unix socket.").notInRedis()
	fixed(t, &s.TCPBacklog, "tcp-backlog", "511", count32, "Connections that may wait to be accepted. The kernel caps it at `somaxconn`.")
	live(t, &s.TCPKeepAlive, "tcp-keepalive", "300", seconds, "Silence after which TCP probes a new connection's peer; 0 is never.")
	live(t, &s.Timeout, "timeout", "0", seconds, "Idle time after which a client is closed; 0 is never.")
	live(t, &s.MaxClients, "maxclients", "10000", integer(1, 1<<32-1), "Most clients connected at once.")
	live(t, &s.ProtoMaxBulkLen, "proto-max-bulk-len", "536870912", size(1<<20, maxInt64), "Longest argument, and longest string value.")
	live(t, &s.ClientQueryBufferLimit, "client-query-buffer-limit", "1073741824", size(1<<20, maxInt64), "Most unprocessed input from one client before it is closed.")
	live(t, &s.ClientOutputBufferLimit, "client-output-buffer-limit", "normal 0 0 0 slave 268435456 67108864 60 pubsub 33554432 8388608 60", outputBufferLimits, "Closes a client whose unsent output passes the hard size, or stays over the soft size for the seconds; 0 is no limit.")
}

func declareAccess(t *table, s *Settings) {
	t.section = "Access"
	live(t, &s.ProtectedMode, "protected-mode", "yes", boolean, "While the default user has no password, accept only loopback and Unix socket clients.")
	live(t, &s.RequirePass, "requirepass", "", text, "Password of the default user.").keepSecret()
	fixed(t, &s.RequirePassFile, "requirepass-file", "", path, "File with the default user's password, read again when it changes. Redkite's own.").notInRedis()
	fixed(t, &s.OperatorPassFile, "operator-pass-file", "", path, "File with the password of `redkite-operator`, which then alone can change the topology and settings. Redkite's own.").notInRedis()
	fixed(t, &s.MemberPassFile, "member-pass-file", "", path, "File with the password of `redkite-member`, which then alone can replicate, and as which the server logs in to its peers unless `masteruser` or `masterauth` is set. Needs `operator-pass-file`. Redkite's own.").notInRedis()
	fixed(t, &s.AccessFile, "access-file", "", path, "File in which the operator declares users, earlier passwords and TLS, read again when it changes. Redkite's own.").notInRedis()
	live(t, &s.SentinelRequireAuth, "sentinel-require-auth", "no", boolean, "A sentinel that has `member-pass-file` answers discovery only to clients that have logged in. Redkite's own.")
	live(t, &s.PassFileOverlap, "pass-file-overlap", "600", seconds, "How long the password that one of those files held before still works. Redkite's own.")
	fixed(t, &s.ACLFile, "aclfile", "", path, "File of users, for the start, `ACL LOAD` and `ACL SAVE`.")
	live(t, &s.ACLLogMaxLen, "acllog-max-len", "128", count, "Entries kept by `ACL LOG`.")
	live(t, &s.ACLPubSubDefault, "acl-pubsub-default", "resetchannels", choice[ChannelDefault]("allchannels", "resetchannels"), "Channels that a new user may use.")
	fixed(t, &s.EnableProtectedConfigs, "enable-protected-configs", "no", gate, "Who may change the settings that name files for the server to write.")
	fixed(t, &s.EnableDebugCommand, "enable-debug-command", "no", gate, "Who may run `DEBUG`.")
}

func declareTLS(t *table, s *Settings) {
	t.section = "TLS"
	live(t, &s.TLSPort, "tls-port", "0", port, "TLS port for clients; 0 is none.")
	live(t, &s.TLSCertFile, "tls-cert-file", "", path, "The server's certificate chain, in PEM.")
	live(t, &s.TLSKeyFile, "tls-key-file", "", path, "Its private key.")
	live(t, &s.TLSKeyFilePass, "tls-key-file-pass", "", text, "Passphrase of that key.").keepSecret()
	live(t, &s.TLSClientCertFile, "tls-client-cert-file", "", path, "Certificate to show when connecting to peers, if not the server's.")
	live(t, &s.TLSClientKeyFile, "tls-client-key-file", "", path, "Its private key.")
	live(t, &s.TLSClientKeyFilePass, "tls-client-key-file-pass", "", text, "Passphrase of that key.").keepSecret()
	live(t, &s.TLSCACertFile, "tls-ca-cert-file", "", path, "Authorities that clients' and peers' certificates must come from.")
	live(t, &s.TLSCACertDir, "tls-ca-cert-dir", "", path, "A directory of more such authorities.")
	live(t, &s.TLSAuthClients, "tls-auth-clients", "yes", choice[ClientAuth]("no", "yes", "optional"), "Whether clients must show a certificate.")
	live(t, &s.TLSAuthClientsUser, "tls-auth-clients-user", "off", choice[CertificateUser]("CN", "off"), "With `CN`, a client starts as the user that its certificate's common name names.")
	live(t, &s.TLSProtocols, "tls-protocols", "", text, "Versions to offer, such as `\"TLSv1.2 TLSv1.3\"`, which is what empty means.")
	live(t, &s.TLSSessionCaching, "tls-session-caching", "yes", boolean, "Let clients resume sessions by ticket.")
	live(t, &s.TLSReplication, "tls-replication", "no", boolean, "Connect to the primary by TLS.")
	live(t, &s.TLSCluster, "tls-cluster", "no", boolean, "Use TLS between a cluster's nodes, for replication too.")
}

func declareProcess(t *table, s *Settings) {
	t.section = "Process"
	fixed(t, &s.Daemonize, "daemonize", "no", boolean, "Detach from the terminal and run in the background.")
	fixed(t, &s.Supervised, "supervised", "no", choice[Supervisor]("upstart", "systemd", "auto", "no"), "Service manager to tell when the server is ready.")
	fixed(t, &s.PIDFile, "pidfile", "", path, "File that holds the process id while the server runs.")
	live(t, &s.LogLevel, "loglevel", "notice", choice[LogLevel]("debug", "verbose", "notice", "warning", "nothing"), "Least important messages to log.")
	fixed(t, &s.LogFile, "logfile", "", path, "File to append the log to; empty is standard output.")
	fixed(t, &s.LogFormat, "log-format", "legacy", choice[LogFormat]("legacy", "logfmt", "json"), "Form of log lines; `legacy` is written as `logfmt`.").notInRedis()
	fixed(t, &s.SyslogEnabled, "syslog-enabled", "no", boolean, "Send the log to syslog as well.")
	fixed(t, &s.SyslogIdent, "syslog-ident", "redis", text, "The program's name in syslog.")
	fixed(t, &s.SyslogFacility, "syslog-facility", "local0", choice[SyslogFacility]("user", "local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7"), "The facility in syslog.")
	fixed(t, &s.ServerCPUList, "server-cpulist server_cpulist", "", text, "CPUs that the whole server runs on, such as `0-7:2,9`.")
	hertz := count32.then(func(n int) (int, error) { return min(max(n, 1), 500), nil }).describedAs("integer, held to 1 to 500")
	live(t, &s.Hz, "hz", "10", hertz, "Rounds of background work, such as expiry, in a second.")
	live(t, &s.ShutdownTimeout, "shutdown-timeout", "10", seconds, "How long a stopping primary waits for replicas to catch up.")
	live(t, &s.ShutdownOnSigint, "shutdown-on-sigint", "default", shutdown, "Options of the `SHUTDOWN` that SIGINT stands for.")
	live(t, &s.ShutdownOnSigterm, "shutdown-on-sigterm", "default", shutdown, "Options of the `SHUTDOWN` that SIGTERM stands for.")
}

func declareKeyspace(t *table, s *Settings) {
	t.section = "Keyspace and memory"
	fixed(t, &s.Databases, "databases", "16", integer(1, maxInt32), "Databases that `SELECT` can choose from.")
	live(t, &s.MaxMemory, "maxmemory", "0", anySize, "Memory past which keys are evicted or writes refused; 0 is no limit.")
	fixed(t, &s.MemoryLimit, "memory-limit", "0", anySize, "All the memory that the process may have. Near it, large requests and replies are refused. With 0 it is the cgroup's limit, or else the machine's memory. Redkite's own.").notInRedis()
	live(t, &s.MaxMemoryPolicy, "maxmemory-policy", "noeviction", choice[EvictionPolicy](evictionPolicies...), "Which keys go at the limit. The `volatile` policies take only keys with a deadline.")
	live(t, &s.MaxMemorySamples, "maxmemory-samples", "5", integer(1, 64), "Keys compared for each eviction.")
	live(t, &s.MaxMemoryClients, "maxmemory-clients", "0", sizeOrPercent, "Memory for all clients' buffers, past which the largest clients are closed; 0 is no limit.")
	live(t, &s.LFULogFactor, "lfu-log-factor", "10", count32, "The higher it is, the more uses it takes to raise a key's frequency.")
	live(t, &s.LFUDecayTime, "lfu-decay-time", "1", duration(time.Minute, 0, maxInt32), "Idle time that lowers a key's frequency by one; 0 is never.")
	live(t, &s.NotifyKeyspaceEvents, "notify-keyspace-events", "", events, "Changes to publish as keyspace notifications.").
		exact = func() string { return s.NotifyKeyspaceEvents.letters() }
	live(t, &s.TrackingTableMaxKeys, "tracking-table-max-keys", "1000000", count, "Most keys remembered for client-side caching; 0 is no limit.")
	live(t, &s.BusyReplyThreshold, "busy-reply-threshold lua-time-limit", "5000", millis, "How long a script runs before other clients get `BUSY` and can kill it.")
	live(t, &s.ScriptMaxMemory, "script-max-memory", "0", anySize, "Live memory past which a script is ended. With 0 it is a quarter of `maxmemory`, kept between 64 MiB and 1 GiB, or 1 GiB with no `maxmemory`. Redkite's own.")
}

func declareEncodings(t *table, s *Settings) {
	t.section = "Encodings"
	live(t, &s.HashMaxListpackEntries, "hash-max-listpack-entries hash-max-ziplist-entries", "512", count, "Most fields of a compact hash.")
	live(t, &s.HashMaxListpackValue, "hash-max-listpack-value hash-max-ziplist-value", "64", bytesInt, "Longest field or value of a compact hash.")
	live(t, &s.ListMaxListpackSize, "list-max-listpack-size list-max-ziplist-size", "-2", integer(-maxInt32-1, maxInt32).describedAs("integer"), "Most elements of a compact list; -1 to -5 are 4, 8, 16, 32 and 64 KiB.")
	live(t, &s.SetMaxIntsetEntries, "set-max-intset-entries", "512", count, "Most members of a compact set of integers.")
	live(t, &s.SetMaxListpackEntries, "set-max-listpack-entries", "128", count, "Most members of any other compact set.")
	live(t, &s.SetMaxListpackValue, "set-max-listpack-value", "64", count, "Longest member of a compact set.")
	live(t, &s.ZSetMaxListpackEntries, "zset-max-listpack-entries zset-max-ziplist-entries", "128", count, "Most members of a compact sorted set.")
	live(t, &s.ZSetMaxListpackValue, "zset-max-listpack-value zset-max-ziplist-value", "64", bytesInt, "Longest member of a compact sorted set.")
	live(t, &s.HLLSparseMaxBytes, "hll-sparse-max-bytes", "3000", bytesInt, "Size past which a HyperLogLog becomes dense.")
	live(t, &s.StreamNodeMaxBytes, "stream-node-max-bytes", "4096", bytesInt, "Size of a stream's node, the unit of approximate trimming; 0 is no limit.")
	live(t, &s.StreamNodeMaxEntries, "stream-node-max-entries", "100", count, "Most entries in such a node; 0 is no limit.")
}

func declarePersistence(t *table, s *Settings) {
	t.section = "Persistence"
	fixed(t, &s.Dir, "dir", ".", directory, "Directory of the data, and the base of every relative path.").protect()
	live(t, &s.AppendOnly, "appendonly", "yes", boolean, "Log every write to disk. Redis's default is `no`.")
	live(t, &s.AppendFsync, "appendfsync", "auto", choice[Fsync](fsyncPolicies...), "When the log is synced. `auto`, which is Redkite's own, syncs before the reply unless a replica on another machine has the write.")
	fixed(t, &s.AppendFilename, "appendfilename", "appendonly.aof", fileName("appendfilename", "filename").unless(isEmpty, "appendfilename can't be empty"), "What the names of the log's files start with.")
	fixed(t, &s.AppendDirname, "appenddirname", "appendonlydir", fileName("appenddirname", "dirname").unless(isEmpty, "appenddirname can't be empty"), "Directory of the log, inside `dir`.")
	live(t, &s.AutoAOFRewritePercentage, "auto-aof-rewrite-percentage", "100", count32, "Growth of the log since its last rewrite that starts another; 0 is never.")
	live(t, &s.AutoAOFRewriteMinSize, "auto-aof-rewrite-min-size", "67108864", anySize, "A smaller log is not rewritten automatically.")
	live(t, &s.AOFLoadTruncated, "aof-load-truncated", "yes", boolean, "Start from a log with a torn tail, dropping the unfinished write.")
	live(t, &s.Save, "save", "3600 1 300 100 60 10000", saveRules, "Take a snapshot when any pair's time has passed with that many changes; `\"\"` is never. Lines add up.")
	live(t, &s.DBFilename, "dbfilename", "dump.rdb", fileName("dbfilename", "filename"), "Name of the snapshot, inside `dir`.").protect()
	live(t, &s.RDBCompression, "rdbcompression", "yes", boolean, "Compress strings in snapshots.")
	fixed(t, &s.RDBChecksum, "rdbchecksum", "yes", boolean, "Write and verify snapshots' checksums.")
	live(t, &s.StopWritesOnBgsaveError, "stop-writes-on-bgsave-error", "yes", boolean, "Refuse writes while there are `save` rules and the last snapshot failed.")
}

func declareReplication(t *table, s *Settings) {
	t.section = "Replication"
	fixed(t, &s.ReplicaOf, "replicaof slaveof", "", primaryAddress, "Primary to follow. `REPLICAOF` changes it while the server runs.")
	live(t, &s.MasterUser, "masteruser primaryuser", "", text, "User to log in to the primary as.").keepSecret()
	live(t, &s.MasterAuth, "masterauth primaryauth", "", text, "That user's password.").keepSecret()
	live(t, &s.SyncReplication, "sync-replication", "yes", boolean, "In a group, acknowledge a write only when every in-sync replica has it. Redkite's own; no effect on a standalone server.")
	fixed(t, &s.MachineID, "machine-id", "", text, "Members with the same id lose their memory together; empty is the kernel's boot id. Redkite's own; no effect on a standalone server.").notInRedis()
	fixed(t, &s.MemberName, "member-name", "", hostname, "The host name that never changes for a server or sentinel that an operator manages. The default is `$REDKITE_MEMBER_NAME`. Redkite's own.").notInRedis()
	fixed(t, &s.MemberIP, "member-ip", "", ipAddress, "Its present IP address, at which peers reach it without DNS. The default is `$REDKITE_MEMBER_IP`. Redkite's own.").notInRedis()
	live(t, &s.AnnounceMemberIP, "announce-member-ip", "no", boolean, "Give clients each member's `member-ip` in place of its `member-name`. Redkite's own.")
	live(t, &s.AnnounceAddresses, "announce-addresses", "", memberAddresses, "What clients are given in place of each `member-name`, by its first label. Peers go on using the names. Redkite's own.")
	fixed(t, &s.AwaitRole, "await-role", "no", boolean, "With no role in `dir` and no `replicaof`, serve no data until sentinels or an operator give one. Redkite's own.").notInRedis()
	live(t, &s.ReplicaReadOnly, "replica-read-only slave-read-only", "yes", boolean, "A replica refuses clients' writes.")
	live(t, &s.ReplicaServeStaleData, "replica-serve-stale-data slave-serve-stale-data", "yes", boolean, "A replica answers reads while it is cut off from its primary.")
	live(t, &s.ReplicaIgnoreMaxMemory, "replica-ignore-maxmemory slave-ignore-maxmemory", "yes", boolean, "A replica leaves eviction to its primary.")
	live(t, &s.ReplicaPriority, "replica-priority slave-priority", "100", count32, "Lower is promoted first; 0 is never promoted.")
	live(t, &s.ReplicaAnnounced, "replica-announced", "yes", boolean, "Sentinels list this replica to clients.")
	live(t, &s.ReplicaAnnounceIP, "replica-announce-ip slave-announce-ip", "", text, "Address or name that a replica gives as its own.")
	live(t, &s.ReplicaAnnouncePort, "replica-announce-port slave-announce-port", "0", port, "Port that it gives; 0 is the one it listens on.")
	backlog := size(1, maxInt64).then(func(n int64) (int64, error) { return max(n, 16<<10), nil }).describedAs("size, raised to 16kb")
	live(t, &s.ReplBacklogSize, "repl-backlog-size", "1048576", backlog, "Recent writes kept so that a replica can resume without a full copy.")
	live(t, &s.ReplBacklogTTL, "repl-backlog-ttl", "3600", duration(time.Second, 0, maxInt64), "How long they are kept after the last replica has gone; 0 is for ever.")
	live(t, &s.ReplTimeout, "repl-timeout", "60", duration(time.Second, 1, maxInt32), "Silence after which a replication link is dropped.")
	live(t, &s.ReplPingReplicaPeriod, "repl-ping-replica-period repl-ping-slave-period", "10", duration(time.Second, 1, maxInt32), "Time between a primary's pings to its replicas.")
	live(t, &s.MinReplicasToWrite, "min-replicas-to-write min-slaves-to-write", "0", count32, "Refuse writes with fewer replicas than this keeping up.")
	live(t, &s.MinReplicasMaxLag, "min-replicas-max-lag min-slaves-max-lag", "10", seconds, "Longest silence of a replica that counts as keeping up.")
}

func declareCluster(t *table, s *Settings) {
	t.section = "Cluster (no effect on a standalone server)"
	fixed(t, &s.ClusterEnabled, "cluster-enabled", "no", boolean, "Be a node of a [cluster](cluster.md). Under the operator it shows the mode in force.")
	fixed(t, &s.ClusterPort, "cluster-port", "0", port, "The bus port that `CLUSTER NODES` shows; 0 is the client port plus 10000. Nothing listens there: members use the client port.")
	live(t, &s.ClusterNodeTimeout, "cluster-node-timeout", "1000", millis, "Silence after which a member is taken to have failed, and at least 500. A shard takes its primary's. Redis's default is 15000.")
	live(t, &s.ClusterRequireFullCoverage, "cluster-require-full-coverage", "no", boolean, "The cluster is down while any slot is not served, or no majority of voters is heard. Redis's default is `yes`.")
	live(t, &s.ClusterAllowReadsWhenDown, "cluster-allow-reads-when-down", "no", boolean, "Serve reads while the cluster is down.")
	live(t, &s.ClusterAllowPubSubShardWhenDown, "cluster-allow-pubsubshard-when-down", "yes", boolean, "Serve shard channels while the cluster is down.")
	live(t, &s.ClusterReplicaNoFailover, "cluster-replica-no-failover cluster-slave-no-failover", "no", boolean, "This node is promoted only by an order, as with `replica-priority 0`. It takes effect at the next start.")
	live(t, &s.ClusterAnnounceIP, "cluster-announce-ip", "", announcedIP, "Address that the member gives as its own.")
	live(t, &s.ClusterAnnounceHostname, "cluster-announce-hostname", "", hostname, "Host name that it gives.")
	live(t, &s.ClusterAnnouncePort, "cluster-announce-port", "0", port, "Client port that it gives; 0 is the one it listens on.")
	live(t, &s.ClusterAnnounceTLSPort, "cluster-announce-tls-port", "0", port, "TLS port that it gives.")
	live(t, &s.ClusterAnnounceBusPort, "cluster-announce-bus-port", "0", port, "Bus port that it gives, as `cluster-port` does.")
	live(t, &s.ClusterLinkSendbufLimit, "cluster-link-sendbuf-limit", "0", anySize, "Published messages that may wait for one member before it loses them; 0 is 64 MB.")
	live(t, &s.ClusterSlotStats, "cluster-slot-stats-enabled", "no", flags[SlotStats]("no", "yes", "cpu", "net", "mem"), "What `CLUSTER SLOT-STATS` counts besides keys. `mem` counts nothing here.")
	live(t, &s.ClusterPreferredEndpointType, "cluster-preferred-endpoint-type", "ip", choice[EndpointType]("ip", "hostname", "unknown-endpoint"), "How redirections and `CLUSTER SLOTS` name members.")
}

func declareDiagnostics(t *table, s *Settings) {
	t.section = "Diagnostics"
	live(t, &s.SlowlogLogSlowerThan, "slowlog-log-slower-than commandlog-execution-slower-than", "10000", duration(time.Microsecond, -1, maxInt64), "Running time that puts a command in the slow log; -1 is never.")
	live(t, &s.SlowlogMaxLen, "slowlog-max-len commandlog-slow-execution-max-len", "128", count, "Entries kept in the slow log.")
	live(t, &s.SlowlogEntryMaxArgc, "slowlog-entry-max-argc", "32", integer(2, maxInt32), "Arguments kept in an entry.")
	live(t, &s.SlowlogEntryMaxStringLen, "slowlog-entry-max-string-len", "128", integer(1, maxInt64), "Bytes kept of each argument.")
	live(t, &s.LatencyMonitorThreshold, "latency-monitor-threshold", "0", millis, "Delay that `LATENCY` records as an event; 0 is never.")
	live(t, &s.LatencyTracking, "latency-tracking", "yes", boolean, "Keep a histogram of each command's running time.")
	live(t, &s.LatencyTrackingInfoPercentiles, "latency-tracking-info-percentiles", "50 99 99.9", percentiles, "Percentiles shown by `INFO latencystats`.")
}

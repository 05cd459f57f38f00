# Prometheus rules. They expect the labels namespace, pod, redis_cluster and shard, as the chart's PodMonitor sets them.
groups:
- name: redkite
  rules:
  - alert: RedkiteShardDown
    expr: |
      count by (namespace, redis_cluster, shard) (up{redis_cluster!="", shard!=""})
      unless on (namespace, redis_cluster, shard) (redkite_primary == 1 and redkite_ready == 1)
    for: 1m
    labels: {severity: critical}
    annotations:
      summary: Shard {{ $labels.shard }} of {{ $labels.namespace }}/{{ $labels.redis_cluster }} has no ready primary.
  - alert: RedkiteMemberDown
    expr: up{redis_cluster!=""} == 0 or redkite_ready == 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: Pod {{ $labels.namespace }}/{{ $labels.pod }} is down or not ready.
  - alert: RedkiteShardNotRedundant
    expr: redkite_shard_in_sync_members == 1 and redkite_shard_members > 1 and redkite_primary == 1
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: No replica of {{ $labels.namespace }}/{{ $labels.pod }} is in sync, so it cannot fail over.
  - alert: RedkiteVotersLost
    expr: avg by (namespace, redis_cluster) (up{redis_cluster!="", shard=""}) <= 0.5
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: Half or more of the sentinels of {{ $labels.namespace }}/{{ $labels.redis_cluster }} are down, so nothing can fail over.
  - alert: RedkiteFrequentFailovers
    expr: sum by (namespace, redis_cluster, shard) (increase(redkite_failovers_total[1h])) > 2.5
    labels: {severity: warning}
    annotations:
      summary: Shard {{ $labels.shard }} of {{ $labels.namespace }}/{{ $labels.redis_cluster }} failed over three times or more in an hour.
  - alert: RedkiteLogFailing
    expr: redis_aof_last_write_status{redis_cluster!=""} == 0
    for: 1m
    labels: {severity: critical}
    annotations:
      summary: Pod {{ $labels.namespace }}/{{ $labels.pod }} cannot write its log, and refuses writes.
  - alert: RedkiteMemoryAlmostFull
    # A cache is meant to be full.
    expr: |
      redis_memory_used_bytes{redis_cluster!=""} / (redis_memory_max_bytes > 0) > 0.9
      and on (namespace, pod) redis_instance_info{maxmemory_policy="noeviction", role="master"}
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: Pod {{ $labels.namespace }}/{{ $labels.pod }} has used nine tenths of maxmemory, and evicts nothing.
  - alert: RedkiteConnectionsRefused
    expr: increase(redis_rejected_connections_total{redis_cluster!=""}[5m]) > 0
    labels: {severity: warning}
    annotations:
      summary: Pod {{ $labels.namespace }}/{{ $labels.pod }} refuses connections.
  - alert: RedkiteCommitsSlow
    expr: histogram_quantile(0.99, rate(redkite_commit_wait_seconds_bucket[5m])) > 0.1
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: Replies of {{ $labels.namespace }}/{{ $labels.pod }} wait over 100 ms for its disk or its replicas.
  - alert: RedkiteSlotMovesFailing
    expr: sum by (namespace, redis_cluster) (increase(redkite_slot_moves_aborted_total[30m])) > 5
    labels: {severity: warning}
    annotations:
      summary: Slot moves of {{ $labels.namespace }}/{{ $labels.redis_cluster }} are given up again and again.
  - alert: RedkiteOldPasswordInUse
    expr: sum by (namespace, redis_cluster, user) (increase(redkite_old_password_logins_total[1h])) > 0
    for: 2h
    labels: {severity: warning}
    annotations:
      summary: Clients of {{ $labels.namespace }}/{{ $labels.redis_cluster }} still log in as {{ $labels.user }} with a replaced password.
  - alert: RedkiteCertificateExpiring
    expr: min by (namespace, redis_cluster) (redkite_tls_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: The certificate of {{ $labels.namespace }}/{{ $labels.redis_cluster }} runs out within a week.
  - alert: RedkiteBackupOld
    expr: time() - max by (namespace, redis_cluster) (redkite_backup_last_success_timestamp_seconds) > 26 * 3600
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: The last good backup of {{ $labels.namespace }}/{{ $labels.redis_cluster }} is over 26 hours old.
  - alert: RedkiteArchiveFailing
    expr: redkite_archive_failing == 1
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: Pod {{ $labels.namespace }}/{{ $labels.pod }} cannot upload its journal, so a restore would miss its newest writes.

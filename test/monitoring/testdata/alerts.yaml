# For promtool. Each case has something that fires, beside something much like it that does not.
rule_files: [rules.yaml]
tests:
- interval: 1m
  input_series:
  - {series: 'up{namespace="n", redis_cluster="shop", shard="0", pod="a"}', values: 1 0x5}
  - {series: 'up{namespace="n", redis_cluster="shop", shard="0", pod="b"}', values: 1x5}
  - {series: 'redkite_primary{namespace="n", redis_cluster="shop", shard="0", pod="a"}', values: 1 stale}
  - {series: 'redkite_ready{namespace="n", redis_cluster="shop", shard="0", pod="a"}', values: 1 stale}
  - {series: 'redkite_primary{namespace="n", redis_cluster="shop", shard="0", pod="b"}', values: 0x5}
  - {series: 'redkite_ready{namespace="n", redis_cluster="shop", shard="0", pod="b"}', values: 1x5}
  - {series: 'up{namespace="n", redis_cluster="shop", shard="1", pod="c"}', values: 1x5}
  - {series: 'redkite_primary{namespace="n", redis_cluster="shop", shard="1", pod="c"}', values: 1x5}
  - {series: 'redkite_ready{namespace="n", redis_cluster="shop", shard="1", pod="c"}', values: 1x5}
  - {series: 'up{namespace="n", redis_cluster="shop", pod="v"}', values: 1x5}
  alert_rule_test:
  - {eval_time: 1m, alertname: RedkiteShardDown}
  - eval_time: 3m
    alertname: RedkiteShardDown
    exp_alerts:
    - exp_labels: {namespace: "n", redis_cluster: "shop", shard: "0", severity: "critical"}
      exp_annotations: {summary: "Shard 0 of n/shop has no ready primary."}
- interval: 1m
  input_series:
  - {series: 'up{namespace="n", redis_cluster="shop", shard="0", pod="a"}', values: 0x15}
  - {series: 'up{namespace="n", redis_cluster="shop", shard="0", pod="b"}', values: 1x15}
  - {series: 'redkite_ready{namespace="n", redis_cluster="shop", shard="0", pod="b"}', values: 0x15}
  - {series: 'redkite_ready{namespace="n", redis_cluster="shop", shard="1", pod="c"}', values: 0x5 1x10}
  - {series: 'up{pod="other"}', values: 0x15}
  alert_rule_test:
  - eval_time: 12m
    alertname: RedkiteMemberDown
    exp_alerts:
    - exp_labels: {namespace: "n", redis_cluster: "shop", shard: "0", pod: "a", severity: "warning"}
      exp_annotations: {summary: "Pod n/a is down or not ready."}
    - exp_labels: {namespace: "n", redis_cluster: "shop", shard: "0", pod: "b", severity: "warning"}
      exp_annotations: {summary: "Pod n/b is down or not ready."}
- interval: 1m
  input_series:
  - {series: 'redkite_shard_in_sync_members{namespace="n", redis_cluster="shop", shard="0", pod="a"}', values: 1x9}
  - {series: 'redkite_shard_members{namespace="n", redis_cluster="shop", shard="0", pod="a"}', values: 3x9}
  - {series: 'redkite_primary{namespace="n", redis_cluster="shop", shard="0", pod="a"}', values: 1x9}
  - {series: 'redkite_shard_in_sync_members{namespace="n", redis_cluster="shop", shard="0", pod="b"}', values: 1x9}
  - {series: 'redkite_shard_members{namespace="n", redis_cluster="shop", shard="0", pod="b"}', values: 3x9}
  - {series: 'redkite_primary{namespace="n", redis_cluster="shop", shard="0", pod="b"}', values: 0x9}
  - {series: 'redkite_shard_in_sync_members{namespace="n", redis_cluster="shop", shard="1", pod="c"}', values: 1x9}
  - {series: 'redkite_shard_members{namespace="n", redis_cluster="shop", shard="1", pod="c"}', values: 1x9}
  - {series: 'redkite_primary{namespace="n", redis_cluster="shop", shard="1", pod="c"}', values: 1x9}
  alert_rule_test:
  - eval_time: 6m
    alertname: RedkiteShardNotRedundant
    exp_alerts:
    - exp_labels: {namespace: "n", redis_cluster: "shop", shard: "0", pod: "a", severity: "warning"}
      exp_annotations: {summary: "No replica of n/a is in sync, so it cannot fail over."}
- interval: 1m
  input_series:
  - {series: 'up{namespace="n", redis_cluster="shop", pod="v0"}', values: 0x9}
  - {series: 'up{namespace="n", redis_cluster="shop", pod="v1"}', values: 1x4 0x4}
  - {series: 'up{namespace="n", redis_cluster="shop", pod="v2"}', values: 1x9}
  - {series: 'up{namespace="n", redis_cluster="shop", shard="0", pod="a"}', values: 1x9}
  alert_rule_test:
  - {eval_time: 4m, alertname: RedkiteVotersLost}
  - eval_time: 8m
    alertname: RedkiteVotersLost
    exp_alerts:
    - exp_labels: {namespace: "n", redis_cluster: "shop", severity: "critical"}
      exp_annotations: {summary: "Half or more of the sentinels of n/shop are down, so nothing can fail over."}
- interval: 1m
  input_series:
  - {series: 'redkite_failovers_total{namespace="n", redis_cluster="shop", shard="0", pod="a"}', values: 0x9 1x19 2x30}
  - {series: 'redkite_failovers_total{namespace="n", redis_cluster="shop", shard="0", pod="b"}', values: 0x19 1x40}
  - {series: 'redkite_failovers_total{namespace="n", redis_cluster="shop", shard="1", pod="c"}', values: 0x9 2x50}
  alert_rule_test:
  - eval_time: 60m
    alertname: RedkiteFrequentFailovers
    exp_alerts:
    - exp_labels: {namespace: "n", redis_cluster: "shop", shard: "0", severity: "warning"}
      exp_annotations: {summary: "Shard 0 of n/shop failed over three times or more in an hour."}
- interval: 1m
  input_series:
  - {series: 'redis_aof_last_write_status{namespace="n", redis_cluster="shop", shard="0", pod="a"}', values: 0x3}
  - {series: 'redis_aof_last_write_status{namespace="n", redis_cluster="shop", shard="0", pod="b"}', values: 1x3}
  alert_rule_test:
  - eval_time: 2m
    alertname: RedkiteLogFailing
    exp_alerts:
    - exp_labels: {namespace: "n", redis_cluster: "shop", shard: "0", pod: "a", severity: "critical"}
      exp_annotations: {summary: "Pod n/a cannot write its log, and refuses writes."}
- interval: 1m
  input_series:
  - {series: 'redis_memory_used_bytes{namespace="n", redis_cluster="shop", shard="0", pod="a"}', values: 95x9}
  - {series: 'redis_memory_max_bytes{namespace="n", redis_cluster="shop", shard="0", pod="a"}', values: 100x9}
  - {series: 'redis_instance_info{namespace="n", redis_cluster="shop", shard="0", pod="a", maxmemory_policy="noeviction", role="master"}', values: 1x9}
  - {series: 'redis_memory_used_bytes{namespace="n", redis_cluster="shop", shard="0", pod="b"}', values: 95x9}
  - {series: 'redis_memory_max_bytes{namespace="n", redis_cluster="shop", shard="0", pod="b"}', values: 100x9}
  - {series: 'redis_instance_info{namespace="n", redis_cluster="shop", shard="0", pod="b", maxmemory_policy="allkeys-lfu", role="master"}', values: 1x9}
  - {series: 'redis_memory_used_bytes{namespace="n", redis_cluster="shop", shard="1", pod="c"}', values: 95x9}
  - {series: 'redis_memory_max_bytes{namespace="n", redis_cluster="shop", shard="1", pod="c"}', values: 0x9}
  - {series: 'redis_instance_info{namespace="n", redis_cluster="shop", shard="1", pod="c", maxmemory_policy="noeviction", role="master"}', values: 1x9}
  alert_rule_test:
  - eval_time: 6m
    alertname: RedkiteMemoryAlmostFull
    exp_alerts:
    - exp_labels: {namespace: "n", redis_cluster: "shop", shard: "0", pod: "a", severity: "warning"}
      exp_annotations: {summary: "Pod n/a has used nine tenths of maxmemory, and evicts nothing."}
- interval: 1m
  input_series:
  - {series: 'redis_rejected_connections_total{namespace="n", redis_cluster="shop", shard="0", pod="a"}', values: 0+1x5}
  - {series: 'redis_rejected_connections_total{namespace="n", redis_cluster="shop", shard="0", pod="b"}', values: 7x5}
  alert_rule_test:
  - eval_time: 4m
    alertname: RedkiteConnectionsRefused
    exp_alerts:
    - exp_labels: {namespace: "n", redis_cluster: "shop", shard: "0", pod: "a", severity: "warning"}
      exp_annotations: {summary: "Pod n/a refuses connections."}
- interval: 1m
  input_series:
  - {series: 'redkite_commit_wait_seconds_bucket{namespace="n", redis_cluster="shop", shard="0", pod="a", le="0.067108864"}', values: 0+90x20}
  - {series: 'redkite_commit_wait_seconds_bucket{namespace="n", redis_cluster="shop", shard="0", pod="a", le="0.268435456"}', values: 0+100x20}
  - {series: 'redkite_commit_wait_seconds_bucket{namespace="n", redis_cluster="shop", shard="0", pod="a", le="+Inf"}', values: 0+100x20}
  - {series: 'redkite_commit_wait_seconds_bucket{namespace="n", redis_cluster="shop", shard="0", pod="b", le="0.067108864"}', values: 0+100x20}
  - {series: 'redkite_commit_wait_seconds_bucket{namespace="n", redis_cluster="shop", shard="0", pod="b", le="0.268435456"}', values: 0+100x20}
  - {series: 'redkite_commit_wait_seconds_bucket{namespace="n", redis_cluster="shop", shard="0", pod="b", le="+Inf"}', values: 0+100x20}
  alert_rule_test:
  - eval_time: 15m
    alertname: RedkiteCommitsSlow
    exp_alerts:
    - exp_labels: {namespace: "n", redis_cluster: "shop", shard: "0", pod: "a", severity: "warning"}
      exp_annotations: {summary: "Replies of n/a wait over 100 ms for its disk or its replicas."}
- interval: 1m
  input_series:
  - {series: 'redkite_slot_moves_aborted_total{namespace="n", redis_cluster="shop", shard="0", pod="a"}', values: 0+1x10}
  - {series: 'redkite_slot_moves_aborted_total{namespace="n", redis_cluster="calm", shard="0", pod="x"}', values: 0 2x9}
  alert_rule_test:
  - eval_time: 10m
    alertname: RedkiteSlotMovesFailing
    exp_alerts:
    - exp_labels: {namespace: "n", redis_cluster: "shop", severity: "warning"}
      exp_annotations: {summary: "Slot moves of n/shop are given up again and again."}
- interval: 1m
  input_series:
  - {series: 'redkite_old_password_logins_total{namespace="n", redis_cluster="shop", shard="0", pod="a", user="late"}', values: 0+1x200}
  - {series: 'redkite_old_password_logins_total{namespace="n", redis_cluster="shop", shard="0", pod="a", user="default"}', values: 0+1x10 10x190}
  alert_rule_test:
  - eval_time: 150m
    alertname: RedkiteOldPasswordInUse
    exp_alerts:
    - exp_labels: {namespace: "n", redis_cluster: "shop", user: "late", severity: "warning"}
      exp_annotations: {summary: "Clients of n/shop still log in as late with a replaced password."}
- interval: 1m
  input_series:
  - {series: 'redkite_tls_certificate_expiry_timestamp_seconds{namespace="n", redis_cluster="shop", shard="0", pod="a"}', values: 500000x15}
  - {series: 'redkite_tls_certificate_expiry_timestamp_seconds{namespace="n", redis_cluster="calm", shard="0", pod="x"}', values: 700000x15}
  alert_rule_test:
  - eval_time: 12m
    alertname: RedkiteCertificateExpiring
    exp_alerts:
    - exp_labels: {namespace: "n", redis_cluster: "shop", severity: "warning"}
      exp_annotations: {summary: "The certificate of n/shop runs out within a week."}
- interval: 1m
  input_series:
  - {series: 'redkite_backup_last_success_timestamp_seconds{namespace="n", redis_cluster="shop"}', values: -94000x15}
  - {series: 'redkite_backup_last_success_timestamp_seconds{namespace="n", redis_cluster="calm"}', values: -86400x15}
  alert_rule_test:
  - eval_time: 12m
    alertname: RedkiteBackupOld
    exp_alerts:
    - exp_labels: {namespace: "n", redis_cluster: "shop", severity: "warning"}
      exp_annotations: {summary: "The last good backup of n/shop is over 26 hours old."}
- interval: 1m
  input_series:
  - {series: 'redkite_archive_failing{namespace="n", pod="a"}', values: 1x9}
  - {series: 'redkite_archive_failing{namespace="n", pod="b"}', values: 1x2 0x6}
  alert_rule_test:
  - eval_time: 6m
    alertname: RedkiteArchiveFailing
    exp_alerts:
    - exp_labels: {namespace: "n", pod: "a", severity: "warning"}
      exp_annotations: {summary: "Pod n/a cannot upload its journal, so a restore would miss its newest writes."}

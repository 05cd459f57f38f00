# A store that can be restored to any moment of the last two weeks. It needs the bucket, and its keys in Secret s3.
apiVersion: redkite.dev/v1
kind: RedisCluster
metadata: {name: ledger}
spec:
  mode: sentinel
  backup:
    bucket: {name: acme-backups, prefix: redis, credentialsSecretName: s3}
    archive: {}
---
apiVersion: redkite.dev/v1
kind: RedisBackupSchedule
metadata: {name: ledger-nightly}
spec:
  cluster: ledger
  schedule: "30 2 * * *"
  immediate: true
  retention: {days: 14}

# A sharded store for Cluster clients, with TLS. To grow it: kubectl scale rkc store --replicas 5
apiVersion: redkite.dev/v1
kind: RedisCluster
metadata:
  name: store
spec:
  mode: cluster
  shards: 3
  replicasPerShard: 1
  storage: {size: 10Gi}
  resources:
    limits: {memory: 2Gi}
  tls: {}

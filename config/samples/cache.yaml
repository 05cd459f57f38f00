# A cache: nothing on disk, so a restart empties it, and when it is full the least used keys go.
apiVersion: redkite.dev/v1
kind: RedisCluster
metadata:
  name: cache
spec:
  storage: {ephemeral: true}
  resources:
    limits: {memory: 512Mi}
  config:
    maxmemory-policy: allkeys-lfu
    timeout: 300

# A cache: nothing on disk, so a restart empties it.
apiVersion: redkite.dev/v1
kind: RedisCluster
metadata:
  name: cache
spec:
  storage: {ephemeral: true}
  resources:
    limits: {memory: 512Mi}
  config:
    timeout: 300

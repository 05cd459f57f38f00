# An empty spec gives a standalone server with a volume and a generated password,
# which loses no acknowledged write.
apiVersion: redkite.dev/v1
kind: RedisCluster
metadata:
  name: shop
spec: {}

# A job queue: no acknowledged job is lost when a machine is, and none is evicted.
# The workers connect by Secret queue-workers-user, and cannot flush it.
apiVersion: redkite.dev/v1
kind: RedisCluster
metadata:
  name: queue
spec:
  mode: sentinel
  durability: Safe
  resources:
    limits: {memory: 1Gi}
  config:
    maxmemory-policy: noeviction
---
apiVersion: redkite.dev/v1
kind: RedisUser
metadata:
  name: queue-workers
spec:
  cluster: queue
  rules:
  - "~* &*"
  - "+@all -@dangerous +info"

resources:
- bases/redkite.dev_redisbackups.yaml
- bases/redkite.dev_redisbackupschedules.yaml
- bases/redkite.dev_redisclusters.yaml
- bases/redkite.dev_redisusers.yaml

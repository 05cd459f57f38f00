resources:
- bases/redkite.dev_redisclusters.yaml
- bases/redkite.dev_redisusers.yaml

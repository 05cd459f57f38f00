resources:
- bases/redkite.dev_redisclusters.yaml

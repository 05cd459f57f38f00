image:
  # Where redkite-operator and redkite-server are: what you gave to `make push REGISTRY=...`.
  registry: localhost
  # The chart's appVersion by default.
  tag: ""
  pullPolicy: IfNotPresent

# The image that new clusters start on. By default it is redkite-server, from the registry and tag above.
serverImage: ""

# For the operator's pods, and the default for servers' pods, which look for them in their own namespace.
imagePullSecrets: []

# The DNS domain of the Kubernetes cluster. It is detected by default.
clusterDomain: ""

# The namespaces to work in. Naming any replaces the ClusterRole by a Role in each.
watchNamespaces: []

crds:
  # The CRDs are upgraded with the chart, and stay when it is uninstalled.
  install: true

# Each needs what reads it: the Prometheus Operator, or Grafana's dashboard sidecar. The labels are for their selectors.
monitoring:
  podMonitor: {enabled: false, labels: {}, interval: 30s}
  # disabled names alerts to leave out.
  alerts: {enabled: false, labels: {}, disabled: []}
  dashboard: {enabled: false, labels: {grafana_dashboard: "1"}}

# Clusters with updatePolicy FollowOperator move to a new serverImage this many at a time; 0 holds them all.
# One that stalls, or takes longer than the timeout, holds the rest.
updates:
  atOnce: 3
  timeout: 1h

# One leads and the others stand by.
replicas: 2

resources:
  requests: {cpu: 20m, memory: 64Mi}
  limits: {memory: 512Mi}

podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""

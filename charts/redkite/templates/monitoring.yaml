{{- $name := .Release.Name }}
{{- with .Values.monitoring.podMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ $name }}-servers
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{ toJson .labels }}
spec:
  namespaceSelector: {{ empty $.Values.watchNamespaces | ternary (dict "any" true) (dict "matchNames" $.Values.watchNamespaces) | toJson }}
  selector:
    matchLabels: {app.kubernetes.io/managed-by: redkite}
  podMetricsEndpoints:
  - port: tcp-metrics
    interval: {{ .interval }}
    # Not the role, which would start new series at each failover. A sentinel has no shard.
    relabelings:
    - {action: replace, sourceLabels: [__meta_kubernetes_pod_label_redkite_dev_cluster], targetLabel: redis_cluster}
    - {action: replace, sourceLabels: [__meta_kubernetes_pod_label_redkite_dev_shard], targetLabel: shard}
    - {action: replace, sourceLabels: [__meta_kubernetes_namespace, __meta_kubernetes_pod_name], separator: /, targetLabel: instance}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "redkite.name" $ }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{ toJson .labels }}
spec:
  selector:
    matchLabels:
      {{- include "redkite.selector" $ | nindent 6 }}
  podMetricsEndpoints:
  # Its metrics about a cluster carry that cluster's namespace.
  - {port: http-metrics, interval: {{ .interval }}, honorLabels: true}
{{- end }}
{{- end }}

{{- with .Values.monitoring.alerts }}
{{- if .enabled }}
{{- $group := first ($.Files.Get "monitoring/alerts.yaml" | fromYaml).groups }}
{{- $rules := list }}
{{- $unknown := .disabled }}
{{- range $group.rules }}
{{- if not (has .alert $.Values.monitoring.alerts.disabled) }}{{ $rules = append $rules . }}{{ end }}
{{- $unknown = without $unknown .alert }}
{{- end }}
{{- with $unknown }}{{ fail (print "monitoring.alerts.disabled: there is no alert " (join ", " .)) }}{{ end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name | quote }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{ toJson .labels }}
spec:
  groups:
  - name: {{ $group.name }}
    rules:
    {{- toYaml $rules | nindent 4 }}
{{- end }}
{{- end }}

{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{ toJson .labels }}
data:
  redkite.json: |
    {{- $.Files.Get "monitoring/dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}

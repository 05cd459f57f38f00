{{- define "redkite.name" -}}
{{ .Release.Name }}-operator
{{- end }}

{{- define "redkite.selector" -}}
app.kubernetes.io/name: redkite-operator
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "redkite.tag" -}}
{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{/* A role and its binding to the operator: in .namespace, or everywhere if that is empty. */}}
{{- define "redkite.grant" }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ .name | quote }}
  {{- with .namespace }}
  namespace: {{ . | quote }}
  {{- end }}
rules:
{{ toYaml .rules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ .name | quote }}
  {{- with .namespace }}
  namespace: {{ . | quote }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ .name | quote }}}
subjects:
- {kind: ServiceAccount, name: {{ include "redkite.name" .root }}, namespace: {{ .root.Release.Namespace | quote }}}
{{- end }}

{{- $name := include "redkite.name" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}

{{- /* The generated ClusterRole is what the controllers need, and the Role what leader election needs. */}}
{{- range splitList "---\n" (.Files.Get "generated/role.yaml") }}
{{- $role := fromYaml . }}
{{- if eq (get $role "kind") "Role" }}
{{- include "redkite.grant" (dict "root" $ "name" (print $name "-election") "namespace" $.Release.Namespace "rules" $role.rules) }}
{{- else if eq (get $role "kind") "ClusterRole" }}
{{- range $.Values.watchNamespaces | default (list "") }}
{{- /* A Role cannot grant volumes, and naming them in one would ask more of whoever installs it. */}}
{{- $rules := list }}
{{- range $role.rules }}
{{- if not (and $.Values.watchNamespaces (has "persistentvolumes" .resources)) }}
{{- $rules = append $rules . }}
{{- end }}
{{- end }}
{{- include "redkite.grant" (dict "root" $ "name" $name "namespace" . "rules" $rules) }}
{{- end }}
{{- end }}
{{- end }}

{{- /* Whoever may view or edit a namespace may do the same with its resources of every Redkite kind, but not write their status. */}}
{{- if not .Values.watchNamespaces }}
{{- $resources := list }}
{{- range $path, $_ := .Files.Glob "generated/redkite.dev_*.yaml" }}
{{- $resources = append $resources ($path | trimPrefix "generated/redkite.dev_" | trimSuffix ".yaml") }}
{{- end }}
{{- range $level, $verbs := dict "view" "get, list, watch" "edit" "create, update, patch, delete, deletecollection" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-{{ $level }}
  labels: {rbac.authorization.k8s.io/aggregate-to-{{ $level }}: "true"}
rules:
- {apiGroups: [redkite.dev], resources: {{ toJson $resources }}, verbs: [{{ $verbs }}]}
- {apiGroups: [redkite.dev], resources: [redisclusters/scale], verbs: [{{ ternary "get" "update, patch" (eq $level "view") }}]}
{{- end }}
{{- end }}

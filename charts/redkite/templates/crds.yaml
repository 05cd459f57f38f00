{{- /* Here and not in crds/, which Helm never upgrades. Their annotations keep them through an uninstall. */}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "generated/redkite.dev_*.yaml" }}
{{ $.Files.Get $path }}
{{- end }}
{{- end }}

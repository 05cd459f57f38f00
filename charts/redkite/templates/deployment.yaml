apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "redkite.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "redkite.selector" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "redkite.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "redkite.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "redkite.name" . }}
      {{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            {{- include "redkite.selector" . | nindent 12 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: operator
        image: "{{ .Values.image.registry }}/redkite-operator:{{ include "redkite.tag" . }}"
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        args:
        - "--server-image={{ .Values.serverImage | default (print .Values.image.registry "/redkite-server:" (include "redkite.tag" .)) }}"
        - "--updates-at-once={{ dig "updates" "atOnce" 3 .Values.AsMap }}"
        - "--update-timeout={{ dig "updates" "timeout" "1h" .Values.AsMap }}"
        {{- range .Values.imagePullSecrets }}
        - "--image-pull-secret={{ .name }}"
        {{- end }}
        {{- with .Values.clusterDomain }}
        - "--cluster-domain={{ . }}"
        {{- end }}
        {{- range .Values.watchNamespaces }}
        - "--watch-namespace={{ . }}"
        {{- end }}
        ports:
        - {name: http-metrics, containerPort: 8080}
        - {name: http-health, containerPort: 8081}
        livenessProbe:
          httpGet: {path: /healthz, port: http-health}
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /healthz, port: http-health}
          periodSeconds: 2
          timeoutSeconds: 5
        resources: {{ toJson .Values.resources }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}

apiVersion: apps/v1
kind: Deployment
metadata:
  name: redkite-operator
  labels: {app.kubernetes.io/name: redkite-operator}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: redkite-operator}
  template:
    metadata:
      labels: {app.kubernetes.io/name: redkite-operator}
    spec:
      serviceAccountName: redkite-operator
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: operator
        image: localhost/redkite-operator:0.1.0
        args: ["--server-image=localhost/redkite-server:0.1.0"]
        livenessProbe:
          httpGet: {path: /healthz, port: 8081}
          timeoutSeconds: 5
          failureThreshold: 6
        resources:
          requests: {cpu: 20m, memory: 64Mi}
          limits: {memory: 512Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}

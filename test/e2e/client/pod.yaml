# An application's pod: all that it knows of the server is the uri in Secret shop-auth.
apiVersion: v1
kind: Pod
metadata: {name: client}
spec:
  terminationGracePeriodSeconds: 1
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  containers:
  - name: client
    image: CLIENT_IMAGE
    args: [idle]
    env:
    - name: REDIS_URL
      valueFrom: {secretKeyRef: {name: shop-auth, key: uri}}
    securityContext:
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}

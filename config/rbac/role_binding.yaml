apiVersion: v1
kind: ServiceAccount
metadata: {name: redkite-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: redkite-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: redkite-operator}
subjects: [{kind: ServiceAccount, name: redkite-operator}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: redkite-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: redkite-operator}
subjects: [{kind: ServiceAccount, name: redkite-operator}]

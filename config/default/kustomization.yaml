# Redkite without Helm: kubectl create namespace redkite-system && kubectl apply -k config/default
namespace: redkite-system
resources:
- ../crd
- ../rbac
- ../manager

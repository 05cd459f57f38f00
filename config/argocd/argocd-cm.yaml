# Teaches Argo CD the health of Redkite's kinds:
#   kubectl --namespace argocd patch configmap argocd-cm --patch-file config/argocd/argocd-cm.yaml
data:
  resource.customizations.health.redkite.dev_RedisCluster: &health |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for the operator to see this generation"}
    end
    local holds, message = {}, ""
    for _, condition in ipairs(status.conditions or {}) do
      holds[condition.type] = condition.status == "True"
      if condition.type == "Ready" then
        message = condition.message or ""
      end
    end
    if obj.spec ~= nil and obj.spec.suspend then
      return {status = "Suspended", message = message}
    elseif holds.Stalled then
      return {status = "Degraded", message = message}
    elseif holds.Ready then
      return {status = "Healthy", message = message}
    end
    return {status = "Progressing", message = message}
  resource.customizations.health.redkite.dev_RedisUser: *health
  resource.customizations.health.redkite.dev_RedisBackup: *health
  resource.customizations.health.redkite.dev_RedisBackupSchedule: *health

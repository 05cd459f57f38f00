#!/usr/bin/env bash
# Applies the sample to the local cluster, and uses it from a pod as an application would.
# Usage: hack/run.sh VERSION
set -euo pipefail
cd "$(dirname "$0")/.."
version=$1
tools=$(hack/tool.sh kubectl)

hack/install.sh run "$version"
mkdir -p bin
ln -sf "$(hack/cluster/cluster.sh run kubeconfig)" bin/kubeconfig
for tool in kubectl helm; do
  rm -f "bin/$tool"
  printf '#!/usr/bin/env bash\nKUBECONFIG=%q exec %q "$@"\n' "$PWD/bin/kubeconfig" "$tools/$tool" >"bin/$tool"
  chmod +x "bin/$tool"
done

bin/kubectl apply -f config/samples/shop.yaml
bin/kubectl delete pod client --ignore-not-found >/dev/null
sed "s|CLIENT_IMAGE|localhost/redkite-client:$version|" test/e2e/client/pod.yaml | bin/kubectl apply -f -
if ! bin/kubectl wait --for=condition=Ready --timeout=3m rediscluster/shop pod/client; then
  bin/kubectl get rediscluster,pods -o wide >&2
  exit 1
fi

# kube-proxy routes a Service a moment after its pod is ready, and nothing in the API says when.
for _ in {1..60}; do
  bin/kubectl exec client -- client do PING >/dev/null 2>&1 && break
  sleep 0.5
done

echo
echo "Pod client connects to $(bin/kubectl get rediscluster shop -o 'jsonpath={.status.host}') with the password in Secret shop-auth:"
greeting="hello at $(date +%T)"
echo "  SET greeting '$greeting' -> $(bin/kubectl exec client -- client do SET greeting "$greeting")"
reply=$(bin/kubectl exec client -- client do GET greeting)
echo "  GET greeting -> $reply"
[ "$reply" = "$greeting" ]

cat <<'TEXT'

Redkite is up. To go on:
  bin/kubectl get rkc,pods
  bin/kubectl exec client -- client do INCR visits
  bin/kubectl delete pod shop-shard-0-0     # it comes back with its keys
  bin/kubectl edit rkc shop                 # the fields are in docs/operator.md
  make down                                 # removes the cluster and its data
TEXT

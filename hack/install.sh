#!/usr/bin/env bash
# Starts the local cluster NAME unless it is up, loads the images in dist/ and installs the chart.
# Usage: hack/install.sh NAME VERSION
set -euo pipefail
cd "$(dirname "$0")/.."
name=$1 version=$2
tools=$(hack/tool.sh kubectl)
arch=$(go env GOHOSTARCH)

hack/cluster/cluster.sh "$name" up
hack/cluster/cluster.sh "$name" load dist/redkite-{operator,server,client}-"$arch".tar
# A rebuilt image keeps its tag, so the annotation is what restarts the operator.
"$tools/helm" --kubeconfig "$(hack/cluster/cluster.sh "$name" kubeconfig)" \
  upgrade --install redkite charts/redkite --namespace redkite-system --create-namespace \
  --set-string "image.tag=$version,podAnnotations.build=$(cksum <"dist/redkite-operator-$arch.tar" | cut -d' ' -f1)" \
  --wait --timeout 5m >/dev/null
echo "The operator is running in namespace redkite-system"

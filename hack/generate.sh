#!/usr/bin/env bash
# Writes the deep-copy methods, the CRDs, the RBAC rules and docs/api.md from the Go source, for config/ and the chart alike.
# With --check it writes nothing, and fails if any of them is out of date.
set -euo pipefail
shopt -s extglob
export LC_ALL=C # for the order of the kinds in docs/api.md
cd "$(dirname "$0")/.."
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

# Shortened descriptions keep each CRD small enough for a client-side `kubectl apply`.
go tool controller-gen object crd:maxDescLen=200 rbac:roleName=redkite-operator paths=./api/... paths=./controllers/... \
  output:object:dir="$out/api/v1" output:crd:dir="$out/config/crd/bases" output:rbac:dir="$out/config/rbac"
mkdir -p "$out/charts/redkite/generated"
cp "$out"/config/crd/bases/* "$out/config/rbac/role.yaml" "$out/charts/redkite/generated/"
crds=("$out"/config/crd/bases/*clusters.yaml "$out"/config/crd/bases/!(*clusters.yaml))

if [ "${1:-}" != --check ]; then
  cp -R "$out"/* . # first, since apidoc needs the deep-copy methods to compile
  go run ./hack/apidoc "${crds[@]}" >docs/api.md
  exit
fi
mkdir "$out/docs"
go run ./hack/apidoc "${crds[@]}" >"$out/docs/api.md"
(cd "$out" && find . -type f) | while read -r file; do
  diff -u "$file" "$out/$file" || { echo "$file is out of date: run make generate" >&2; exit 1; }
done

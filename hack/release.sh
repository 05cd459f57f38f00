#!/usr/bin/env bash
# Gathers a release in dist/release/, from the programs and images that `make release` has built in dist/.
# Usage: hack/release.sh VERSION REGISTRY ARCH...
set -euo pipefail
cd "$(dirname "$0")/.."
version=$1 registry=$2
shift 2
helm=$(hack/tool.sh kubectl)/helm
out=dist/release
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -rf "$out"
mkdir -p "$out"

# The packaged chart installs this release's images with no value given.
cp -R charts/redkite "$work"
cp LICENSE "$work/redkite"
sed "s|^  registry: .*|  registry: \"$registry\"|" charts/redkite/values.yaml >"$work/redkite/values.yaml"
"$helm" package "$work/redkite" --version "$version" --app-version "$version" --destination "$out" >/dev/null

{
  printf '%s\n' 'apiVersion: v1' 'kind: Namespace' 'metadata: {name: redkite-system}'
  "$helm" template redkite "$out/redkite-$version.tgz" --namespace redkite-system
} >"$out/install.yaml"

for arch; do
  name=redkite-$version-linux-$arch
  cp -R "dist/programs-$arch" "$work/$name"
  cp LICENSE "$work/$name"
  tar -czf "$out/$name.tar.gz" -C "$work" "$name"
  for image in operator server; do
    cp "dist/redkite-$image-$arch.tar" "$out/redkite-$image-$version-$arch.image.tar"
  done
done
cp config/argocd/argocd-cm.yaml "$out"

(cd "$out" && sha256sum -- * >"$work/sums" && mv "$work/sums" SHA256SUMS && ls)

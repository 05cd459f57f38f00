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

# pack DIRECTORY NAME
pack() {
  cp -R "$1" "$work/$2"
  cp LICENSE "$work/$2"
  ln -s kubectl-redkite "$work/$2/kubectl_complete-redkite"
  tar -czf "$out/$2.tar.gz" -C "$work" "$2"
}

shopt -s nullglob
for built in dist/plugin/*; do
  pack "$built" "kubectl-redkite-$version-${built##*/}"
done
for arch; do
  pack "dist/programs-$arch" "redkite-$version-linux-$arch"
  for image in operator server; do
    cp "dist/redkite-$image-$arch.tar" "$out/redkite-$image-$version-$arch.image.tar"
  done
done
cp config/argocd/argocd-cm.yaml "$out"

(cd "$out" && sha256sum -- * >"$work/sums" && mv "$work/sums" SHA256SUMS && ls)

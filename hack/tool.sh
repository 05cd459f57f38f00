#!/usr/bin/env bash
# Prints the directory that holds a pinned tool's programs, installing it from conda-forge on first use.
# Usage: hack/tool.sh NAME
set -euo pipefail

case ${1:-} in
redis) packages=(redis-server=8.8.0) ;;
valkey) packages=(valkey-server=9.1.0) ;;
lint) packages=(golangci-lint=2.12.2) ;;
kubernetes) packages=(kubernetes-{server,node,client}=1.34.3 kubernetes-helm etcd coredns) ;;
kubectl) packages=(kubernetes-client=1.34.3 kubernetes-helm) ;;
kind) packages=(kubernetes-kind=0.30.0) ;;
*)
  echo "usage: $0 redis|valkey|lint|kubernetes|kubectl|kind" >&2
  exit 2
  ;;
esac

tools=${REDKITE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/redkite}
prefix=$tools/$1
mkdir -p "$tools"

# Test packages run in parallel and ask for the same tool.
if command -v flock >/dev/null; then
  exec 9>"$prefix.lock"
  flock 9
fi

if [ "$(cat "$prefix/.pinned" 2>/dev/null)" != "${packages[*]}" ]; then
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to install ${packages[*]}: see https://mamba.readthedocs.io" >&2
    exit 1
  fi
  rm -rf "$prefix"
  micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "${packages[@]}" >&2
  echo "${packages[*]}" >"$prefix/.pinned"
fi
echo "$prefix/bin"

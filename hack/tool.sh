#!/usr/bin/env bash
# Prints the directory that holds a pinned tool's programs, installing it on first use: from conda-forge,
# with what that lacks from npm or Debian. Debian's packages are only unpacked, so no service starts.
# Usage: hack/tool.sh NAME
set -euo pipefail

packages=() npm=() debian=()
case ${1:-} in
redis) packages=(redis-server=8.8.0) ;;
valkey) packages=(valkey-server=9.1.0) ;;
lint) packages=(golangci-lint=2.12.2) ;;
kubernetes) packages=(kubernetes-{server,node,client}=1.34.3 kubernetes-helm etcd coredns) ;;
kubectl) packages=(kubernetes-client=1.34.3 kubernetes-helm) ;;
kind) packages=(kubernetes-kind=0.30.0) ;;
bullmq) packages=(nodejs=22) npm=(bullmq@6.9.0 ioredis@5) ;;
celery) packages=(python=3.12 celery=5.6.3 redis-py=6) ;;
sidekiq) packages=(ruby=3.3) debian=(ruby-{sidekiq,redis,connection-pool,rack}) ;;
exporter) debian=(prometheus-redis-exporter) ;;
prometheus) debian=(prometheus) ;;
seaweedfs) packages=(seaweedfs=4.18) ;;
*)
  echo "usage: $0 redis|valkey|lint|kubernetes|kubectl|kind|bullmq|celery|sidekiq|exporter|prometheus|seaweedfs" >&2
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

need() {
  command -v "$1" >/dev/null && return
  echo "$1 is needed to install $pinned: $2" >&2
  exit 1
}

pinned=$(echo ${packages[*]:-} ${npm[*]:-} ${debian[*]:-})
if [ "$(cat "$prefix/.pinned" 2>/dev/null)" != "$pinned" ]; then
  rm -rf "$prefix"
  if [ "${packages[*]:-}" ]; then
    need micromamba "see https://mamba.readthedocs.io"
    micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "${packages[@]}" >&2
  fi
  if [ "${npm[*]:-}" ]; then
    PATH=$prefix/bin:$PATH npm install --global --prefix "$prefix" --ignore-scripts --no-audit --no-fund "${npm[@]}" >&2
  fi
  if [ "${debian[*]:-}" ]; then
    need apt-get "use Debian"
    # With lists of its own, apt needs no root and does not depend on when the system's were updated.
    mkdir -p "$prefix"/{bin,debian,apt/partial}
    apt=(apt-get -qq -o "Dir::State::Lists=$prefix/apt" -o "Dir::Cache=$prefix/apt")
    (cd "$prefix/apt" && "${apt[@]}" update && "${apt[@]}" download "${debian[@]}") >&2
    for deb in "$prefix"/apt/*.deb; do dpkg-deb -x "$deb" "$prefix/debian"; done
    rm -r "$prefix/apt"
    ln -s "$prefix"/debian/usr/bin/* "$prefix/bin"
  fi
  echo "$pinned" >"$prefix/.pinned"
fi
echo "$prefix/bin"

#!/usr/bin/env bash
# A local Kubernetes of three nodes: kind where a Docker engine answers, and Linux namespaces elsewhere.
# CLUSTER_PROVIDER=kind or CLUSTER_PROVIDER=namespaces chooses instead.
#
# Usage: cluster.sh NAME up | down | kubeconfig | load IMAGE.tar... | exec NODE COMMAND... | freeze NODE | thaw NODE
# and, with namespaces only, partition NODE | heal NODE.
# The NODE "control" is the control plane.
# Each NAME is a separate cluster. None is ever written to the caller's kubeconfig.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
die() { echo "cluster.sh: $*" >&2; exit 1; }
[[ $# -ge 2 && $1 =~ ^[a-z0-9]+$ ]] || die "usage: NAME up | down | kubeconfig | load IMAGE.tar..."
name=$1 action=$2
shift 2

home=${REDKITE_STATE:-${XDG_STATE_HOME:-$HOME/.local/state}/redkite}
export K8S_STATE=$home/$name
export KUBECONFIG=$K8S_STATE/kubeconfig
record=$home/$name.provider # so that "down" undoes what "up" did, whatever answers by then

install_host_packages() {
  local need missing=()
  for need in containerd runc iptables nft:nftables conntrack ip:iproute2 socat jq ps:procps openssl \
    "${K8S_CNI_DIR:-/usr/lib/cni}/bridge:containernetworking-plugins"; do
    command -v "${need%:*}" >/dev/null || missing+=("${need#*:}")
  done
  ((${#missing[@]})) || return 0
  command -v apt-get >/dev/null || die "install these first: ${missing[*]}"
  echo "Installing ${missing[*]}"
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

namespaces() {
  local tools
  tools=$("$here/../tool.sh" kubernetes)
  PATH=$PATH:/usr/sbin:/sbin
  if [ "$1" = up ]; then
    [[ $EUID = 0 && -d /sys/fs/cgroup/freezer ]] ||
      die "a local Kubernetes needs a Docker engine (for kind), or else root on Linux with cgroup v1"
    install_host_packages
    export K8S_PORT=${K8S_PORT:-$((16000 + $(cksum <<<"$K8S_STATE" | cut -d' ' -f1) % 1000))}
    set -- up 3
  elif [[ $1 =~ ^(freeze|thaw|partition|heal)$ ]]; then
    set -- "$1" "${2#node}"
  fi
  PATH=$tools:$PATH "$here/namespaces.sh" "$@"
}

kind() {
  local kind
  kind=$("$here/../tool.sh" kind)/kind
  [ "${2:-}" != control ] || set -- "$1" "redkite-$name-control-plane" "${@:3}"
  case $1 in
  up)
    mkdir -p "$K8S_STATE"
    "$kind" create cluster --name "redkite-$name" --config "$here/kind.yaml" --wait 3m
    ;;
  down)
    "$kind" delete cluster --name "redkite-$name"
    rm -f "$KUBECONFIG" "$KUBECONFIG.lock"
    ;;
  load) "$kind" load image-archive --name "redkite-$name" "$2" ;;
  exec) docker exec "${@:2}" ;; # a node's name is its container's
  freeze) docker pause "$2" ;;
  thaw) [ "$(docker inspect --format '{{.State.Paused}}' "$2")" = false ] || docker unpause "$2" ;;
  *) die "$1 needs CLUSTER_PROVIDER=namespaces" ;;
  esac
}

provider() {
  [ -s "$record" ] || die "cluster $name is not up"
  "$(cat "$record")" "$@"
}

down() {
  [ -s "$record" ] || return 0
  provider down
  rm "$record"
}

up() {
  local kubectl chosen=${CLUSTER_PROVIDER:-}
  kubectl=$("$here/../tool.sh" kubectl)/kubectl
  if [[ -s $record && -s $KUBECONFIG ]] && "$kubectl" get --raw /readyz --request-timeout 10s >/dev/null 2>&1; then
    return
  fi
  down
  if [ -z "$chosen" ]; then
    if docker info >/dev/null 2>&1; then chosen=kind; else chosen=namespaces; fi
  fi
  [[ $chosen = kind || $chosen = namespaces ]] || die "CLUSTER_PROVIDER must be kind or namespaces"
  echo "Starting Kubernetes cluster $name ($chosen)"
  mkdir -p "$home"
  echo "$chosen" >"$record"
  trap down EXIT # half a cluster must not be taken for a whole one next time
  provider up
  trap - EXIT
}

case $action in
up | down) "$action" ;;
kubeconfig) echo "$KUBECONFIG" ;;
load) for archive; do provider load "$archive"; done ;;
*) provider "$action" "$@" ;;
esac

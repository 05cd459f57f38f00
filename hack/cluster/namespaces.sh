#!/bin/bash
# A real Kubernetes cluster for tests, made of Linux namespaces. It needs root and cgroup v1,
# and no Docker engine, registry or internet. It is not a sandbox for hostile pods.
#
# The control plane and each node are a "box": their own network, mount, PID, UTS,
# IPC and cgroup namespaces. The control box (10.200.0.1) routes between the nodes
# (10.200.N.2, pods 10.244.N.0/24). It has no link to the host, so nothing leads out.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
state=$(realpath -m "${K8S_STATE:?set K8S_STATE to a directory for the cluster to keep its state in}")
port=${K8S_PORT:-16443}
group=k8s-$(cksum <<<"$state" | cut -d' ' -f1)
domain=redkite.test # not cluster.local, so that nothing can pass by assuming it
pki=/run/k8s/pki # boxes see the state directory at /run/k8s
export KUBECONFIG=$state/kubeconfig KUBECACHEDIR=$state/cache

die() { echo "namespaces.sh: $*" >&2; exit 1; }

# await WHAT COMMAND...
await() {
  local what=$1 end=$((SECONDS + 240)); shift
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < end)) || die "timed out waiting for $what; see $state/log"
    sleep 0.2
  done
}

# One new cgroup per hierarchy, under the caller's own. The list is saved first, so
# that "down" finds it from any shell and however early "up" was killed.
make_cgroups() {
  local dir
  awk -F: -v g="$group" '$2 != "" {sub("name=", "", $2); sub("/$", "", $3); print "/sys/fs/cgroup/" $2 $3 "/" g}' \
    /proc/self/cgroup >"$state/cgroups"
  while read -r dir; do mkdir "$dir"; done <"$state/cgroups"
  dir=$(cgroup cpuset) # a new cpuset is empty and accepts no process
  cat "$dir/../cpuset.cpus" >"$dir/cpuset.cpus"
  cat "$dir/../cpuset.mems" >"$dir/cpuset.mems"
  echo 1 >"$dir/cgroup.clone_children"
  # A runaway pod must hit these before it hurts the host.
  echo "${K8S_MEMORY:-8G}" >"$(cgroup memory)/memory.limit_in_bytes"
  echo 8192 >"$(cgroup pids)/pids.max"
}
cgroup() { grep "^/sys/fs/cgroup/$1/" "$state/cgroups"; }
join() { local dir; while read -r dir; do mkdir -p "$dir/$1"; echo 0 >"$dir/$1/cgroup.procs"; done <"$state/cgroups"; }

# box NAME [--net]
box() {
  mkdir -p "$state/$1"
  (
    join "$1"
    exec env -i PATH="$PATH" setsid -f unshare "${@:2}" --mount --propagation private --pid --uts --ipc --cgroup \
      --kill-child "$here/box-init.sh" "$1" "$state"
  ) </dev/null >"$state/log/$1.log" 2>&1
  await "box $1" test -s "$state/$1/pid"
}

# A saved PID may have been reused by a stranger: trust it only inside our cgroup.
pid() { { grep -xFf "$state/$1/pid" "$(cgroup pids)/$1/cgroup.procs"; } 2>/dev/null || die "$1 is not running"; }

# inside BOX COMMAND...; the environment is emptied so that no proxy setting leaks in.
inside() (
  target=$(pid "$1") || exit
  join "$1"
  exec env -i PATH="$PATH" HOME=/run/tmp TMPDIR=/run/tmp nsenter -t "$target" -m -n -p -u -i -C "${@:2}"
)

# daemon BOX COMMAND...; collecting garbage less often saves Kubernetes' programs a good part of their CPU.
daemon() { inside "$1" env GOGC=300 setsid -f "${@:2}" </dev/null >"$state/log/$1-${2##*/}.log" 2>&1; }

# identity NAME SUBJECT [SANS]: a certificate, and a kubeconfig that uses it.
identity() {
  local f=$state/pki/$1
  openssl req -x509 -CA "$state/pki/ca.crt" -CAkey "$state/pki/ca.key" -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
    -nodes -subj "$2" -addext basicConstraints=CA:FALSE ${3:+-addext subjectAltName=$3} \
    -keyout "$f.key" -out "$f.crt" 2>>"$state/log/openssl.log"
  cat >"$f.conf" <<YAML
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: "https://10.200.0.1:6443", certificate-authority-data: $(base64 -w0 "$state/pki/ca.crt")}}]
users: [{name: test, user: {client-certificate-data: $(base64 -w0 "$f.crt"), client-key-data: $(base64 -w0 "$f.key")}}]
YAML
}

start_apiserver() {
  mkdir -m 700 "$state/pki"
  openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test-ca -keyout "$state/pki/ca.key" -out "$state/pki/ca.crt" 2>"$state/log/openssl.log"
  openssl genrsa -out "$state/pki/sa.key" 2048
  identity admin /O=system:masters/CN=admin
  identity apiserver /CN=apiserver IP:127.0.0.1,IP:10.200.0.1,IP:10.96.0.1,DNS:kubernetes,DNS:kubernetes.default,DNS:kubernetes.default.svc,DNS:kubernetes.default.svc.$domain
  for c in controller-manager scheduler proxy; do identity "$c" "/CN=system:kube-$c"; done
  (umask 077; sed "s/10.200.0.1:6443/127.0.0.1:$port/" "$state/pki/admin.conf" >"$KUBECONFIG")

  box control --net
  inside control sh -ec 'ip link set lo up; ip addr add 10.200.0.1/32 dev lo; echo 1 >/proc/sys/net/ipv4/ip_forward'
  daemon control etcd --data-dir /var/lib/etcd --logger zap --unsafe-no-fsync --heartbeat-interval 500 --election-timeout 2500 \
    --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 --listen-peer-urls http://127.0.0.1:2380
  # No kube-proxy runs in this box: aggregator routing sends webhook calls straight to pods.
  daemon control kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address=10.200.0.1 \
    --service-cluster-ip-range=10.96.0.0/16 --enable-aggregator-routing --enable-priority-and-fairness=false \
    --authorization-mode=Node,RBAC --enable-admission-plugins=NodeRestriction --client-ca-file=$pki/ca.crt \
    --tls-cert-file=$pki/apiserver.crt --tls-private-key-file=$pki/apiserver.key \
    --kubelet-client-certificate=$pki/admin.crt --kubelet-client-key=$pki/admin.key \
    --kubelet-certificate-authority=$pki/ca.crt --kubelet-preferred-address-types=InternalIP \
    --service-account-issuer=https://kubernetes.default.svc.$domain \
    --service-account-key-file=$pki/sa.key --service-account-signing-key-file=$pki/sa.key

  # The only way in: a loopback port on the host, joined to the API server by a Unix socket.
  daemon control socat UNIX-LISTEN:/run/k8s/pki/api.sock,fork,backlog=128 TCP:127.0.0.1:6443,nodelay
  box forwarder
  daemon forwarder socat "TCP-LISTEN:$port,bind=127.0.0.1,reuseaddr,fork,nodelay,backlog=128" UNIX-CONNECT:/run/k8s/pki/api.sock
}

start_controllers() {
  await "the API server" kubectl get --raw /readyz
  daemon control kube-controller-manager --kubeconfig=$pki/controller-manager.conf --leader-elect=false --secure-port=0 \
    --use-service-account-credentials --service-account-private-key-file=$pki/sa.key --root-ca-file=$pki/ca.crt \
    --flex-volume-plugin-dir=/var/lib/flexvolume
  daemon control kube-scheduler --kubeconfig=$pki/scheduler.conf --leader-elect=false --secure-port=0
  cp "$here/provisioner.sh" "$state/"
  daemon control env KUBECONFIG=$pki/admin.conf /run/k8s/provisioner.sh
  sed "s/CLUSTER_DOMAIN/$domain/" "$here/addons.yaml" | kubectl apply -f - >/dev/null
}

start_containerd() {
  local n=$1 node=node$1
  box "$node" --net
  # Made from the control box's network, so that neither end ever exists on the host.
  local router peer; router=$(pid control); peer=$(pid "$node")
  nsenter -t "$router" -n ip link add "$node" type veth peer name eth0 netns "$peer"
  inside control sh -ec "ip addr add 10.200.$n.1/24 dev $node; ip link set $node up; ip route add 10.244.$n.0/24 via 10.200.$n.2"
  inside "$node" sh -ec "ip link set lo up; ip addr add 10.200.$n.2/24 dev eth0; ip link set eth0 up
    for net in 10.200 10.244 10.96; do ip route add \$net.0.0/16 via 10.200.$n.1; done
    echo 1 >/proc/sys/net/ipv4/ip_forward; echo 1 >/proc/sys/net/bridge/bridge-nf-call-iptables"

  mkdir "$state/$node/cni"
  cat >"$state/$node/cni/10-bridge.conflist" <<JSON
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "cni0", "isDefaultGateway": true,
  "hairpinMode": true, "ipam": {"type": "host-local", "subnet": "10.244.$n.0/24"}}]}
JSON
  cat >"$state/$node/containerd.toml" <<TOML
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"] # these write to /opt and run modprobe
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:local"
restrict_oom_score_adj = true # lowering the score needs CAP_SYS_RESOURCE
disable_apparmor = true
cni = {bin_dir = "${K8S_CNI_DIR:-/usr/lib/cni}", conf_dir = "/run/k8s/$node/cni"}
TOML
  daemon "$node" containerd --config "/run/k8s/$node/containerd.toml"
  await "containerd on $node" inside "$node" test -S /run/containerd/containerd.sock
}

start_kubelet() {
  local n=$1 node=node$1
  identity "$node" "/O=system:nodes/CN=system:node:$node" "IP:10.200.$n.2"
  cat >"$state/$node/kubelet.yaml" <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {x509: {clientCAFile: $pki/ca.crt}}
tlsCertFile: $pki/$node.crt
tlsPrivateKeyFile: $pki/$node.key
clusterDNS: [10.96.0.10]
clusterDomain: $domain
volumePluginDir: /var/lib/flexvolume
failSwapOn: false
localStorageCapacityIsolation: false # this and the next stop measurements that nothing reads
volumeStatsAggPeriod: -1s
protectKernelDefaults: true # fail rather than write a sysctl
oomScoreAdj: 0 # this default and the next need CAP_SYS_RESOURCE
maxOpenFiles: $(ulimit -Hn)
evictionHard: {memory.available: "0%"} # naming one signal turns off the other defaults
imageGCHighThresholdPercent: 100 # a deleted image could not be pulled again
YAML
  daemon "$node" kubelet --config="/run/k8s/$node/kubelet.yaml" --kubeconfig="$pki/$node.conf" \
    --housekeeping-interval=60s --node-ip="10.200.$n.2" --node-labels="topology.kubernetes.io/zone=zone-$n"
}

start_proxy() {
  # The zeros leave the host-wide conntrack limits and the OOM score alone.
  daemon "node$1" kube-proxy --kubeconfig=$pki/proxy.conf --cluster-cidr=10.244.0.0/16 --oom-score-adj=0 \
    --conntrack-max-per-core=0 --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0
}

build_images() {
  local arch; arch=$(go env GOHOSTARCH)
  export CGO_ENABLED=0
  go build -C "$here" -trimpath -o "$state/" pause.go
  go build -C "$here" -trimpath -o "$state/" ../image
  "$state/image" -archive "$state/pause.tar" localhost/pause:local "$arch=$state/pause"
  "$state/image" -archive "$state/coredns.tar" localhost/coredns:local "$arch=$(command -v coredns)"
}

load() {
  local dir job jobs=()
  for dir in "$state"/node*/; do
    inside "$(basename "$dir")" ctr -n k8s.io images import - <"$1" >/dev/null &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do wait "$job"; done
}

dns_ready() { [ "$(kubectl -n kube-system get daemonset coredns -o 'jsonpath={.status.numberReady}')" = "$1" ]; }

up() {
  local nodes=${1:-1} n
  [[ $nodes = [1-9] ]] || die "NODES must be 1 to 9"
  [ "$EUID" = 0 ] || die "must run as root"
  [ -d /sys/fs/cgroup/freezer ] || die "needs cgroup v1"
  [ -d /proc/sys/net/bridge ] || die "needs the kernel's bridge filter: modprobe br_netfilter"
  for n in etcd kube-{apiserver,controller-manager,scheduler,proxy} kubelet kubectl coredns containerd ctr runc \
    iptables nft ip ss socat jq openssl go; do command -v "$n" >/dev/null || die "$n is not on PATH"; done
  down
  [ -z "$(ss -Hltn "sport = :$port")" ] || die "port $port is taken; set K8S_PORT"
  rm -rf "$state/log"
  mkdir -p "$state/log"
  make_cgroups
  start_apiserver
  build_images
  for n in $(seq "$nodes"); do start_containerd "$n"; done
  load "$state/pause.tar"
  load "$state/coredns.tar"
  start_controllers
  for n in $(seq "$nodes"); do start_kubelet "$n"; start_proxy "$n"; done
  await "DNS on every node" dns_ready "$nodes"
  await "the default service account" kubectl get serviceaccount default
}

# Everything we started is in our cgroups and nothing else is. Mounts, links and
# firewall rules belong to the namespaces, and those end with their last process.
sweep() {
  local dir dirs=()
  while read -r dir; do [[ $dir = */"$group" && -d $dir ]] && dirs+=("$dir"); done <"$state/cgroups"
  ((${#dirs[@]})) || return 0
  # A frozen process cannot die.
  find "${dirs[@]}" -name freezer.state | while read -r f; do echo THAWED >"$f"; done
  find "${dirs[@]}" -name cgroup.procs -exec cat {} + | sort -u | xargs -r kill -KILL
  find "${dirs[@]}" -depth -type d -delete
}

down() {
  if [ ! -e "$state/cgroups" ]; then
    [ -z "$(ls -A "$state" 2>/dev/null | grep -vx log)" ] || die "$state holds something other than a cluster"
    return
  fi
  await "the cluster to stop" sweep
  # The logs stay until the next "up". The list goes last, in case this is interrupted.
  find "$state" -mindepth 1 -maxdepth 1 ! -name log ! -name cgroups -exec rm -rf --one-file-system {} +
  rm "$state/cgroups"
}

freezer() {
  local box=node$1 f
  [ "$1" != control ] || box=control # it goes on routing, which the kernel does
  pid "$box" >/dev/null
  f=$(cgroup freezer)/$box/freezer.state
  echo "$2" >"$f"
  await "$box to be $2" grep -qx "$2" "$f"
}

# Drops everything between the node and the rest, in the control box, which routes it all.
partition() {
  pid "node$1" >/dev/null
  inside control nft "table inet node$1 {
    chain from { type filter hook prerouting priority 0; iifname node$1 drop; }
    chain into { type filter hook postrouting priority 0; oifname node$1 drop; }
  }"
}

case ${1:-}:$# in
up:[12]) up "${2:-}" ;;
down:1) down ;;
load:2) load "$2" ;;
freeze:2) freezer "$2" FROZEN ;;
thaw:2) freezer "$2" THAWED ;;
partition:2) partition "$2" ;;
heal:2) inside control nft delete table inet "node$2" ;;
exec:*) [[ $# -gt 2 && $2 =~ ^(control|node[1-9])$ ]] || die "usage: exec control|nodeN COMMAND..."; inside "${@:2}" ;;
*) die "usage: up [NODES] | down | load IMAGE.tar | freeze N|control | thaw N|control | partition N | heal N | exec BOX COMMAND..." ;;
esac

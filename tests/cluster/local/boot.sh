#!/usr/bin/env bash
# A node's init: containerd and a kubelet in namespaces of their own, so that they change nothing on the
# host and die together. The arguments are the cgroups to join. Each line on stdin restarts the kubelet.
set -euo pipefail

if [ $$ != 1 ]; then
  exec unshare --mount --pid --uts --fork --kill-child --mount-proc bash "$0" "$@"
fi
# A second step, so that the waiting `unshare` stays outside the node's cgroups.
if [ $# != 0 ]; then
  for cgroup; do echo $$ >"$cgroup/cgroup.procs"; done
  exec unshare --cgroup bash "$0"
fi

echo "$NODE" >/proc/sys/kernel/hostname

# Mounted afresh, each hierarchy has the node's own cgroup as its root.
mounts=$(awk '$2 ~ "^/sys/fs/cgroup" && $3 ~ /^cgroup2?$/ {print $2, $3, $4}' /proc/mounts)
while read -r target type options; do
  umount --lazy "$target"
  mount -t "$type" -o "$options" cgroup "$target"
done <<<"$mounts"

if [ -f /sys/fs/cgroup/cgroup.controllers ]; then
  # On v2, a cgroup passes controllers down only once it has no process of its own.
  mkdir /sys/fs/cgroup/init
  echo $$ >/sys/fs/cgroup/init/cgroup.procs
  sed -E 's/[^ ]+/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control
fi

for private in /run /var/log /var/lib; do mount -t tmpfs tmpfs "$private"; done

# The kubelet insists on these kernel settings. Give it plain files, and leave the host's alone.
for setting in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops \
  kernel/keys/root_maxkeys kernel/keys/root_maxbytes; do
  cat "/proc/sys/$setting" >"/run/${setting##*/}"
  mount --bind "/run/${setting##*/}" "/proc/sys/$setting"
done
mount --make-rshared /

# A pull from any registry but ours fails at once, at a closed loopback port.
HTTPS_PROXY=http://127.0.0.1:1 HTTP_PROXY=http://127.0.0.1:1 NO_PROXY=127.0.0.1 \
  containerd --config "$DISK/containerd.toml" &
until [ -S /run/containerd/containerd.sock ]; do
  kill -0 $!
  sleep 0.05
done

while true; do
  kubelet --config "$DISK/kubelet.json" --kubeconfig "$KUBECONFIG" --cloud-provider=external \
    --root-dir "$DISK/kubelet" --cert-dir "$DISK/pki" &
  read -r
  kill -9 $! || true
  wait $! || true
  touch "$DISK/kubelet-killed"
done

#!/bin/sh
# A CNI plugin that gives a pod an address and no network: nothing that a pod sends leaves it.
cat >/dev/null
[ "$CNI_COMMAND" = ADD ] || exit 0
cat <<JSON
{
  "cniVersion": "0.3.1",
  "interfaces": [{"name": "$CNI_IFNAME", "sandbox": "$CNI_NETNS"}],
  "ips": [{"version": "4", "address": "127.1.0.1/8", "interface": 0}]
}
JSON

# Optional. With it, a wait can tell a node that has just joined from an old one, and gives up sooner on the old.
# With `list`, it can tell which taint keeps a pod off the nodes.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: jobtrail-nodes
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list]}

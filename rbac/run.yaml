# The smallest Role for submitting Jobs: a wait's rights, and three more.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: jobtrail-run
rules:
  # `patch` restores a short TTL, and suspends a Job under `on_give_up: suspend`.
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch, create, delete, patch]}
  - {apiGroups: [""], resources: [pods, events], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}

# The smallest Role for submitting Jobs: a wait's rights, and a few more.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: jobtrail-run
rules:
  # `patch` stops a Job, and records on it how it ended.
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch, create, delete, patch]}
  - {apiGroups: [""], resources: [pods, events], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  # Optional. With it, a retry of an Indexed Job runs only the indexes that have not completed.
  - {apiGroups: [batch], resources: [jobs/status], verbs: [patch]}
  # Optional. It keeps the log of a running pod whose Job is stopped with lines not shown.
  - {apiGroups: [""], resources: [pods], verbs: [patch]}

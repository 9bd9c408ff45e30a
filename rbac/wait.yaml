# The smallest Role with which a wait for a Job has every feature. It only reads.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: jobtrail-wait
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods, events], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}

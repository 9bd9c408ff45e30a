# Optional. Kueue says nothing about a Workload that it skips, or about a priority class that is missing.
# With this, a wait finds out by itself, and gives up on what could never be admitted.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: jobtrail-queues
rules:
  - {apiGroups: [kueue.x-k8s.io], resources: [localqueues, clusterqueues, workloadpriorityclasses], verbs: [get]}

# Bind this beside one of the others, with the lines that you need. To submit a kind, add create, delete and patch.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: jobtrail-other-kinds
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get]}
  - {apiGroups: [kubeflow.org], resources: [mpijobs, pytorchjobs], verbs: [get, list, watch]}
  - {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [get, list, watch]}
  - {apiGroups: [trainer.kubeflow.org], resources: [trainjobs], verbs: [get, list, watch]}
  - {apiGroups: [sparkoperator.k8s.io], resources: [sparkapplications], verbs: [get, list, watch]}
  - {apiGroups: [ray.io], resources: [rayjobs, rayclusters], verbs: [get, list, watch]}
  - {apiGroups: [kueue.x-k8s.io], resources: [workloads], verbs: [list, watch]}

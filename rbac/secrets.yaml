# Bind it beside jobtrail-run, for `script`, `inputs`, `secret_env`, Airflow's `connections` or Rundeck's `secret_options`.
# It lets its holder read any Secret in the namespace, as the right to create Jobs already does.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: jobtrail-secrets
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get, create, patch, delete]}

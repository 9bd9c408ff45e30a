# Forms of Kubernetes-Create-Job. Its script and the create step were each given these, and Kubernetes stored
# the same Job for both. `job` is a manifest for that Job. No node takes its pods.

every field:
  form:
    api_version: batch/v1
    name: work
    labels: app=etl,team=data
    annotations: owner=data team,example.com/ticket=7
    selectors: app=etl
    job_restart_policy: OnFailure
    completions: "2"
    parallelism: "1"
    backoff_limit: "0"
    active_deadline_seconds: "600"
    node_selectors: pool=none,disk=ssd
    tolerations: |
      - {key: spot, operator: Equal, value: "yes", effect: NoExecute, toleration_seconds: "30"}
      - {key: gpu, operator: Exists}
    serviceaccount: default
    imagepullsecrets: one,two
    container_name: load
    container_image: busybox
    image_pull_policy: Never
    container_command: " sh  -c 'a b' "
    container_args: "--day=monday\r\n\r\n two words \r\n$(A)\r\n"
    environments: "A=1\r\nURL=db?ssl=on \r\nEMPTY=\r\nA=żółć"
    environments_secrets: "PASSWORD=db:password\nSKIPPED=db"
    env_from: |
      - configMapRef: {name: settings}
      - secretRef: {name: keys}
    resources_requests: cpu=500m,memory=1Gi
    volumes: |
      - {name: claim, persistentVolumeClaim: {claimName: data}}
      - {name: host, hostPath: {path: /srv, type: Directory}}
      - {name: share, nfs: {server: files.example, path: /export}}
      - {name: keys, secret: {secretName: keys}}
      - {name: settings, configMap: {name: settings}}
      - {name: scratch}
    volume_mounts: |
      - {name: claim, mountPath: /data, subPath: day, readOnly: true}
      - {name: claim, mountPath: /all}
  job:
    metadata: &metadata
      name: work
      labels: {app: etl, team: data}
      annotations: {owner: data team, example.com/ticket: "7"}
    spec:
      completions: 2
      parallelism: 1
      backoffLimit: 0
      activeDeadlineSeconds: 600
      template:
        metadata: *metadata
        spec:
          restartPolicy: OnFailure
          serviceAccountName: default
          nodeSelector: {pool: none, disk: ssd}
          imagePullSecrets: [{name: one}, {name: two}]
          tolerations:
            - {key: spot, operator: Equal, value: "yes", effect: NoExecute, tolerationSeconds: 30}
            - {key: gpu, operator: Exists}
          volumes:
            - {name: claim, persistentVolumeClaim: {claimName: data}}
            - {name: host, hostPath: {path: /srv, type: Directory}}
            - {name: share, nfs: {server: files.example, path: /export}}
            - {name: keys, secret: {secretName: keys}}
            - {name: settings, configMap: {name: settings}}
            - {name: scratch, emptyDir: {}}
          containers:
            - name: load
              image: busybox
              imagePullPolicy: Never
              command: [sh, "", -c, "'a", "b'"]
              args: [--day=monday, "", " two words ", $(A)]
              env:
                - {name: A, value: żółć}
                - {name: URL, value: "db?ssl=on "}
                - {name: EMPTY}
                - {name: PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}
              envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: keys}}]
              resources: {requests: {cpu: 500m, memory: 1Gi}}
              volumeMounts:
                - {name: claim, mountPath: /data, subPath: day, readOnly: true}
                - {name: claim, mountPath: /all}

few fields, and one volume that is not in a list:
  form:
    api_version: batch/v1
    name: work
    labels: ""
    job_restart_policy: Never
    node_selectors: pool=none
    container_name: load
    container_image: busybox
    image_pull_policy: Always
    volumes: "name: settings\nconfigMap: {name: settings}"
    volume_mounts: "name: settings\nmountPath: /settings"
  job:
    metadata: {name: work}
    spec:
      template:
        metadata: {name: work}
        spec:
          restartPolicy: Never
          nodeSelector: {pool: none}
          volumes: [{name: settings, configMap: {name: settings}}]
          containers:
            - name: load
              image: busybox
              imagePullPolicy: Always
              volumeMounts: [{name: settings, mountPath: /settings}]

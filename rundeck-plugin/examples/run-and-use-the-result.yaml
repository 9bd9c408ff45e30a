- name: Run a Job and use its result
  group: jobtrail
  description: Submits a Job, shows its log, and hands its result to the next step.
  loglevel: INFO
  # If the second step fails, the retry finds the first one's Job, and does not load the rows again.
  retry: "1"
  options:
    - name: namespace
      value: default
    - name: source
      description: Any text. It reaches the pod as it is typed.
      value: orders
  sequence:
    keepgoing: false
    strategy: node-first
    commands:
      - type: jobtrail-run-job
        nodeStep: false
        configuration:
          namespace: ${option.namespace}
          timeout: 10m
          export_data: "true"
          env: SOURCE from option.source
          manifest: |
            apiVersion: batch/v1
            kind: Job
            metadata:
              generateName: load-
            spec:
              backoffLimit: 2
              template:
                spec:
                  restartPolicy: Never
                  containers:
                    - name: load
                      image: busybox
                      command:
                        - sh
                        - -c
                        - |
                          for rows in 100 200 300; do echo "loaded ${ rows} rows of $SOURCE"; sleep 1; done
                          echo '{"rows": 300}' > /dev/termination-log
        plugins:
          LogFilter:
            - type: key-value-data
              config:
                regex: ^RUNDECK:DATA:\s*([^\s]+?)\s*=\s*(.+)$
            - type: quiet-output
              config:
                regex: "^RUNDECK:DATA:"
                quietMatch: "true"
      - exec: echo ${data.jobtrail_name} loaded ${data.jobtrail_result_rows} rows

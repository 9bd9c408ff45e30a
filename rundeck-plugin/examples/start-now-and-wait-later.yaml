- name: Start a Job now, and wait for it later
  group: jobtrail
  description: Submits a Job, does something else meanwhile, and then follows the Job to its end.
  loglevel: INFO
  options:
    - name: namespace
      value: default
  sequence:
    keepgoing: false
    strategy: node-first
    commands:
      - type: jobtrail-run-job
        nodeStep: false
        configuration:
          namespace: ${option.namespace}
          image: busybox
          command: echo exported
          detach: "true"
          export_data: "true"
        plugins:
          LogFilter:
            - type: key-value-data
              config:
                regex: ^RUNDECK:DATA:\s*([^\s]+?)\s*=\s*(.+)$
      - exec: echo meanwhile
      - type: jobtrail-wait-job
        nodeStep: false
        configuration:
          name: ${data.jobtrail_name}
          namespace: ${data.jobtrail_namespace}

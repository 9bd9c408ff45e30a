- name: Wait for a Job
  group: jobtrail
  description: Follows a Job that something else has started, and ends as it ends.
  loglevel: INFO
  options:
    - name: name
      required: true
    - name: namespace
      value: default
    - name: timeout
      description: Such as 90, 15m or 1h30m. Leave it empty for no limit.
  sequence:
    keepgoing: false
    strategy: node-first
    commands:
      - type: jobtrail-wait-job
        nodeStep: false
        configuration:
          name: ${option.name}
          namespace: ${option.namespace}
          timeout: ${option.timeout}

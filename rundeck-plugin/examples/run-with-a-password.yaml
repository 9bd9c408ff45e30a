- name: Run a Job with a password
  group: jobtrail
  description: Hands a secure option to the pod through a Secret, which is deleted when the run ends.
  loglevel: INFO
  options:
    - name: namespace
      value: default
    - name: password
      secure: true
      valueExposed: true
      required: true
  sequence:
    keepgoing: false
    strategy: node-first
    commands:
      - type: jobtrail-run-job
        nodeStep: false
        configuration:
          namespace: ${option.namespace}
          timeout: 10m
          image: busybox
          command: >-
            sh -c 'echo "the password has ${ #PASSWORD} characters"; sleep 1'
          secret_options: PASSWORD from option.password

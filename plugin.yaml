# Rundeck's manifest. tests/unit/rundeck/test_manifest.py holds it against the core's options.
#
# - Flags are FreeSelect. A Boolean refuses `yes` and ${option.x}, and its unticked box is saved as
#   false, which would hide the project's value.
# - Few fields have a default, because the form saves it in the step, with the same effect.
# - `scope: Instance` lets a project or the server give the value.
# - `valueConversionFailure: skip` lets a key's path be blank. The step reports one that cannot be read.
# - The form shows a description as plain text, so none has Markdown.
# - `-E -S` keeps the server's PYTHONPATH and site-packages out: the zip has all that it needs.
name: jobtrail
version: 0.3.0
description: Run or wait for a Kubernetes Job, with live logs from every pod and the Job's own verdict.
author: The jobtrail authors
license: Apache-2.0
rundeckPluginVersion: "1.2"
tags: [kubernetes, job, logs]

providers:
  - &wait
    name: jobtrail-wait-job
    service: WorkflowNodeStep
    title: jobtrail / Wait for a Kubernetes Job
    description: Show a Job's logs live, from every pod, and end as the Job ends.
    plugin-type: script
    script-interpreter: ${config.interpreter} -E -S
    script-file: step.py
    script-args: wait
    config:
      - name: name
        title: Name
        description: The Job's name, or KIND/NAME. Separate several with commas or spaces.
        type: String
      - name: selector
        title: Selector
        description: >-
          In place of a name, follow every workload with these labels, such as app=migrate. * is all.
        type: String
      - name: namespace
        title: Namespace
        description: The Job's namespace.
        type: String
        default: default
        scope: Instance
      - &timeout
        name: timeout
        title: Timeout
        description: Give up after this long, such as 90, 15m or 1h30m. No limit by default.
        type: String
        scope: Instance
      - &on_give_up
        name: on_give_up
        title: On giving up
        description: >-
          What becomes of a Job that is stuck, timed out or cancelled. A wait keeps it; a run deletes it.
        type: FreeSelect
        values: keep,suspend,delete
        scope: Instance
      - &config_file
        name: config_file
        title: Kubeconfig file
        description: A path on the Rundeck server. It wins over the fields below.
        type: String
        scope: Instance
        renderingOptions: {groupName: Connection, grouping: secondary}
      - &stored_kubeconfig
        name: stored_kubeconfig
        title: Stored kubeconfig
        description: A whole kubeconfig, in key storage.
        type: String
        scope: Instance
        renderingOptions:
          groupName: Connection
          grouping: secondary
          selectionAccessor: STORAGE_PATH
          storage-path-root: keys
          valueConversion: STORAGE_PATH_AUTOMATIC_READ
          valueConversionFailure: skip
      - &context
        name: context
        title: Context
        description: The kubeconfig's context. Its current one by default.
        type: String
        scope: Instance
        renderingOptions: {groupName: Connection, grouping: secondary}
      - &url
        name: url
        title: Cluster URL
        description: The API server's address. It needs a token.
        type: String
        scope: Instance
        renderingOptions: {groupName: Connection, grouping: secondary}
      - &token
        name: token
        title: Token
        description: A bearer token for the cluster URL, in key storage.
        type: String
        scope: Instance
        renderingOptions:
          groupName: Connection
          grouping: secondary
          selectionAccessor: STORAGE_PATH
          storage-path-root: keys
          valueConversion: STORAGE_PATH_AUTOMATIC_READ
          valueConversionFailure: skip
      - &ssl_ca_cert
        name: ssl_ca_cert
        title: CA certificate file
        description: The CA that signed the cluster URL's certificate, as a path on the Rundeck server.
        type: String
        scope: Instance
        renderingOptions: {groupName: Connection, grouping: secondary}
      - &verify_ssl
        name: verify_ssl
        title: Verify TLS
        description: Check the cluster URL's certificate. True by default.
        type: FreeSelect
        values: true,false
        scope: Instance
        renderingOptions: {groupName: Connection, grouping: secondary}
      - &show_log
        name: show_log
        title: Show log
        description: Show what the pods print. True by default.
        type: FreeSelect
        values: true,false
        scope: Instance
        renderingOptions: {groupName: Output, grouping: secondary}
      - &containers
        name: containers
        title: Containers
        description: The containers to show, separated by commas; * is a wildcard. All by default.
        type: String
        scope: Instance
        renderingOptions: {groupName: Output, grouping: secondary}
      - &prefix
        name: prefix
        title: Prefix
        description: >-
          Whether lines say which pod and container printed them; auto does where several run at once.
        type: FreeSelect
        values: auto,always,never
        scope: Instance
        renderingOptions: {groupName: Output, grouping: secondary}
      - &export_data
        name: export_data
        title: Export data
        description: >-
          Pass the outcome and result to later steps, through a Key Value Data log filter. False by
          default.
        type: FreeSelect
        values: true,false
        scope: Instance
        renderingOptions: {groupName: Output, grouping: secondary}
      - &result
        name: result
        title: Result
        description: Where the main container leaves its result. It is parsed as JSON where it is JSON.
        type: FreeSelect
        values: termination-message,last-line
        scope: Instance
        renderingOptions: {groupName: Output, grouping: secondary}
      - &allow_directives
        name: allow_directives
        title: Allow directives
        description: Let log filters obey the pods' own RUNDECK lines. False by default.
        type: FreeSelect
        values: true,false
        scope: Instance
        renderingOptions: {groupName: Output, grouping: secondary}
      - &queue_timeout
        name: queue_timeout
        title: Queue timeout
        description: Give up after this long in a queue. No limit by default.
        type: String
        scope: Instance
        renderingOptions: {groupName: Limits, grouping: secondary}
      - &silence_timeout
        name: silence_timeout
        title: Silence timeout
        description: Give up when it prints nothing for this long. No limit by default.
        type: String
        scope: Instance
        renderingOptions: {groupName: Limits, grouping: secondary}
      - &reconnect_timeout
        name: reconnect_timeout
        title: Reconnect timeout
        description: How long the cluster may stay unreachable. 15m by default.
        type: String
        scope: Instance
        renderingOptions: {groupName: Limits, grouping: secondary}
      - &kill_delay
        name: kill_delay
        title: Kill delay
        description: >-
          How long a killed step waits before it gives up on its Job. If Rundeck shuts down within that
          time, the Job is kept. 12s by default.
        type: String
        scope: Instance
        renderingOptions: {groupName: Limits, grouping: secondary}
      - name: appear_timeout
        title: Appear timeout
        description: How long the Job may take to exist at all. 10s by default.
        type: String
        scope: Instance
        renderingOptions: {groupName: Limits, grouping: secondary}
      - name: created_within
        title: Created within
        description: Ignore a workload that was created longer than this before the wait began.
        type: String
        scope: Instance
        renderingOptions: {groupName: Limits, grouping: secondary}
      - name: retries
        title: Retries
        description: >-
          For steps moved from Kubernetes-Wait-Job. Retries times sleep stands in for the reconnect
          timeout.
        type: String
        renderingOptions: {groupName: Limits, grouping: secondary}
      - name: sleep
        title: Sleep
        description: In seconds. See Retries.
        type: String
        renderingOptions: {groupName: Limits, grouping: secondary}
      - name: kind
        title: Kind
        description: >-
          Job (the default), Pod, MPIJob, PyTorchJob, JobSet or TrainJob. KIND/NAME says the same.
        type: FreeSelect
        values: Job,Pod,MPIJob,PyTorchJob,JobSet,TrainJob
        renderingOptions: {groupName: Advanced, grouping: secondary}
      - &main_container
        name: main_container
        title: Main container
        description: Take the verdict from this container, whatever its sidecars do.
        type: String
        renderingOptions: {groupName: Advanced, grouping: secondary}
      - &rules
        name: rules
        title: Rules
        description: YAML text, or a file's path, that adds, changes or switches off stuck rules.
        type: String
        scope: Instance
        renderingOptions:
          groupName: Advanced
          grouping: secondary
          displayType: CODE
          codeSyntaxMode: yaml
      - &max_streams
        name: max_streams
        title: Most log streams
        description: How many logs are open at once. Past that, containers take turns. 128 by default.
        type: String
        scope: Instance
        renderingOptions: {groupName: Advanced, grouping: secondary}
      - &spool_limit
        name: spool_limit
        title: Spool limit
        description: How much disk may hold lines that a slow reader has not yet taken, such as 500Mi. 0 uses none. 1Gi by default.
        type: String
        scope: Instance
        renderingOptions: {groupName: Advanced, grouping: secondary}
      - &start_timeout
        name: start_timeout
        title: Start timeout
        description: >-
          Give up if a pod that has a node starts no container for this long. No limit by
          default.
        type: String
        scope: Instance
        renderingOptions: {groupName: Limits, grouping: secondary}
      - &timestamps
        name: timestamps
        title: Timestamps
        description: >-
          Show when each line was printed. False by default.
        type: FreeSelect
        values: true,false
        scope: Instance
        renderingOptions: {groupName: Output, grouping: secondary}
      - &debug
        name: debug
        title: Debug
        description: Show jobtrail's requests and decisions. False by default.
        type: FreeSelect
        values: true,false
        scope: Instance
        renderingOptions: {groupName: Advanced, grouping: secondary}
      - &interpreter
        name: interpreter
        title: Python interpreter
        description: Python 3.10 or later on the Rundeck server, by name or path. It needs no packages.
        type: String
        default: python3
        scope: Instance
        renderingOptions: {groupName: Advanced, grouping: secondary}

  - <<: *wait
    service: WorkflowStep

  - &run
    name: jobtrail-run-job
    service: WorkflowNodeStep
    title: jobtrail / Run a Kubernetes Job
    description: Submit a Job, show its logs live, end as it ends, and clean up.
    plugin-type: script
    script-interpreter: ${config.interpreter} -E -S
    script-file: step.py
    script-args: run
    config:
      - name: manifest
        title: Manifest
        description: >-
          The Job and any objects that come with it, as YAML or JSON. Rundeck blanks a script's variable that
          is in braces, unless a space follows the opening brace. Pass options through Environment.
        type: String
        blankIfUnexpandable: false
        renderingOptions:
          displayType: CODE
          codeSyntaxMode: yaml
      - name: manifest_file
        title: Manifest file
        description: A file or a folder on the Rundeck server, in place of the text above.
        type: String
      - name: from
        title: From
        description: In place of a manifest, cronjob/NAME runs that CronJob now.
        type: String
      - name: image
        title: Image
        description: In place of a manifest, an image to run once.
        type: String
      - name: command
        title: Command
        description: Replaces the main container's command. It is split into words as a shell would.
        type: String
        blankIfUnexpandable: false
      - name: env
        title: Environment
        description: >-
          Variables of the main container, as NAME=VALUE. Give one on each line. To pass an option's value
          unchanged, write the line as: DATE from option.date
        type: String
        blankIfUnexpandable: false
        renderingOptions: {displayType: MULTI_LINE}
      - name: secret_options
        title: Secret options
        description: >-
          Names of secure options, separated by commas. Each becomes a variable, through a Secret that goes
          with the Job. To name the variable, write: PASSWORD from option.db_password
        type: String
      - name: namespace
        title: Namespace
        description: Where the Job goes, if its manifest does not say.
        type: String
        scope: Instance
      - *timeout
      - *on_give_up
      - name: on_finish
        title: On finishing
        description: What becomes of a submitted Job once it has ended. By default, delete-succeeded.
        type: FreeSelect
        values: keep,delete,delete-succeeded
        scope: Instance
      - *config_file
      - *stored_kubeconfig
      - *context
      - *url
      - *token
      - *ssl_ca_cert
      - *verify_ssl
      - *show_log
      - *containers
      - *prefix
      - *export_data
      - *result
      - *allow_directives
      - *queue_timeout
      - *silence_timeout
      - *reconnect_timeout
      - *kill_delay
      - name: adopt
        title: Adopt
        description: >-
          If an earlier execution with the same options left this step's Job running, follow that Job and
          start none. False by default.
        type: FreeSelect
        values: true,false
        scope: Instance
        renderingOptions: {groupName: Advanced, grouping: secondary}
      - name: replace
        title: Replace
        description: Replace a finished Job that has the same name. False by default.
        type: FreeSelect
        values: true,false
        scope: Instance
        renderingOptions: {groupName: Advanced, grouping: secondary}
      - name: heal
        title: Heal
        description: "What to mend by running it again: node, disruption, memory or all, separated by commas."
        type: FreeSelect
        values: node,disruption,memory,all
        scope: Instance
        renderingOptions: {groupName: Advanced, grouping: secondary}
      - name: idempotent
        title: Idempotent
        description: The work is safe to run twice, so it may be healed after it has started. False by default.
        type: FreeSelect
        values: true,false
        scope: Instance
        renderingOptions: {groupName: Advanced, grouping: secondary}
      - name: max_memory
        title: Most memory
        description: The highest memory limit that healing may give a container. Four times its first by default.
        type: String
        scope: Instance
        renderingOptions: {groupName: Advanced, grouping: secondary}
      - name: step_id
        title: Step id
        description: >-
          A name for this step, by which a retry finds its Job. Needed only if the manifest changes
          between retries.
        type: String
        renderingOptions: {groupName: Advanced, grouping: secondary}
      - *main_container
      - *rules
      - *max_streams
      - *spool_limit
      - *start_timeout
      - *timestamps
      - *debug
      - *interpreter

  - <<: *run
    service: WorkflowStep

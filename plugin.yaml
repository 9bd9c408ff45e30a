# `make generate` writes this from rundeck-plugin/contents/jobtrail_rundeck/fields.py.
name: jobtrail
version: 0.3.0
description: Run or wait for a Kubernetes Job, with live logs from every pod and the Job's own verdict.
author: The jobtrail authors
license: Apache-2.0
rundeckPluginVersion: '1.2'
tags:
- kubernetes
- job
- logs
providers:
- name: jobtrail-wait-job
  service: WorkflowNodeStep
  title: jobtrail / Wait for a Kubernetes Job
  description: Show a Job's logs live, from every pod, and end as the Job ends.
  plugin-type: script
  script-interpreter: ${config.interpreter} -E -S
  script-file: step.py
  script-args: wait
  config: &id001
  - name: name
    title: Name
    description: The Job's name, or KIND/NAME. Separate several with commas or spaces.
    type: String
  - name: selector
    title: Selector
    description: In place of a name, follow every workload with these labels, such as app=migrate. * is all.
    type: String
  - name: namespace
    title: Namespace
    description: The Job's namespace.
    type: String
    default: default
    scope: Instance
  - name: timeout
    title: Timeout
    description: Give up after this long, such as 90, 15m or 1h30m. No limit by default.
    type: String
    scope: Instance
  - name: on_give_up
    title: On giving up
    description: What becomes of a Job that is stuck, timed out or cancelled. A wait keeps it; a run stops it.
    type: FreeSelect
    values: keep,stop,suspend,delete
    scope: Instance
    renderingOptions:
      groupName: Clean-up
      grouping: secondary
  - name: config_file
    title: Kubeconfig file
    description: A path on the Rundeck server. The fields below may not name another cluster.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: stored_kubeconfig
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
  - name: context
    title: Context
    description: The kubeconfig's context. Its current one by default.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: url
    title: Cluster URL
    description: The API server's address. It needs a token.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: token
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
  - name: ssl_ca_cert
    title: CA certificate file
    description: The CA that signed the cluster URL's certificate, as a path on the Rundeck server.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: verify_ssl
    title: Verify TLS
    description: Check the cluster URL's certificate. The default is true.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: show_log
    title: Show log
    description: Show what the pods print. The default is true.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Output
      grouping: secondary
  - name: containers
    title: Containers
    description: The containers to show, separated by commas; * is a wildcard. All by default.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Output
      grouping: secondary
  - name: prefix
    title: Prefix
    description: Whether lines say which pod and container printed them; auto does where several run at once. The default is auto.
    type: FreeSelect
    values: auto,always,never
    scope: Instance
    renderingOptions:
      groupName: Output
      grouping: secondary
  - name: result
    title: Result
    description: Where the main container leaves its result. It is parsed as JSON where it is JSON. The default is termination-message.
    type: FreeSelect
    values: termination-message,last-line
    scope: Instance
    renderingOptions:
      groupName: Output
      grouping: secondary
  - name: timestamps
    title: Timestamps
    description: Show when each line was printed. The default is false.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Output
      grouping: secondary
  - name: export_data
    title: Export data
    description: Pass the outcome and result to later steps, through a Key Value Data log filter. The default is false.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Output
      grouping: secondary
  - name: allow_directives
    title: Allow directives
    description: Let log filters obey the pods' own RUNDECK lines. The default is false.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Output
      grouping: secondary
  - name: queue_timeout
    title: Queue timeout
    description: Give up after this long in a queue. No limit by default.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Limits
      grouping: secondary
  - name: silence_timeout
    title: Silence timeout
    description: Give up when it prints nothing for this long. No limit by default.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Limits
      grouping: secondary
  - name: appear_timeout
    title: Appear timeout
    description: How long the Job may take to exist at all. The default is 10s.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Limits
      grouping: secondary
  - name: reconnect_timeout
    title: Reconnect timeout
    description: How long the cluster may stay unreachable. The default is 15m.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Limits
      grouping: secondary
  - name: start_timeout
    title: Start timeout
    description: Give up if a pod that has a node starts no container for this long. No limit by default.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Limits
      grouping: secondary
  - name: created_within
    title: Created within
    description: Ignore a workload that was created longer than this before the wait began.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Limits
      grouping: secondary
  - name: kill_delay
    title: Kill delay
    description: How long a killed step waits before it gives up on its Job. If Rundeck shuts down within that time, the Job is kept. The default is 12s.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Limits
      grouping: secondary
  - name: retries
    title: Retries
    description: For steps moved from Kubernetes-Wait-Job. Retries times sleep stands in for the reconnect timeout.
    type: String
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: sleep
    title: Sleep
    description: In seconds. See Retries.
    type: String
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: kind
    title: Kind
    description: Job (the default), Pod, MPIJob, PyTorchJob, JobSet, TrainJob, SparkApplication, RayJob, or one from a kinds file. KIND/NAME says the same.
    type: FreeSelect
    values: Job,Pod,MPIJob,PyTorchJob,JobSet,TrainJob,SparkApplication,RayJob
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: max_streams
    title: Most log streams
    description: How many logs are open at once. Past that, containers take turns. The default is 128.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: spool_limit
    title: Spool limit
    description: How much disk may hold lines that a slow reader has not yet taken, such as 500Mi. 0 uses none. The default is 1Gi.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: main_container
    title: Main container
    description: Take the verdict from this container, whatever its sidecars do. If you name several, all must succeed, and the first gives the result.
    type: String
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: rules
    title: Rules
    description: YAML text, or a file's path, that adds, changes or switches off stuck rules.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
      displayType: CODE
      codeSyntaxMode: yaml
  - name: kinds
    title: Kinds
    description: YAML text, or a file's path, that describes further kinds of workload.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
      displayType: CODE
      codeSyntaxMode: yaml
  - name: debug
    title: Debug
    description: Show jobtrail's requests and decisions. The default is false.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: interpreter
    title: Python interpreter
    description: Python 3.10 or later on the Rundeck server, by name or path. It needs no packages.
    type: String
    default: python3
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
- name: jobtrail-wait-job
  service: WorkflowStep
  title: jobtrail / Wait for a Kubernetes Job
  description: Show a Job's logs live, from every pod, and end as the Job ends.
  plugin-type: script
  script-interpreter: ${config.interpreter} -E -S
  script-file: step.py
  script-args: wait
  config: *id001
- name: jobtrail-run-job
  service: WorkflowNodeStep
  title: jobtrail / Run a Kubernetes Job
  description: Submit a Job, show its logs live, end as it ends, and clean up.
  plugin-type: script
  script-interpreter: ${config.interpreter} -E -S
  script-file: step.py
  script-args: run
  config: &id002
  - name: manifest
    title: Manifest
    description: The Job and any objects that come with it, as YAML or JSON. Rundeck blanks a script's variable that is in braces, unless a space follows the opening brace. Pass options through Environment.
    type: String
    blankIfUnexpandable: false
    renderingOptions:
      displayType: CODE
      codeSyntaxMode: yaml
  - name: from
    title: From
    description: In place of a manifest, cronjob/NAME runs that CronJob now, and job/NAME runs a copy of that Job.
    type: String
  - name: image
    title: Image
    description: In place of a manifest, an image to run once.
    type: String
  - name: command
    title: Command
    description: Replaces the main container's command, or gives a script's arguments. It is split into words as a shell would.
    type: String
    blankIfUnexpandable: false
  - name: env
    title: Environment
    description: 'Variables of the main container, as NAME=VALUE. Give one on each line. To pass an option''s value unchanged, write the line as: DATE from option.date'
    type: String
    blankIfUnexpandable: false
    renderingOptions:
      displayType: MULTI_LINE
  - name: namespace
    title: Namespace
    description: Where the Job goes, if its manifest does not say.
    type: String
    scope: Instance
  - name: timeout
    title: Timeout
    description: Give up after this long, such as 90, 15m or 1h30m. No limit by default.
    type: String
    scope: Instance
  - name: manifest_file
    title: Manifest file
    description: A file or a folder on the Rundeck server, in place of a manifest's text.
    type: String
    renderingOptions:
      groupName: Files
      grouping: secondary
  - name: script
    title: Script
    description: 'A file to run, by its #! line or else with sh: a path on the Rundeck server, or a File option, written as option.NAME. It takes no text, which Rundeck would alter.'
    type: String
    blankIfUnexpandable: false
    renderingOptions:
      groupName: Files
      grouping: secondary
  - name: inputs
    title: Inputs
    description: 'Files for the folder $JOBTRAIL_INPUTS, one on each line: a path on the Rundeck server, or a File option, written as option.NAME.'
    type: String
    renderingOptions:
      groupName: Files
      grouping: secondary
      displayType: MULTI_LINE
  - name: service_account
    title: Service account
    description: The one that the pod runs as.
    type: String
    renderingOptions:
      groupName: Pod
      grouping: secondary
  - name: cpu
    title: CPU
    description: The main container's request and limit, such as 2 or 500m.
    type: String
    renderingOptions:
      groupName: Container
      grouping: secondary
  - name: memory
    title: Memory
    description: The main container's request and limit, such as 2Gi.
    type: String
    renderingOptions:
      groupName: Container
      grouping: secondary
  - name: secret_options
    title: Secret options
    description: 'Names of secure options, separated by commas. Each becomes a variable, through a Secret that goes with the Job. To name the variable, write: PASSWORD from option.db_password'
    type: String
    renderingOptions:
      groupName: Container
      grouping: secondary
  - name: on_give_up
    title: On giving up
    description: What becomes of a Job that is stuck, timed out or cancelled. A wait keeps it; a run stops it.
    type: FreeSelect
    values: keep,stop,suspend,delete
    scope: Instance
    renderingOptions:
      groupName: Clean-up
      grouping: secondary
  - name: on_finish
    title: On finishing
    description: What becomes of a submitted Job that has ended. By default it is kept for a while, unless it succeeded with no run id.
    type: FreeSelect
    values: keep,delete,delete-succeeded
    scope: Instance
    renderingOptions:
      groupName: Clean-up
      grouping: secondary
  - name: keep_for
    title: Keep for
    description: How long a Job that is kept stays after its end, unless it has a TTL of its own. 24h by default.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Clean-up
      grouping: secondary
  - name: config_file
    title: Kubeconfig file
    description: A path on the Rundeck server. The fields below may not name another cluster.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: stored_kubeconfig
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
  - name: context
    title: Context
    description: The kubeconfig's context. Its current one by default.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: url
    title: Cluster URL
    description: The API server's address. It needs a token.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: token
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
  - name: ssl_ca_cert
    title: CA certificate file
    description: The CA that signed the cluster URL's certificate, as a path on the Rundeck server.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: verify_ssl
    title: Verify TLS
    description: Check the cluster URL's certificate. The default is true.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: show_log
    title: Show log
    description: Show what the pods print. The default is true.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Output
      grouping: secondary
  - name: containers
    title: Containers
    description: The containers to show, separated by commas; * is a wildcard. All by default.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Output
      grouping: secondary
  - name: prefix
    title: Prefix
    description: Whether lines say which pod and container printed them; auto does where several run at once. The default is auto.
    type: FreeSelect
    values: auto,always,never
    scope: Instance
    renderingOptions:
      groupName: Output
      grouping: secondary
  - name: result
    title: Result
    description: Where the main container leaves its result. It is parsed as JSON where it is JSON. The default is termination-message.
    type: FreeSelect
    values: termination-message,last-line
    scope: Instance
    renderingOptions:
      groupName: Output
      grouping: secondary
  - name: timestamps
    title: Timestamps
    description: Show when each line was printed. The default is false.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Output
      grouping: secondary
  - name: export_data
    title: Export data
    description: Pass the outcome and result to later steps, through a Key Value Data log filter. The default is false.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Output
      grouping: secondary
  - name: allow_directives
    title: Allow directives
    description: Let log filters obey the pods' own RUNDECK lines. The default is false.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Output
      grouping: secondary
  - name: queue_timeout
    title: Queue timeout
    description: Give up after this long in a queue. No limit by default.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Limits
      grouping: secondary
  - name: silence_timeout
    title: Silence timeout
    description: Give up when it prints nothing for this long. No limit by default.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Limits
      grouping: secondary
  - name: reconnect_timeout
    title: Reconnect timeout
    description: How long the cluster may stay unreachable. The default is 15m.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Limits
      grouping: secondary
  - name: start_timeout
    title: Start timeout
    description: Give up if a pod that has a node starts no container for this long. No limit by default.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Limits
      grouping: secondary
  - name: kill_delay
    title: Kill delay
    description: How long a killed step waits before it gives up on its Job. If Rundeck shuts down within that time, the Job is kept. The default is 12s.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Limits
      grouping: secondary
  - name: adopt
    title: Adopt
    description: If an earlier execution with the same options left this step's Job running, follow that Job and start none. By default it does so if the step's fields and files are unchanged too.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: detach
    title: Detach
    description: Submit the Job and go on, without waiting for it. The default is false.
    type: FreeSelect
    values: true,false
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: step_id
    title: Step id
    description: A name for this step, by which a retry finds its Job. Needed only if the manifest changes between retries.
    type: String
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: in_order
    title: In order
    description: Start each workload of the manifest only once those before it have succeeded. The default is false.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: resume_indexes
    title: Resume indexes
    description: In a retry or a heal of an Indexed Job, run only the indexes that have not completed. By default it is on if the Job has a backoffLimitPerIndex, and is unchanged.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: replace
    title: Replace
    description: Replace somebody else's finished Job of the same name, or other work under the same run id. The default is false.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: max_streams
    title: Most log streams
    description: How many logs are open at once. Past that, containers take turns. The default is 128.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: spool_limit
    title: Spool limit
    description: How much disk may hold lines that a slow reader has not yet taken, such as 500Mi. 0 uses none. The default is 1Gi.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: main_container
    title: Main container
    description: Take the verdict from this container, whatever its sidecars do. If you name several, all must succeed, and the first gives the result.
    type: String
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: rules
    title: Rules
    description: YAML text, or a file's path, that adds, changes or switches off stuck rules.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
      displayType: CODE
      codeSyntaxMode: yaml
  - name: kinds
    title: Kinds
    description: YAML text, or a file's path, that describes further kinds of workload.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
      displayType: CODE
      codeSyntaxMode: yaml
  - name: heal
    title: Heal
    description: 'What to mend by running it again: node, disruption, memory or all, separated by commas.'
    type: FreeSelect
    values: node,disruption,memory,all
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: idempotent
    title: Idempotent
    description: The work is safe to run twice, so it may be healed after it has started. The default is false.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: max_memory
    title: Most memory
    description: The highest memory limit that healing may give a container. Four times its first by default.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: debug
    title: Debug
    description: Show jobtrail's requests and decisions. The default is false.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: interpreter
    title: Python interpreter
    description: Python 3.10 or later on the Rundeck server, by name or path. It needs no packages.
    type: String
    default: python3
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
- name: jobtrail-run-job
  service: WorkflowStep
  title: jobtrail / Run a Kubernetes Job
  description: Submit a Job, show its logs live, end as it ends, and clean up.
  plugin-type: script
  script-interpreter: ${config.interpreter} -E -S
  script-file: step.py
  script-args: run
  config: *id002
- name: jobtrail-create-job
  service: WorkflowNodeStep
  title: jobtrail / Create a Kubernetes Job
  description: Create a Job from these fields, and go on without waiting for it.
  plugin-type: script
  script-interpreter: ${config.interpreter} -E -S
  script-file: step.py
  script-args: create
  config: &id003
  - name: name
    title: Name
    description: The Job's name.
    type: String
  - name: namespace
    title: Namespace
    description: The Job's namespace.
    type: String
    default: default
    scope: Instance
  - name: container_image
    title: Image
    description: The image to run.
    type: String
  - name: container_command
    title: Command
    description: Replaces the image's entry point. It is split at each space; quotes mean nothing.
    type: String
  - name: container_args
    title: Arguments
    description: One on each line.
    type: String
    renderingOptions:
      displayType: MULTI_LINE
  - name: environments
    title: Environment
    description: NAME=VALUE, one on each line.
    type: String
    renderingOptions:
      displayType: MULTI_LINE
  - name: labels
    title: Labels
    description: Of the Job and its pods. As KEY=VALUE, separated by commas.
    type: String
    renderingOptions:
      groupName: Job
      grouping: secondary
  - name: annotations
    title: Annotations
    description: Of the Job and its pods. As KEY=VALUE, separated by commas.
    type: String
    renderingOptions:
      groupName: Job
      grouping: secondary
  - name: completions
    title: Completions
    description: How many pods must succeed.
    type: String
    renderingOptions:
      groupName: Job
      grouping: secondary
  - name: parallelism
    title: Parallelism
    description: How many pods may run at once.
    type: String
    renderingOptions:
      groupName: Job
      grouping: secondary
  - name: backoff_limit
    title: Backoff limit
    description: How often a failed pod is retried. 6 by default.
    type: String
    renderingOptions:
      groupName: Job
      grouping: secondary
  - name: active_deadline_seconds
    title: Deadline
    description: The Job fails after so many seconds.
    type: String
    renderingOptions:
      groupName: Job
      grouping: secondary
  - name: job_restart_policy
    title: Restart policy
    description: Never, which is the default, or OnFailure.
    type: FreeSelect
    values: Never,OnFailure
    renderingOptions:
      groupName: Pod
      grouping: secondary
  - name: serviceaccount
    title: Service account
    description: The one that the pod runs as.
    type: String
    renderingOptions:
      groupName: Pod
      grouping: secondary
  - name: node_selectors
    title: Node selector
    description: The labels that its node must have. As KEY=VALUE, separated by commas.
    type: String
    renderingOptions:
      groupName: Pod
      grouping: secondary
  - name: tolerations
    title: Tolerations
    description: A YAML list, as in a pod's spec.
    type: String
    renderingOptions:
      groupName: Pod
      grouping: secondary
      displayType: CODE
      codeSyntaxMode: yaml
  - name: imagepullsecrets
    title: Image pull secrets
    description: Names of Secrets, separated by commas.
    type: String
    renderingOptions:
      groupName: Pod
      grouping: secondary
  - name: volumes
    title: Volumes
    description: A YAML list, as in a pod's spec.
    type: String
    renderingOptions:
      groupName: Pod
      grouping: secondary
      displayType: CODE
      codeSyntaxMode: yaml
  - name: container_name
    title: Container name
    description: It is main by default.
    type: String
    renderingOptions:
      groupName: Container
      grouping: secondary
  - name: image_pull_policy
    title: Image pull policy
    description: Always, Never or IfNotPresent. Kubernetes chooses by default.
    type: FreeSelect
    values: Always,Never,IfNotPresent
    renderingOptions:
      groupName: Container
      grouping: secondary
  - name: environments_secrets
    title: Environment from Secrets
    description: NAME=secret:key, one on each line.
    type: String
    renderingOptions:
      groupName: Container
      grouping: secondary
      displayType: MULTI_LINE
  - name: env_from
    title: Environment from whole objects
    description: A YAML list, as in a pod's spec.
    type: String
    renderingOptions:
      groupName: Container
      grouping: secondary
      displayType: CODE
      codeSyntaxMode: yaml
  - name: resources_requests
    title: Requests
    description: Such as cpu=4,memory=1Gi.
    type: String
    renderingOptions:
      groupName: Container
      grouping: secondary
  - name: resources_limits
    title: Limits
    description: Such as cpu=4,memory=1Gi.
    type: String
    renderingOptions:
      groupName: Container
      grouping: secondary
  - name: volume_mounts
    title: Volume mounts
    description: A YAML list, as in a pod's spec.
    type: String
    renderingOptions:
      groupName: Container
      grouping: secondary
      displayType: CODE
      codeSyntaxMode: yaml
  - name: keep_for
    title: Keep for
    description: Remove the Job this long after its end. By default it stays.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Clean-up
      grouping: secondary
  - name: config_file
    title: Kubeconfig file
    description: A path on the Rundeck server. The fields below may not name another cluster.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: stored_kubeconfig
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
  - name: context
    title: Context
    description: The kubeconfig's context. Its current one by default.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: url
    title: Cluster URL
    description: The API server's address. It needs a token.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: token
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
  - name: ssl_ca_cert
    title: CA certificate file
    description: The CA that signed the cluster URL's certificate, as a path on the Rundeck server.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: verify_ssl
    title: Verify TLS
    description: Check the cluster URL's certificate. The default is true.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: queue_timeout
    title: Queue timeout
    description: Give up after this long in a queue. No limit by default.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Limits
      grouping: secondary
  - name: timeout
    title: Timeout
    description: Give up after this long, such as 90, 15m or 1h30m. No limit by default.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Limits
      grouping: secondary
  - name: reconnect_timeout
    title: Reconnect timeout
    description: How long the cluster may stay unreachable. The default is 15m.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Limits
      grouping: secondary
  - name: overrides
    title: Further YAML
    description: A part of a Job's manifest, which is merged over what the other fields give.
    type: String
    blankIfUnexpandable: false
    renderingOptions:
      groupName: Advanced
      grouping: secondary
      displayType: CODE
      codeSyntaxMode: yaml
  - name: api_version
    title: API version
    description: It is batch/v1 by default.
    type: String
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: selectors
    title: Selectors
    description: For steps moved from Kubernetes-Create-Job. It has no effect.
    type: String
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: replace
    title: Replace
    description: Replace somebody else's finished Job of the same name, or other work under the same run id. The default is false.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: debug
    title: Debug
    description: Show jobtrail's requests and decisions. The default is false.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: interpreter
    title: Python interpreter
    description: Python 3.10 or later on the Rundeck server, by name or path. It needs no packages.
    type: String
    default: python3
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
- name: jobtrail-create-job
  service: WorkflowStep
  title: jobtrail / Create a Kubernetes Job
  description: Create a Job from these fields, and go on without waiting for it.
  plugin-type: script
  script-interpreter: ${config.interpreter} -E -S
  script-file: step.py
  script-args: create
  config: *id003
- name: jobtrail-rerun-job
  service: WorkflowNodeStep
  title: jobtrail / Run a Kubernetes Job again
  description: Replace a Job with a new one of the same name and spec, and go on without waiting for it.
  plugin-type: script
  script-interpreter: ${config.interpreter} -E -S
  script-file: step.py
  script-args: rerun
  config: &id004
  - name: name
    title: Name
    description: The Job's name.
    type: String
  - name: namespace
    title: Namespace
    description: The Job's namespace.
    type: String
    default: default
    scope: Instance
  - name: force
    title: Force
    description: Delete the Job even if it is still running.
    type: FreeSelect
    values: true,false
    default: 'true'
    scope: Instance
  - name: config_file
    title: Kubeconfig file
    description: A path on the Rundeck server. The fields below may not name another cluster.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: stored_kubeconfig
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
  - name: context
    title: Context
    description: The kubeconfig's context. Its current one by default.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: url
    title: Cluster URL
    description: The API server's address. It needs a token.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: token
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
  - name: ssl_ca_cert
    title: CA certificate file
    description: The CA that signed the cluster URL's certificate, as a path on the Rundeck server.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: verify_ssl
    title: Verify TLS
    description: Check the cluster URL's certificate. The default is true.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: timeout
    title: Timeout
    description: Give up after this long, such as 90, 15m or 1h30m. No limit by default.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Limits
      grouping: secondary
  - name: reconnect_timeout
    title: Reconnect timeout
    description: How long the cluster may stay unreachable. The default is 15m.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Limits
      grouping: secondary
  - name: debug
    title: Debug
    description: Show jobtrail's requests and decisions. The default is false.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: interpreter
    title: Python interpreter
    description: Python 3.10 or later on the Rundeck server, by name or path. It needs no packages.
    type: String
    default: python3
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
- name: jobtrail-rerun-job
  service: WorkflowStep
  title: jobtrail / Run a Kubernetes Job again
  description: Replace a Job with a new one of the same name and spec, and go on without waiting for it.
  plugin-type: script
  script-interpreter: ${config.interpreter} -E -S
  script-file: step.py
  script-args: rerun
  config: *id004
- name: jobtrail-delete-job
  service: WorkflowNodeStep
  title: jobtrail / Delete a Kubernetes Job
  description: Delete a Job, and wait until its pods have gone.
  plugin-type: script
  script-interpreter: ${config.interpreter} -E -S
  script-file: step.py
  script-args: delete
  config: &id005
  - name: name
    title: Name
    description: The Job's name.
    type: String
  - name: namespace
    title: Namespace
    description: The Job's namespace.
    type: String
    default: default
    scope: Instance
  - name: config_file
    title: Kubeconfig file
    description: A path on the Rundeck server. The fields below may not name another cluster.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: stored_kubeconfig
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
  - name: context
    title: Context
    description: The kubeconfig's context. Its current one by default.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: url
    title: Cluster URL
    description: The API server's address. It needs a token.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: token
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
  - name: ssl_ca_cert
    title: CA certificate file
    description: The CA that signed the cluster URL's certificate, as a path on the Rundeck server.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: verify_ssl
    title: Verify TLS
    description: Check the cluster URL's certificate. The default is true.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Connection
      grouping: secondary
  - name: timeout
    title: Timeout
    description: Give up after this long, such as 90, 15m or 1h30m. No limit by default.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Limits
      grouping: secondary
  - name: reconnect_timeout
    title: Reconnect timeout
    description: How long the cluster may stay unreachable. The default is 15m.
    type: String
    scope: Instance
    renderingOptions:
      groupName: Limits
      grouping: secondary
  - name: debug
    title: Debug
    description: Show jobtrail's requests and decisions. The default is false.
    type: FreeSelect
    values: true,false
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
  - name: interpreter
    title: Python interpreter
    description: Python 3.10 or later on the Rundeck server, by name or path. It needs no packages.
    type: String
    default: python3
    scope: Instance
    renderingOptions:
      groupName: Advanced
      grouping: secondary
- name: jobtrail-delete-job
  service: WorkflowStep
  title: jobtrail / Delete a Kubernetes Job
  description: Delete a Job, and wait until its pods have gone.
  plugin-type: script
  script-interpreter: ${config.interpreter} -E -S
  script-file: step.py
  script-args: delete
  config: *id005

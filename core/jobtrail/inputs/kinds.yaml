# The built-in kinds other than Job and Pod. docs/describing-kinds.md explains each field.
version: 1
kinds:
  - kind: MPIJob
    group: kubeflow.org
    ended:
      - &failed {"status.conditions[type=Failed].status": "True"}
      - &succeeded {"status.conditions[type=Succeeded].status": "True"}
    succeeded: *succeeded
    failed: *failed
    events:
      succeeded: MPIJobSucceeded
      # Not MPIJobFailed: the operator also says that of a pod that it will try to create again.
      failed: [BackoffLimitExceeded, DeadlineExceeded, PodFailurePolicy, MaxFailedIndexesExceeded, FailedIndexes]
    suspend: spec.runPolicy.suspend
    ttl: spec.runPolicy.ttlSecondsAfterFinished
    replicas: spec.mpiReplicaSpecs.*
    templates: spec.mpiReplicaSpecs.*.template
    children: {kind: Job, name: "{name}-launcher"}
    check_owners: true
    pods:
      labels: {training.kubeflow.org/job-name: "{name}"}
      role: training.kubeflow.org/job-role
      index: training.kubeflow.org/replica-index
    result_role: launcher
    idle_roles: worker
    never_replaced: worker
    stops_pods: &by-policy {spec.runPolicy.cleanPodPolicy: [Running, All]}
    # By the operator's default, the workers of one that is kept would idle on, and hold their machines.
    defaults: {spec.runPolicy.cleanPodPolicy: Running}

  - kind: PyTorchJob
    group: kubeflow.org
    ended: [*failed, *succeeded]
    succeeded: *succeeded
    failed: *failed
    events: {succeeded: PyTorchJobSucceeded, failed: PyTorchJobFailed}
    suspend: spec.runPolicy.suspend
    ttl: spec.runPolicy.ttlSecondsAfterFinished
    replicas: spec.pytorchReplicaSpecs.*
    templates: spec.pytorchReplicaSpecs.*.template
    check_owners: true
    pods:
      labels: {training.kubeflow.org/job-name: "{name}"}
      role: training.kubeflow.org/replica-type
      index: training.kubeflow.org/replica-index
    result_role: master
    stops_pods: *by-policy
    main_container: pytorch

  - kind: JobSet
    group: jobset.x-k8s.io
    ended:
      - *failed
      - &completed {"status.conditions[type=Completed].status": "True"}
    succeeded: *completed
    failed: *failed
    events:
      succeeded: AllJobsCompleted
      failed: [FailedJobs, ReachedMaxRestarts, FailJobSetFailurePolicyAction]
    suspend: spec.suspend
    ttl: spec.ttlSecondsAfterFinished
    replicas: spec.replicatedJobs.*
    templates: spec.replicatedJobs.*.template.spec.template
    children: &jobs-of-a-set {kind: Job, labels: {jobset.sigs.k8s.io/jobset-name: "{name}"}}
    check_owners: true
    pods: &pods-of-a-set
      labels: {jobset.sigs.k8s.io/jobset-name: "{name}"}
      role: jobset.sigs.k8s.io/replicatedjob-name
      index: [jobset.sigs.k8s.io/job-index, batch.kubernetes.io/job-completion-index]

  - kind: TrainJob
    group: trainer.kubeflow.org
    ended:
      - *failed
      - &complete {"status.conditions[type=Complete].status": "True"}
    succeeded: *complete
    failed: *failed
    suspend: spec.suspend
    trainer: spec.trainer
    children: [{kind: JobSet, name: "{name}"}, *jobs-of-a-set]
    check_owners: true
    pods: *pods-of-a-set
    main_container: node

  - kind: SparkApplication
    group: sparkoperator.k8s.io
    aliases: sparkapp
    # The operator may run it again after FAILING, SUCCEEDING or SUBMISSION_FAILED.
    ended: {status.applicationState.state: [COMPLETED, FAILED]}
    succeeded: {status.applicationState.state: COMPLETED}
    message: status.applicationState.errorMessage
    start_failed: {status.applicationState.state: SUBMISSION_FAILED} # for which it writes no event
    ended_at: status.terminationTime
    events:
      succeeded: SparkApplicationCompleted
      failed: SparkApplicationFailed
      ignored: # warnings that only repeat its state, or that of a pod
        - SparkApplicationPendingRerun
        - SparkApplicationSuspending
        - SparkApplicationSuspended
        - SparkApplicationResuming
        - SparkDriverFailed
        - SparkDriverUnknown
        - SparkExecutorFailed
        - SparkExecutorUnknown
    suspend: spec.suspend
    suspended: {status.applicationState.state: [SUSPENDING, SUSPENDED]}
    ttl: spec.timeToLiveSeconds
    edits_rerun: true
    pods:
      - labels: {sparkoperator.k8s.io/app-name: "{name}", spark-role: driver}
        role: spark-role
      - labels: {sparkoperator.k8s.io/app-name: "{name}", spark-role: executor}
        role: spark-role
        index: spark-exec-id
        show: false
    parallel: false
    result_role: driver
    main_container: [spark-kubernetes-driver, spark-kubernetes-executor]

  - kind: RayJob
    group: ray.io
    ended: {status.jobDeploymentStatus: [Complete, Failed, ValidationFailed]}
    # One that was stopped is Complete too.
    succeeded: {status.jobDeploymentStatus: Complete, status.jobStatus: SUCCEEDED}
    ended_at: status.endTime
    suspend: spec.suspend
    # The operator fails any other that is suspended, and leaves its cluster at work.
    can_suspend: {spec.shutdownAfterJobFinishes: true, spec.rayClusterSpec: "*"}
    suspended: {status.jobDeploymentStatus: [Suspending, Suspended]}
    # It has no `ttl`: ttlSecondsAfterFinished is the life of its cluster, and not its own.
    # One that is kept for a retry or a look must not keep its machines busy.
    defaults: {spec.shutdownAfterJobFinishes: true}
    defaults_unless:
      - {spec.deletionStrategy: "*"}
      - {spec.deletionPolicy: "*"} # its name in KubeRay 1.3
      - {spec.clusterSelector: "*"}
      - {spec.submissionMode: [SidecarMode, HTTPMode, InteractiveMode]} # the cluster has the only log
    templates: [spec.rayClusterSpec.headGroupSpec.template, spec.rayClusterSpec.workerGroupSpecs.*.template]
    takes_command: false
    children:
      - kind: RayCluster
        group: ray.io
        name: "{status.rayClusterName}"
        replicas: [spec.headGroupSpec, spec.workerGroupSpecs.*]
      - {kind: Job, name: "{name}"}
    check_owners: true
    pods:
      - labels: {job-name: "{name}"}
      - labels: {ray.io/cluster: "{status.rayClusterName}", ray.io/node-type: head}
        role: ray.io/node-type
        containers: ray-job-submitter # which is here in SidecarMode
      - labels: {ray.io/cluster: "{status.rayClusterName}", ray.io/node-type: worker}
        role: ray.io/node-type
        show: false
    parallel: false
    idle_roles: [head, worker]

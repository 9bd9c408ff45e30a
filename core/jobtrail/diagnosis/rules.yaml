# Why a workload is not running, and how long to bear with it. The first rule that matches wins,
# so what can heal comes before what cannot. The format is in docs/rules.md.
#
# An error is judged by its innermost cause, so no pattern matches words that only wrap another error.
#
# Graces: 0 where no retry can help, 20s for what hardly ever heals, 60s for a missing object that
# someone may be about to create, 15m for outages, and 1h where the words do not tell a mistake from a shortage.
version: 1
rules:
  # The node's own failures, which can show at any step of starting a pod

  - id: node-disk-full
    match:
      - source: container
        reason: &starting [ErrImagePull, ImagePullBackOff, ImageInspectError, CreateContainerError,
                           CreateContainerConfigError]
        message: &no-space ['^.*(no space left on device|disk quota exceeded|not enough space on the disk)']
      - {source: pod-event, reason: FailedCreatePodSandBox, message: *no-space}
    action: fail
    grace: 15m
    heal: node
    summary: the disk of node {node} is full
    fix: free or enlarge the node's disk, or use a smaller image
    why: The kubelet frees disk within minutes, if it can.
    examples: 'ErrImagePull: failed to extract layer: no space left on device'

  - id: runtime-failing
    match:
      - source: container
        reason: *starting
        message: &broken-runtime
          - '^.*(containerd|crio|cri-dockerd|docker)\.sock'
          - '^.*(ttrpc|transport is closing|init-p: |broken pipe|cannot allocate memory|too many open files)'
          - '^.*(nvidia-container|CDI device|nvml|apparmor_parser|error running (prestart )?hook|device information)'
          - '^.*(cgroup (manager|driver|mountpoint)|cgroupsPath|unable to (apply cgroup|freeze)|systemd|dbus)'
          - '^.*(input/output error|resource temporarily unavailable|failed to start shim|shim disconnected)'
          - '^.*(no running task|sandbox container task|non.running container|final child|procReady|unable to spawn stage)'
          - '^.*(devmapper|thin pool|tmpmounts|bpf_prog|seccomp filter|Unknown runtime specified|image not known)'
          - 'content digest \S+ not found|failed to get image from containerd|/ingest/'
          - '(snapshot|lease|layer|blob) (\S+ )?(does not exist|not known|already exists)'
          - 'parent snapshot|failed to (prepare|create|stat|get) (\w+ )?snapshot|error (creating overlay|locating item)'
          - 'failed to (extract|register) layer(?!.*(EOF|connection|invalid|digest|operating system))'
    action: fail
    grace: 15m
    heal: node
    summary: the runtime or a device driver on node {node} is failing
    fix: check the node's container runtime, its image store and its drivers, or replace the node
    why: A runtime that restarts, or a new node's driver, is back well within this time.
    examples:
      - 'ErrImagePull: content digest sha256:0123: not found'
      - 'CreateContainerError: unresolvable CDI devices nvidia.com/gpu=0'

  # Images

  - id: image-name-invalid
    match:
      - {source: container, reason: InvalidImageName}
      - {source: container, reason: *starting, message: invalid reference format}
    action: fail
    grace: 0
    summary: '"{image}" is not a valid image name'
    fix: correct the name; it may hold neither spaces nor capitals
    why: The kubelet only parses the name, so every retry fails alike.
    examples: 'InvalidImageName: invalid reference format'

  - id: image-never-pulled
    match: {source: container, reason: ErrImageNeverPull}
    action: fail
    grace: 20s
    patient_on_new_node: true
    summary: image "{image}" is not on the node, and may not be pulled
    fix: load the image onto the node, or change imagePullPolicy from Never
    why: Nothing pulls it, and only a new node may still be loading its images.
    examples: 'ErrImageNeverPull: Container image is not present with pull policy of Never'

  - id: registry-throttled
    match:
      source: container
      reason: &pull [ErrImagePull, ImagePullBackOff]
      message: [pull QPS exceeded, too many requests, '(^|[:-] )toomanyrequests\b', rate limit, rate exceeded,
                quota exceeded, request limit, over the account limit, throttl]
    action: fail
    grace: 15m
    summary: pulls of image "{image}" are being throttled
    fix: log in to the registry with imagePullSecrets, or use a mirror
    why: Short limits have reset by now.
    examples:
      - 'ErrImagePull: 429 Too Many Requests'
      - 'ErrImagePull: toomanyrequests: You have reached your pull rate limit'
      - 'ErrImagePull: pull QPS exceeded'

  - id: registry-unreachable
    match:
      - source: container
        reason: *pull
        message: &unreachable
                 [i/o timeout, connection (refused|reset|timed out), no such host, server misbehaving,
                  network is unreachable, no route to host, handshake timeout, deadline exceeded,
                  context canceled, request canceled, 'Client\.Timeout exceeded', unexpected EOF, ': EOF$',
                  temporary failure, internal server error, bad gateway, service unavailable,
                  'gateway time-?out', '(status( code)?:?|StatusCode:|parsing HTTP) (5\d\d|408|429)\b',
                  ': (5\d\d|408|429)( [a-z<]|\s*$)', unable to decode token response, dial (tcp|udp), proxyconnect,
                  'timeout awaiting', stream error, 'http2: ', 'short read', 'unexpected end of JSON',
                  temporarily unavailable]
      - {source: container, reason: RegistryUnavailable}
    action: fail
    grace: 15m
    summary: the registry of image "{image}" cannot be reached
    fix: check the registry's host name, its health, and the node's way to it
    why: An outage this long needs a person.
    examples:
      - 'ErrImagePull: dial tcp: i/o timeout'
      - 'ErrImagePull: no such host'
      - 'ErrImagePull: failed to authorize: unexpected status from GET request: 503 Service Temporarily Unavailable'

  - id: registry-incomplete
    match:
      source: container
      reason: *pull
      message: ['unknown: (artifact|repository) \S+ not found', 'could not fetch content', 'blob unknown', 'unknown blob',
                'failed to (copy|commit)\b.* not found']
    action: fail
    grace: 15m
    summary: the registry or its proxy cache cannot serve all of image "{image}"
    fix: check the proxy cache and its upstream, or push the image again
    why: A cache that is filling, or whose upstream is down, says this of an image that exists.
    examples: 'ErrImagePull: unknown: artifact library/etl:1 not found'

  - id: registry-untrusted
    match:
      source: container
      reason: *pull
      message: ['x509: ', failed to verify certificate, server gave HTTP response to HTTPS client,
                'tls: (bad certificate|first record|handshake failure|oversized record)']
    action: fail
    grace: 60s
    patient_on_new_node: true
    summary: the node does not trust the registry of image "{image}"
    fix: give the node's runtime the registry's CA, or renew the registry's certificate
    why: Only a person mends a certificate, though a new node may still be getting its CA.
    examples:
      - 'ErrImagePull: x509: certificate signed by unknown authority'
      - 'ErrImagePull: server gave HTTP response to HTTPS client'

  - id: image-rejected
    match:
      - {source: container, reason: SignatureValidationFailed}
      - {source: container, reason: *pull, message: [source image rejected, ': SignatureValidationFailed']}
    action: fail
    grace: 15m
    summary: the node's signature policy rejects image "{image}"
    fix: sign the image, or use one that the policy allows
    why: These words also wrap a failed fetch of the signature, and signing may follow the push.
    examples: 'ErrImagePull: Source image rejected: A signature was required, but no signature exists'

  - id: image-short-name
    match:
      source: container
      reason: [ErrImagePull, ImagePullBackOff, ImageInspectError]
      message: [did not resolve to an alias, short.name mode is enforcing, short-name resolution enforced]
    action: fail
    grace: 20s
    summary: image "{image}" does not say which registry it is in
    fix: write the image's name in full, with its registry
    why: The node's settings decide this without asking a registry.
    examples: 'ImageInspectError: short name mode is enforcing'

  - id: image-wrong-platform
    match:
      source: container
      reason: *pull
      message: [no match for platform in manifest, no image found in (manifest list|image index),
                no matching manifest for, cannot be used on this platform,
                does not match the specified platform, no supported platform found]
    action: fail
    grace: 20s
    summary: image "{image}" is not built for the node's platform
    fix: build it for that platform, or select nodes by kubernetes.io/arch
    why: The image's index was read and lacks this platform, and the pod cannot change its node.
    examples: 'ErrImagePull: no match for platform in manifest'

  - id: image-format-unsupported
    match:
      source: container
      reason: *pull
      message: ['schema ?1', Image Format v1, 'unsupported (\w+ )?(media ?type|manifest)',
                'unknown media ?type', 'media ?type .{0,200}(no longer|not) supported', max depth exceeded]
    action: fail
    grace: 20s
    summary: image "{image}" is in a format that the node's runtime cannot run
    fix: build and push it again with current tools, and check that it is an image and not another artifact
    why: The image was read, and does not change.
    examples: 'ErrImagePull: Docker Image manifest version 2, schema 1 support is disabled'

  - id: image-corrupt
    match:
      source: container
      reason: *pull
      message: [unexpected commit (digest|size), verification failed for digest, digest did not match, wrong diff id,
                invalid tar header, 'gzip: invalid', failed size validation, invalid checksum]
    action: fail
    grace: 15m
    summary: a layer of image "{image}" arrives damaged
    fix: push the image again, and check any proxy between the node and the registry
    why: A proxy can damage a download now and then, so the pull gets many tries.
    examples: 'ErrImagePull: unexpected commit digest'

  - id: image-denied
    match:
      source: container
      reason: *pull
      message: &denied
               [pull access denied, no basic auth credentials, access to the resource is denied,
                invalid username/password, 'authentication (is )?required', authorization failed, insufficient_scope,
                '40[13] (unauthorized|forbidden)', '(status( code)?:?|StatusCode:|parsing HTTP) 40[13]\b',
                ': (denied|unauthorized|forbidden)(:|\s*$)', token has expired, error getting credentials]
    action: fail
    grace: 60s
    patient_on_new_node: true
    summary: the registry refuses image "{image}"
    fix: check the repository's name, and the pod's imagePullSecrets
    why: The registry has answered and refused. A new node's credentials can take minutes to work.
    examples:
      - 'ErrImagePull: pull access denied, repository does not exist or may require authorization'
      - 'ErrImagePull: no basic auth credentials'
      - 'ErrImagePull: 401 Unauthorized'

  - id: image-not-found
    match:
      source: container
      reason: *pull
      message: [' not found\b', manifest unknown, name unknown, code = NotFound, does not exist in the registry,
                '(status( code)?:?|StatusCode:|parsing HTTP) 404\b']
    action: fail
    grace: 20s
    summary: image "{image}" does not exist
    fix: check the image's name and tag, or push it
    why: The registry itself says that it has no such tag. Behind a mirror, raise the grace.
    examples:
      - 'ErrImagePull: failed to resolve reference: not found'
      - 'ErrImagePull: manifest unknown'

  - id: image-unreadable
    match: {source: container, reason: ImageInspectError}
    action: fail
    grace: 15m
    heal: node
    summary: the node's runtime cannot inspect image "{image}"
    fix: check the runtime and the disk of the node
    why: A runtime that restarts is back well within this time.
    examples: 'ImageInspectError: Failed to inspect image'

  - id: image-pull-failed
    match: {source: container, reason: *pull}
    action: fail
    grace: 1h
    summary: image "{image}" could not be pulled
    fix: pull it by hand to see why
    why: The cause is not known, but by now the pull has failed over a dozen times.
    examples: 'ImagePullBackOff: Back-off pulling image'

  # Creating containers

  - id: memory-limit-too-small
    match: {source: pod, reason: MemoryLimitTooSmall}
    action: fail
    grace: 0
    summary: no process can start within the memory limit of container {container}
    fix: write the limit with Mi or Gi; a bare number means bytes, and m means thousandths of a byte
    why: The limit is under 1Mi, and a pod's limit does not change.
    examples: 'MemoryLimitTooSmall: the limit is 0.512 bytes'

  - id: runs-as-root
    match:
      source: container
      reason: CreateContainerConfigError
      message: [has runAsNonRoot, breaks non-root policy]
    action: fail
    grace: 0
    summary: image "{image}" may run as root, which runAsNonRoot forbids
    fix: set a numeric runAsUser other than 0, or build the image with one
    why: It follows from the spec and the image's user alone.
    examples: 'CreateContainerConfigError: container has runAsNonRoot and image will run as root'

  - id: no-command
    match: {source: container, reason: CreateContainerError, message: [no command specified, no command or entrypoint]}
    action: fail
    grace: 0
    summary: neither the container nor image "{image}" has a command
    fix: set the container's command
    why: It follows from the spec and the image alone.
    examples: 'CreateContainerError: no command specified'

  - id: subpath-failed
    match: {source: container, reason: CreateContainerConfigError, message: failed to (create|prepare) subPath}
    action: fail
    grace: 15m
    heal: node
    summary: the node cannot set up a volume's subPath
    fix: check that the volume is mounted and can be written, and what the kubelet's log says of it
    why: The kubelet hides the cause, which may be a volume that is slow.
    examples: 'CreateContainerConfigError: failed to prepare subPath for volumeMount'

  - id: node-busy
    match:
      - source: container
        reason: [CreateContainerConfigError, CreateContainerError]
        message: [failed to sync \w+ cache, failed to reserve container name, name is reserved, already in use,
                  context deadline exceeded, services have not yet been read, operation timeout, context canceled]
      - source: pod-event
        reason: FailedMount
        message: [failed to sync \w+ cache, 'object \S+ not registered', ' not registered$', 'configmap "(kube-root-ca|openshift-service-ca)\.crt"',
                  failed to fetch token, no relationship found between node]
    action: fail
    grace: 15m
    heal: node
    summary: the node is slow to set the pod up
    fix: check the load and the disk of the node
    why: A node that is only slow catches up sooner.
    examples:
      - 'FailedMount: failed to sync configmap cache: timed out waiting for the condition'
      - 'CreateContainerError: failed to reserve container name'

  - id: config-missing
    match:
      - source: container
        reason: CreateContainerConfigError
        message: &missing '(?P<object>(secret|configmap)s? "[^"]+") not found'
      - {source: pod-event, reason: FailedMount, message: *missing}
    action: fail
    grace: 60s
    summary: '{object} does not exist'
    fix: create it in the Job's namespace, correct the name, or mark the reference optional
    why: Kubernetes does not create it. If an operator of yours does, and can be late, raise the grace.
    examples:
      - 'CreateContainerConfigError: secret "db" not found'
      - 'FailedMount: configmap "settings" not found'

  - id: config-key-missing
    match:
      - {source: container, reason: CreateContainerConfigError, message: 'couldn''t find key (?P<key>\S+)'}
      - {source: pod-event, reason: FailedMount, message: 'references non-existent \w+ key: (?P<key>\S+)'}
    action: fail
    grace: 60s
    summary: key "{key}" is missing from its Secret or ConfigMap
    fix: add the key, correct its name, or mark the reference optional
    why: The object was read, and lacks the key.
    examples: 'CreateContainerConfigError: couldn''t find key url in Secret etl/db'

  - id: profile-missing
    match:
      - source: container
        reason: CreateContainerError
        message: &no-profile [cannot load seccomp profile, unable to load local profile, apparmor profile not found,
                              'seccomp profile .{0,300}no such file']
      - {source: pod-event, reason: FailedCreatePodSandBox, message: *no-profile}
    action: fail
    grace: 60s
    patient_on_new_node: true
    heal: node
    summary: its seccomp or AppArmor profile is not on the node
    fix: correct the profile's name, or install it on the nodes
    why: Only a new node may still be getting its profiles.
    examples: 'CreateContainerError: cannot load seccomp profile'

  - id: runtime-could-not-start
    match:
      - {source: exit, reason: [StartError, ContainerCannotRun], message: *broken-runtime}
      - {source: container, reason: RunContainerError, message: *broken-runtime}
    heal: node
    summary: the node's runtime or a device driver failed to start the container
    fix: check the node's container runtime and its drivers, or replace the node
    examples: 'StartError: nvidia-container-cli: initialization error'

  # No container is made, so the Job counts no failure, and would never end.
  - id: container-spec-unusable
    match:
      - source: container
        reason: [CreateContainerError, CreateContainerConfigError]
        message:
          - '^.*(executable file .{0,300}not found|exec: .{0,300}(no such file|permission denied|is a directory))'
          - '^.*(exec format error|chdir to cwd|mount.{0,1000}(not a directory|read-only file system))'
          - '^.*(no (users|groups) found|unable to find (user|group)|invalid USER value|no matching entries in)'
          - '^.*(memory limit (\d+ )?too low|Minimum memory limit|unknown capability|invalid environment variable)'
          - '^.*sysctl.{0,300}(invalid argument|not allowed in|not in a separate kernel namespace)'
          - 'FQDN \S+ is too long|sethostname: invalid argument|must not be an absolute path|missing value for'
      - {source: pod-event, reason: FailedCreatePodSandBox, message: ['^.*(memory limit (\d+ )?too low|sethostname: invalid)',
          '^.*sysctl.{0,300}(invalid argument|not allowed in|not in a separate kernel namespace)', 'FQDN \S+ is too long']}
    action: fail
    grace: 20s
    summary: the runtime cannot make a container from the pod's spec
    fix: correct what the cluster names, such as the command, user, working directory, mount, sysctl or limit
    why: It follows from the spec and the image alone, and the node's own failures are matched first.
    examples:
      - 'CreateContainerError: executable file not found in $PATH'
      - 'CreateContainerError: no users found'
      - 'FailedCreatePodSandBox: container init was OOM-killed (memory limit too low?)'

  - id: command-not-found
    match:
      - source: exit
        reason: [StartError, ContainerCannotRun]
        message: &no-such-command ['executable file .{0,1000}not found', 'exec: .* no such file or directory']
      - {source: container, reason: RunContainerError, message: *no-such-command}
    summary: the command does not exist in the image
    fix: check the container's command against the image and its PATH
    examples: 'StartError: executable file not found in $PATH'

  - id: container-cannot-start
    match:
      - {source: exit, reason: [StartError, ContainerCannotRun]}
      - {source: container, reason: RunContainerError}
    summary: the runtime could not start the container
    fix: check the container's command, user and mounts
    examples: 'StartError: OCI runtime create failed: permission denied'

  - id: container-not-created
    match: {source: container, reason: [CreateContainerError, CreateContainerConfigError]}
    action: fail
    grace: 1h
    summary: the node cannot create container {container}
    fix: read what the cluster says, and check the container's spec and the node's runtime
    why: The cause is not known, but by now the kubelet has tried hundreds of times.
    examples: 'CreateContainerError: failed to create containerd container'

  - id: hook-failed
    match:
      - {source: container, reason: [PostStartHookError, PreStartHookError, PreCreateHookError]}
      - {source: pod-event, reason: FailedPostStartHook}
    summary: a container's postStart hook fails, so the kubelet stops it
    fix: run the hook's command by hand in the image
    examples: 'FailedPostStartHook: PostStartHook failed'

  - id: sidecar-not-starting
    match: {source: pod, reason: SidecarNotStarting}
    action: fail
    grace: 15m
    summary: sidecar {container} keeps being restarted before it is up, so the work cannot begin
    fix: see the sidecar's last lines, and check its startupProbe
    why: It has used up its own probe's allowance, and Kubernetes would restart it for ever.
    examples: 'SidecarNotStarting: restarted 3 times'

  - id: startup-probe-failing
    match: {source: pod-event, reason: Unhealthy, message: Startup probe}
    summary: a sidecar's start-up probe fails, and the work waits for it
    fix: see the sidecar's last lines, and check its startupProbe
    examples: 'Unhealthy: Startup probe failed'

  - id: all-containers-restarting
    match: {source: container, reason: RestartingAllContainers}
    summary: a container's restart rule has the kubelet start the whole pod again
    fix: see the last lines of the container that exited
    examples: RestartingAllContainers

  - id: server-not-ready
    match: {source: pod, reason: ServerNotReady}
    summary: it runs and is not ready, and the work may be waiting for it
    fix: check its readinessProbe; its log is shown if the option containers names it
    examples: ServerNotReady

  - id: crash-loop
    match: {source: container, reason: CrashLoopBackOff}
    summary: it keeps failing, and the kubelet pauses longer before each restart
    fix: see its last lines for why it exits
    examples: 'CrashLoopBackOff: back-off 10s restarting failed container'

  # Volumes and sandboxes

  - id: host-path-missing
    match: {source: pod-event, reason: FailedMount, message: hostPath type check failed}
    action: fail
    grace: 20s
    heal: node
    patient_on_new_node: true
    summary: a hostPath volume is not on the node, or is of another type
    fix: correct the path or its type, or select nodes that have it
    why: Only on a new node may a DaemonSet still be about to provide it.
    examples: 'FailedMount: hostPath type check failed: /data is not a directory'

  - id: secret-provider-missing
    match: {source: pod-event, reason: FailedMount, message: 'SecretProviderClass\S* "(?P<class>[^"]+)" not found'}
    action: fail
    grace: 15m
    summary: SecretProviderClass "{class}" does not exist
    fix: create it in the Job's namespace, or correct the volume's attributes
    why: Whatever was about to create it has had time.
    examples: 'FailedMount: SecretProviderClass.secrets-store.csi.x-k8s.io "vault" not found'

  - id: volume-unavailable
    match: {source: pod-event, reason: [FailedMount, FailedAttachVolume, FailedMapVolume]}
    action: fail
    grace: 15m
    heal: node
    summary: a volume cannot be attached or mounted
    fix: check the storage driver, and whether a pod on another node holds the volume
    why: This outlasts the forced detach from a lost node, and a driver's start on a new one.
    examples:
      - 'FailedAttachVolume: Multi-Attach error for volume'
      - 'FailedMount: driver name not found in the list of registered CSI drivers'

  - id: sandbox-unsupported
    match:
      source: pod-event
      reason: FailedCreatePodSandBox
      message: [no runtime for, failed to find runtime handler,
                RuntimeHandler .* not supported, does not support user]
    action: fail
    grace: 20s
    heal: node
    patient_on_new_node: true
    summary: the node's runtime cannot run this kind of pod
    fix: check runtimeClassName and hostUsers, or select nodes that support them
    why: Only on a new node may a DaemonSet still be about to install the runtime.
    examples: 'FailedCreatePodSandBox: no runtime for "nvidia" is configured'

  - id: sandbox-image-denied
    match:
      source: pod-event
      reason: FailedCreatePodSandBox
      message: '(sandbox|pulling|infra) image.*(access denied|no basic auth|unauthorized|forbidden|authorization failed)'
    action: fail
    grace: 15m
    heal: node
    summary: the registry refuses the node the image that every pod's sandbox needs
    fix: give the node's runtime the right to pull its pause image, or pin that image on the node
    why: A new node's credentials work well within this time.
    examples: 'FailedCreatePodSandBox: failed to get sandbox image: 401 Unauthorized'

  - id: sandbox-image-failed
    match: {source: pod-event, reason: FailedCreatePodSandBox, message: '(sandbox|pulling|infra) image'}
    action: fail
    grace: 15m
    heal: node
    summary: the node cannot pull the image that every pod's sandbox needs
    fix: check the node's way to the registry of its pause image
    why: An outage this long needs a person.
    examples: 'FailedCreatePodSandBox: failed to get sandbox image: i/o timeout'

  - id: sandbox-failed
    match:
      - {source: pod-event, reason: NetworkNotReady}
      - source: pod-event
        reason: FailedCreatePodSandBox
        message: [network, '\bcni\b', netns, 'IP address', '\bipam', multus, resolv\.conf]
    action: fail
    grace: 15m
    heal: node
    summary: the node cannot set up the pod's sandbox or network
    fix: check the node's network plugin, and that it has free addresses
    why: A new node's network is up well within this time.
    examples:
      - 'FailedCreatePodSandBox: failed to assign an IP address to container'
      - 'NetworkNotReady: cni plugin not initialized'

  - id: sandbox-not-created
    match: {source: pod-event, reason: [FailedCreatePodSandBox, FailedPodSandBoxStatus, FailedCreatePodContainer]}
    action: fail
    grace: 15m
    heal: node
    summary: the node's runtime cannot create the pod's sandbox
    fix: check the node's container runtime and its load, or replace the node
    why: A runtime that restarts, or is overloaded, is back well within this time.
    examples: 'FailedCreatePodSandBox: context deadline exceeded'

  # Queues

  - id: queue-deactivated
    match: {source: queue, reason: Deactivated}
    action: fail
    grace: 60s
    summary: Kueue has deactivated it, and will not admit it again
    fix: mend the cause that Kueue gives, and submit it again
    why: Kueue does not reactivate a Job's Workload by itself.
    examples: 'Deactivated: The workload is deactivated'

  - id: queue-lacks-devices
    match: {source: queue, message: [insufficient matching devices, failed to list ResourceSlices]}
    queued: true
    summary: Kueue has not admitted it, as the devices that it asks for are away
    examples: 'Misconfigured: insufficient matching devices'

  - id: queue-missing
    match:
      - {source: queue, reason: Misconfigured}
      - {source: queue, message: '(Local|Cluster)Queue \S+ (doesn''t exist|not found|is terminating or missing)'}
    action: fail
    grace: 60s
    summary: its Kueue queue does not exist, or is not set up for it
    fix: check the label kueue.x-k8s.io/queue-name against `kubectl get localqueues`
    why: Only a person can create or mend the queue.
    examples: 'Inadmissible: LocalQueue main doesn''t exist'

  - id: queue-too-small
    match:
      - {source: queue, reason: [ExceedsMaxQuota, NoMatchingFlavor]}
      # Before Kueue 0.19 only the text tells. It lists every flavor, and one that is merely full will do.
      - source: queue
        reason: [Pending, Inadmissible]
        message: '^(?!.*(insufficient unused quota|Pending the preemption)).*(> maximum capacity|unavailable in ClusterQueue)'
    action: fail
    grace: 60s
    summary: it asks for more than its Kueue queue can ever hold
    fix: ask for less, use another queue, or raise the queue's quota
    why: It would not fit even if all other work ended.
    examples: 'Pending: current podset request (64) > maximum capacity (8)'

  - id: queue-priority-missing
    match: {source: queue, reason: NoPriorityClass}
    action: fail
    grace: 60s
    queued: true
    summary: its Kueue priority class does not exist, so it is in no queue
    fix: check the label kueue.x-k8s.io/priority-class against `kubectl get workloadpriorityclasses`
    why: Kueue makes no Workload without the class, and only a person creates one.
    examples: 'NoPriorityClass: WorkloadPriorityClass "hihg" not found'

  - id: queue-not-joined
    match: {source: queue, reason: NoWorkload}
    action: fail
    grace: 15m
    queued: true
    summary: Kueue has not put it in a queue
    fix: check that its priority class exists, and that Kueue runs and manages this kind and this namespace
    why: Kueue makes a Workload at once, however full the queue is, and its restart ends sooner.
    examples: 'NoWorkload: it is suspended, and has no Workload'

  - id: queue-not-judged
    match: {source: queue, reason: NotJudged}
    queued: true
    summary: Kueue has not looked at it yet; it is behind another Workload, or like one that did not fit
    fix: if this lasts, check that its ClusterQueue is large enough for its requests
    examples: NotJudged

  - id: queue-waiting
    match: {source: queue}
    queued: true
    summary: Kueue has not admitted it yet
    examples: 'Pending: insufficient unused quota for cpu in flavor default'

  - id: suspended
    match: {source: job, reason: Suspended}
    queued: true
    summary: it is suspended, and so queued until something resumes it
    examples: Suspended

  - id: paused
    match: {source: job, reason: NoParallelism}
    queued: true
    summary: it is set to run no pods
    fix: raise its parallelism or its replicas
    examples: NoParallelism

  - id: scheduling-gated
    match: {source: pod, reason: SchedulingGated}
    queued: true
    summary: a scheduling gate holds it in a queue
    examples: SchedulingGated

  # Finding a node

  - id: claim-missing
    match: {source: pod, reason: Unschedulable, message: 'persistentvolumeclaim "(?P<claim>[^"]+)" not found'}
    action: fail
    grace: 60s
    summary: PersistentVolumeClaim "{claim}" does not exist
    fix: create it in the Job's namespace, or correct claimName
    why: Nothing in Kubernetes creates a named claim for a Job.
    examples: 'Unschedulable: persistentvolumeclaim "data" not found'

  - id: claim-unbound
    match:
      source: pod
      reason: [Unschedulable, SchedulerError]
      message: ['unbound (immediate )?PersistentVolumeClaims', waiting for ephemeral volume, bound to non-existent,
                'persistentvolumeclaim \S+ is being deleted', binding volumes, 'running PreBind plugin "VolumeBinding"']
    action: fail
    grace: 15m
    summary: a PersistentVolumeClaim has no volume yet
    fix: check the claim's events and its storage class
    why: Provisioning seldom takes this long. For a large restore, raise the grace.
    examples: 'Unschedulable: pod has unbound immediate PersistentVolumeClaims'

  - id: node-coming
    match: {source: pod-event, reason: [TriggeredScaleUp, Nominated], when: no-node-could-fit}
    action: fail
    grace: 1h
    clock: no-node-from-autoscaler
    summary: it has no node yet; the autoscaler is adding one
    fix: check why the autoscaler's new node does not join the cluster
    why: An hour covers several attempts to add a node.
    examples:
      - 'TriggeredScaleUp: pod triggered scale-up'
      - 'Nominated: Pod should schedule on nodeclaim'

  - id: more-room-coming
    match: {source: pod-event, reason: [TriggeredScaleUp, Nominated]}
    queued: true
    summary: the nodes are busy; the autoscaler is adding one
    examples: 'TriggeredScaleUp: pod triggered scale-up'

  - id: pool-full
    match:
      - source: pod-event
        reason: NotTriggerScaleUp
        message: ['max [\w ,./-]{0,200}reached', exceeded quota, exceeds cluster node count limit]
      - source: pod-event
        reason: FailedScheduling
        reporter: &karpenter [karpenter, eks-auto-mode]
        message: [exceed limits for, limits have been exhausted]
    queued: true
    summary: it has no node yet; the node pool is at its limit
    examples:
      - 'NotTriggerScaleUp: max node group size reached'
      - 'NotTriggerScaleUp: max cluster nvidia-tesla-t4 limit reached'
      - 'FailedScheduling: all available instance types exceed limits for nodepool'

  - id: scale-up-delayed
    match:
      - source: pod-event
        reason: NotTriggerScaleUp
        message: [in backoff, not ready for scale-up]
      - {source: pod-event, reason: [FailedScaleUp, InsufficientCapacityError]}
      - source: pod-event
        reason: FailedScheduling
        reporter: *karpenter
        message: [has the required offering, 'had enough resources, had a required offering', reserved offering is full]
    queued: true
    summary: it has no node yet; the autoscaler could not add one, and will try again
    fix: check the cloud's quota and stock for the node pool
    examples:
      - 'NotTriggerScaleUp: in backoff after failed scale-up'
      - 'FailedScaleUp: GCE out of resources'

  - id: offering-missing
    match:
      source: pod-event
      reason: FailedScheduling
      reporter: *karpenter
      when: no-node-could-fit
      message: ['no instance type .*offering', filtered out all available instance types]
    action: fail
    grace: 1h
    clock: no-node-from-autoscaler
    summary: it has no node yet; no instance type that would fit is on offer
    fix: allow more instance types, zones or capacity types
    why: A shortage and a mistake read alike, and no fitting type has been on offer for an hour.
    examples: 'FailedScheduling: nodepool requirements filtered out all available instance types'

  - id: no-pool-offers
    match:
      source: pod-event
      reason: FailedScheduling
      reporter: *karpenter
      when: no-node-could-fit
      message: [incompatible, did not tolerate, no instance type]
    action: fail
    grace: 1h
    clock: no-node-from-autoscaler
    summary: it has no node yet; no node pool that has stock fits it
    fix: check its requests, nodeSelector, affinity and tolerations against the node pools, and the cloud's stock
    why: Karpenter leaves out a pool that is out of stock, so a shortage reads like a mistake.
    examples:
      - 'FailedScheduling: incompatible requirements'
      - 'FailedScheduling: did not tolerate taint'

  - id: nodes-short-of-disk
    match: {source: pod, reason: Unschedulable, when: no-node-could-fit, message: 'taint \{node\.kubernetes\.io/disk-pressure'}
    action: fail
    grace: 15m
    clock: no-node
    summary: it has no node yet; some are short of disk
    fix: free or enlarge the nodes' disks
    why: The kubelet frees disk within minutes, if it can.
    examples: 'Unschedulable: had untolerated taint {node.kubernetes.io/disk-pressure: }'

  - id: nodes-unavailable
    match:
      source: pod
      reason: Unschedulable
      when: no-node-could-fit
      message: [were unschedulable, 'taint \{(node\.(cloudprovider\.)?kubernetes\.io/|karpenter\.sh/|ToBeDeleted)']
    action: fail
    grace: 15m
    clock: no-node
    summary: it has no node yet; some are cordoned or not ready
    fix: check `kubectl get nodes`
    why: A reboot or a node's start-up ends sooner.
    examples: 'Unschedulable: node(s) were unschedulable'

  - id: volume-fits-no-node
    match:
      source: pod
      reason: Unschedulable
      when: no-node-could-fit
      message: [volume node affinity conflict, PersistentVolume's node affinity, no available volume zone,
                available persistent volumes to bind, non-existent pvc]
    action: fail
    grace: 15m
    clock: no-node
    summary: it has no node yet; none that could take it can reach its volume
    fix: check the volume's zone and node affinity against the pod's, or use a class that binds on first use
    why: No node has come, and no autoscaler has offered one.
    examples: 'Unschedulable: node(s) had volume node affinity conflict'

  - id: no-pool-fits
    match:
      source: pod-event
      reason: NotTriggerScaleUp
      when: no-node-could-fit
      message: ['Insufficient ', didn't match, 'had (untolerated )?taint', node affinity conflict]
    action: fail
    grace: 15m
    clock: no-node
    summary: no node can take it, nor could any that the autoscaler can add
    fix: check its requests, nodeSelector, affinity and tolerations against the node pools
    why: The autoscaler does not know of a fixed node that is on its way back, so that gets time.
    examples: 'NotTriggerScaleUp: pod didn''t trigger scale-up: 2 Insufficient cpu'

  - id: no-node-fits
    match: {source: pod, reason: Unschedulable, when: no-node-could-fit}
    action: fail
    grace: 15m
    clock: no-node
    summary: it has no node yet; none of the present ones could take it, even if empty
    fix: add a node, or check its requests, nodeSelector, affinity and tolerations, and that the nodes are ready
    why: No node could take it even when empty. A GPU node whose plugin is starting looks like that for minutes.
    examples:
      - 'Unschedulable: node(s) didn''t match Pod''s node affinity/selector'
      - 'Unschedulable: node(s) had untolerated taint(s)'

  - id: waiting-for-volume
    match:
      source: pod
      reason: Unschedulable
      message: '^(?!.*Insufficient).*(volume node affinity|persistent volumes to bind|max volume count|free storage|ReadWriteOncePod)'
    queued: true
    summary: it has no node yet, and is queued for one that can have its volume
    fix: check the claim's events, and the volumes' zones and limits
    examples: 'Unschedulable: node(s) exceed max volume count'

  - id: waiting-for-room
    match: {source: pod, reason: Unschedulable}
    queued: true
    summary: it has no node yet, and is queued for room on one
    fix: if this lasts, check that some node is large enough for its requests
    examples: 'Unschedulable: Insufficient cpu'

  - id: fargate-refuses
    match: {source: pod, reason: NotScheduled, message: [Pod not supported on Fargate, Misconfigured Fargate Profile]}
    action: fail
    grace: 60s
    summary: Fargate refuses it
    fix: change what the cluster names in the pod or the Fargate profile, or run it on a node
    why: Fargate's scheduler judges a pod once, and does not try again.
    examples: 'NotScheduled: Pod not supported on Fargate: invalid SecurityContext fields: Privileged'

  - id: scheduler-declines
    match: {source: pod, reason: NotScheduled}
    queued: true
    summary: it has no node yet; its scheduler has declined to place it
    fix: if this lasts, change what the scheduler names
    examples: 'NotScheduled: the queue has no room'

  - id: no-scheduler
    match: {source: pod, reason: [NoScheduler, SchedulerError]}
    summary: no scheduler has dealt with it
    fix: check its schedulerName, and that this scheduler runs
    examples: NoScheduler

  # Pods that are refused. A webhook's or policy's own text can say anything, so those come first.

  - id: gang-queued
    match:
      source: job-event
      message: ['admission webhook "[^"]*volcano[^"]*" denied .*podgroup phase is Pending',
                'denied the request: (follower pod node selector not set|leader pod not yet scheduled|expected 1 leader pod)']
    queued: true
    summary: its pods are held back until their group is admitted or placed
    examples: 'FailedCreate: admission webhook "validatepod.volcano.sh" denied the request: podgroup phase is Pending'

  # Policy engines return their own errors as denials. Kyverno's text is YAML, and may be folded.
  - id: policy-engine-failing
    match:
      source: job-event
      message:
        - 'denied (the )?request.*(dial\s+tcp|i/o\s+timeout|connection\s+(refused|reset)|no\s+such\s+host)'
        - 'denied (the )?request.*(deadline\s+exceeded|context\s+canceled|\bEOF\b|handshake\s+timeout)'
        - 'denied (the )?request.*(too\s*many\s*requests|internal\s+server\s+error|service\s+unavailable|bad\s+gateway)'
        - 'denied (the )?request.*(execution\s+error|not\s+yet\s+synced|failed\s+to\s+(load\s+context|fetch|configure))'
        - 'denied (the )?request.*(status(\s+code)?:?\s+(5\d\d|429))'
    action: fail
    grace: 15m
    summary: an admission webhook or policy fails to judge its pods, so none can be created
    fix: check the policy engine, and its way to the registry or service that the cluster names
    why: The engine's own backend is down, and an outage this long needs a person.
    examples: 'FailedCreate: admission webhook "policy" denied the request: dial tcp: i/o timeout'

  - id: admission-failing
    match:
      source: job-event
      message: ['^(?!.*denied (the )?request).*(request did not complete|etcdserver: |error fetching namespace|not yet ready to handle)']
    action: fail
    grace: 15m
    summary: the API server cannot admit its pods just now
    fix: check the API server, its webhooks, and the controllers that set up a new namespace
    why: An outage this long needs a person.
    examples: 'FailedCreate: Timeout: request did not complete within requested timeout'

  - id: webhook-denied
    match: {source: job-event, message: 'admission webhook "(?P<webhook>[^"]+)" denied the request'}
    action: fail
    grace: 20s
    summary: admission webhook "{webhook}" refuses its pods
    fix: change the pod template as the webhook asks
    why: The webhook has judged the pod, whose template cannot change. Its own failures are matched first.
    examples: 'FailedCreate: admission webhook "policy" denied the request'

  - id: policy-denied
    match: {source: job-event, message: 'ValidatingAdmissionPolicy .* denied request'}
    action: fail
    grace: 20s
    summary: an admission policy refuses its pods
    fix: change the pod template as the policy asks
    why: The expression sees the same pod each time.
    examples: 'FailedCreate: ValidatingAdmissionPolicy ''a'' with binding ''b'' denied request'

  - id: webhook-unreachable
    match: {source: job-event, message: 'failed calling (admission )?webhook'}
    action: fail
    grace: 15m
    summary: an admission webhook does not answer, so no pod can be created
    fix: check the webhook's service
    why: A webhook's restart or move ends sooner.
    examples: 'FailedCreate: failed calling webhook'

  - id: spec-invalid
    match:
      - {source: job-event, message: ' is invalid: '}
      - {source: job-event, reason: [ValidationError, \w+FailedValidation]}
    action: fail
    grace: 0
    summary: its spec is invalid, so its pods cannot be created
    fix: correct the field that the cluster names
    why: Validation gives the same answer to the same pod.
    examples: 'FailedCreate: Pod "work" is invalid: spec'

  - id: security-context-pending
    match: {source: job-event, message: 'unable to validate against any security context constraint: \[\]'}
    action: fail
    grace: 15m
    summary: OpenShift has no security context constraint to judge its pods by
    fix: check that the namespace has its openshift.io/sa.scc annotations, and that the ServiceAccount may use a constraint
    why: A new namespace gets its ranges of user ids well within this time.
    examples: 'FailedCreate: unable to validate against any security context constraint: []'

  - id: pod-security
    match:
      source: job-event
      message: [violates PodSecurity, unable to validate against any (security context|pod security policy), PodSecurityPolicy]
    action: fail
    grace: 20s
    summary: the namespace's PodSecurity level refuses its pods
    fix: set the securityContext that the cluster asks for, or use another namespace
    why: Only a person changes what the namespace allows.
    examples:
      - 'FailedCreate: violates PodSecurity'
      - 'FailedCreate: unable to validate against any security context constraint'

  - id: quota-too-small
    match: {source: job-event, when: exceeds-whole-quota}
    action: fail
    grace: 20s
    summary: one pod asks for more than the namespace's whole quota
    fix: ask for less, or raise the ResourceQuota
    why: It would not fit even in an empty namespace.
    examples: 'FailedCreate: exceeded quota: requested: cpu=2, used: cpu=0, limited: cpu=1'

  - id: quota-full
    match:
      source: job-event
      message: [exceeded quota, status unknown for quota, Operation cannot be fulfilled on resourcequota]
    queued: true
    summary: it is queued until the namespace's quota has room
    examples: 'FailedCreate: exceeded quota'

  - id: quota-needs-requests
    match: {source: job-event, message: 'failed quota: '}
    action: fail
    grace: 20s
    summary: the namespace's quota refuses pods of this shape
    fix: set the requests, limits or priority class that the quota asks for
    why: The pod's shape is refused, however much is free.
    examples: 'FailedCreate: failed quota: compute: must specify limits.cpu'

  - id: quota-missing
    match: {source: job-event, message: insufficient quota to (match|consume)}
    action: fail
    grace: 60s
    summary: its priority class or resource needs a quota, and the namespace has none for it
    fix: use another priority class, or add a ResourceQuota for that scope
    why: Only a person adds a quota.
    examples: 'FailedCreate: insufficient quota to match these scopes'

  - id: limit-range
    match: {source: job-event, message: [(maximum|minimum) \S+ usage per, limit to request ratio per]}
    action: fail
    grace: 20s
    summary: the namespace's LimitRange refuses its pods
    fix: bring requests and limits within the LimitRange
    why: It compares the pod with fixed bounds.
    examples: 'FailedCreate: maximum memory usage per Container is 4Gi'

  - id: default-account-missing
    match: {source: job-event, message: 'error looking up service account \S+ serviceaccount "default" not found'}
    action: fail
    grace: 15m
    summary: the namespace does not have its default ServiceAccount yet
    fix: check the controller manager, which makes it
    why: A controller that is behind or restarting catches up sooner.
    examples: 'FailedCreate: error looking up service account etl/default: serviceaccount "default" not found'

  - id: service-account-missing
    match: {source: job-event, message: 'error looking up service account \S+ serviceaccount "(?P<account>[^"]+)" not found'}
    action: fail
    grace: 60s
    summary: ServiceAccount "{account}" does not exist
    fix: create it in the Job's namespace, or correct serviceAccountName
    why: The server has looked it up afresh, and only `default` is made by itself.
    examples: 'FailedCreate: error looking up service account etl/runner: serviceaccount "runner" not found'

  - id: class-missing
    match:
      - {source: job-event, message: 'no (?P<class>PriorityClass) with name'}
      - {source: job-event, message: '(?P<class>RuntimeClass) "[^"]+" not found'}
    action: fail
    grace: 20s
    summary: its {class} does not exist
    fix: correct the name, or create the {class}
    why: Classes are installed with the cluster or an operator, and not with a Job.
    examples: 'FailedCreate: no PriorityClass with name high was found'

  - id: admission-refused
    match: {source: job-event, message: ' is forbidden: '}
    action: fail
    grace: 1h
    summary: the API server refuses its pods
    fix: change the pod template or the namespace as the cluster asks
    why: The cause is not known, but by now the Job controller has been refused some sixty times.
    examples: 'FailedCreate: pods "work" is forbidden: pod node label selector conflicts with its namespace'

  - id: name-taken
    match: {source: job-event, reason: ErrResourceExists}
    action: fail
    grace: 5m
    summary: something else has the name that one of its children needs
    fix: delete that object, or use another name
    why: The objects of a deleted namesake would be gone by now.
    examples: ErrResourceExists

  - id: no-controller
    match: {source: job, reason: NoController}
    action: fail
    grace: 15m
    summary: no controller has touched it
    fix: check that the operator for this kind runs, and watches this namespace
    why: An operator's restart or election ends sooner.
    examples: NoController

  - id: submission-failed
    match: {source: job, reason: SubmissionFailed}
    action: fail
    grace: 15m
    summary: its controller could not start it, and may try again
    fix: change what the cluster names
    why: No try has led to a pod in all that time, and a policy of Always would go on for ever.
    examples: 'SubmissionFailed: serviceaccount "spark" not found'

  - id: ray-cluster-missing
    match: {source: job-event, reason: RayClusterNotFound}
    action: fail
    grace: 15m
    summary: the RayCluster that it is to run on does not exist
    fix: create it, or correct clusterSelector
    why: The operator does not create a cluster that is selected, and a release that brings one ends sooner.
    examples: 'RayClusterNotFound: RayCluster etl/shared set in the clusterSelector is not found'

  - id: pods-never-replaced
    match: {source: job, reason: NeverReplaced}
    action: fail
    grace: 60s
    summary: it waits for pods that have ended, and its operator replaces none
    fix: see their last lines; with the restartPolicy OnFailure, a pod that fails starts again
    why: The operator makes the other pods only once these are ready. Only a person deletes them.
    examples: 'NeverReplaced: ended: train-worker-0 (exit 3)'

  - id: standstill
    match: {source: job, reason: Standstill}
    action: fail
    grace: 15m
    summary: it lacks pods, and its controller neither makes them nor ends it
    fix: see the last lines of the pods that failed, and check that the controller for this kind runs
    why: This begins only after a Job's longest pause between two pods, and a controller's restart ends sooner.
    examples: 'Standstill: ended: work-x7k2p (exit 1)'

  - id: at-rest
    match: {source: job, reason: AtRest}
    summary: it has no pod at work, and its controller has not said what follows
    fix: if this lasts, see those pods' last lines and probes, and check that the controller for this kind runs
    examples: 'AtRest: not ready: train-worker-0'

  - id: managed-elsewhere
    match: {source: job, reason: ManagedElsewhere}
    summary: another controller manages it; its pods may run in another cluster, out of sight
    examples: ManagedElsewhere

  # Pods that were at work. These are explained; the verdict stays the Job's.

  - id: out-of-memory
    match: {source: exit, reason: OOMKilled}
    heal: memory
    summary: it ran out of memory (OOMKilled)
    fix: raise the container's memory limit, or use less
    examples: OOMKilled

  - id: preempted
    match: {source: exit, reason: [PreemptionByScheduler, Preempting]}
    heal: disruption
    summary: it was preempted by a pod of higher priority
    fix: give it a higher priority class, or allow more retries
    examples: PreemptionByScheduler

  - id: preempted-by-queue
    match: {source: exit, reason: WorkloadEvictedDueToPreempted}
    heal: disruption
    summary: it was preempted by Kueue, to make room for another workload
    fix: give it a higher priority class, or run it as a Job, which Kueue queues again
    examples: 'WorkloadEvictedDueToPreempted: Preempted to accommodate a workload'

  - id: evicted-by-queue
    match: {source: exit, reason: WorkloadEvictedDueTo.+}
    heal: disruption
    summary: it was evicted by Kueue
    fix: run it as a Job, which Kueue queues again
    examples: 'WorkloadEvictedDueToClusterQueueStopped: The ClusterQueue is stopped'

  - id: node-lost
    match: {source: exit, reason: [NodeLost, DeletionByTaintManager, DeletionByPodGC]}
    heal: disruption
    summary: it was lost with its node
    fix: allow retries, or ignore disruptions with a podFailurePolicy
    examples: DeletionByTaintManager

  - id: storage-exceeded
    match:
      source: exit
      reason: Evicted
      message: [Usage of EmptyDir volume, ephemeral local storage usage exceeds, exceeded its local ephemeral storage limit]
    summary: it was evicted for passing its own storage limit
    fix: raise the emptyDir's sizeLimit or the ephemeral-storage limit, or write less
    examples: 'Evicted: Usage of EmptyDir volume exceeds the limit'

  - id: node-out-of-memory
    match: {source: exit, reason: [Evicted, TerminationByKubelet], message: ['low on resource: memory', MemoryPressure]}
    heal: disruption
    summary: it was evicted, as its node ran short of memory
    fix: set a memory request that covers what it uses, or allow more retries
    examples: 'Evicted: The node was low on resource: memory'

  - id: node-out-of-disk
    match:
      source: exit
      reason: [Evicted, TerminationByKubelet]
      message: ['low on resource: \[?(ephemeral-storage|inodes|nodefs|imagefs)', DiskPressure]
    heal: disruption
    summary: it was evicted, as its node ran short of disk
    fix: request the ephemeral-storage that it uses, or give the nodes more disk
    examples: 'Evicted: The node was low on resource: ephemeral-storage'

  - id: evicted
    match: {source: exit, reason: [Evicted, EvictionByEvictionAPI, TerminationByKubelet]}
    heal: disruption
    summary: it was evicted from its node
    fix: allow retries, or ignore disruptions with a podFailurePolicy
    examples: 'EvictionByEvictionAPI: Eviction API: evicting'

  - id: node-shut-down
    match: {source: exit, reason: [Shutdown, NodeShutdown, Terminated]}
    heal: disruption
    summary: its node shut down
    fix: allow retries, or ignore disruptions with a podFailurePolicy
    examples: 'Terminated: Pod was terminated in response to imminent node shutdown'

  - id: node-refused
    match:
      - source: exit
        reason: &refusals [NodeAffinity, NodeName, NodePorts, TaintToleration, OutOf.+, UnexpectedAdmissionError,
                           TopologyAffinityError, SMTAlignmentError, InvalidNodeInfo, VolumeAttachmentLimitExceeded,
                           SysctlForbidden, AppArmor, PodOS.+, .+NotSupported, PodFeatureUnsupported]
      - {source: pod-event, reason: *refusals}
    heal: node
    summary: its node refused it ({reason})
    fix: allow retries, so that another node can take it, or select nodes that have what it needs
    examples:
      - 'OutOfcpu: Node didn''t have enough resource'
      - 'UnexpectedAdmissionError: Allocate failed'

  - id: node-not-ready
    match: {source: pod, reason: NodeNotReady}
    summary: node {node} has stopped answering
    fix: check the node
    examples: NodeNotReady

  - id: pod-not-stopping
    match: {source: pod, reason: NotStopping}
    action: fail
    grace: 1h
    summary: it is still not gone after its deletion, and is not replaced until it is
    fix: check node {node}; if that is lost for good, delete the Node, or the pod with --force
    why: A cloud removes a lost node within minutes. After an hour only a person will.
    examples: NotStopping

  - id: node-silent
    match: {source: pod, reason: NodeSilent}
    summary: node {node} has not reported on it
    fix: check the node's kubelet
    examples: NodeSilent

  - id: sidecar-holds-job
    match: {source: pod, reason: SidecarRunning, message: 'still running: (?P<sidecars>.+)'}
    summary: container {container} has exited, and {sidecars} holds the Job open
    fix: if that is a sidecar, make it a native one (an init container that always restarts), or set main_container to {container}
    examples: 'SidecarRunning: still running: proxy'

  - id: waiting-for-container
    match: {source: pod, reason: ContainerRunning, message: 'still running: (?P<others>.+)'}
    summary: container {container} has exited, and the wait goes on for {others}
    fix: if that is a sidecar that never ends, make it a native one, or leave it out of main_container
    examples: 'ContainerRunning: still running: upload'

  # Whatever is left is shown, and never ends a wait.

  - id: start-failed
    match: {source: pod-event, reason: Failed}
    summary: its node has failed to start it, and will try again
    examples: 'Failed: Error: something that no other rule knows'
  - id: unknown-warning
    match: [{source: container}, {source: pod-event}, {source: job-event}, {source: job}]
    summary: the cluster reports {reason}
    examples: AnyOtherWarning

  - id: unknown-state
    match: [{source: pod}, {source: exit, reason: '(?!(Error|Completed|Deleted|Suspended)$).+'}]
    summary: the cluster reports {reason}
    examples: AnyOtherConditionOrEnding

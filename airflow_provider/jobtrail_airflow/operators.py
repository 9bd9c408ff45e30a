"""The operators: RunJobOperator submits a Job and waits for it, and WaitJobOperator only waits."""

from __future__ import annotations

import dataclasses
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from os import PathLike, fspath
from os.path import isfile
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from jobtrail import SettingsError, Submission
from jobtrail.hosts import LARGEST_DOCUMENT, Duration, FilePath, Inputs, options_for, read_file, too_large
from jobtrail_airflow.airflow_versions import Context, conf
from jobtrail_airflow.base import FollowingOperator
from jobtrail_airflow.connection import DEFAULT_CONN_ID
from jobtrail_airflow.links import Links
from jobtrail_airflow.manifest_secrets import mask_secret_objects
from jobtrail_airflow.pod_secrets import Connections, SecretEnv

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from jobtrail_airflow.arguments import AirflowArguments, SharedArguments

_CONNECTION_FIELDS = ("namespace", "kubernetes_conn_id", "config_file", "cluster_context")
_DOCUMENT_SUFFIXES = (".yaml", ".yml", ".json")


class _JobOperator(FollowingOperator):
    """The arguments that both operators take. One that is not an option is in `SharedArguments` too.

    Each is a parameter of its own, because Airflow reads the signature to apply `default_args` and to map a
    task. None stands for an option's default, which only the core knows.
    """

    ui_color = "#dbe7fb"
    _mode: ClassVar[Literal["wait", "run"]]
    _may_follow_several = True

    def __init__(
        self,
        *,
        namespace: str | None = None,
        kubernetes_conn_id: str | None = DEFAULT_CONN_ID,
        config_file: str | None = None,
        cluster_context: str | None = None,
        in_cluster: bool | None = None,
        deferrable: bool = conf.getboolean("operators", "default_deferrable", fallback=False),
        skip_on_exit_code: int | Container[int] | None = None,
        links: Links = None,
        # make generate: parameters both
        timeout: Duration | None = None,
        queue_timeout: Duration | None = None,
        silence_timeout: Duration | None = None,
        reconnect_timeout: Duration | None = None,
        on_give_up: Literal["keep", "stop", "suspend", "delete"] | str | None = None,
        show_log: bool | str | None = None,
        containers: Sequence[str] | str | None = None,
        prefix: Literal["auto", "always", "never"] | str | None = None,
        max_streams: int | str | None = None,
        spool_limit: int | str | None = None,
        main_container: Sequence[str] | str | None = None,
        result: Literal["termination-message", "last-line"] | str | None = None,
        rules: str | PathLike[str] | None = None,
        kinds: str | PathLike[str] | None = None,
        start_timeout: Duration | None = None,
        timestamps: bool | str | None = None,
        # end
        **kwargs: Unpack[AirflowArguments],
    ) -> None:
        super().__init__(links=links, **kwargs)
        self.namespace = namespace
        self.kubernetes_conn_id = kubernetes_conn_id
        self.config_file = config_file
        self.cluster_context = cluster_context
        self.in_cluster = in_cluster
        self.deferrable = deferrable
        self.skip_on_exit_code = skip_on_exit_code
        # make generate: attributes both
        self.timeout = timeout
        self.queue_timeout = queue_timeout
        self.silence_timeout = silence_timeout
        self.reconnect_timeout = reconnect_timeout
        self.on_give_up = on_give_up
        self.show_log = show_log
        self.containers = containers
        self.prefix = prefix
        self.max_streams = max_streams
        self.spool_limit = spool_limit
        self.main_container = main_container
        self.result = result
        self.rules = rules
        self.kinds = kinds
        self.start_timeout = start_timeout
        self.timestamps = timestamps
        # end

    def execute(self, context: Context) -> Any:
        """Submit or find the Job. Then defer, or follow it here and return its result."""
        return self._run(context)

    def _given_options(self, context: Context) -> Mapping[str, object]:
        given = {name: getattr(self, name) for name in options_for(self._mode)}
        return given | {name: self._document(name, given[name], context) for name in ("rules", "kinds")}

    def _document(self, field: str, value: object, context: Context) -> object:
        """A field's value or, if that names a YAML or JSON file, the file rendered as a template.

        Airflow's `template_ext` does this for every templated field. It would also read `config_file`, and
        show the kubeconfig in the UI.
        """
        value = fspath(value) if isinstance(value, PathLike) else value
        if not isinstance(value, str):
            return value
        names_a_file = "\n" not in value and value.endswith(_DOCUMENT_SUFFIXES)
        if not names_a_file:
            return value
        jinja = self.get_template_env()
        try:
            if Path(value).is_absolute():
                source = read_file(Path(value), field, LARGEST_DOCUMENT).decode()
            elif len(source := jinja.loader.get_source(jinja, value)[0]) > LARGEST_DOCUMENT:
                raise SettingsError(too_large(LARGEST_DOCUMENT), field)
        except LookupError:  # TemplateNotFound
            raise SettingsError(f"{value} is not in the DAG's folder or template_searchpath", field) from None
        except (OSError, UnicodeError) as error:
            raise SettingsError(f"cannot read {value}: {error}", field) from None
        return self.render_template(source, context, jinja)


class WaitJobOperator(_JobOperator):
    """Wait for a Job that something else has created, and return its result.

    It also takes the arguments of :class:`RunJobOperator` from ``namespace`` on. Here ``on_give_up`` is
    ``keep`` by default, so that waiting needs only the right to read.

    :param name: NAME or KIND/NAME, such as ``nightly`` or ``mpijob/train``, or a list of those.

    .. make generate: docstring wait

    :param kind: Job (the default), Pod, MPIJob, PyTorchJob, JobSet, TrainJob, SparkApplication, RayJob, or
        one from a kinds file. KIND/NAME says the same.
    :param appear_timeout: How long the Job may take to exist at all. The default is 10s.
    :param selector: In place of a name, follow every workload with these labels, such as app=migrate. * is
        all.
    :param created_within: Ignore a workload that was created longer than this before the wait began.

    .. end
    """

    template_fields: Sequence[str] = ("name", *_CONNECTION_FIELDS, *options_for("wait"))
    _mode = "wait"

    def __init__(
        self,
        *,
        name: str | Sequence[str] | None = None,
        # make generate: parameters wait
        kind: str | None = None,
        appear_timeout: Duration | None = None,
        selector: Mapping[str, str] | str | None = None,
        created_within: Duration | None = None,
        # end
        **kwargs: Unpack[SharedArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.name = name
        # make generate: attributes wait
        self.kind = kind
        self.appear_timeout = appear_timeout
        self.selector = selector
        self.created_within = created_within
        # end

    def _target(self, context: Context) -> list[str]:
        names = self.name if isinstance(self.name, list | tuple) else [self.name]
        return [str(name) for name in names if name is not None]


class RunJobOperator(_JobOperator):
    """Submit a Job, wait for it, and return its result. A retry reattaches to a Job that still runs.

    The pods' lines appear live in the task log. The task also pushes the XComs ``job_name``,
    ``job_namespace`` and ``outcome``. A duration is a ``timedelta``, seconds, or text such as ``"1h30m"``.
    Every argument below may be a template, except ``in_cluster``, ``deferrable`` and ``skip_on_exit_code``.
    Airflow's ``execution_timeout`` holds beside ``timeout``.

    :param job: YAML or JSON text, a file's path, a dict, a ``V1Job``, or a list of these. A file is rendered
        as a template. Objects that are not workloads are applied first.
    :param image: in place of ``job``, an image to run once.
    :param from_: in place of ``job``, ``cronjob/NAME`` to run that now, or ``job/NAME`` to run a copy.
    :param command: replaces the main container's command and arguments. With ``script``, its arguments.
    :param script: text or a file's path, to run by its ``#!`` line or else with ``sh``. Text is a template,
        and a file is sent as it is.
    :param inputs: files for ``$JOBTRAIL_INPUTS``: their paths, or a dict from names to paths or bytes.
    :param cpu: the main container's request and limit, such as ``2`` or ``500m``.
    :param memory: the main container's request and limit, such as ``2Gi``.
    :param service_account: the one that its pod runs as.
    :param connections: the ids of Airflow connections, which the main container gets as ``AIRFLOW_CONN_*``.
    :param secret_env: variables of the main container. Like the connections, they travel in a Secret that
        lasts for the run, and are hidden in its lines and its result.

    .. make generate: docstring run

    :param on_finish: What becomes of a submitted Job that has ended. By default it is kept for a while,
        unless it succeeded with no run id. One of ``keep``, ``delete``, ``delete-succeeded``.
    :param keep_for: How long a Job that is kept stays after its end, unless it has a TTL of its own. 24h by
        default.
    :param in_order: Start each workload of the manifest only once those before it have succeeded. The default
        is false.
    :param resume_indexes: In a retry or a heal of an Indexed Job, run only the indexes that have not
        completed. By default it is on if the Job has a backoffLimitPerIndex, and is unchanged.
    :param replace: Replace somebody else's finished Job of the same name, or other work under the same run
        id. The default is false.
    :param env: Variables of the main container, as NAME=VALUE.
    :param heal: What to mend by running it again: node, disruption, memory or all, separated by commas.
    :param idempotent: The work is safe to run twice, so it may be healed after it has started. The default is
        false.
    :param max_memory: The highest memory limit that healing may give a container. Four times its first by
        default.

    .. end

    :param namespace: the Job's namespace, if not the manifest's, the connection's or the kubeconfig's.
    :param kubernetes_conn_id: the Airflow connection that says how to reach the cluster.
    :param config_file: the path of a kubeconfig, in place of the connection's.
    :param cluster_context: the kubeconfig's context, in place of the connection's.
    :param in_cluster: whether to use the service account of the pod that Airflow runs in.
    :param deferrable: whether to wait in a triggerer, and free the worker. By default,
        ``[operators] default_deferrable``.
    :param skip_on_exit_code: one or more exit codes of the container that mark the task as skipped.
    :param links: buttons on the task, as a dict from their names to URLs. In a URL's template, ``job`` has
        ``name``, ``namespace``, ``uid``, ``start_ms`` and ``end_ms``.

    .. make generate: docstring both

    :param timeout: Give up after this long, such as 90, 15m or 1h30m. No limit by default.
    :param queue_timeout: Give up after this long in a queue. No limit by default.
    :param silence_timeout: Give up when it prints nothing for this long. No limit by default.
    :param reconnect_timeout: How long the cluster may stay unreachable. The default is 15m.
    :param on_give_up: What becomes of a Job that is stuck, timed out or cancelled. A wait keeps it; a run
        stops it. One of ``keep``, ``stop``, ``suspend``, ``delete``.
    :param show_log: Show what the pods print. The default is true.
    :param containers: The containers to show, separated by commas; * is a wildcard. All by default.
    :param prefix: Whether lines say which pod and container printed them; auto does where several run at
        once. The default is auto. One of ``auto``, ``always``, ``never``.
    :param max_streams: How many logs are open at once. Past that, containers take turns. The default is 128.
    :param spool_limit: How much disk may hold lines that a slow reader has not yet taken, such as 500Mi. 0
        uses none. The default is 1Gi.
    :param main_container: Take the verdict from this container, whatever its sidecars do. If you name
        several, all must succeed, and the first gives the result.
    :param result: Where the main container leaves its result. It is parsed as JSON where it is JSON. The
        default is termination-message. One of ``termination-message``, ``last-line``.
    :param rules: YAML text, or a file's path, that adds, changes or switches off stuck rules.
    :param kinds: YAML text, or a file's path, that describes further kinds of workload.
    :param start_timeout: Give up if a pod that has a node starts no container for this long. No limit by
        default.
    :param timestamps: Show when each line was printed. The default is false.

    .. end
    """

    template_fields: Sequence[str] = (
        "job",
        "image",
        "from_",
        "command",
        "script",
        "inputs",
        "cpu",
        "memory",
        "service_account",
        "connections",
        *_CONNECTION_FIELDS,
        *options_for("run"),
    )
    template_fields_renderers: ClassVar[Mapping[str, str]] = {"job": "yaml", "rules": "yaml", "kinds": "yaml"}
    _mode = "run"

    def __init__(
        self,
        *,
        job: object = None,
        image: str | None = None,
        from_: str | None = None,
        command: Sequence[str] | str | None = None,
        script: FilePath | None = None,
        inputs: Inputs | None = None,
        cpu: float | str | None = None,
        memory: int | str | None = None,
        service_account: str | None = None,
        connections: Connections = None,
        secret_env: SecretEnv = None,
        # make generate: parameters run
        on_finish: Literal["keep", "delete", "delete-succeeded"] | str | None = None,
        keep_for: Duration | None = None,
        in_order: bool | str | None = None,
        resume_indexes: bool | str | None = None,
        replace: bool | str | None = None,
        env: Mapping[str, object] | Sequence[str] | str | None = None,
        heal: Sequence[Literal["node", "disruption", "memory", "all"] | str] | str | None = None,
        idempotent: bool | str | None = None,
        max_memory: int | str | None = None,
        # end
        **kwargs: Unpack[SharedArguments],
    ) -> None:
        super().__init__(**kwargs)
        # make generate: attributes run
        self.on_finish = on_finish
        self.keep_for = keep_for
        self.in_order = in_order
        self.resume_indexes = resume_indexes
        self.replace = replace
        self.env = env
        self.heal = heal
        self.idempotent = idempotent
        self.max_memory = max_memory
        # end
        self.connections = connections
        self.secret_env = secret_env
        # A DAG's `default_args` often have these for other operators, and must not change a manifest.
        meant_for_others = (kwargs.get("default_args") or {}) if job is not None or from_ else {}
        self.job = job
        self.image = None if image is meant_for_others.get("image") else image
        self.from_ = from_
        self.command = None if command is meant_for_others.get("command") else command
        self.env = None if env is meant_for_others.get("env") else env
        self.script = None if script is meant_for_others.get("script") else script
        self.inputs = None if inputs is meant_for_others.get("inputs") else inputs
        self.cpu = None if cpu is meant_for_others.get("cpu") else cpu
        self.memory = None if memory is meant_for_others.get("memory") else memory
        is_for_others = service_account is meant_for_others.get("service_account")
        self.service_account = None if is_for_others else service_account

    def render_template(self, content: Any, context: Context, *args: Any, **kwargs: Any) -> Any:
        """Also read a manifest's file, so that Rendered Templates shows the manifest and not its path."""
        rendered = super().render_template(content, context, *args, **kwargs)
        if content is self.job:
            with suppress(SettingsError):  # `execute` raises it again, in the way that stops retries
                rendered = self._manifest(rendered, context)
            mask_secret_objects(rendered)
        return rendered

    def _target(self, context: Context) -> Submission:
        submission = self._submission(context, self._manifest(self.job, context))
        return dataclasses.replace(
            submission,
            image=self.image,
            from_=self.from_,
            command=self.command or (),
            script=self._found(self.script),
            inputs=self._found(self.inputs or ()),
            cpu=self.cpu,
            memory=self.memory,
            service_account=self.service_account,
        )

    def _found(self, given: Any) -> Any:
        """With each relative path looked up where Airflow looks for templates. The rest stays as it is."""
        if isinstance(given, Mapping):
            return {name: self._found(each) for name, each in given.items()}
        if isinstance(given, list | tuple):
            return [self._found(each) for each in given]
        if not isinstance(given, str | PathLike):
            return given
        folders = (self.dag.folder, *(self.dag.template_searchpath or ()))
        return next(filter(isfile, (Path(folder, given) for folder in folders)), given)

    def _manifest(self, job: object, context: Context) -> object:
        if isinstance(job, list | tuple):
            return [self._document("job", part, context) for part in job]
        return self._document("job", job, context)

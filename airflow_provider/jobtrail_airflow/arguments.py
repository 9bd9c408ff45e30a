"""The keyword arguments that the operators pass on to their base classes, for editors and type checkers.

Nothing imports this at run time. A type that lists choices is joined with `str`, because any option may
be a template: an editor still offers the choices, and a wrong one is refused when the task starts.
"""

from collections.abc import Container, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypedDict

from jobtrail.hosts import Duration


class AirflowArguments(TypedDict, total=False):
    """What BaseOperator takes in any supported Airflow. The types differ by version, and Airflow checks them.

    They are listed so that a type checker can take any other name for a misspelling.
    """

    allow_nested_operators: Any
    dag: Any
    default_args: Any
    depends_on_past: Any
    do_xcom_push: Any
    doc: Any
    doc_json: Any
    doc_md: Any
    doc_rst: Any
    doc_yaml: Any
    email: Any
    email_on_failure: Any
    email_on_retry: Any
    end_date: Any
    execution_timeout: Any
    executor: Any
    executor_config: Any
    ignore_first_depends_on_past: Any
    inlets: Any
    logger_name: Any
    map_index_template: Any
    max_active_tis_per_dag: Any
    max_active_tis_per_dagrun: Any
    max_retry_delay: Any
    multiple_outputs: Any
    on_execute_callback: Any
    on_failure_callback: Any
    on_retry_callback: Any
    on_skipped_callback: Any
    on_success_callback: Any
    outlets: Any
    owner: Any
    params: Any
    pool: Any
    pool_slots: Any
    post_execute: Any
    pre_execute: Any
    priority_weight: Any
    queue: Any
    render_template_as_native_obj: Any
    resources: Any
    retries: Any
    retry_delay: Any
    retry_exponential_backoff: Any
    retry_policy: Any
    run_as_user: Any
    sla: Any
    start_date: Any
    task_concurrency: Any
    task_display_name: Any
    task_group: Any
    task_id: Any
    trigger_rule: Any
    wait_for_downstream: Any
    wait_for_past_depends_before_skipping: Any
    weight_rule: Any


class SharedArguments(AirflowArguments, total=False):
    """What both RunJobOperator and WaitJobOperator take. RunJobOperator's docstring describes them."""

    namespace: str | None
    kubernetes_conn_id: str | None
    config_file: str | None
    cluster_context: str | None
    in_cluster: bool | None
    deferrable: bool
    skip_on_exit_code: int | Container[int] | None
    links: Mapping[str, str] | None
    # make generate: templated-keywords both
    timeout: Duration | None
    queue_timeout: Duration | None
    silence_timeout: Duration | None
    reconnect_timeout: Duration | None
    on_give_up: Literal["keep", "stop", "suspend", "delete"] | str | None
    show_log: bool | str | None
    containers: Sequence[str] | str | None
    prefix: Literal["auto", "always", "never"] | str | None
    max_streams: int | str | None
    spool_limit: int | str | None
    main_container: Sequence[str] | str | None
    result: Literal["termination-message", "last-line"] | str | None
    rules: str | PathLike[str] | None
    kinds: str | PathLike[str] | None
    start_timeout: Duration | None
    timestamps: bool | str | None
    # end

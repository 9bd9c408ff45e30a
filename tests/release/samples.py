"""A valid value for each option, none of which disturbs a wait for a finished Job."""

OPTIONS = {
    "keep_for": "2h",
    "kind": "Job",
    "timeout": "1h30m",
    "queue_timeout": "15m",
    "silence_timeout": "90",
    "appear_timeout": "5s",
    "reconnect_timeout": "20",
    "on_give_up": "keep",
    "on_finish": "keep",
    "replace": True,
    "show_log": True,
    "containers": "ma*,other",
    "prefix": "never",
    "max_streams": "4",
    "spool_limit": "64Mi",
    "main_container": "main",
    "result": "last-line",
    "rules": "rules: [{id: crash-loop, enabled: false}]",
    "start_timeout": "10m",
    "timestamps": False,
}

"""The scenarios. Each measures one kind of work, and returns its figures."""

from benchmarks.rows import (
    deferred_burst,
    deferred_load,
    exit_delay,
    finished_log,
    kept_jobs,
    line_delay,
    live_log,
    many_waits,
    quiet_job,
    slow_reader,
    wide_job,
)

ROWS = {
    "finished-log": finished_log.measure,
    "live-log": live_log.measure,
    "slow-reader": slow_reader.measure,
    "deferred-burst": deferred_burst.measure,
    "older-airflows": deferred_burst.measure_older,
    "deferred-load": deferred_load.measure,
    "exit-delay": exit_delay.measure,
    "line-delay": line_delay.measure,
    "quiet-job": quiet_job.measure,
    "many-waits": many_waits.measure,
    "ten-thousand-waits": many_waits.measure_ten_thousand,
    "kept-jobs": kept_jobs.measure,
    "wide-job": wide_job.measure,
}

# Rows that read a clock run alone, and before those that leave the cluster much to clear away.
# The two that share a stage only count requests, CPU time and memory, and one does little but sleep.
STAGES = (
    ["finished-log"],
    ["exit-delay"],
    ["line-delay"],
    ["live-log"],
    ["slow-reader"],
    ["deferred-burst"],
    ["older-airflows"],
    ["deferred-load"],
    ["many-waits"],
    ["quiet-job", "wide-job"],
    ["kept-jobs"],
    ["ten-thousand-waits"],
)

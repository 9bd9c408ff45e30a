"""A retry of an Indexed Job runs only the indexes that have not completed."""

import yaml

from tests.support import until

SHARDS = {"completionMode": "Indexed", "completions": 4, "parallelism": 4, "backoffLimitPerIndex": 0}
SHARDS["backoffLimit"] = None  # with the usual 0, the first failure would end the other indexes too


def test_a_mended_manifest_runs_only_the_failed_index_and_has_every_result(ns, jobtrail, tmp_path):
    def run(bad, *more):
        script = f'i=$JOB_COMPLETION_INDEX; echo ran $i; echo $i > /dev/termination-log; [ "$i" != {bad} ]'
        (tmp_path / "job.yaml").write_text(yaml.safe_dump(ns.manifest(script, spec=SHARDS)))
        return jobtrail("run", "-f", tmp_path / "job.yaml", "--run-id", "backfill", "-o", "json", *more)

    assert run(2).exits(1).outcome["indexes"] == {"completed": [0, 1, 3], "failed": [2]}
    retry = run(9, "--resume-indexes", "--on-finish", "delete-succeeded").exits(0)
    assert [index for index in range(4) if f"ran {index}".encode() in retry.stdout] == [2]
    assert (retry.outcome["result"], retry.outcome["gaps"]) == ([0, 1, 2, 3], [])
    until(lambda: not ns.list("Job"))

"""A manifest that says what comes first is obeyed."""

import yaml

from tests.e2e.command import name_of


def hook(manifest, when, weight=0):
    manifest["metadata"]["annotations"] = {"helm.sh/hook": when, "helm.sh/hook-weight": str(weight)}
    return manifest


def test_a_chart_runs_in_its_order_and_a_retry_goes_on_where_it_failed(ns, jobtrail, tmp_path):
    def run(migration):
        chart = [
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "app"}},
            hook(ns.manifest("echo dropped", name="drop"), "pre-delete"),
            hook(ns.manifest(migration, name="migrate"), "pre-upgrade", 2),
            hook(ns.manifest("echo saved", name="backup"), "pre-upgrade", 1),
        ]
        (tmp_path / "chart.yaml").write_text(yaml.safe_dump_all(chart))
        return jobtrail("run", "-f", tmp_path / "chart.yaml", "--run-id", "release-7")

    def is_deployed():
        return "app" in map(name_of, ns.list("ConfigMap"))

    first = run("echo broken; exit 1").exits(1)
    assert (first.lines, is_deployed()) == (["[backup] saved", "[migrate] broken"], False)
    assert "job/drop is skipped, because it is a hook for pre-delete" in first.stderr

    retry = run("echo migrated").exits(0)
    assert (retry.lines[-1], is_deployed()) == ("[migrate] migrated", True)
    assert "submitted job/migrate" in retry.stderr
    assert "submitted job/backup" not in retry.stderr

"""What `make generate` writes."""

import ast
import runpy

import yaml

from jobtrail.cli.arguments import parse
from jobtrail.model.options import OPTIONS, Option, Value
from jobtrail_rundeck import fields
from tools.generate import current_files, docs, plugin


def test_no_generated_file_is_stale():
    stale = [path.name for path, text in current_files().items() if path.read_text("utf-8") != text]
    assert stale == [], "run `make generate`"


def test_one_declaration_reaches_every_adapter(monkeypatch):
    option = Option(3, "Laps", "How often it goes round.", Value(int, "int"), "run", "Limits", "-z")
    monkeypatch.setitem(OPTIONS, "laps", option)
    steps = runpy.run_path(fields.__file__)["STEPS"]
    for module in (docs, plugin):
        monkeypatch.setattr(module, "STEPS", steps)
    files = {path.name: text for path, text in current_files().items()}

    assert parse(["run", "--image", "x", "-z", "4"])["laps"] == "4"
    assert "laps: int | None" in source_of("RunSettings", files["settings.py"])
    operator = source_of("RunJobOperator", files["operators.py"])
    assert "laps: int | str | None = None," in operator
    assert "self.laps = laps" in operator
    assert ":param laps: How often it goes round. The default is 3." in operator
    assert "laps" not in source_of("WaitJobOperator", files["operators.py"])
    offered = [
        (provider["script-args"], field["renderingOptions"])
        for provider in yaml.safe_load(files["plugin.yaml"])["providers"]
        for field in provider["config"]
        if field["name"] == "laps"
    ]
    assert offered == [("run", {"groupName": "Limits", "grouping": "secondary"})] * 2
    assert "| `laps` | `3` | run |" in files["options.md"]
    assert "| `laps` | run | Limits |" in files["rundeck.md"]


def source_of(name, module):
    [found] = (node for node in ast.parse(module).body if getattr(node, "name", "") == name)
    return ast.get_source_segment(module, found)

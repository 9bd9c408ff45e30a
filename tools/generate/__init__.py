"""Writes what follows from the options, the steps, the rules and the snapshots. A test fails if it is stale.

plugin.yaml is written whole. In the other files, a part stands between two comments: `make generate: NAME`,
with any arguments after the name, and `end`.
"""

import re
import textwrap
from collections.abc import Callable, Mapping
from pathlib import Path

from tools import ROOT
from tools.generate import docs, plugin, python

_FILES = (
    "core/jobtrail/model/settings.py",
    "airflow_provider/jobtrail_airflow/arguments.py",
    "airflow_provider/jobtrail_airflow/operators.py",
    "README.md",
    "docs/endings.md",
    "docs/healing.md",
    "docs/indexes.md",
    "docs/options.md",
    "docs/resuming-indexes.md",
    "docs/rules.md",
    "docs/rundeck.md",
    "docs/several.md",
    "docs/stages.md",
)
_WRITERS: Mapping[str, Callable[..., str]] = {
    "keywords": python.keywords,
    "templated-keywords": python.templated_keywords,
    "parameters": python.parameters,
    "attributes": python.attributes,
    "docstring": python.docstring,
    "options": docs.options,
    "fields": docs.fields,
    "rules": docs.rules,
    "output": docs.output,
}
_PART = re.compile(
    r"^(?P<start>(?P<indent> *)(?P<comment>#|\.\.|<!--) make generate: (?P<call>[-\w ]+?)(?P<close> -->|)\n)"
    r".*?^(?=(?P=indent)(?P=comment) end(?P=close)$)",
    re.DOTALL | re.MULTILINE,
)


def current_files() -> dict[Path, str]:
    files = {path: _PART.sub(_write, path.read_text("utf-8")) for path in map(ROOT.joinpath, _FILES)}
    return files | {ROOT / "plugin.yaml": plugin.manifest()}


def _write(part: re.Match[str]) -> str:
    name, *arguments = part["call"].split()
    return part["start"] + textwrap.indent(_WRITERS[name](*arguments), part["indent"])

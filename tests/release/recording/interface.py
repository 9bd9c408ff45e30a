"""What a release's docs and --help show. None of this needs a cluster."""

import configparser
import dataclasses
import re

import yaml

import jobtrail
from tests.release import samples, surface


def record(source):
    setup = configparser.ConfigParser()
    setup.read(source.root / "setup.cfg")
    [rules] = (source.root / "core").rglob("rules.yaml")
    flags = {command: surface.flags(command) for command in ("wait", "run", "explain")}
    return {
        "examples": _examples(source),
        "options": {each.name: _option(each.name, flags) for each in dataclasses.fields(jobtrail.Options)},
        "flags": flags | {"jobtrail": surface.flags()},
        "scripts": setup["options.entry_points"]["console_scripts"].strip().splitlines(),
        "rule-ids": [rule["id"] for rule in yaml.safe_load(rules.read_bytes())["rules"]],
        "rundeck-providers": surface.rundeck_providers(source.root),
    }


def _option(name, flags):
    shown = (flags["wait"] | flags["run"])["--" + name.replace("_", "-")]
    choices = shown.split("|") if "|" in shown else []
    for value in (samples.OPTIONS[name], *choices):
        jobtrail.Options.parse({name: value})
    return {"sample": samples.OPTIONS[name], "choices": choices}


def _examples(source):
    """The library's, in the order of their page. In 0.1.0 that was the command's page."""
    pages = (source.root / "docs" / name for name in ("library.md", "cli.md"))
    page = next(each for each in pages if each.exists())
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)

"""Reads the flags and the Rundeck forms, in the same way for a release and for today."""

import re
import subprocess
import sys

import yaml


def flags(*command):
    """Each flag that --help lists, with what follows it: a word, choices, or nothing."""
    text = subprocess.check_output([sys.executable, "-m", "jobtrail", *command, "--help"], text=True)
    found = {}
    for entry in re.findall(r"^  (-\S+(?: \S+)*)", text, re.MULTILINE):
        forms = [form.split() for form in entry.split(", ")]
        value = " ".join(forms[-1][1:2])
        found |= {form[0]: value for form in forms}
    return found


def rundeck_providers(root):
    """A saved Rundeck job names its provider and its fields, and relies on their defaults and scopes."""
    plugin = yaml.safe_load((root / "plugin.yaml").read_bytes())
    return {
        f"{plugin['name']}/{provider['service']}/{provider['name']}": {
            field["name"]: {
                "required": field.get("required", False),
                "default": field.get("default"),
                "scope": field.get("scope"),
            }
            for field in provider["config"]
        }
        for provider in plugin["providers"]
    }

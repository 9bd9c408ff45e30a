"""The options as Python source, which editors, type checkers and Airflow read.

Each function takes `wait` or `run` for the options of that mode alone, or `both` for the rest.
"""

import re
import textwrap

from jobtrail.model.options import OPTIONS, Option

_DOCSTRING_WIDTH = 106  # a class's docstring is indented by four


def keywords(mode: str) -> str:
    return "".join(f"{name}: {option.value.annotation} | None\n" for name, option in _only(mode).items())


def templated_keywords(mode: str) -> str:
    return "".join(f"{name}: {_templated(option)}\n" for name, option in _only(mode).items())


def parameters(mode: str) -> str:
    return "".join(f"{name}: {_templated(option)} = None,\n" for name, option in _only(mode).items())


def attributes(mode: str) -> str:
    return "".join(f"self.{name} = {name}\n" for name in _only(mode))


def docstring(mode: str) -> str:
    entries = []
    for name, option in _only(mode).items():
        choices = ", ".join(f"``{choice}``" for choice in option.choices)
        text = f":param {name}: {option.description}" + (f" One of {choices}." if choices else "")
        entries.append(
            textwrap.fill(text, _DOCSTRING_WIDTH, subsequent_indent="    ", break_on_hyphens=False)
        )
    return "\n" + "\n".join(entries) + "\n\n"


def _only(mode: str) -> dict[str, Option]:
    return {name: option for name, option in OPTIONS.items() if (option.only or "both") == mode}


def _templated(option: Option) -> str:
    """In Airflow any option may be a template, and so text."""
    annotation = re.sub(r"Literal\[.*?\]", r"\g<0> | str", option.value.annotation)
    takes_text = {"str", "Duration"} & set(annotation.split(" | "))
    return annotation + (" | None" if takes_text else " | str | None")

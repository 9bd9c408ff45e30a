"""The docs' tables of options and of Rundeck's fields, the list of rules, and the examples of output."""

from collections.abc import Iterable, Sequence

from jobtrail.diagnosis.rules import built_in
from jobtrail.model.diagnosis import NEW_NODE_FOR, Rule
from jobtrail.model.durations import format_duration
from jobtrail.model.options import OPTIONS
from jobtrail_rundeck.fields import GROUPS, STEPS, Field
from tools import ROOT


def options() -> str:
    rows = [
        [
            f"`{name}`",
            _code(option.shown_default),
            option.only or "both",
            option.help + _one_of(option.choices),
        ]
        for name, option in OPTIONS.items()
    ]
    return _table(["option", "default", "for", "meaning"], rows)


def fields() -> str:
    steps: dict[tuple[str, Field], list[str]] = {}
    for step in STEPS:
        for named in step.fields.items():
            steps.setdefault(named, []).append(step.mode)
    rows = [
        [f"`{name}`", ", ".join(modes), field.group, _meaning(name, field)]
        for (name, field), modes in steps.items()
    ]
    return _table(["field", "steps", "group", "meaning"], sorted(rows, key=lambda row: GROUPS.index(row[2])))


def rules() -> str:
    return "".join(f"\n{_rule(rule)}" for rule in built_in()) + "\n"


def output(*names: str) -> str:
    runs = ((ROOT / "tests/snapshots/output" / f"{name}.txt").read_text("utf-8") for name in names)
    return "```\n" + "\n".join(runs) + "```\n"


def _meaning(name: str, field: Field) -> str:
    choices = _one_of(OPTIONS[name].choices) if name in OPTIONS else ""
    default = f" The default is `{field.default}`." if field.default else ""
    return f"{field.help}{choices}{default} {field.more}".rstrip()


def _one_of(choices: Sequence[str]) -> str:
    return f" One of {', '.join(map(_code, choices))}." if choices else ""


def _code(text: str) -> str:
    return text and f"`{text}`"


def _rule(rule: Rule) -> str:
    seen = "".join(f"{example}\n" for example in rule.examples)
    lines = [f"- **Cause:** {rule.summary}.", *([f"- **Fix:** {rule.fix}."] if rule.fix else [])]
    lines.append(f"- **A wait** {_patience(rule)}. {rule.why}".rstrip())
    if rule.heal:
        lines.append(f"- [**Healed**](healing.md) by `heal: {rule.heal}`.")
    return f"### {rule.id}\n\n```\n{seen}```\n\n" + "".join(f"{line}\n" for line in lines)


def _patience(rule: Rule) -> str:
    if rule.action == "warn":
        return "goes on, and counts it as queued" if rule.queued else "goes on"
    if not rule.grace:
        return "gives up at once"
    on_new_node = f", or {format_duration(NEW_NODE_FOR)} on a new node" if rule.patient_on_new_node else ""
    return f"gives up after a grace of {format_duration(rule.grace)}{on_new_node}"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))

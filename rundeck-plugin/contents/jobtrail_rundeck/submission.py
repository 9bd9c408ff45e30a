"""What the run step submits."""

import re
from pathlib import Path

from jobtrail import SettingsError
from jobtrail.hosts import StepSubmission
from jobtrail_rundeck.files import read_inputs, read_script
from jobtrail_rundeck.form import TITLES, Form
from jobtrail_rundeck.variables import read_secrets

_SOURCES = ("manifest", "manifest_file", "image", "from")
# Rundeck blanks `${NAME}`, but nothing in braces that has a space. So scripts write `${ NAME}`.
_SPACED_BRACE = re.compile(r"\$\{ (?=(?:[^\s}]|(?<=\$\{) ){1,200}\})")


def read_submission(form: Form) -> StepSubmission:
    """What the form gives to run. It has a run id that nothing shares."""
    given = [name for name in _SOURCES if form.text(name)]
    if not given:
        others = ", ".join(f'"{TITLES[name]}"' for name in _SOURCES[1:])
        raise SettingsError(f"give either this or one of {others}", "manifest")
    if given[1:]:
        raise SettingsError(f'give either this or "{TITLES[given[1]]}", not both', given[0])
    return StepSubmission(
        Path(path) if (path := form.text("manifest_file")) else unspaced(form.document("manifest")),
        image=form.text("image"),
        from_=form.text("from"),
        command=unspaced(form.text("command")) or (),
        secret_env=read_secrets(form),
        script=read_script(form),
        inputs=read_inputs(form),
        cpu=form.text("cpu"),
        memory=form.text("memory"),
        service_account=form.text("service_account"),
    )


def unspaced(text: str | None) -> str | None:
    return text and _SPACED_BRACE.sub("${", text)

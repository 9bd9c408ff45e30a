"""The step's form and its execution's context, which Rundeck hands over as RD_* variables."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from jobtrail import SettingsError
from jobtrail.hosts import parse_duration, parse_flag
from jobtrail_rundeck.fields import STEPS

# An error names a field by its title in the form.
TITLES = {name: each.title for step in STEPS for name, each in step.fields.items()}

# Settings that the core knows by another name, or that several fields can give.
_FIELDS = {
    "manifest": ("manifest", "manifest_file"),
    "kubeconfig": ("config_file", "stored_kubeconfig"),
    "server": ("url",),
    "secret_env": ("secret_options",),
    "certificate-authority": ("ssl_ca_cert",),
}


@dataclass(frozen=True)
class Form:
    """Reads the step's fields.

    A blank field counts as not given, because `${option.x}` expands to nothing when the user leaves x empty.
    """

    environment: Mapping[str, str] = field(repr=False)

    @property
    def is_in_cluster(self) -> bool:
        """RD_CONFIG_ENV=incluster in the server's own environment says so, and looks like the field `env`."""
        return self.text("env") == "incluster"

    def context(self, reference: str) -> str:
        """What `${reference}` is in a job definition."""
        return self.environment.get(_variable(reference), "")

    def group(self, name: str) -> dict[str, str]:
        """All that `${name.…}` can refer to. The keys are in lower case: Rundeck does not keep theirs."""
        prefix = _variable(f"{name}.")
        return {
            key.removeprefix(prefix).lower(): value
            for key, value in self.environment.items()
            if key.startswith(prefix)
        }

    def title(self, setting: str, mode: str) -> str:
        """The title of the field that gave a setting. The create step's whole form is its manifest."""
        if (mode, setting) == ("create", "manifest"):
            return "The Job"
        name = next(filter(self.text, _FIELDS.get(setting, ())), setting)
        return TITLES.get(name, name)

    def text(self, name: str) -> str | None:
        return self.context(f"config.{name}").strip() or None

    def required(self, name: str) -> str:
        if not (text := self.text(name)):
            raise SettingsError("must be given", name)
        return text

    def document(self, name: str) -> str | None:
        """Like `text`, but YAML that spans lines keeps its indentation and its line numbers."""
        text = self.text(name)
        return self.context(f"config.{name}") if text and "\n" in text else text

    def flag(self, name: str, *, default: bool = False) -> bool:
        try:
            return parse_flag(self.text(name) or default)
        except ValueError as error:
            raise SettingsError(str(error), name) from None

    def duration(self, name: str, *, default: float) -> float:
        try:
            return parse_duration(self.text(name) or default)
        except ValueError as error:
            raise SettingsError(str(error), name) from None

    def stored(self, name: str) -> str | None:
        """A value from key storage. Where Rundeck could not read it, it passes the path instead."""
        value = self.document(name)
        if value and value.lstrip("/").startswith("keys/"):
            problem = f"Rundeck could not read {value} from key storage; check the path and who may read it"
            raise SettingsError(problem, name)
        return value


def _variable(reference: str) -> str:
    return "RD_" + re.sub(r"[^A-Z0-9_]", "_", reference.upper())

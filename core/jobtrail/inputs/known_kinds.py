"""The kinds that one call knows. Most calls need only Job or Pod, and so read no description."""

from collections.abc import Iterator

from jobtrail.model.errors import SettingsError
from jobtrail.model.kinds import BUILT_IN, JOB, POD, Kind
from jobtrail.model.names import valid_name

HOW_TO_ADD = "to follow another, describe it in the option `kinds`"


class KnownKinds:
    def __init__(self, source: str | bytes | None = None) -> None:
        """`source` is a user's kinds file. Raises SettingsError."""
        self._with_users: tuple[Kind, ...] = ()
        if source is not None:
            from jobtrail.inputs.kinds_file import with_described

            self._with_users = with_described(source)

    def __iter__(self) -> Iterator[Kind]:
        yield from (JOB, POD)
        from jobtrail.inputs.kinds_file import built_in

        yield from (kind for kind in self._with_users or built_in() if kind.has_roles)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(kind.name for kind in self._with_users) or BUILT_IN

    def get(self, text: str) -> Kind | None:
        return next((kind for kind in self if kind.is_called(text)), None)

    def find(self, text: str, option: str) -> Kind:
        if kind := self.get(text):
            return kind
        known = ", ".join(self.names)
        raise SettingsError(
            f"{text!r} is not a kind that jobtrail follows; it knows {known}; {HOW_TO_ADD}", option
        )

    def of_manifest(self, name: str, api_version: object) -> Kind | None:
        """None for an object that is no workload. Raises ValueError."""
        if name not in (each.partition(".")[0] for each in self.names):
            return None
        group = str(api_version).rpartition("/")[0]
        if kind := next(
            (k for k in self if k.api_name == name and (not api_version or k.group == group)), None
        ):
            return kind
        # Such as Volcano's Job. To apply it as a companion would start work that nobody follows.
        known = self.find(name, "manifest").group or "v1"
        raise ValueError(f"apiVersion is not of the group of {name}, {known}; {HOW_TO_ADD}")

    def split_target(self, target: str, kind: Kind | None) -> tuple[Kind, str]:
        """Read [KIND/]NAME. `kind` is what the option of that name says, if anything."""
        prefix, slash, name = target.partition("/")
        if not slash:
            return kind or JOB, valid_name(target)
        named = self.find(prefix, "name")
        if kind not in (None, named):
            raise SettingsError(f"contradicts the name, which says {named.name}", "kind")
        return named, valid_name(name)


BUILT_IN_KINDS = KnownKinds()

"""Text utilities, mostly for quoting other people's text safely."""

import re
from collections.abc import Iterable, Sequence

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
_LONGEST = 2000
CUT = "..."


def plain(text: str) -> str:
    """Make text one line of bounded length, so that it cannot pose as a line or an escape of ours."""
    line = _CONTROLS.sub(" ", text).strip()
    return line if len(line) <= _LONGEST else line[:_LONGEST] + CUT


def shortened(text: str, longest: int) -> str:
    """Between two words, since a host that masks secrets would not know a part of one."""
    return text if len(text) <= longest else text[: longest + 1].rpartition(" ")[0] + CUT


def with_article(kind: str) -> str:
    """A name that begins with initials is read letter by letter, as in `an MPIJob`."""
    return f"an {kind}" if re.match(r"[AEIO]|[FHLMNRSX][A-Z]", kind) else f"a {kind}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def some(names: Sequence[str], most: int = 5) -> str:
    """Other people's names, as a list that stays short."""
    return plain(", ".join(names[:most])) + (f" and {len(names) - most} more" if names[most:] else "")


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The end of an error's sentence, or nothing."""
    import difflib  # only an error needs it

    return "".join(f"; did you mean {near}?" for near in difflib.get_close_matches(word, known, 1))


def is_inline(text: str) -> bool:
    """Whether this is a document itself, and not the path of one."""
    return bool(re.search(r"\n|: |^[{\[]", text.strip()))


def labelled(**texts_by_label: Sequence[str]) -> list[str]:
    """Lines such as `fix:      raise the limit`. Empty texts are left out."""
    return [row(label, text) for label, texts in texts_by_label.items() for text in texts if text]


def row(label: str, text: str) -> str:
    return f"{label + ':':<9} {text}"

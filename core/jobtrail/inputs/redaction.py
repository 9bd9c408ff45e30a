"""Removes a user's values from what another program says about them. Any value may be a password."""

import json
import re
from collections.abc import Iterable, Iterator

HIDDEN = "***"

_LONGEST = 2**15  # more than this is never shown, and would only be slow to search
_SHORTEST = 4  # unquoted, a shorter value cannot be told from the other words and numbers of a sentence
_STRING = r'"(?:\\.|[^"\\])*(?:"|\\?\Z)'
# The API server's field errors read `path: Kind: value: detail`. The value is a Go string, a number,
# JSON, or in older versions a dumped Go struct.
_BEFORE_VALUE = re.compile(r"(?:^|: )(?:Invalid value|Unsupported value|Duplicate value|Not found): ")
_VALUE_TOKEN = re.compile(rf"{_STRING}|[:,] |[][(){{}}]", re.DOTALL)
_DECODED = re.compile(r"(?<=cannot unmarshal number )(?!into )\S+|(?<=invalid character )'.{1,8}?'")
_BODY_EXCERPT = re.compile(r"(the object provided is unrecognized.*?) \(\{.*", re.DOTALL)
# The server's own phrases, of which a user's value may happen to be a word.
_OWN_WORDS = (
    r'supported values: "[^"]*"(?:, "[^"]*")*'
    r'|User "[^"]*" cannot \w+ resource "[^"]*" in API group "[^"]*"(?: in the namespace "[^"]*")?'
    r'|admission webhook "[^"]*" denied the request'
    r"|\b(?:Invalid|Unsupported|Duplicate|Required) value\b|\bis (?:invalid|forbidden|immutable)\b"
)
_QUOTED = re.compile(rf"(?P<own>{_OWN_WORDS})|{_STRING}|(?<!\w)'[^']*'", re.DOTALL)
# These say which object, container or variable is meant.
_NAMING_KEY = re.compile(r"apiVersion|kind|name|namespace|\w+Name")
# As `parent.key=value`: one of the API's own words, or an amount of a resource.
_NO_SECRET = re.compile(
    r"\w*\.(?:type|operator|effect|protocol|action|medium|\w+Policy|\w+Modes?)=[A-Z][A-Za-z]+"
    r"|(?:limits|requests|hard)\.[^=]+=[\d.]+[A-Za-z]{0,2}"
)
_USERS_OWN_KEYS = ("data", "stringData", "binaryData", "annotations")  # under these, a key tells nothing


def without_values(message: str, body: object) -> str:
    """An API server's refusal of `body`, with its field paths, reasons, keys and object names only."""
    message = _BODY_EXCERPT.sub(r"\1", _DECODED.sub(HIDDEN, _without_field_values(message)))
    for key in _mistyped_keys(body):
        message = message.replace(f"[{key}]", f"[{HIDDEN}]")
    names: set[str] = set()
    values = set(_values(body, names))
    # Webhooks and policies write what they like, so look for the values themselves too.
    return hide(message, values, names)


def hide(message: str, values: Iterable[str], names: Iterable[str] = ()) -> str:
    """Replace each value, and each quoted part of one, unless it is also one of `names`."""
    message, shown = message[:_LONGEST], set(names)
    forms = {form for value in values for form in _forms(value)} - shown - {""}
    everything = "\0".join(forms)

    def unless_harmless(quoted: re.Match[str]) -> str:
        text = quoted[0][1:-1]
        is_value = text in forms or (len(text) >= _SHORTEST and text not in shown and text in everything)
        return HIDDEN if is_value and not quoted["own"] else quoted[0]

    message = _QUOTED.sub(unless_harmless, message)
    for form in sorted((form for form in forms if len(form) >= _SHORTEST), key=len, reverse=True):
        if form in message:
            # Not as part of a longer word, of a field's path or of a name, nor in the server's own words.
            around = sorted((name for name in shown if form in name), key=len, reverse=True)
            spared = "|".join([_OWN_WORDS, *map(re.escape, around)])
            alone = rf"(?P<own>{spared})|(?<!\w)(?<![\w\]]\.){re.escape(form)}(?!\w|\.\w|\[\d)"
            message = re.sub(alone, lambda found: found["own"] or HIDDEN, message)
    return message


def _mistyped_keys(body: object) -> Iterator[str]:
    """To YAML, `{password:hunter2}` in a Secret is one key with no value."""
    if isinstance(body, dict) and body.get("kind") == "Secret":
        for data in (body.get("data"), body.get("stringData")):
            if isinstance(data, dict):
                yield from (str(key) for key, value in data.items() if value is None)


def _forms(value: str) -> Iterator[str]:
    """As it is, as Go quotes it, each of its lines, and the value of a `--flag=value`."""
    yield value
    yield (escaped := json.dumps(value, ensure_ascii=False)[1:-1])
    yield escaped.replace("<", r"\u003c").replace(">", r"\u003e").replace("&", r"\u0026")
    for line in value.splitlines():
        yield line.strip()
        yield line.partition("=")[2].strip()


def _values(body: object, names: set[str]) -> Iterator[str]:
    """Adds to `names` all that is no secret."""
    pending: list[tuple[str, str, object]] = [("", "", body)]
    while pending:
        parent, key, value = pending.pop()
        if key.startswith("jobtrail/"):  # our own, such as a count, and no value of the user's
            continue
        if isinstance(value, dict):
            names.update(map(str, value))
            pending += [(key, str(name), each) for name, each in value.items()]
        elif isinstance(value, list):
            pending += [(parent, key, each) for each in value]
        elif parent not in _USERS_OWN_KEYS and (
            _NAMING_KEY.fullmatch(key) or _NO_SECRET.fullmatch(f"{parent}.{key}={value}")
        ):
            names.add(str(value))
        elif value is not None and not isinstance(value, bool):
            yield str(value)


def _without_field_values(message: str) -> str:
    kept, position = [], 0
    while found := _BEFORE_VALUE.search(message, position):
        kept.append(message[position : found.end()])
        position = found.end()
        if not re.match(r"(?!true|false|null)[a-z]+ ", message[position : position + 30]):  # else omitted
            kept.append(HIDDEN)
            position = _end_of_value(message, position)
    return "".join(kept) + message[position:]


def _end_of_value(message: str, start: int) -> int:
    """At the first `: `, `, ` or closing bracket that is outside the value's own quotes and brackets."""
    depth = 0
    for token in _VALUE_TOKEN.finditer(message, start):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if depth < 0 or (depth == 0 and token[0] in (": ", ", ")):
            return token.start()
    return len(message)

"""Reads a manifest's YAML or JSON to the values that kubectl reads from it.

kubectl parses with go-yaml 2, and turns the result into JSON. That differs from PyYAML in how a bare word is
read (`y` is true, `0o644` and `1e3` are numbers), in where tabs may stand, and in what happens when a key is
given twice. tests/e2e/test_like_kubectl.py holds this module against kubectl itself.
"""

import base64
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import yaml

from jobtrail.inputs import yaml_errors
from jobtrail.inputs.documents import (
    DOCUMENT,
    TAG,
    BoundedLoader,
    BoundedParser,
    DocumentError,
    Format,
    checked_reading,
)
from jobtrail.model.kinds import BUILT_IN
from jobtrail.model.sizes import ALL_MANIFESTS, ALL_VALUES, too_large

_FORMAT = Format(largest=DOCUMENT.largest, most_values=DOCUMENT.most_values, unique_keys=False)
_WORDS: dict[str, object] = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"), False),
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
}
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[bB][01]+|0[oO][0-7]+|(?P<octal>0[0-7]*)|[1-9][0-9]*)")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
_ALIASED_FOR_A_VALUE = 8  # one that an alias stands for is that much quicker to build than to read
_LONGEST_NUMBER = 400  # characters; no float is longer
_TAGGED_TYPES = {"bool": bool, "int": int, "float": int | float, "null": type(None)}
_BARE, _BARE_TEXT = "bare", "bare, and text in YAML 1.1"  # in place of a tag, for a word without quotes
# A workload takes only text in these. kubectl refuses `args: [n]`, but jobtrail has always taken it.
_TEXT_FIELDS = ("name", "value", "command", "args", "labels", "annotations", "nodeSelector")


class Totals:
    """Of all the files of one run. Each file has limits of its own, but there may be thousands."""

    def __init__(self) -> None:
        self._size = self._values = 0

    def add(self, size: int = 0, values: int = 0) -> None:
        self._size, self._values = self._size + size, self._values + values

    def check(self) -> None:
        if self._size > ALL_MANIFESTS:
            raise DocumentError(f"{too_large(ALL_MANIFESTS)} with the parts before it, and aliases expanded")
        if self._values > ALL_VALUES:
            raise DocumentError(
                f"has more than the limit of {ALL_VALUES:,} YAML values with the parts before it, "
                "and aliases expanded; give it as JSON"
            )


def load_objects(source: str | bytes, totals: Totals | None = None) -> list[Any]:
    """Every document that is not empty, as JSON values. Raises DocumentError."""
    totals = totals or Totals()
    totals.check()  # for a caller that goes on after an error
    with checked_reading(source, _FORMAT):
        with suppress(ValueError):
            return list(_json_values(source))
        loader = _Loader(source, _FORMAT, _Parser)
        try:
            documents = [_value(node, is_workload=_is_workload(node)) for node in loader.documents()]
        finally:
            totals.add(loader.size, max(loader.values, loader.expanded_values // _ALIASED_FOR_A_VALUE))
    totals.check()
    return [document for document in documents if document is not None]


def dump_objects(objects: Iterable[Any]) -> str:
    """As YAML from which kubectl reads the same values."""
    return yaml.dump_all(objects, Dumper=_Dumper, sort_keys=False)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        may_be_misread = tag == TAG + "str" and (value in _WORDS or value[0] in "+-.0123456789")
        return super().represent_scalar(tag, value, "'" if may_be_misread else style)


def _json_values(source: str | bytes) -> Iterator[Any]:
    """kubectl takes several objects in a row, as `jq '.items[]'` prints them."""
    text = source if isinstance(source, str) else source.decode(json.detect_encoding(source))
    text, position = text.lstrip("\ufeff").strip(), 0
    if not text.startswith("{"):
        raise ValueError
    decoder = json.JSONDecoder(parse_float=lambda number: _whole_if_it_is(float(number)))
    while position < len(text):
        value, position = decoder.raw_decode(text, position)
        yield value
        while text[position : position + 1].isspace():
            position += 1


class _Parser(BoundedParser):
    """Scans as go-yaml does. Above all, a tab counts as a space wherever it does not indent a line."""

    ESCAPE_REPLACEMENTS = BoundedParser.ESCAPE_REPLACEMENTS | {"'": "'"}  # type: ignore[misc]

    def scan_to_next_token(self) -> None:
        super().scan_to_next_token()
        while self.peek() == "\t":
            blanks = 1
            while self.peek(blanks) in " \t":
                blanks += 1
            if self.allow_simple_key and not self.flow_level and self.peek(blanks) not in "#\r\n\0":
                return
            self.forward(blanks)
            super().scan_to_next_token()

    def scan_plain(self) -> Any:
        """In `[echo, Error:]`, the colon belongs to the word."""
        word = super().scan_plain()
        if self.flow_level and word.end_mark.index == self.index and self.prefix(2) in (":,", ":]", ":}"):
            word.value += ":"
            self.forward()
        return word

    def scan_plain_spaces(self, indent: int, start_mark: Any) -> Any:
        if self.peek() not in " \t\r\n":
            return super().scan_plain_spaces(indent, start_mark)
        return self._with_tabs_as_spaces(super().scan_plain_spaces, indent, start_mark, indent=indent)

    def scan_block_scalar_indicators(self, start_mark: Any) -> Any:
        return self._with_tabs_as_spaces(super().scan_block_scalar_indicators, start_mark)

    def scan_block_scalar_ignored_line(self, start_mark: Any) -> Any:
        return self._with_tabs_as_spaces(super().scan_block_scalar_ignored_line, start_mark)

    def scan_tag(self) -> Any:
        return self._with_tabs_as_spaces(super().scan_tag)

    def _with_tabs_as_spaces(self, scan: Callable[..., Any], *arguments: Any, indent: int = 0) -> Any:
        """PyYAML's scanner looks for spaces through `peek`, and copies text by other means."""
        peek, line = self.peek, self.line

        def peek_at_tab_as_space(index: int = 0) -> Any:
            found = peek(index)
            indents = found == "\t" and self.line > line and self.column < indent and not self.flow_level
            return " " if found == "\t" and not indents else found

        vars(self)["peek"] = peek_at_tab_as_space
        try:
            return scan(*arguments)
        finally:
            del vars(self)["peek"]


class _Loader(BoundedLoader):
    def compose_node(self, parent: Any, index: Any) -> Any:
        if not isinstance(event := self.peek_event(), yaml.AliasEvent):
            self.anchors.pop(event.anchor, None)  # an anchor may be defined again
        return super().compose_node(parent, index)

    def compose_scalar_node(self, anchor: Any) -> yaml.ScalarNode:
        event = self.peek_event()
        node = super().compose_scalar_node(anchor)
        if event.tag == "!":
            node.tag = TAG + "str"
        elif not event.tag and not event.style and node.value != "<<":
            node.tag = _BARE_TEXT if node.tag == TAG + "str" else _BARE
        return node


def _is_workload(node: yaml.Node) -> bool:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    kinds = [value.value for key, value in pairs if key.value == "kind"]
    return not kinds or kinds[-1] in BUILT_IN


def _value(node: yaml.Node, *, is_workload: bool, wants_text: bool = False) -> Any:
    if isinstance(node, yaml.ScalarNode):
        return node.value if wants_text and node.tag == _BARE_TEXT else _scalar(node)
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, is_workload=is_workload, wants_text=wants_text) for item in node.value]
    return {
        key: _value(
            part, is_workload=is_workload, wants_text=wants_text or (is_workload and key in _TEXT_FIELDS)
        )
        for key, part in _entries(node)
    }


def _entries(mapping: yaml.Node) -> Iterator[tuple[str, yaml.Node]]:
    """Ordered so that the last of a key wins. Of several mappings that one `<<` merges, the first does."""
    for key, value in mapping.value:
        if key.tag != TAG + "merge":
            yield _key(key), value
            continue
        for merged in reversed(value.value) if isinstance(value, yaml.SequenceNode) else [value]:
            if not isinstance(merged, yaml.MappingNode):
                raise DocumentError(yaml_errors.BAD_MERGE, merged.start_mark)
            yield from _entries(merged)


def _key(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise DocumentError(yaml_errors.BAD_KEY, node.start_mark)
    key = _scalar(node)
    if key is None:
        raise DocumentError("a key is empty or null; put it in single quotes", node.start_mark)
    return key if isinstance(key, str) else json.dumps(key)


def _scalar(node: yaml.ScalarNode) -> Any:
    tag = node.tag.removeprefix(TAG)
    try:
        if tag in (_BARE, _BARE_TEXT):
            return _bare_word(node.value)
        if tag == "binary":
            return base64.b64decode("".join(node.value.split()), validate=True).decode(errors="replace")
        if tag not in _TAGGED_TYPES:
            return node.value
        if isinstance(value := _bare_word(node.value), _TAGGED_TYPES[tag]):
            return value
    except ValueError:
        pass
    raise DocumentError(yaml_errors.WRONG_TYPE, node.start_mark)


def _bare_word(word: str) -> object:
    """Raises ValueError for infinity and NaN, which JSON cannot hold."""
    if word in _WORDS:
        return _WORDS[word]
    if word[0] not in "+-.0123456789" or len(word) > _LONGEST_NUMBER:
        return word
    if _NOT_FINITE.fullmatch(word):
        raise ValueError
    digits = re.sub(r"(?<=\d)_(?=\d)", "", word) if word[0] == "." else word.replace("_", "")
    if integer := _INTEGER.fullmatch(digits):
        number = int(digits, 8 if integer["octal"] else 0)
        if -(2**63) <= number < (2**63 if digits[0] == "+" else 2**64):
            return number
    if _FLOAT.fullmatch(digits) and math.isfinite(float(digits)):
        return _whole_if_it_is(float(digits))
    return word


def _whole_if_it_is(number: float) -> float:
    """Go writes 3.0 as 3, so it fits a field that takes an integer."""
    return int(number) if number.is_integer() and abs(number) < 2**63 else number

"""Reading the YAML or JSON that users give us, within limits and without quoting it in an error.

A limit on bytes does not bound the time. PyYAML in pure Python takes as long for one small value as
for a hundred bytes of a long one, and aliases let a small file stand for a huge one. So values are
counted as they are read, and aliases are measured before anything is built from them.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import yaml
from yaml.composer import Composer
from yaml.constructor import SafeConstructor
from yaml.resolver import Resolver

from jobtrail.inputs import yaml_errors
from jobtrail.model.sizes import LARGEST_DOCUMENT, LARGEST_KUBECONFIG, too_large

LARGEST = LARGEST_DOCUMENT
TOO_DEEP = "is nested too deeply, or contains itself"

FastLoader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # the zips have no compiled code

TAG = "tag:yaml.org,2002:"
_LONG_NUMBER = 16  # characters
_LEVELS_FOR_A_VALUE = 32  # a value that is nested deeper than any manifest is slower to read


class DocumentError(ValueError):
    """Its text is ours, and holds no value from the document."""

    def __init__(self, problem: str, mark: Any = None) -> None:
        self.line: int | None = mark.line + 1 if mark else None
        super().__init__(f"line {self.line}: {problem}" if mark else problem)


@dataclass(frozen=True, kw_only=True)
class Format:
    largest: int  # bytes, with aliases expanded
    most_values: int  # of YAML; a key, a list and a mapping each count as one
    unique_keys: bool
    compiled: bool = False  # parse with libyaml

    def too_many_values(self) -> DocumentError:
        return DocumentError(
            f"has more than the limit of {self.most_values:,} YAML values, or nests them too deeply; "
            "shorten it, or give it as JSON"
        )


DOCUMENT = Format(largest=LARGEST_DOCUMENT, most_values=50_000, unique_keys=True)
_HAS_LIBYAML = FastLoader is not yaml.SafeLoader
KUBECONFIG = Format(
    largest=LARGEST_KUBECONFIG,
    most_values=150_000 if _HAS_LIBYAML else DOCUMENT.most_values,
    unique_keys=False,
    compiled=_HAS_LIBYAML,
)


class BoundedLoader(Composer, SafeConstructor, Resolver):
    """Builds values from a parser's events, and counts them. Dates and 12:30 stay text.

    libyaml's own composer is not used, since deep nesting overflows its stack and kills the process.
    """

    def __init__(self, source: str | bytes, form: Format, parser: Callable[..., Any] | None = None) -> None:
        Composer.__init__(self)
        SafeConstructor.__init__(self)
        Resolver.__init__(self)
        self._form, self._depth = form, 0
        self.values = self.expanded_values = self.size = 0  # so far; the size is with aliases expanded
        self._parser = FastLoader(source) if form.compiled else (parser or BoundedParser)(source, form)
        self.check_event, self.peek_event = self._parser.check_event, self._parser.peek_event

    def documents(self) -> Iterator[yaml.Node]:
        # Whatever the limit in bytes, aliases may not stand for more than about a million values.
        largest = self._form.largest
        while self.check_node():
            node: Any = self.get_node()
            values, text = _expanded(node, {})
            self.expanded_values += values
            self.size += values * (largest // LARGEST_DOCUMENT) + text
            if self.size > largest:
                raise DocumentError(f"{too_large(largest)} once its aliases are expanded")
            yield node

    def resolve(self, kind: type[yaml.Node], value: str, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]
        textual = tag in (TAG + "timestamp", TAG + "value") or (kind is yaml.ScalarNode and ":" in value)
        return TAG + "str" if textual else tag

    def get_event(self) -> Any:
        event = self._parser.get_event()
        if isinstance(event, yaml.NodeEvent | yaml.DocumentStartEvent):
            self._count(1 + self._depth // _LEVELS_FOR_A_VALUE)
        self._depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(
            event, yaml.CollectionEndEvent
        )
        return event

    def compose_scalar_node(self, anchor: Any) -> yaml.ScalarNode:
        node = super().compose_scalar_node(anchor)
        if node.tag == TAG + "int" and len(node.value) > _LONG_NUMBER:
            self._count(len(node.value))  # slow to convert, and as keys they can be made to share a hash
        return node

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value if self._form.unique_keys else ():
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    raise DocumentError(f"{key.value!r} is given twice", key.start_mark)
                seen.add(key.value)
        return node

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, TypeError, ArithmeticError):
            raise DocumentError(yaml_errors.WRONG_TYPE, node.start_mark) from None

    def _count(self, values: int) -> None:
        self.values += values
        if self.values > self._form.most_values:
            raise self._form.too_many_values()


class BoundedParser(yaml.SafeLoader):
    """PyYAML's own parser, with a limit on the work that yields no value."""

    def __init__(self, source: str | bytes, form: Format) -> None:
        super().__init__(source)
        self._form, self._tokens = form, 0.0

    def fetch_more_tokens(self) -> None:
        # For each token, the scanner looks again at every bracket that is still open on the line.
        self._tokens += 1 + len(self.possible_simple_keys) / 8
        if self._tokens > 3 * self._form.most_values:
            raise self._form.too_many_values()
        try:
            super().fetch_more_tokens()
        except (ValueError, OverflowError):  # an escape such as \UFFFFFFFF
            raise DocumentError(yaml_errors.BAD_ESCAPE, self.get_mark()) from None


def load_documents(source: str | bytes, form: Format = DOCUMENT) -> list[Any]:
    """Every document that is not empty. Raises DocumentError."""
    with checked_reading(source, form):
        return _json(source, form) or _yaml(source, form)


@contextmanager
def checked_reading(source: str | bytes, form: Format) -> Iterator[None]:
    """Refuse a source that is too large, and turn whatever a parser raises into a DocumentError."""
    if len(source) > form.largest:
        raise DocumentError(too_large(form.largest))
    try:
        yield
    except yaml.MarkedYAMLError as error:
        raise DocumentError(*yaml_errors.describe(error)) from None
    except yaml.reader.ReaderError as error:
        raise DocumentError(yaml_errors.not_text(error.position)) from None
    except UnicodeError:  # libyaml takes only text that can be encoded
        raise DocumentError("is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise DocumentError(TOO_DEEP) from None


def _json(source: str | bytes, form: Format) -> list[Any]:
    """JSON is YAML, except for its tabs and its surrogate pairs."""
    try:
        data = source.encode() if isinstance(source, str) else source
        return [json.loads(data, object_pairs_hook=_unique if form.unique_keys else None)]
    except DocumentError:
        raise
    except ValueError:
        return []


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise DocumentError(f"{key!r} is given twice")
        found[key] = value
    return found


def _yaml(source: str | bytes, form: Format) -> list[Any]:
    loader = BoundedLoader(source, form)
    documents = [loader.construct_document(node) for node in loader.documents()]
    return [document for document in documents if document is not None]


def _expanded(node: yaml.Node, known: dict[int, tuple[int, int]]) -> tuple[int, int]:
    """How many values it stands for, and how many characters they have."""
    if isinstance(node, yaml.ScalarNode):
        return 1, len(node.value)
    if id(node) not in known:
        parts = (
            node.value if isinstance(node, yaml.SequenceNode) else [n for pair in node.value for n in pair]
        )
        each = [_expanded(part, known) for part in parts]
        known[id(node)] = 1 + sum(values for values, _ in each), sum(text for _, text in each)
    return known[id(node)]

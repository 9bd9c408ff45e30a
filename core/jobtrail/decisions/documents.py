"""Reading the YAML or JSON that users give us, within limits."""

import json
import re
from typing import Any

import yaml

LARGEST = 2**20
TOO_LARGE = "is larger than the limit of 1 MiB"

FastLoader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # the zips have no compiled code

_TAG = "tag:yaml.org,2002:"


class _Loader(yaml.SafeLoader):
    """Reads as kubectl does: dates and 12:30 stay text, and a key may be given only once."""

    def resolve(self, kind: type[yaml.Node], value: str, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]
        textual = tag in (_TAG + "timestamp", _TAG + "value") or (kind is yaml.ScalarNode and ":" in value)
        return _TAG + "str" if textual else tag

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    raise yaml.MarkedYAMLError(None, None, f"{key.value!r} is given twice", key.start_mark)
                seen.add(key.value)
        return node


def is_inline(text: str) -> bool:
    """Whether this is a document itself, and not the path of one."""
    return bool(re.search(r"\n|: |^[{\[]", text.strip()))


def load_documents(source: str | bytes) -> list[Any]:
    """Every document that is not empty. Raises ValueError with the line at fault."""
    if len(source) > LARGEST:
        raise ValueError(TOO_LARGE)
    try:
        return _json(source) or _yaml(source)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise ValueError(f"{line}{error.problem}") from None
    except yaml.reader.ReaderError as error:
        raise ValueError(f"is not UTF-8 text: {error.reason}, at position {error.position}") from None
    except (KeyError, AttributeError):
        raise ValueError("has a value that does not fit its !!tag") from None
    except RecursionError:
        raise ValueError("is nested too deeply, or contains itself") from None


def _json(source: str | bytes) -> list[Any]:
    """JSON is YAML, except for its tabs and its surrogate pairs."""
    try:
        return [json.loads(source.encode() if isinstance(source, str) else source, object_pairs_hook=_unique)]
    except (json.JSONDecodeError, UnicodeError):
        return []


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"{key!r} is given twice")
        found[key] = value
    return found


def _yaml(source: str | bytes) -> list[Any]:
    loader, documents = _Loader(source), []
    while loader.check_node():
        node: Any = loader.get_node()
        if _expanded_size(node, {}) > LARGEST:
            raise ValueError(f"{TOO_LARGE} once its aliases are expanded")
        documents.append(loader.construct_document(node))
    return [document for document in documents if document is not None]


def _expanded_size(node: yaml.Node, known: dict[int, int]) -> int:
    if isinstance(node, yaml.ScalarNode):
        return 1 + len(node.value)
    if id(node) not in known:
        parts = (
            node.value if isinstance(node, yaml.SequenceNode) else [n for pair in node.value for n in pair]
        )
        known[id(node)] = 1 + sum(_expanded_size(part, known) for part in parts)
    return known[id(node)]

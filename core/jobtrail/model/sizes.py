"""Sizes in bytes: how they are written, and the most that jobtrail takes of each kind of file."""

import re
from decimal import Decimal

_MIB = 2**20

LARGEST_DOCUMENT = _MIB  # a manifest or a rules file
ALL_MANIFESTS = 8 * _MIB  # the files of one run
ALL_VALUES = 150_000  # of YAML in those, which takes far longer to read than its bytes suggest
ALL_INPUTS = _MIB  # a script and its inputs: the most that a Secret holds
LARGEST_KUBECONFIG = 16 * _MIB
LARGEST_PEM = 4 * _MIB  # a CA bundle, a certificate or a key
LARGEST_TOKEN = _MIB  # a token file, or a service account's namespace
LARGEST_PLUGIN_OUTPUT = _MIB  # each of an exec plugin's stdout and stderr
ALL_SPOOLS = 4096 * _MIB  # of one process
MOST_WORKLOADS = 1000  # of one call

_UNITS = {"": 1} | {
    letter + suffix: base**power
    for power, letter in enumerate("KMGT", 1)
    for suffix, base in (("", 1000), ("i", 1024))
}
# A small "m" is left out, because to Kubernetes it means a thousandth.
_SIZE = re.compile(r"(?P<number>[0-9]{1,18}(?:\.[0-9]{1,9})?) ?(?P<unit>[kKMGT]i?|)B?")
_QUANTITY = re.compile(r"([0-9]*\.?[0-9]+(?:e[-+]?[0-9]{1,3})?)([numkKMGTPE]?)(i?)")
_POWERS = {"n": -3, "u": -2, "m": -1, "": 0, "k": 1, "K": 1, "M": 2, "G": 3, "T": 4, "P": 5, "E": 6}


def parse_size(value: object) -> int:
    """A number of bytes, or a quantity as Kubernetes writes it, such as `500M` or `1.5Gi`."""
    if not (match := _SIZE.fullmatch(str(value).strip())):
        raise ValueError(f"{value!r} is not a size, such as 500Mi or 2Gi")
    return round(float(match["number"]) * _UNITS[match["unit"].capitalize()])


def parse_quantity(text: str) -> Decimal | None:
    """As the API server writes one, such as `500m` or `1Gi`."""
    if not (parts := _QUANTITY.match(text)):
        return None
    number, prefix, binary = parts.groups()
    return Decimal(number) * Decimal(1024 if binary else 1000) ** _POWERS[prefix]


def format_size(size: int) -> str:
    """In the largest unit that needs no fraction."""
    unit = max((unit for unit, each in _UNITS.items() if not size % each), key=_UNITS.__getitem__)
    return f"{size // _UNITS[unit]}{'k' if unit == 'K' else unit}" if size else "0"


def too_large(limit: int) -> str:
    return f"is larger than the limit of {limit // _MIB} MiB"

"""Text with pieces that are not known. Each is one character, so string methods carry it along."""

import re

from lineal.model.secrets import scrub_by_form
from lineal.pycode.launches import HOLE

# Unicode's fifteenth plane is for private use.
_FIRST, _MOST = 0xF0000, 0xFFFD
HOLES = re.compile(f"[{HOLE}{chr(_FIRST)}-{chr(_FIRST + _MOST)}]")
_KEYS = re.compile(r"(s3[an]?://)[^/:@\s]+:[^@\s]+@")
_LONGEST_SHOWN = 120
_holes: dict[str, str] = {}
_labels: dict[str, str] = {}


def hole(label: str) -> str:
    """`label` is what the code calls the missing piece."""
    if label and label not in _holes and len(_holes) < _MOST:
        _labels[_holes.setdefault(label, chr(_FIRST + len(_holes)))] = label
    return _holes.get(label, HOLE)


def has_hole(text: str) -> bool:
    return not text.isascii() and HOLES.search(text) is not None


def only_holes(text: str) -> str:
    """For text that may hold a credential anywhere."""
    return ", ".join(dict.fromkeys(HOLES.findall(text)))


def without_keys(text: str) -> str:
    """AWS's keys in a path may hold slashes, and are no part of its name."""
    return scrub_by_form(_KEYS.sub(r"\1", text) if "@" in text else text)


def shown(text: str) -> str:
    """For a message: `{catalog}.sales.orders`."""
    text = HOLES.sub(lambda found: f"{{{_labels.get(found[0], '?')}}}", without_keys(text))
    text = " ".join(text.encode(errors="replace").decode().split())
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"

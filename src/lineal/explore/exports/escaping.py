"""Keep users' text as text, in formats that cannot hold every character."""

import re

_UNSEEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# A reader turns a line end or a tab into a space, or into another line end, unless it is escaped.
_ENTITIES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", **{c: f"&#{ord(c)};" for c in "\t\n\r"}}
)


def visible(text: str) -> str:
    """On one line, with control characters shown as escapes, as in the terminal."""
    return _UNSEEN.sub(_escape, text)


def xml(text: str) -> str:
    """For an element or an attribute. What XML cannot hold at all is shown as an escape."""
    return _NOT_XML.sub(_escape, text).translate(_ENTITIES)


def _escape(found: re.Match[str]) -> str:
    return found[0].encode("unicode_escape").decode()

"""Keep users' text as text, in formats that cannot hold every character."""

import re

from lineal.model.words import visible

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# A reader turns a line end or a tab into a space, or into another line end, unless it is escaped.
_ENTITIES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", **{c: f"&#{ord(c)};" for c in "\t\n\r"}}
)


def xml(text: str) -> str:
    """For an element or an attribute. What XML cannot hold at all is shown as an escape."""
    return _NOT_XML.sub(lambda found: visible(found[0]), text).translate(_ENTITIES)

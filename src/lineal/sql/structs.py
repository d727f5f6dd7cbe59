"""Read the fields out of a struct's type, in any dialect's spelling."""

import re
from functools import lru_cache

_STRUCT = re.compile(r"(?:array\s*[<(]\s*)*(?:struct|row|object)\s*[<(]", re.I)
_FIELD = re.compile(r'\s*(?:"((?:[^"]|"")*)"|`([^`]*)`|(\w+))\s*:?\s*(.*)', re.S)
_MARK = re.compile(r'"(?:[^"]|"")*"|`[^`]*`|\'[^\']*\'|[<(),>]')


@lru_cache(maxsize=1024)
def fields_of(type: str) -> list[tuple[str, str]]:
    """The names and types of the fields of a struct, or of the structs in a list."""
    if not (opening := _STRUCT.match(type)):
        return []
    fields, start, depth = [], opening.end(), 0
    for mark in _MARK.finditer(type, start):
        if mark[0] in "<(":
            depth += 1
        elif depth and mark[0] in ">)":
            depth -= 1
        elif not depth and mark[0] in ",>)":
            if field := _FIELD.match(type, start, mark.start()):
                fields.append(
                    ((field[1] or field[2] or field[3] or "").replace('""', '"'), field[4])
                )
            if mark[0] != ",":
                break
            start = mark.end()
    return fields


def is_struct(type: str | None) -> bool:
    return type is not None and type[:6].upper() == "STRUCT" and not type.endswith("]")

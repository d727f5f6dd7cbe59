"""Find reports and schemas."""

import re
from collections.abc import Iterator
from pathlib import Path

from lineal.files.folders import files_at, hash_file
from lineal.files.streams import start_of

REPORT = ".prpt"

_HEAD = 1 << 14
# With the marker of a merge conflict, so that such a schema is a finding.
_PROLOG = re.compile(r"<\?.*?\?>|<!--.*?-->|<!DOCTYPE(?:[^>\[]|\[.*?\])*+>|<{7}[^\n]*", re.S)
# Other formats have a root of this name, each in a namespace of its own.
_ROOT = re.compile(r"""\W*<Schema\b(?![^>]*\sxmlns\s*=\s*["'](?![^"']*mondrian))[^>]*>""")
_PARTS = re.compile(r"<(Cube|VirtualCube|Dimension|PhysicalSchema)\b")


def report_files(path: Path, excluded: set[Path]) -> Iterator[Path]:
    files = files_at(path, (REPORT, ".xml", ".mondrian"), excluded)
    return (file for file in files if is_report(file.name) or is_schema(file))


def is_report(file: str) -> bool:
    return file.lower().endswith(REPORT)


def is_schema(path: Path) -> bool:
    text = start_of(path, _HEAD)
    if "<Schema" not in text:
        return False
    text = _PROLOG.sub("", text)
    return bool(_ROOT.match(text) and _PARTS.search(text))


def stamps_of_others(revision: str, root: Path) -> dict[str, str]:
    """A source's revision lists the files that its reports name, one to a line."""
    return {file: hash_file(root / file) for file in revision.splitlines()}

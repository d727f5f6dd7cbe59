"""Report what is named as a file to read, and cannot be one."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from lineal.files.folders import absolute, is_storable, printable, relative, walk
from lineal.model.assets import Finding, Origin
from lineal.model.errors import InputError
from lineal.model.fragments import SourceSpec

_READ = re.compile(
    r"\.(?:sql|py|ipynb|ya?ml|jsonl?|ndjson|[ct]sv|xml|prpt|hpl|hwf|ktr|kjb)(?:\.gz)?$", re.I
)


def strays(specs: Iterable[SourceSpec], root: Path) -> list[Finding]:
    """Of the scanned folders. Every source's walk has passed over these."""
    folders = {absolute(root, spec.path) for spec in specs if not spec.is_url}
    passed: list[Path] = []
    for folder in folders:
        if folder.is_dir() and folders.isdisjoint(folder.parents):
            with suppress(InputError):
                for _ in walk(folder, lambda _: False, passed.append):
                    pass
    return [
        Finding("unreadable", _why(path), None, Origin(printable(relative(path, root))))
        for path in sorted(passed)
        if _READ.search(path.name) or os.path.isdir(path)  # noqa: PTH112
    ]


def _why(path: Path) -> str:
    if not is_storable(path.name):
        return "Its name is not UTF-8, so it was not read. Rename it."
    if os.path.exists(path):  # noqa: PTH110
        return "It is a pipe or a device, and not a file."
    return "It is a link that leads to no file."

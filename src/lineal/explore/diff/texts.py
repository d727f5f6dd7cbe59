"""Compare code that has no SQL to go by, such as a notebook's or a pipeline's, by its text."""

import json
import re
from collections.abc import Iterable, Iterator

from lineal.explore.diff.sides import Side, Sides
from lineal.files.folders import hash_file
from lineal.files.text import read_text
from lineal.model.errors import InputError

_PYTHON = (".py", ".ipynb")
# A Databricks notebook keeps its other languages, and the ends of its cells, in comments.
_IDLE_LINE = re.compile(r"\s*(#(?!\s*(MAGIC|COMMAND)).*)?")
_NAMING = re.compile(r"\b(?:col|alias|select|withColumn\w*|StructField|groupBy)\(([^()]*)")
_QUOTED = re.compile(r"""['"](\w+)['"]""")


def differ(sides: Sides, before: Iterable[str], after: Iterable[str]) -> bool:
    """A file that only moves is the same."""
    old, new = sides.files.intersection(before), sides.files.intersection(after)
    return sorted(_texts(sides.base, old)) != sorted(_texts(sides.head, new))


def vanished_columns(sides: Sides, id: str) -> set[str]:
    """The names that an asset's code has lost, and that its readers take for columns."""
    old, new = sides.old[id].files, sides.new[id].files
    lost = _words(sides.base, old & sides.files) - _words(sides.head, new)
    graph, own = sides.head.graph, [sides.in_head(id)]
    asked = {edge.source_column.lower() for edge in graph.column_edges_from(own)}
    readers = {e.origin.file or "" for e in graph.edges_from(own) if e.traced == "table"}
    return lost & (asked | (_named(sides.head, readers) & _named(sides.base, old)))


def mentions(side: Side, file: str, column: str) -> bool:
    named = re.compile(rf"(?<![\w</]){re.escape(column)}(?!\w)", re.I)
    return any(map(named.search, _texts(side, [file])))


def _words(side: Side, files: Iterable[str]) -> set[str]:
    return {word for text in _texts(side, files) for word in re.findall(r"\w+", text.lower())}


def _named(side: Side, files: Iterable[str]) -> set[str]:
    """The columns that DataFrame code names."""
    texts = _texts(side, (file for file in files if file.endswith(_PYTHON)))
    calls = (call for text in texts for call in _NAMING.findall(text))
    return {name.lower() for call in calls for name in _QUOTED.findall(call)}


def _texts(side: Side, files: Iterable[str]) -> Iterator[str]:
    for path in (side.root / file for file in files if (side.root / file).is_file()):
        try:
            text = read_text(path)
        except InputError:
            yield hash_file(path)
            continue
        lines = (_cells(text) if path.suffix == ".ipynb" else text).splitlines()
        is_python = path.suffix in _PYTHON
        yield "\n".join(
            one.rstrip() for one in lines if not (is_python and _IDLE_LINE.fullmatch(one))
        )


def _cells(notebook: str) -> str:
    """Its code, without outputs or prose."""
    try:
        cells = json.loads(notebook)["cells"]
        return "\n".join("".join(one["source"]) for one in cells if one["cell_type"] == "code")
    except (ValueError, LookupError, TypeError, RecursionError):
        return notebook

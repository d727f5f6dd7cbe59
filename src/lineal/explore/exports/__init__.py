"""The formats in which the graph can be handed to other tools."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import PurePath

from lineal.explore.exports import (
    document,
    dot,
    graphml,
    lineage_events,
    mermaid,
    neo4j,
    openlineage,
    spreadsheet,
    svg,
)
from lineal.explore.selection import Selection
from lineal.model.errors import InputError

# Text, bytes, or the text of several files by their names.
Written = str | bytes | Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Format:
    """`extension` has its dot. `others` also stand for the format in the name of a file."""

    name: str
    media_type: str
    extension: str
    writer: Callable[[Selection], Written]
    is_binary: bool = False
    others: tuple[str, ...] = ()

    def write(self, selection: Selection) -> bytes:
        written = self.writer(selection)
        if isinstance(written, Mapping):
            return _zipped(written)
        return _encoded(written) if isinstance(written, str) else written


_IPC = (".feather", ".ipc")
FORMATS = {
    one.name: one
    for one in (
        Format("json", "application/json", ".json", document.write),
        Format("csv", "text/csv", ".csv", spreadsheet.write),
        Format("dot", "text/vnd.graphviz", ".dot", dot.write, others=(".gv",)),
        Format("mermaid", "text/plain", ".mmd", mermaid.write, others=(".mermaid",)),
        Format("graphml", "application/graphml+xml", ".graphml", graphml.write),
        Format("svg", "image/svg+xml", ".svg", svg.write),
        Format("neo4j", "application/zip", ".zip", neo4j.write, is_binary=True),
        Format(
            "openlineage", "application/x-ndjson", ".jsonl", openlineage.write, others=(".ndjson",)
        ),
        Format(
            "lineage_events",
            "application/vnd.apache.parquet",
            ".parquet",
            lineage_events.parquet,
            True,
        ),
        Format(
            "arrow", "application/vnd.apache.arrow.file", ".arrow", lineage_events.ipc, True, _IPC
        ),
    )
}


def format_named(name: str, file: PurePath | None = None) -> Format:
    """`lineage_events` is Parquet, unless it goes to a `file` that is named as Arrow IPC is."""
    key = name.lower().replace("-", "_").replace("parquet", "lineage_events")
    if key not in FORMATS:
        raise InputError(f"There is no export format called {name}.", _choice())
    is_ipc = key == "lineage_events" and file and file.suffix.lower() in (".arrow", *_IPC)
    return FORMATS["arrow" if is_ipc else key]


def format_of(file: PurePath) -> Format:
    """The format that a file's extension stands for; JSON if it has none."""
    suffix = file.suffix.lower() or ".json"
    for one in FORMATS.values():
        if suffix in (one.extension, *one.others):
            return one
    raise InputError(f"No export format has the extension {file.suffix}.", _choice())


def _choice() -> str:
    *most, last = FORMATS
    return f"Use --format {', '.join(most)} or {last}."


def _encoded(text: str) -> bytes:
    # A file's name that is not valid Unicode holds lone surrogates.
    return text.encode("utf-8", "backslashreplace")


def _zipped(files: Mapping[str, str]) -> bytes:
    import zipfile

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            # Its own entry has a fixed date, and nothing in it depends on the machine.
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, _encoded(text), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()

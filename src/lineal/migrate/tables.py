"""Write a migration as a table: its assets for a spreadsheet, or its lineage for a database."""

import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from lineal.files.spreadsheets import sheet
from lineal.model.assets import Column, Edge
from lineal.model.errors import InputError
from lineal.model.migration import Migrant, Migration
from lineal.model.words import visible

_HEADER = "asset type owner failures position wave island orphan cycle waiting link note".split()
_OF_A_MAPPING = ["status", "moves_to", "blocked_by"]
# Excel cuts off a longer cell, and spills the rest into the next rows.
_LONGEST_CELL = 30_000

# DuckDB and PostgreSQL spell these types alike.
LINEAGE = tuple(
    Column(name, type or "text")
    for name, _, type in (
        word.partition(":")
        for word in (
            "source source_kind target target_kind kind via provenance file line:integer "
            "position:integer wave:integer island:integer orphan:boolean owners failures link "
            "status source_id target_id"
        ).split()
    )
)
# PostgreSQL's text cannot hold the first, nor UTF-8 the others.
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def as_csv(migration: Migration) -> bytes:
    """A row for each asset, in order."""
    is_mapped = any(one.status for one in migration.assets)
    header = [*_HEADER, *(_OF_A_MAPPING if is_mapped else ()), "id"]
    rows = ({name: row[name] for name in header} for row in map(_asset_row, migration.assets))
    return sheet(header, rows).encode("utf-8", "backslashreplace")


def as_parquet(migration: Migration) -> bytes:
    """A row for each edge into an asset, with its place; and one for an asset that has none."""
    import duckdb

    with tempfile.TemporaryDirectory() as folder:
        rows, file = Path(folder, "rows.jsonl"), Path(folder, "lineage.parquet")
        with rows.open("w", encoding="ascii") as lines:
            lines.writelines(f"{json.dumps(row)}\n" for row in _lineage_rows(migration))
        config = {"autoinstall_known_extensions": "false", "threads": "1"}
        with duckdb.connect(config=dict(config)) as db:
            db.execute("set enable_progress_bar = false")
            types = {column.name: column.type or "" for column in LINEAGE}
            table = db.read_json(str(rows), format="newline_delimited", columns=types)
            table.write_parquet(str(file), compression="zstd")
        return file.read_bytes()


def lineage_size(migration: Migration) -> int:
    """How many rows `as_parquet` writes."""
    return len(migration.edges) + len(migration.assets) - len({e.target for e in migration.edges})


def writer_of(format: str) -> Callable[[Migration], bytes]:
    """`format` may be a file's extension."""
    writers = {"csv": as_csv, "parquet": as_parquet}
    if (name := format.lower().removeprefix(".")) not in writers:
        hint = "Name a .csv file for the order, or a .parquet file for the lineage table."
        raise InputError(f"A migration cannot be written as {name or 'a file with no type'}.", hint)
    return writers[name]


def _asset_row(one: Migrant) -> dict[str, object]:
    return {
        "asset": one.name,
        "type": one.kind,
        "owner": ", ".join(one.owners),
        "failures": _bounded(_failures(one), "\n"),
        "position": one.position,
        "wave": one.wave,
        "island": one.island,
        "orphan": "true" if one.orphan else "false",
        "cycle": one.cycle,
        "waiting": one.waiting,
        "link": one.link,
        "note": one.note,
        "status": one.status,
        "moves_to": one.moves_to,
        "blocked_by": _bounded(list(one.blocked_by), ", "),
        "id": one.id,
    }


def _lineage_rows(migration: Migration) -> Iterator[dict[str, object]]:
    into: dict[str, list[Edge]] = defaultdict(list)
    for edge in migration.edges:
        into[edge.target].append(edge)
    for one in migration.assets:
        own = {
            "target": one.name,
            "target_kind": one.kind,
            "position": one.position,
            "wave": one.wave,
            "island": one.island,
            "orphan": one.orphan,
            "owners": ", ".join(one.owners) or None,
            "failures": _bounded(_failures(one), "\n") or None,
            "link": one.link,
            "status": one.status,
            "target_id": one.id,
        }
        for about in [_edge_cells(migration, edge) for edge in into[one.id]] or [{}]:
            yield {name: _storable(value) for name, value in (own | about).items()}


def _edge_cells(migration: Migration, edge: Edge) -> dict[str, object]:
    source, via = migration.named[edge.source], migration.named.get(edge.via or "")
    return {
        "source": source.name,
        "source_kind": source.kind or "table",
        "kind": edge.kind,
        "via": via.name if via else edge.via,
        "provenance": edge.provenance,
        "file": edge.origin.file,
        "line": edge.origin.line,
        "source_id": edge.source,
    }


def _failures(one: Migrant) -> list[str]:
    return [
        f"{failure.code}: {failure.message}"
        + (f" ({failure.origin})" if failure.origin.file else "")
        for failure in one.failures
    ]


def _bounded(items: list[str], separator: str) -> str:
    room = _LONGEST_CELL
    for at, item in enumerate(items):
        if (room := room - len(item) - len(separator)) < 0:
            return separator.join([*items[:at], f"and {len(items) - at:,} more"])
    return separator.join(items)


def _storable(value: object) -> object:
    if not isinstance(value, str) or value.isprintable():
        return value
    return _UNSTORABLE.sub(lambda found: visible(found[0]), value)

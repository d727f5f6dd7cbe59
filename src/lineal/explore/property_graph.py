"""Turn the graph and its runs into rows of the tables in `model/labels.py`."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from lineal.model.answers import Graph
from lineal.model.assets import Asset, ColumnEdge
from lineal.model.history import RecordedRun, Use

# A table's name; the label that a relationship points to, else ""; and the values, in order.
Row = tuple[str, str, tuple[Any, ...]]


def asset_rows(graph: Graph) -> Iterator[Row]:
    """Assets, the edges between them, their owners and their tags."""
    for asset in graph.assets:
        yield from _asset_rows(asset)
    for owner in sorted({owner for asset in graph.assets for owner in asset.owners}):
        yield "Owner", "", (f"owner:{owner}", owner)
    for tag in sorted({tag for asset in graph.assets for tag in asset.tags}):
        yield "Tag", "", (f"tag:{tag}", tag)
    for edge in graph.edges:
        how = (edge.via, edge.traced) if edge.kind == "feeds" else ()
        known = edge.basis, edge.origin.file, edge.origin.line, edge.provenance
        yield edge.kind.upper(), "Asset", (edge.source, edge.target, *how, *known)


def column_rows(graph: Graph) -> Iterator[Row]:
    columns = _Columns()
    for asset in graph.assets:
        id = asset.id
        for position, column in enumerate(asset.columns, 1):
            columns.declare(id, column.name, column.type, position)
    for flow in graph.column_edges:
        yield _flow_row(flow, columns.find)
    for row in columns.rows:
        yield "Column", "", row
        yield "HAS_COLUMN", "Column", (row[2], row[0])


def run_rows(runs: Iterable[RecordedRun], assets: Collection[str]) -> Iterator[Row]:
    """What a run names and is not among `assets` is a FormerAsset."""
    seen: Counter[str] = Counter()
    former: dict[str, str] = {}
    parts: list[tuple[str, str]] = []

    def label(id: str, name: str) -> str:
        if id in assets:
            return "Asset"
        former.setdefault(id, name)
        return "FormerAsset"

    for run in runs:
        seen[run.id] += 1
        id = _run_id(run.id, seen[run.id])
        about = run.actor, run.status, run.operation, _utc(run.started), _utc(run.ended)
        yield "Run", "", (id, run.id, *about, run.error, run.commit_seq)
        if run.job is not None:
            yield "RUN_OF", label(run.job, run.actor), (id, run.job)
        for table, uses in (("INPUT", run.inputs), ("OUTPUT", run.outputs)):
            for use in uses:
                yield table, label(use.asset, use.name), (id, use.asset, *_use(use))
        if run.parent is not None:
            parts.append((id, run.parent))
    yield from (("PART_OF", "Run", (id, _run_id(of, 1))) for id, of in parts if of in seen)
    yield from (("FormerAsset", "", pair) for pair in former.items())


class _Columns:
    """Those that assets declare, and those that only an edge names."""

    def __init__(self) -> None:
        self.rows: list[tuple[str, str, str, str | None, int | None]] = []
        self._exact: dict[tuple[str, str], str] = {}
        self._folded: dict[tuple[str, str], str] = {}

    def declare(self, asset: str, name: str, type: str | None, position: int | None) -> str:
        if (asset, name) not in self._exact:
            id = self._exact[asset, name] = f"{asset}#{_part(name)}"
            self._folded.setdefault((asset, name.lower()), id)
            self.rows.append((id, name, asset, type, position))
        return self._exact[asset, name]

    def find(self, asset: str, name: str) -> str:
        """Two sources may spell one column in different cases, and a path must not break there."""
        known = self._exact.get((asset, name)) or self._folded.get((asset, name.lower()))
        return known or self.declare(asset, name, None, None)


def _asset_rows(asset: Asset) -> Iterator[Row]:
    id, ref = asset.id, asset.ref
    about = asset.name, asset.kind, ref.parts[-1], ref.namespace, asset.description or None
    lists = asset.owners, asset.tags, [alias.id for alias in asset.aliases]
    yield "Asset", "", (id, *about, *lists, asset.origin.file, asset.origin.line)
    for owner in dict.fromkeys(asset.owners):
        yield "OWNS", "Asset", (f"owner:{owner}", id)
    for tag in dict.fromkeys(asset.tags):
        yield "TAGGED", "Tag", (id, f"tag:{tag}")


def _flow_row(edge: ColumnEdge, find: Callable[[str, str], str]) -> Row:
    source = find(edge.source, edge.source_column)
    about = edge.kind, edge.expression or None, edge.basis, edge.origin.file, edge.origin.line
    if edge.target_column is None:
        return "SHAPES", "Asset", (source, edge.target, *about)
    return "FLOWS", "Column", (source, find(edge.target, edge.target_column), *about)


def _use(use: Use) -> tuple[Any, ...]:
    results: dict[bool, list[str]] = {True: [], False: []}
    for one in use.assertions:
        results[one.success].append(f"{one.name}({one.column})" if one.column else one.name)
    size = _int64(use.rows), _int64(use.bytes)
    return use.snapshot, *size, use.change, results[True], results[False]


def _int64(number: int | None) -> int | None:
    """One producer's absurd count must not stop every query."""
    return number if number is not None and -(2**63) <= number < 2**63 else None


def _run_id(id: str, occurrence: int) -> str:
    return f"run:{_part(id)}" + (f"#{occurrence}" if occurrence > 1 else "")


def _part(text: str) -> str:
    """Free of the `#` that joins the parts of an id, so that no two ids come out the same."""
    return text.replace("%", "%25").replace("#", "%23")


def _utc(stamp: str | None) -> str | None:
    if not stamp:
        return None
    time = datetime.fromisoformat(stamp)
    return (time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time).isoformat()

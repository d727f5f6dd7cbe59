"""The Arrow table `lineage_events`: its own rows as they came, then one for each other edge."""

from collections.abc import Iterator
from typing import Any

from lineal.explore.selection import Selection
from lineal.graph.naming import feed_columns
from lineal.model.history import Write
from lineal.model.stamps import digest, micros_of
from lineal.sources.feed.arrow import FROM_CODE, pyarrow, table_of
from lineal.store.history import HistoryReader

_OPERATIONS = {"create": "create", "overwrite": "overwrite", "truncate": "delete", "drop": "delete"}


def table(selection: Selection) -> Any:
    rows = table_of(_rows(selection))
    has_code = any(edge.basis == "code" for edge in selection.graph.edges)
    return rows.replace_schema_metadata({FROM_CODE: b"true"}) if has_code else rows


def parquet(selection: Selection) -> bytes:
    sink = pyarrow().BufferOutputStream()
    from pyarrow.parquet import write_table

    write_table(table(selection), sink)
    return bytes(sink.getvalue())


def ipc(selection: Selection) -> bytes:
    sink, rows = pyarrow().BufferOutputStream(), table(selection)
    with pyarrow().ipc.new_file(sink, rows.schema) as writer:
        writer.write_table(rows)
    return bytes(sink.getvalue())


def _rows(selection: Selection) -> Iterator[Write]:
    history, graph = HistoryReader(selection.connection), selection.graph
    assets = {asset.id: asset for asset in graph.assets}
    feeds = {
        (edge.source, edge.target, via)
        for edge in graph.edges
        for via in (edge.via, *edge.seen)
        if edge.kind == "feeds"
    }
    given: set[tuple[str | None, str]] = set()

    def row(
        id: str, actor: str, operation: str, source: str | None, target: str, time: int
    ) -> Write:
        given.add((source, target))
        system, instance, read = feed_columns(assets[source].ref) if source else (None, None, None)
        *place, written = feed_columns(assets[target].ref)
        return Write(
            id,
            actor,
            operation,
            read,
            None,
            written,
            None,
            system,
            instance,
            place[0],
            place[1],
            time,
            None,
        )

    for write, source, target in history.writes():
        if target in assets and (source is None or source in assets):
            given.add((source, target))
            yield write
    # The id and time of each job's newest run.
    newest: dict[str | None, tuple[str, int]] = {}
    for run in (run for run in history.runs() if run.job) if history.told_by_events() else ():
        time = micros_of(run.ended or run.started)
        newest.setdefault(run.job, (run.id, time))
        if run.status != "complete":
            continue
        for made in (use for use in run.outputs if use.asset in assets):
            operation = _OPERATIONS.get(made.change or "", "append")
            sources: list[str | None] = [
                use.asset for use in run.inputs if (use.asset, made.asset, run.job) in feeds
            ]
            for source in sources if run.inputs else [None]:
                yield row(run.id, run.actor, operation, source, made.asset, time)
    # Code says what is written from what, and not when.
    for edge in graph.edges:
        if edge.kind == "feeds" and (edge.source, edge.target) not in given:
            actor = assets[edge.via].name if edge.via in assets else "lineal"
            id, time = newest.get(edge.via) or (digest(edge.target, edge.via)[:32], 0)
            operation = "append" if edge.via in newest else "create"
            yield row(id, actor, operation, edge.source, edge.target, time)

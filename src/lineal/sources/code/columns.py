"""Column lineage, for what SQL alone moves. A DataFrame's is known by table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lineal.files.folders import natural
from lineal.model.assets import Asset, ColumnEdge, Origin, Schema, Traced
from lineal.model.names import Name, Ref
from lineal.pycode.holes import has_hole, shown
from lineal.pycode.library import holder_of
from lineal.pycode.sql.text import as_holes
from lineal.pycode.trace import Flow, Place, Trace
from lineal.sources.base import Context
from lineal.sources.code.places import named
from lineal.sources.columns import column_edges, traced
from lineal.sql.columns.estate import Estate
from lineal.sql.columns.inputs import Outside
from lineal.sql.columns.links import Links
from lineal.sql.scripts import Script


class Columns:
    def __init__(self, traces: Sequence[tuple[str, Trace]], context: Context) -> None:
        self._context, self._estate = context, Estate(Outside(self._table), natural)
        kept = [_needed(trace) for _, trace in traces]
        scripts = [
            Script(path, "databricks", steps=[trace.statements[n].step for n in numbers])
            for (path, trace), numbers in zip(traces, kept, strict=True)
        ]
        self._links: dict[int, dict[int, Links]] = {
            id(trace): dict(zip(numbers, resolution.links, strict=True))
            for (_, trace), numbers, resolution in zip(
                traces, kept, self._estate.resolve(scripts), strict=True
            )
        }

    def _table(self, name: Name) -> Schema:
        ref = Ref("", name)
        return self._context.schema(Asset(ref, ref.name))

    def described(self, asset: Asset) -> Asset:
        schema = self._estate.schema(asset.ref.parts)
        if not schema.names or asset.ref.namespace:
            return asset
        return replace(asset, columns=schema.columns, partial=not schema.complete)

    def traced(self, trace: Trace, flow: Flow) -> Traced:
        if flow.step is None:
            return "table"
        place = flow.source.parts if flow.source.kind == "table" else flow.source.parts[0]
        return traced(self._links[id(trace)][flow.step], place)

    def edges(self, trace: Trace) -> Iterator[ColumnEdge]:
        sources: dict[int, dict[Name | str, str]] = {}
        for flow in trace.flows:
            if flow.step is not None:
                place = flow.source.parts if flow.source.kind == "table" else flow.source.parts[0]
                sources.setdefault(flow.step, {})[place] = named(flow.source)[0]
        for number, ids in sources.items():
            step, site, in_place = trace.statements[number]
            file, first = holder_of(site.spot.file), site.spot.line

            def at(line: int, file: str = file, first: int = first, own: bool = in_place) -> Origin:
                return Origin(file, line if own and line > 1 else first)

            target = named(Place("table", step.target))[0]
            for edge in column_edges(self._links[id(trace)][number], target, ids.get, at):
                text = as_holes(edge.expression)
                yield replace(edge, expression=shown(text)) if has_hole(text) else edge


def _needed(trace: Trace) -> list[int]:
    """The steps that write a table, and those that they read. Others only show rows."""
    wanted, numbers = set[Name](), []
    for number, (step, _, _) in reversed(list(enumerate(trace.statements))):
        if not step.passes or step.target in wanted:
            wanted.update(step.names.values())
            numbers.append(number)
    return numbers[::-1]

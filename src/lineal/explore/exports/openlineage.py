"""OpenLineage, as JSON Lines: what scans know as static events, then the events that were sent."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence

from lineal.explore.selection import Selection
from lineal.graph.naming import openlineage_name
from lineal.model.assets import Asset, ColumnEdge, Edge
from lineal.model.kinds import is_machinery
from lineal.model.stamps import now
from lineal.sources.openlineage.writing import Document, event, facet, named, schema_facet
from lineal.store.history import HistoryReader

# The namespace of jobs, and of datasets whose source names none.
_OURS = "lineal"


def write(selection: Selection) -> str:
    history = HistoryReader(selection.connection)
    sent = history.bodies(selection.ids)
    stated = (json.dumps(one, separators=(",", ":")) for one in _static(selection, history))
    return "".join(f"{line}\n" for lines in (stated, sent) for line in lines)


def _static(selection: Selection, history: HistoryReader) -> Iterator[Document]:
    """One job for each table and the code that fills it, so that no input is joined to too much."""
    graph, time = selection.graph, now()
    assets = {asset.id: asset for asset in graph.assets}
    told = history.told_by_events()
    for asset in graph.assets:
        if not is_machinery(asset) and not (asset.recorded and asset.id in told):
            yield event("DatasetEvent", time, dataset=named(_name(asset), facets=_facets(asset)))
    jobs: dict[tuple[str, str | None], list[Edge]] = defaultdict(list)
    for edge in graph.edges:
        if edge.kind == "feeds" and (edge.basis == "code" or not (edge.via or edge.target in told)):
            jobs[edge.target, edge.via].append(edge)
    columns: dict[tuple[str, str], list[ColumnEdge]] = defaultdict(list)
    for one in graph.column_edges:
        columns[one.source, one.target].append(one)
    for (id, via), edges in jobs.items():
        target = assets[id]
        own = [one for edge in edges for one in columns[edge.source, id]]
        lineage = {"columnLineage": _lineage(own, assets)} if own else {}
        name = f"{assets[via].name}:{target.name}" if via in assets else f"build:{target.name}"
        yield event(
            "JobEvent",
            time,
            job=named((f"{_OURS}:{_name(target)[0]}", name)),
            inputs=[named(_name(assets[edge.source])) for edge in edges],
            outputs=[named(_name(target), facets=lineage)],
        )


def _name(asset: Asset) -> tuple[str, str]:
    return openlineage_name(asset.ref, _OURS)


def _facets(asset: Asset) -> Document:
    owners, tags = (
        [{"name": o} for o in asset.owners],
        [{"key": t, "value": "true"} for t in asset.tags],
    )
    facets = {
        "datasetType": facet("DatasetTypeDatasetFacet", datasetType=asset.kind.upper()),
        "schema": asset.columns and schema_facet(asset.columns),
        "ownership": owners and facet("OwnershipDatasetFacet", owners=owners),
        "tags": tags and facet("TagsDatasetFacet", tags=tags),
        "documentation": asset.description
        and facet("DocumentationDatasetFacet", description=asset.description),
    }
    return {name: one for name, one in facets.items() if one}


def _lineage(edges: Sequence[ColumnEdge], assets: dict[str, Asset]) -> Document:
    by_target: dict[str | None, list[Document]] = defaultdict(list)
    for edge in edges:
        way = {"type": edge.kind.upper(), "description": edge.expression}
        source = named(_name(assets[edge.source]), transformations=[way])
        by_target[edge.target_column].append(source | {"field": edge.source_column})
    whole = by_target.pop(None, [])
    fields = {name: {"inputFields": inputs} for name, inputs in by_target.items()}
    return facet("ColumnLineageDatasetFacet", fields=fields, dataset=whole)

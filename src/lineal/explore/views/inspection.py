"""Tell all that is known of one asset, or of one link."""

from collections.abc import Sequence

from lineal.explore.questions import failures
from lineal.explore.views.briefs import briefs, fields
from lineal.explore.views.definitions import Definitions
from lineal.explore.views.findings import named_findings
from lineal.explore.views.neighbours import Neighbourhood
from lineal.explore.views.stage import columns_of
from lineal.files.links import Links
from lineal.graph.provenance import confirmed
from lineal.model.assets import Asset
from lineal.model.names import name_matches
from lineal.model.secrets import scrub
from lineal.model.views import (
    Inspection,
    LinkColumn,
    LinkDetails,
    LinkEdge,
    ShownCheck,
    ShownFailure,
    Side,
)
from lineal.store.history import HistoryReader
from lineal.store.survey import Survey


def inspect_asset(
    graph: Survey, history: HistoryReader, definitions: Definitions, links: Links, asset: Asset
) -> Inspection:
    id, near = asset.id, Neighbourhood(graph)
    writers = sorted({tie.source for tie in graph.ties_to([id]) if tie.kind == "writes"})
    checks = [
        ShownCheck(c.name, c.action, c.severity, scrub(c.sql) or None, c.origin.file, c.origin.line)
        for c in graph.checks([id]).get(id, ())
    ]
    has_recipe = bool(graph.recipes([id])) and not asset.history
    return Inspection(
        **fields(briefs(graph, [asset])[id]),
        description=asset.description,
        tags=asset.tags,
        aliases=[ref.id for ref in asset.aliases if ref.id != id],
        columns=columns_of(graph, [asset])[id],
        partial=asset.partial,
        dropped=asset.fate == "dropped",
        history=bool(asset.history),
        file=asset.origin.file,
        line=asset.origin.line,
        # Of several jobs that write it, none is its definition.
        sql=definitions.of(asset, writers if len(writers) == 1 else ()),
        task=asset.task or None,
        no_recipe=None if has_recipe else asset.note or None,
        checks=[*dict.fromkeys(checks)],
        findings=named_findings(graph, [id]),
        parents=len(near.of(id, "up")),
        children=len(near.of(id, "down")),
        facets=history.facets(id),
        link=links.of(asset),
        failures=[
            ShownFailure(one.code, one.message, one.origin.file, one.origin.line)
            for one in failures(graph, asset)
        ],
    )


def inspect_link(
    graph: Survey, definitions: Definitions, source: Asset, target: Asset
) -> LinkDetails:
    """It has no edges if nothing joins the two."""
    into = [target.id]
    edges = sorted({edge for edge in graph.edges_to(into) if edge.source == source.id}, key=repr)
    vias = graph.assets({edge.via for edge in edges if edge.via})
    said = briefs(graph, [source, target, *vias.values()])
    place = {column.name.lower(): at for at, column in enumerate(target.columns)}
    columns = {
        LinkColumn(
            e.source_column, e.target_column, e.kind, e.expression, e.origin.file, e.origin.line
        )
        for e in graph.column_edges_to(into)
        if e.source == source.id
    }

    def as_in_the_target(one: LinkColumn) -> tuple[bool, int, str, str]:
        name = (one.target_column or "").lower()
        return not name, place.get(name, len(place)), name, repr(one)

    # The code of a `writes` is at its near end.
    maker = source if any(edge.kind == "writes" for edge in edges) else target
    jobs = (definitions.of_job(id) for id, via in sorted(vias.items()) if via.kind == "job")
    return LinkDetails(
        source=said[source.id],
        target=said[target.id],
        edges=[
            LinkEdge(
                e.kind,
                said.get(e.via or ""),
                e.origin.file,
                e.origin.line,
                e.basis,
                e.traced,
                e.provenance,
                [said[id] for id in e.seen if id in said and id != e.via],
            )
            for e in sorted(confirmed(edges, vias), key=repr)
        ],
        columns=sorted(columns, key=as_in_the_target),
        sql=(definitions.of(maker) or next(filter(None, jobs), None)) if edges else None,
    )


def neighbours_of(graph: Survey, id: str, side: Side, pattern: str) -> Sequence[str]:
    """Their ids, by name."""
    names = graph.names_of(Neighbourhood(graph).of(id, side))
    matching = (id for id, name in names.items() if name_matches(name, pattern.lower()))
    return sorted(matching, key=lambda id: (names[id].lower(), id))

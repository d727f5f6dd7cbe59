"""Count what a workspace holds. Every page asks, so the store does the counting."""

from collections import Counter
from pathlib import Path

from lineal.explore.views.briefs import briefs, briefs_of, fields, tallies
from lineal.explore.views.neighbours import Neighbourhood
from lineal.model.kinds import CODE_KINDS, COMPUTE_KINDS
from lineal.model.views import Hub, Overview, Scanned
from lineal.store.survey import Survey

_HUBS = 6


def overview(graph: Survey, root: Path) -> Overview:
    groups = [*graph.alike()]
    said = briefs(graph, [sample for sample, _, _ in groups])
    kinds, systems, owners, tags = (Counter[str]() for _ in range(4))
    for sample, count, _ in groups:
        kinds[said[sample.id].kind] += count
        systems[said[sample.id].system] += count
        owners.update(dict.fromkeys(sample.owners, count))
        tags.update(dict.fromkeys(sample.tags, count))
    assets, edges, checks = graph.size()
    return Overview(
        name=root.name or str(root),
        root=str(root),
        assets=assets,
        edges=edges,
        checks=checks,
        columns=sum(columns for _, _, columns in groups),
        findings=len(graph.findings()),
        kinds=tallies(kinds),
        systems=tallies(systems),
        owners=tallies(owners),
        tags=tallies(tags),
        sources=[Scanned(source.spec.type, source.spec.path) for source in graph.sources()],
        hubs=_hubs(graph),
    )


def _hubs(graph: Survey) -> list[Hub]:
    """Children are counted only for those assets that have edges enough to be among the first."""
    near, candidates = Neighbourhood(graph), graph.busiest(but=CODE_KINDS | COMPUTE_KINDS)
    best: list[tuple[int, str]] = []
    start, step = 0, 4 * _HUBS
    while batch := candidates[start : start + step]:
        if len(best) == _HUBS and (-batch[0][1], batch[0][0]) > best[-1]:
            break
        near.load((id for id, _ in batch), "down")
        counted = ((-len(near.of(id, "down")), id) for id, _ in batch if near.of(id, "down"))
        best, start, step = sorted([*best, *counted])[:_HUBS], start + step, 2 * step
    said = briefs_of(graph, [id for _, id in best])
    return [Hub(**fields(one), children=-less) for one, (less, _) in zip(said, best, strict=True)]

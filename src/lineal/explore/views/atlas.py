"""Number the whole estate and lay it out, for a canvas."""

from collections.abc import Sequence

from lineal.explore.exports.picture import cells
from lineal.explore.views.neighbours import Neighbourhood
from lineal.graph.sheets import screenful
from lineal.model.views import Atlas, Row, Traits
from lineal.store.survey import Survey

# A label is guessed to take this much, and the canvas narrows one that would take more.
_CELL, _PADDING, _HEIGHT = 7.0, 40, 28


def atlas(graph: Survey, every: Sequence[Row]) -> Atlas:
    near = Neighbourhood(graph)
    near.load_all([row.id for row in every])
    carriers = near.carriers()
    rows = [row for row in every if row.id not in carriers]
    number = {row.id: at for at, row in enumerate(rows)}
    links = [tie for tie in near.links(number.keys()) if tie.source != tie.target]
    sizes = {row.id: (round(cells(row.name) * _CELL) + _PADDING, _HEIGHT) for row in rows}
    centres, bends = screenful(sizes, [(tie.source, tie.target) for tie in links])
    traits: dict[Traits, int] = {}
    return Atlas(
        ids=[*number],
        names=[row.name for row in rows],
        trait_of=[traits.setdefault(Traits(r.kind, r.system, r.owners), len(traits)) for r in rows],
        widths=[width for width, _ in sizes.values()],
        x=[round(centres[id][0]) for id in number],
        y=[round(centres[id][1]) for id in number],
        traits=[*traits],
        links=[number[id] for tie in links for id in (tie.source, tie.target)],
        reads=[at for at, tie in enumerate(links) if tie.kind == "reads"],
        writes=[at for at, tie in enumerate(links) if tie.kind == "writes"],
        bends={
            at: [round(value) for point in points for value in point]
            for at, tie in enumerate(links)
            if (points := bends.get((tie.source, tie.target)))
        },
        carriers=len(carriers),
    )

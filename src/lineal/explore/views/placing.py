"""Place the cards that the console has measured."""

from collections.abc import Iterable, Mapping

from lineal.graph.layout import Pair, Size, lay_out
from lineal.model.views import Course, Place, Placement

# Cards have buttons at their sides, and links meet them level with their titles.
_GAP, _PORT = 68.0, 18.0


def placement(
    sizes: Mapping[str, Size], links: Iterable[Pair], layers: Mapping[str, int | None]
) -> Placement:
    """`layers` are kept if every box has one. A number that none has takes no room."""
    given = {id: layer for id, layer in layers.items() if layer is not None}
    kept = given if len(given) == len(sizes) else {}
    rank = {layer: at for at, layer in enumerate(sorted({*kept.values()}))}
    laid = lay_out(
        sizes, links, layers={id: rank[n] for id, n in kept.items()}, gap=_GAP, port=_PORT
    )
    boxes = ((id, laid.boxes[id]) for id in sizes)
    return Placement(
        [Place(id, box.x, box.y, kept.get(id, box.layer)) for id, box in boxes],
        [Course(*pair, points) for pair, points in sorted(laid.routes.items())],
    )

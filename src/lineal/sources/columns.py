"""Turn the links of resolved statements into column edges and findings."""

from collections.abc import Callable
from functools import cache

from lineal.model.assets import ColumnEdge, Finding, Origin, Traced
from lineal.sql.columns.flows import Place
from lineal.sql.columns.links import Links


def column_edges(
    links: Links, target: str, id_of: Callable[[Place], str | None], at: Callable[[int], Origin]
) -> list[ColumnEdge]:
    """`id_of` gives None for a name that is no asset. `at` gives the origin of a line, or of 0."""
    id_of, at = cache(id_of), cache(at)
    return [
        ColumnEdge(
            source, column, target, to, "direct" if direct else "indirect", expression, at(line)
        )
        for place, column, to, direct, expression, line in links.links
        if (source := id_of(place)) is not None
    ]


def column_findings(links: Links, target: str, at: Callable[[int], Origin]) -> list[Finding]:
    return [
        Finding("unresolved", message, target, at(line), of_columns=True)
        for message, line in links.problems.items()
    ]


def traced(links: Links, place: Place) -> Traced:
    if links.is_blind or place in links.doubted:
        return "table"
    return "star" if place in links.starred else "columns"

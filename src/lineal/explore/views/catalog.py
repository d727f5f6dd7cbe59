"""List every asset, filtered and sorted."""

from collections.abc import Callable, Sequence

from lineal.explore.views.briefs import briefs, fields
from lineal.model.answers import Filter
from lineal.model.names import name_matches
from lineal.model.views import Row, Sort
from lineal.store.survey import Survey

_KEYS: dict[str, Callable[[Row], str | int]] = {
    "kind": lambda row: row.kind,
    "columns": lambda row: row.columns,
}


def all_rows(graph: Survey) -> list[Row]:
    """By name."""
    outlines = [*graph.outlines()]
    said, checks = briefs(graph, [asset for asset, _ in outlines]), graph.check_counts(None)
    rows = (
        Row(
            **fields(brief),
            tags=asset.tags,
            columns=columns,
            checks=checks.get(brief.id, 0),
            file=asset.origin.file,
            description=asset.description,
        )
        for (asset, columns), brief in zip(outlines, said.values(), strict=True)
    )
    return sorted(rows, key=lambda row: (row.name.lower(), row.id))


def chosen(rows: Sequence[Row], wanted: Filter, system: str | None, sort: Sort) -> list[Row]:
    """Rows that the sort does not tell apart stay in the order of their names."""
    pattern = (wanted.pattern or "").lower()
    found = [
        row
        for row in rows
        if (not wanted.kind or row.kind == wanted.kind)
        and (not system or row.system == system)
        and _holds(row.owners, wanted.owner)
        and _holds(row.tags, wanted.tag)
        and name_matches(row.name, pattern)
    ]
    if key := _KEYS.get(sort.removeprefix("-")):
        return sorted(found, key=key, reverse=sort.startswith("-"))
    return found[::-1] if sort.startswith("-") else found


def _holds(values: Sequence[str], wanted: str | None) -> bool:
    return not wanted or wanted.lower() in map(str.lower, values)

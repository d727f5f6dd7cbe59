"""The measures and levels of a cube in Mondrian 3, where each hierarchy has its own tables."""

from lineal.files.xml import Element
from lineal.sources.draft import Use, indirectly
from lineal.sources.reports.cubes import Cube
from lineal.sources.reports.reading import Reading
from lineal.sources.reports.relations import TAGS, Relations, alias_of

_SHOWN = ("column", "nameColumn", "captionColumn"), ("Key", "Name", "Caption")
_ORDERING = ("ordinalColumn", "parentColumn"), ("Ordinal", "Parent")


def fill_cube(cube: Cube, element: Element, schema: Element, reading: Reading) -> None:
    facts = Relations(reading, _relations_in(element))
    for measure in element.all("Measure"):
        uses = _uses(measure, facts, "", ("column",), ("Measure",))
        # One that counts rows has no column, and still comes from the facts.
        uses = uses or facts.rows("")
        cube.add_measure(measure.attributes.get("name", ""), uses, measure.line)
    for one in element.children:
        given = one.attributes
        if one.tag in ("Dimension", "DimensionUsage"):
            source = given.get("source", "")
            dimension = shared(schema, source) if one.tag == "DimensionUsage" else one
            if dimension is None:
                reading.at(one.line).doubt(f"There is no shared dimension called {source}.")
                continue
            key = facts.column("", given.get("foreignKey", ""), one.line)
            add_dimension(cube, given.get("name") or source, dimension, reading, facts, key)


def shared(schema: Element, name: str) -> Element | None:
    return next(
        (one for one in schema.all("Dimension") if one.attributes.get("name") == name), None
    )


def add_dimension(
    cube: Cube, name: str, dimension: Element, reading: Reading, facts: Relations, key: list[Use]
) -> None:
    """A hierarchy with no table of its own is in the `facts`."""
    for hierarchy in dimension.all("Hierarchy"):
        own, given = _relations_in(hierarchy), hierarchy.attributes
        tables = Relations(reading, own) if own else facts
        first = given.get("primaryKeyTable") or (alias_of(own[0]) if own else "")
        joins = [*key, *tables.column(first, given.get("primaryKey", ""), hierarchy.line)]
        joins = indirectly((*joins, *_join_keys(hierarchy, tables)))
        for level in hierarchy.all("Level"):
            table, called = level.attributes.get("table") or first, level.attributes.get("name", "")
            uses = _uses(level, tables, table, *_SHOWN)
            uses += (*indirectly(_uses(level, tables, table, *_ORDERING)), *joins)
            for one in level.all("Property"):
                uses += indirectly(_uses(one, tables, table, ("column",), ("Property",)))
            for closure in level.all("Closure"):
                closed = Relations(reading, _relations_in(closure))
                uses += indirectly(_uses(closure, closed, "", ("parentColumn", "childColumn"), ()))
            cube.add_level(name, given.get("name", ""), called, uses, level.line)


def _uses(
    element: Element,
    tables: Relations,
    table: str,
    columns: tuple[str, ...],
    expressions: tuple[str, ...],
) -> list[Use]:
    found = [tables.column(table, element.attributes.get(key, ""), element.line) for key in columns]
    holders = (one for kind in expressions for one in element.all(f"{kind}Expression"))
    found += (tables.expression(one, table) for one in holders)
    return [use for uses in found for use in uses]


def _relations_in(element: Element) -> list[Element]:
    """In order, through any joins."""
    if element.tag in TAGS:
        return [element]
    inner = (one for one in element.children if one.tag in (*TAGS, "Join"))
    return [relation for one in inner for relation in _relations_in(one)]


def _join_keys(element: Element, tables: Relations) -> list[Use]:
    uses = []
    for join in element.all("Join"):
        sides = [
            found
            for one in join.children
            if one.tag in (*TAGS, "Join")
            if (found := _relations_in(one))
        ]
        for side, relations in zip(("left", "right"), sides, strict=False):
            alias = join.attributes.get(f"{side}Alias") or alias_of(relations[0])
            uses += tables.column(alias, join.attributes.get(f"{side}Key", ""), join.line)
        uses += _join_keys(join, tables)
    return uses

"""The measures and attributes of a cube in Mondrian 4, which share one physical schema."""

from lineal.files.xml import Element
from lineal.sources.draft import Use, indirectly
from lineal.sources.reports.cubes import Cube
from lineal.sources.reports.mondrian3 import shared
from lineal.sources.reports.reading import Reading
from lineal.sources.reports.relations import TAGS, Relations, alias_of


class PhysicalSchema:
    def __init__(self, schema: Element, reading: Reading) -> None:
        self._schema, self._reading = schema, reading
        parts = [one for holder in schema.all("PhysicalSchema") for one in holder.children]
        self._elements = {alias_of(one): one for one in parts if one.tag in TAGS}
        self._links = [one for one in parts if one.tag == "Link"]
        self._tables = Relations(reading, list(self._elements.values()))

    def fill_cube(self, cube: Cube, element: Element) -> None:
        keys: dict[str, list[Use]] = {}
        for group in element.all("MeasureGroups/MeasureGroup"):
            # An aggregate table only answers sooner what the facts would.
            if group.attributes.get("type") == "aggregate":
                continue
            facts = group.attributes.get("table", "")
            for measure in group.all("Measures/Measure"):
                uses = self._columns(measure, facts, "column", "Arguments") or self._tables.rows(
                    facts
                )
                cube.add_measure(measure.attributes.get("name", ""), uses, measure.line)
            for link in group.all("DimensionLinks/ForeignKeyLink"):
                found = self._columns(link, facts, "foreignKeyColumn", "ForeignKey")
                keys.setdefault(link.attributes.get("dimension", ""), []).extend(found)
        for one in element.all("Dimensions/Dimension"):
            source = one.attributes.get("source", "")
            name = one.attributes.get("name") or source
            if dimension := shared(self._schema, source) if source else one:
                self._add_dimension(cube, name, dimension, keys.get(name, []))
            else:
                self._reading.at(one.line).doubt(f"There is no shared dimension called {source}.")

    def _add_dimension(self, cube: Cube, name: str, dimension: Element, key: list[Use]) -> None:
        usual = dimension.attributes.get("table", "")
        attributes = {
            a.attributes.get("name", ""): a for a in dimension.all("Attributes/Attribute")
        }
        home = usual
        if keyed := attributes.get(dimension.attributes.get("key", "")):
            home = keyed.attributes.get("table") or usual
            key = [*key, *self._columns(keyed, usual, "keyColumn", "Key")]
        for called, one in attributes.items():
            shown = (
                self._columns(one, usual, f"{p.lower()}Column", p)
                for p in ("Key", "Name", "Caption")
            )
            order = self._columns(one, usual, "orderByColumn", "OrderBy")
            joins = self._joins(home, one.attributes.get("table") or usual)
            uses = [*(use for found in shown for use in found), *indirectly((*order, *key, *joins))]
            cube.add_level(name, "", called, uses, one.line)
        for hierarchy in dimension.all("Hierarchies/Hierarchy"):
            own = hierarchy.attributes.get("name", name).lower()
            for level in (one.attributes for one in hierarchy.all("Level")):
                called = (level.get("name") or level.get("attribute", "")).lower()
                if (column := f"{name}.{level.get('attribute')}") in cube.columns:
                    for whole in ((name.lower(), own), (own,), (f"{name.lower()}.{own}",)):
                        cube.names.setdefault(whole, []).append(column)
                        cube.names[(*whole, called)] = [column]

    def _joins(self, near: str, far: str) -> list[Use]:
        """The keys along the links between two tables. A link's target refers to its source."""
        ways, todo = {near: list[Use]()}, [near]
        for table in todo:
            for link in self._links:
                source = link.attributes.get("source", "")
                if link.attributes.get("target") == table and source not in ways:
                    keys = self._columns(link, table, "foreignKeyColumn", "ForeignKey")
                    if referred := self._elements.get(source):
                        keys += self._columns(referred, source, "keyColumn", "Key")
                    ways[source] = ways[table] + keys
                    todo.append(source)
        return ways.get(far, [])

    def _columns(self, element: Element, table: str, attribute: str, child: str) -> list[Use]:
        """One column is given by an attribute, and several by a child."""
        table = element.attributes.get("table") or table
        uses = self._tables.column(table, element.attributes.get(attribute, ""), element.line)
        for one in element.all(f"{child}/Column"):
            given = one.attributes
            uses += self._tables.column(
                given.get("table") or table, given.get("name", ""), one.line
            )
        return uses

"""Trace a report's queries, whichever kind of data source each is in."""

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from lineal.files.xml import Element
from lineal.model.assets import Asset
from lineal.model.errors import InputError
from lineal.model.names import path_ref
from lineal.sources.database.places import Place
from lineal.sources.draft import ROWS, Use, indirectly
from lineal.sources.reports.bundles import Bundle, Part, beside
from lineal.sources.reports.connections import place_at
from lineal.sources.reports.cubes import MEASURES, Cube, cube_in, names_in
from lineal.sources.reports.kettle import rows_of
from lineal.sources.reports.reading import Reading
from lineal.sources.selects import Selected

# Their rows are in the report itself, or in its other sources.
_SELF_CONTAINED = ("inline-datasource", "sequence-datasource", "compound-datasource")
_QUERIES = "query query-definitions/query query-file query-repository query-embedded".split()


class Neighbours(Protocol):
    """The files that a report may name. `beside` is the report's own."""

    def cube(self, name: str, schema: str, beside: str) -> Cube | None: ...

    def xml(self, name: str, beside: str) -> tuple[str, Element]: ...


@dataclass(slots=True)
class Result:
    """`uses_of` gives what a field comes from, or None. `needs` is all that the query uses."""

    uses_of: Callable[[str], list[Use] | None] = lambda _: None
    columns: list[str] = field(default_factory=list)
    needs: list[Use] = field(default_factory=list)
    starred: list[str] = field(default_factory=list)


def queries_in(part: Part) -> Iterator[tuple[str, Element, Element | None]]:
    """Each one's name, its source, and itself. In a direct source the name is the query."""
    for source in part.sources:
        if source.tag.startswith(("direct-", "simple-")):
            continue
        for query in (one for path in _QUERIES for one in source.all(path)):
            yield query.attributes.get("name", ""), source, query
        for one in (*source.all("inline-table"), *source.all("sequence")):
            yield one.attributes.get("name", ""), source, one


class Queries:
    def __init__(self, bundle: Bundle, reading: Reading, neighbours: Neighbours) -> None:
        self._bundle, self._reading, self._neighbours = bundle, reading, neighbours
        self._file = reading.origin.file or ""

    def trace(self, name: str, source: Element, query: Element | None, folder: str) -> Result:
        what = f"The query {name}" if query else "Its query"
        text = (query.value("static-query") or query.text.strip()) if query else name
        if source.tag in _SELF_CONTAINED:
            return Result()
        if query and query.value("script"):
            self._reading.doubt(f"{what} has a script, which may change it when it runs.")
        if source.tag.endswith("sql-datasource"):
            return self._sql(what, text, source)
        if source.tag.endswith("mdx-datasource"):
            return self._mdx(what, text, source)
        if source.tag == "kettle-datasource" and query:
            return self._kettle(what, query, folder)
        kind = source.tag.removesuffix("-datasource")
        self._reading.doubt(f"{what} is in a data source of the kind {kind}, which is not read.")
        return Result()

    def _sql(self, what: str, text: str, source: Element) -> Result:
        place = self._connect(source.value("connection/url"))
        return _result(self._reading.select(what, text, place)) if text else Result()

    def _connect(self, url: str) -> Place:
        reading, place = self._reading, place_at(url)
        host = place.containers(reading.draft, (), reading.origin)
        reading.draft.chain(host, reading.asset or "", origin=reading.origin)
        return place

    def _mdx(self, what: str, text: str, source: Element) -> Result:
        self._connect(source.value("connection/driver/url"))
        schema, name = source.value("connection/cube-file/cube-filename"), cube_in(text)
        cube = self._neighbours.cube(name, schema, self._file)
        if cube is None:
            where = posixpath.basename(schema.replace("\\", "/")) or "one scanned schema"
            self._reading.doubt(f"{what} reads the cube {name}, which was not found in {where}.")
            return Result()
        id, used = cube.asset.id, cube.columns_in(text)
        measures = [column for column in used if column in cube.measures]
        measures = measures or cube.columns_in(f"[{cube.default}]") or cube.measures[:1]

        def uses_of(name: str) -> list[Use] | None:
            """A field that is named after a member holds the measures there."""
            names = names_in(name) if name[:1] == "[" else []
            columns = [column for one in names for column in cube.columns_at(one)]
            columns = [column for column in columns if column in (*used, *measures)] or columns
            is_calculated = not columns and any(one[0].lower() == MEASURES for one in names)
            if is_calculated or (any(one[2:] for one in names) and not {*columns} & {*measures}):
                return [*indirectly(Use(id, c) for c in columns), *(Use(id, c) for c in measures)]
            return [Use(id, column) for column in columns] or None

        return Result(uses_of, [], [Use(id, column) for column in (*used, *measures)])

    def _kettle(self, what: str, query: Element, folder: str) -> Result:
        reading, given = self._reading, query.attributes
        if query.tag == "query-repository":
            name = given.get("transformation")
            reading.doubt(
                f"{what} is the transformation {name} of a repository, which is not read."
            )
            return Result()
        name = given.get("filename") or query.value("resource")
        inside = (beside(folder + place, name) for place in ("", "datasources/"))
        try:
            if member := next((one for one in inside if one in self._bundle.members), None):
                transformation = self._bundle.xml(member)
            else:
                file, transformation = self._neighbours.xml(name, self._file)
                pipeline = reading.draft.add(Asset(path_ref(file), file, "pipeline"))
                reading.draft.link(pipeline, "uses", reading.asset or "", reading.origin)
        except InputError as error:
            reading.doubt(f"{what} is a transformation that was not read. {error.message}")
            return Result()
        return _result(rows_of(transformation, given.get("step", ""), what, reading))


def _result(selected: Selected) -> Result:
    needs = [*selected.shaping, *(use for uses in selected.columns.values() for use in uses)]
    needs += (Use(table, ROWS) for table in selected.tables)
    return Result(selected.column, list(selected.columns), needs, selected.starred)

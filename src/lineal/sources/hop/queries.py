"""Follow the SQL of a box, with the same reader as SQL files have."""

import re
from collections.abc import Iterator
from functools import partial

from lineal.files.folders import absolute
from lineal.model.assets import Asset, Schema, weakest
from lineal.model.names import Name
from lineal.sources.columns import traced
from lineal.sources.hop.connections import Connection
from lineal.sources.hop.datasets import file_at, table_at
from lineal.sources.hop.rows import Field, Row, Source, Trail, union
from lineal.sources.hop.variables import PLACEHOLDER, VARIABLE, in_workspace
from lineal.sources.hop.visit import Visit
from lineal.sql import SURPRISES
from lineal.sql.columns.estate import Estate
from lineal.sql.columns.flows import Place
from lineal.sql.columns.inputs import Outside
from lineal.sql.columns.links import Links
from lineal.sql.detection import detect_dialect, read_in_any_dialect
from lineal.sql.effects import Effect
from lineal.sql.text.dialects import dialect_of

# The table that a bare query fills.
_RESULT = ("lineal result",)
_WRITES = ("create", "add", "overwrite", "clear", "change", "export")
_HOLE = re.compile(rf"{VARIABLE.pattern}|\??\{{\w+\}}")
_STAND_IN = re.compile(r"hop_hole_(\d+)_", re.I)


def sql_of(visit: Visit, paths: str, file: str = "") -> str:
    """The text at `paths`, or in `file` if that is given."""
    if not file:
        return visit.text(paths)
    inside, shelf = in_workspace(file), visit.reader.shelf
    text = shelf.text(absolute(shelf.root, inside)) if inside else None
    if text is None and visit.is_named(shown := file_at(file).name, "file of SQL"):
        visit.tell("dangling", f"runs {shown}, which is not in the project. Correct the path.")
    return visit.variables.resolve(text or "")


def run_sql(visit: Visit, connection: Connection, sql: str) -> Row:
    """Adds what it writes, which the box's rows feed too. Gives the rows of its last query."""
    if not sql or PLACEHOLDER.fullmatch(sql):
        visit.is_named(sql, "SQL")
        return Row()
    incoming, result = visit.row, Row()
    script = _Script(visit, connection, sql)
    for effect, links, schema in script.statements():
        visit.row = union([incoming] * (effect.verb != "query"))
        script.fill(effect, links, schema)
        if effect.verb == "query":
            result = visit.row
        else:
            own = [
                one for key, one in visit.row.fields.items() if one is not incoming.fields.get(key)
            ]
            visit.row.fields = {one.name.lower(): one for one in own}
            visit.row.doubt(incoming.datasets)
            target = effect.path if effect.verb == "export" else effect.target
            visit.write(
                script.dataset(target), None, None if isinstance(target, str) else connection
            )
    visit.row = incoming
    return result


class _Script:
    """What is not known of its text is a stand-in that parses as a name."""

    def __init__(self, visit: Visit, connection: Connection, sql: str) -> None:
        self._visit, self._connection = visit, connection
        self._holes = list(dict.fromkeys(found[0] for found in _HOLE.finditer(sql)))
        self._sql = _HOLE.sub(lambda found: f"hop_hole_{self._holes.index(found[0])}_", sql)

    def _table(self, name: Name) -> Schema:
        return Schema() if name == _RESULT else self._visit.reader.schema(self.dataset(name))

    def dataset(self, place: Place) -> Asset:
        if isinstance(place, str):
            return file_at(self._shown(place))
        return table_at(self._connection, tuple(map(self._shown, place)))

    def statements(self) -> Iterator[tuple[Effect, Links, Schema]]:
        visit = self._visit
        try:
            dialect = dialect_of(self._connection.system) or detect_dialect([self._sql])
            script = read_in_any_dialect(self._sql, "", dialect)
            writes = [w for w in script.writes if w.effect.verb in (*_WRITES, "query")]
            for write in (write for write in writes if write.effect.verb == "query"):
                step = script.steps[write.step]
                script.steps[write.step] = step._replace(verb="create", target=_RESULT)
            (resolution,) = Estate(Outside(self._table), str).resolve([script])
        except SURPRISES:
            visit.tell("unparsed", "has SQL that was not read.")
            return
        for finding in script.findings:
            visit.tell(
                finding.code, f"has SQL that was not all read. {self._shown(finding.message)}"
            )
        if script.unread or not script.steps:
            visit.tell_unset(" ".join(self._holes))
        for write in writes:
            target = _RESULT if write.effect.verb == "query" else write.effect.target
            shape = resolution.shapes.get(tuple(map(str.lower, target)))
            yield write.effect, resolution.links[write.step], shape[0] if shape else Schema()

    def fill(self, effect: Effect, links: Links, schema: Schema) -> None:
        """Make the box's rows those that the statement gives."""
        visit, row = self._visit, self._visit.row
        row.open, ids = {}, dict[Place, str]()
        read = partial(visit.read, connection=self._connection)
        places: list[Place] = [*effect.reads.tables, *effect.reads.files]
        for place in (*places, *(link.place for link in links.links)):
            if place not in ids:
                id = ids[place] = (visit.read if isinstance(place, str) else read)(
                    self.dataset(place)
                )
                known = traced(links, place)
                if known == "star":
                    row.open[id] = ((visit.box, ""),)
                else:
                    row.datasets[id] = weakest(known, row.datasets[id])
        made: dict[str, dict[Source, Trail]] = {name: {} for name in schema.names}
        for place, column, target, is_direct, expression, _ in links.links:
            if not _STAND_IN.search(column):
                is_plain = expression.rpartition(".")[2].strip('"`[]').lower() in (
                    column.lower(),
                    "*",
                )
                note = "" if is_plain else self._shown(expression)
                sources = row.shapers if target is None else made.setdefault(target, {})
                sources[Source(ids[place], column, is_direct)] = ((visit.box, note),)
                visit.reader.drawing.add_column(ids[place], column)
        for name, sources in made.items():
            row.put(Field(self._shown(name), sources))
        for problem in links.problems:
            visit.tell(
                "unresolved", f"has SQL with a doubt. {self._shown(problem)}", of_columns=True
            )

    def _shown(self, text: str) -> str:
        def hole(found: re.Match[str]) -> str:
            return self._holes[int(found[1])] if int(found[1]) < len(self._holes) else found[0]

        return _STAND_IN.sub(hole, text)

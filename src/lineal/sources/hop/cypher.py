"""Follow Cypher, clause by clause: the labels and relationship types that it reads and writes."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate

from lineal.model.assets import Asset
from lineal.sources.hop.connections import Connection
from lineal.sources.hop.datasets import file_at, in_graph
from lineal.sources.hop.rows import Field, Row, sources_of, union
from lineal.sources.hop.variables import PLACEHOLDER
from lineal.sources.hop.visit import Visit

_QUOTED = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`""", re.S
)
_NAME = r"(?:`[^`]*`|(?:\$\{[^}]*\}|\w)+)"
# What a script left unknown may stand for a label.
_LABEL = rf"(?:{_NAME}|\{{[\w…]+\}})"
_CLAUSE = re.compile(
    r"`[^`]*`|\b(?:STARTS|ENDS)\s+WITH\b|(?<![\w.:$])(OPTIONAL\s+MATCH|ON\s+(?:CREATE|MATCH)|MATCH|"
    r"CREATE|MERGE|SET|REMOVE|(?:DETACH\s+)?DELETE|WHERE|WITH|RETURN|UNWIND|ORDER\s+BY|SKIP|LIMIT|"
    r"CALL|YIELD|FOREACH|UNION|LOAD\s+CSV(?:\s+WITH\s+HEADERS)?)\b(?!\s*[:.])",
    re.I,
)
_OF_THE_SCHEMA = re.compile(
    r"\s*(?:DROP|SHOW|:|CREATE\s+(?:OR\s+REPLACE\s+)?(?:\w+\s+)?(?:INDEX|CONSTRAINT|DATABASE)\b)",
    re.I,
)
_PART = re.compile(
    rf"(?:(?<![\w`])\(|(?<=-)\s*(\[))\s*({_NAME})?\s*((?:[:|&]+\s*{_LABEL}\s*)*)(?:\*[\d.\s]*)?"
    r"(?=[{$)\]]|WHERE\b)",
    re.I,
)
_USE = re.compile(rf"(?<![\w.`])(\$?)({_NAME})(?:\.({_NAME})|\[\s*'(\d+)'\s*\])?(?!\s*[(\w])")
_ALIAS = re.compile(rf"(.*\S)\s+AS\s+({_NAME})\s*$", re.I | re.S)
_ASSIGNMENT = re.compile(
    rf"\s*({_NAME})(?:\.({_NAME})|((?:\s*:\s*{_LABEL})+))?\s*(?:\+?=(.*))?", re.S
)
_HIDING = re.compile(r"\s*(?:apoc|gds)\.", re.I)
# What is inside each bracket is read once for every bracket around it.
DEEPEST = 50


@dataclass(slots=True)
class _Entity:
    """A node or a relationship, with its labels or types."""

    kind: str
    datasets: list[Asset]
    is_read: bool = False
    is_written: bool = False
    properties: dict[str, Field] = field(default_factory=dict)
    ends: list["_Entity"] = field(default_factory=list)


def run_cypher(
    visit: Visit, connection: Connection, text: str, parameters: Mapping[str, Field]
) -> Row:
    """Adds what it writes. Gives the rows that it returns, under the names that Neo4j gives."""
    if not text or PLACEHOLDER.fullmatch(text):
        visit.is_named(text, "Cypher")
        return Row()
    strings: list[str] = []

    def hidden(found: re.Match[str]) -> str:
        if found[0][0] in "`/":
            return found[0] if found[0][0] == "`" else " "
        strings.append(found[0][1:-1])
        return f"'{len(strings) - 1}'"

    incoming, returned = visit.row, Row()
    for statement in re.sub(r"\s{8,}", " ", _QUOTED.sub(hidden, text)).split(";"):
        if statement.strip() and not _OF_THE_SCHEMA.match(statement):
            visit.row = union([incoming])
            returned = _Statement(visit, connection, parameters, strings).run(statement)
    visit.row = incoming
    return returned


class _Statement:
    def __init__(
        self,
        visit: Visit,
        connection: Connection,
        parameters: Mapping[str, Field],
        strings: list[str],
    ) -> None:
        self._visit, self._connection = visit, connection
        self._parameters, self._strings = parameters, strings
        # A variable is an entity, a value, the id of a CSV file, or None for a map of parameters.
        self._bound: dict[str, _Entity | Field | str | None] = {}
        self._entities: list[_Entity] = []
        self._returned: list[Row] = []

    def run(self, statement: str) -> Row:
        visit, marks = self._visit, [one for one in _CLAUSE.finditer(statement) if one[1]]
        depths = accumulate(
            1 if sign in "([{" else -1 for sign in re.findall(r"[][(){}]", statement)
        )
        marks = marks if max(depths, default=0) <= DEEPEST else []
        if not marks:
            visit.tell("unparsed", "has Cypher that was not read.")
        for mark, following in zip(marks, [*marks[1:], None], strict=False):
            body = statement[mark.end() : following.start() if following else None]
            self._clause(mark[1].split()[-1].upper(), mark[1].upper(), body)
        for entity in self._entities:
            self._write(entity)
        return replace(visit.row, fields=union(self._returned).fields, open={})

    def _clause(self, verb: str, whole: str, body: str) -> None:
        visit = self._visit
        if whole.startswith("LOAD"):
            if found := re.search(rf"FROM\s+'(\d+)'\s+AS\s+({_NAME})", body, re.I):
                self._bound[found[2]] = visit.read(file_at(self._strings[int(found[1])]))
        elif verb in ("MATCH", "CREATE", "MERGE"):
            self._pattern(body, is_written=verb != "MATCH")
        elif verb in ("WHERE", "BY"):
            self._pattern(body, is_written=False, only_labelled=True)
            visit.shape([self._value(body)], "where" if verb == "WHERE" else "order by")
        elif verb in ("WITH", "RETURN", "UNWIND"):
            self._project(body, is_returned=verb == "RETURN")
        elif verb in ("SET", "REMOVE", "DELETE"):
            for item in _items(body):
                self._change(item)
        elif verb == "FOREACH" and (loop := re.match(rf"\s*\(\s*({_NAME})\s+IN\b(.*)", body, re.I)):
            self._bound[loop[1]] = self._meant(loop[2].strip("| \n"))
        elif verb == "CALL" and _HIDING.match(body):
            visit.row.doubt()
            name = body.partition("(")[0].strip()
            visit.tell("unresolved", f"calls {name}, whose reads and writes are not followed.")

    def _pattern(self, body: str, *, is_written: bool, only_labelled: bool = False) -> None:
        node, link = None, None
        for found in _PART.finditer(body):
            kind, name = "relationship" if found[1] else "label", _bare(found[2] or "")
            labels = self._datasets(kind, found[3])
            if only_labelled and not labels:
                continue
            entity = self._bound.get(name)
            if not isinstance(entity, _Entity):
                entity = _Entity(kind, [], not is_written, is_written)
                self._entities.append(entity)
                self._bound |= {name: entity} if name else {}
            entity.datasets += (one for one in labels if one not in entity.datasets)
            for dataset in labels if entity.is_read else ():
                self._visit.read(dataset, self._connection)
            for key, value in self._map(body[found.end() :]).items():
                if is_written:
                    entity.properties[key] = value
                else:
                    self._visit.shape([value, self._property(entity, key)], "match")
            if kind == "relationship":
                link = entity
                link.ends += [node] if node else []
            else:
                if link:
                    link.ends.append(entity)
                node, link = entity, None

    def _project(self, body: str, *, is_returned: bool) -> None:
        row, bound = Row(), dict(self._bound)
        for item in _items(re.sub(r"^\s*DISTINCT\b", "", body, flags=re.I)):
            alias = _ALIAS.match(item)
            expression, name = (alias[1], _bare(alias[2])) if alias else (item, item)
            bound[name] = self._meant(expression)
            if is_returned:
                note = "" if not alias else f"{self._shown(expression)} as {name}"
                self._visit.make(name, [self._value(expression)], note)
                row.put(self._visit.row.fields[name.lower()])
        self._bound = bound
        self._returned += [row] * is_returned

    def _change(self, item: str) -> None:
        found = _ASSIGNMENT.match(item)
        entity = self._bound.get(_bare(found[1])) if found else None
        if found is None or not isinstance(entity, _Entity):
            self._entities.append(_Entity("label", [], is_written=True))
        elif found[3]:
            self._visit.row.doubt()
            self._entities.append(_Entity("label", self._datasets("label", found[3]), False, True))
        else:
            entity.is_written, value = True, (found[4] or "").strip()
            if found[2]:
                entity.properties[_bare(found[2])] = self._value(value)
            elif value.startswith("{"):
                entity.properties |= self._map(value)
            elif value and self._meant(value) is None:
                entity.properties |= self._parameters
            elif value:
                self._visit.row.doubt()

    def _write(self, entity: _Entity) -> None:
        if not entity.is_written:
            return
        visit, before = self._visit, self._visit.row
        if not entity.datasets:
            message = "changes nodes or relationships without saying of which label or type."
            visit.tell("unresolved", message)
        visit.row = union([before])
        for dataset in (one for end in entity.ends if end.is_written for one in end.datasets):
            visit.row.datasets.setdefault(visit.mention(dataset, self._connection), "columns")
        for dataset in entity.datasets:
            visit.write(dataset, entity.properties.items(), self._connection)
        visit.row = before

    def _meant(self, expression: str) -> _Entity | Field | str | None:
        """An entity stays one in a list, and when it is taken out again."""
        inner = re.sub(r"(?i)\b(?:collect|head|tail|last|distinct)\b|[()\s]", "", expression)
        if inner in self._bound:
            return self._bound[inner]
        is_rows = re.fullmatch(r"\$\w+", inner) and inner[1:] not in self._parameters
        return None if is_rows else self._value(expression)

    def _value(self, expression: str) -> Field:
        used = []
        for found in _USE.finditer(re.sub(r"(?<=[\w`])\s+(?=\w)", ",", expression)):
            name = _bare(found[2])
            key = self._strings[int(found[4])] if found[4] else _bare(found[3] or "")
            # Before Neo4j 4, a parameter was written `{name}`.
            meant = self._bound.get(name, self._parameters.get(name, Field("")))
            if found[1] or meant is None:
                given = self._parameters.get(name if found[1] else key)
                used += [given] if given else []
            elif isinstance(meant, Field):
                used.append(meant)
            elif isinstance(meant, str):
                used += [self._visit.column(meant, key)] if key else []
            elif key:
                used.append(self._property(meant, key))
            elif expression.strip() == found[0] and meant.is_read:
                self._visit.row.doubt(self._read(meant))
        return Field("", sources_of(used))

    def _property(self, entity: _Entity, key: str) -> Field:
        if not entity.is_read:
            return entity.properties.get(key, Field(key))
        return Field(key, sources_of(self._visit.column(id, key) for id in self._read(entity)))

    def _read(self, entity: _Entity) -> list[str]:
        return [self._visit.read(dataset, self._connection) for dataset in entity.datasets]

    def _map(self, text: str) -> dict[str, Field]:
        """The map that `text` starts with."""
        pairs = (item.partition(":") for item in _items(text[1:])) if text[:1] == "{" else ()
        return {_bare(key.strip()): self._value(value) for key, _, value in pairs}

    def _datasets(self, kind: str, labels: str) -> list[Asset]:
        names = map(_bare, re.findall(_LABEL, labels))
        return [in_graph(self._connection, kind, name) for name in names]

    def _shown(self, expression: str) -> str:
        """Without its strings, which may be secrets."""
        return " ".join(re.sub(r"'\d+'", "'…'", expression).split())[:80]


def _items(text: str) -> Iterator[str]:
    """What lies between its commas, up to a bracket that it did not open."""
    depth = start = 0
    for place, character in enumerate(f"{text},"):
        depth += (character in "([{") - (character in ")]}")
        if depth < 0 or (character == "," and not depth):
            yield from filter(None, [text[start:place].strip()])
            start = place + 1
        if depth < 0:
            return


def _bare(name: str) -> str:
    return name.strip("`")

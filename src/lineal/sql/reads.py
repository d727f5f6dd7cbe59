"""Find the tables and files that a syntax tree reads."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import Any

from sqlglot import exp

from lineal.model.names import Name, split_name
from lineal.model.secrets import scrub
from lineal.sql.habits import Habits

_DATA_FILE = re.compile(r"\.(csv|tsv|parquet|json|jsonl|ndjson|xlsx|avro)(\.gz|\.zst)?$|/", re.I)
_FORMATS = frozenset({"parquet", "csv", "json", "delta", "orc", "avro", "text", "binaryfile"})
_READER = re.compile(r"read_\w+|(parquet|iceberg|delta)_scan|st_read|cloud_files")
_BY_NAME = frozenset({"query_table", "identifier", "dynamic_identifier"})
_BY_QUERY = frozenset({"query", "openquery", "openrowset", "external_query"})
_CATALOGS = frozenset({"information_schema", "pg_catalog"})
_CLOCKS = frozenset({"now", "today", "getdate", "sysdate", "getvariable", "getenv"})
_VARIES = (exp.CurrentDate, exp.CurrentTimestamp, exp.Placeholder, exp.Parameter)
# What a node's arguments can be that has nothing below it.
LEAVES = frozenset({type(None), bool, str, exp.Literal, exp.Identifier, exp.Var, exp.Null})
_HOLDERS = (exp.Reference, exp.Schema)
_OF_NOTE = frozenset({exp.With, exp.Table, exp.Anonymous, exp.DataType, *_VARIES})


@dataclass(slots=True)
class Reads:
    tables: list[Name] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    # The tables of its foreign keys, from which no rows come.
    references: list[Name] = field(default_factory=list)
    # Calls that read something whose name is worked out when they run.
    unknown: list[str] = field(default_factory=list)
    # Macros, types, sequences and databases that it may need, in lower case.
    objects: set[str] = field(default_factory=set)
    # Its result depends on when, or with which parameters, it runs.
    varies: bool = False


def table_name(node: exp.Expr | None) -> Name:
    """The name of a table, with or without a column list; empty if `node` is not one."""
    if type(node) is exp.Schema:
        node = node.this
    if not isinstance(node, exp.Table):
        return ()
    get = node.args.get
    this = get("this")
    if (
        type(this) is exp.Identifier
        and get("db") is None
        and "temporary" not in this.args
        and "global_" not in this.args
    ):
        return (this.name,)
    if isinstance(this, exp.Parameter) and isinstance(this.this, exp.Var):
        return (f"@{this.name}",)
    if isinstance(this, exp.DynamicIdentifier) and this.this.is_string:
        return split_name(this.name)
    parts = node.parts
    if not parts or not all(isinstance(part, exp.Identifier) for part in parts):
        return ()
    *qualifiers, last = (part.name for part in parts)
    if node.args.get("db") == "" and qualifiers:
        qualifiers.append("dbo")  # T-SQL's `database..table`
    marks = "##" if parts[-1].args.get("global_") else "#" * bool(parts[-1].args.get("temporary"))
    return (*qualifiers, marks + last)


def function_name(call: exp.Expr) -> str:
    if isinstance(call, exp.Anonymous):
        return call.name.lower()
    return call.sql_name().lower() if isinstance(call, exp.Func) else call.key


def reads_of(tree: exp.Expr, habits: Habits, skip: Collection[exp.Expr] = ()) -> Reads:
    """What `tree` reads. The tables in `skip`, a statement's targets, do not count."""
    found, skipped, ctes = Reads(), {id(node) for node in skip}, _Ctes(habits)
    nodes = _of_note(tree)
    for clause in (node for node in nodes if type(node) is exp.With):
        ctes.add(clause)
    for node in nodes:
        if not isinstance(node, exp.Table):
            _add_objects(found, node)
        elif id(node) in skipped or type(node.parent) is exp.Drop:  # A constraint's name.
            continue
        elif type(node.parent) in _HOLDERS and node.find_ancestor(exp.Reference):
            found.references.append(table_name(node))
        elif not ctes.hide(node):
            _add_table(found, node)
    return found


def _of_note(tree: exp.Expr) -> list[exp.Expr]:
    """Twice as fast as sqlglot's own walk, by not going into columns and literals."""
    found: list[exp.Expr] = []
    todo: list[Any] = [tree]
    for node in todo:
        kind = type(node)
        if kind in LEAVES or kind is exp.Column:
            continue
        if kind is list:
            todo += node
        elif isinstance(node, exp.Expr):
            todo += node.args.values()
            if kind in _OF_NOTE:
                found.append(node)
    return found


def reads_of_table(table: exp.Table) -> tuple[list[Name], list[str]]:
    """The tables, or else the files, that one item of a FROM clause names."""
    name, this = table_name(table), table.this
    if name:
        if len(name) == 1:
            is_file = this.args.get("quoted") and _DATA_FILE.search(name[0])
        else:
            is_file = "/" in name[1] and name[0].lower() in _FORMATS
        return ([], [scrub(name[-1])]) if is_file else ([name], [])
    if isinstance(this, (exp.Var, exp.Literal)):  # A stage.
        return [], [scrub(this.name)]
    function = function_name(this) if isinstance(this, exp.Func) else ""
    if not (_READER.fullmatch(function) or function in _BY_NAME):
        return [], []
    first: exp.Expr = next(this.iter_expressions(), exp.null())
    values = first.expressions if isinstance(first, exp.Array) else [first]
    if not all(value.is_string for value in values):
        return [], []
    if function in _BY_NAME:
        return [split_name(value.name) for value in values], []
    return [], [scrub(value.name) for value in values]


def recurses(cte: exp.Expr, habits: Habits) -> bool:
    """T-SQL and Oracle recurse without saying so. But `with t as (select * from t)` never does."""
    first = body = cte.this.unnest()
    while isinstance(first, exp.SetOperation):
        first = first.this
    if first is body:
        return False
    name = cte.alias.lower()

    def names_it(branch: exp.Expr) -> bool:
        return any(
            t.name.lower() == name and t.db in ("", "recurring") for t in branch.find_all(exp.Table)
        )

    declared = cte.parent is not None and cte.parent.args.get("recursive")
    implied = habits.dialect in ("tsql", "fabric", "oracle", "snowflake", "sqlite")
    return bool(declared or implied) and names_it(body) and not names_it(first)


class _Ctes:
    """Tells a CTE's name from a table's, by going up the tree from it."""

    def __init__(self, habits: Habits) -> None:
        self._habits = habits
        # For each name, the queries that have such a CTE, and its place among their others.
        self._places: dict[str, dict[int, int]] = {}

    def add(self, clause: exp.Expr) -> None:
        for place, cte in enumerate(clause.expressions):
            key = self._habits.key(cte.args["alias"].this)
            self._places.setdefault(key, {})[id(clause.parent)] = place

    def hide(self, table: exp.Table) -> bool:
        name = table.args.get("this")
        if (
            not self._places
            or table.db not in ("", "recurring")
            or type(name) is not exp.Identifier
        ):
            return False
        places = None if name.args.get("temporary") else self._places.get(self._habits.key(name))
        node: exp.Expr = table
        inside: exp.Expr = table
        while places and (parent := node.parent) is not None:
            if (place := places.get(id(parent))) is not None:
                own = inside.index if type(node) is exp.With else None
                if own is None or place < own:
                    return True
                if recurses(inside, self._habits) if place == own else node.args.get("recursive"):
                    return True
            node, inside = parent, node
        return False


def _is_catalog(name: Name) -> bool:
    """Whether it is one of the database's own tables, which hold none of the user's data."""
    if len(name) == 1:
        return name[0].lower() == "dual"
    # BigQuery's parser keeps `INFORMATION_SCHEMA.TABLES` as one part.
    qualifiers = ".".join(name).lower().split(".")[:-1]
    return qualifiers[-1] == "sys" or not _CATALOGS.isdisjoint(qualifiers)


def _add_table(found: Reads, table: exp.Table) -> None:
    names, files = reads_of_table(table)
    found.tables += filterfalse(_is_catalog, names)
    found.files += files
    if names or files or (this := table.this) is None:
        return
    if not isinstance(this, exp.Func):
        found.unknown.append(scrub(this.sql()))
    elif _READER.fullmatch(function := function_name(this)) or function in _BY_NAME | _BY_QUERY:
        found.unknown.append(f"{function.removeprefix('dynamic_')}(...)")


def _add_objects(found: Reads, node: exp.Expr) -> None:
    if isinstance(node, exp.Anonymous):
        function = node.name.lower()
        found.objects.add(function)
        found.varies |= function in _CLOCKS
        if function in ("nextval", "currval") and node.expressions:
            found.objects.add(split_name(node.expressions[0].name)[-1].lower())
    elif isinstance(node, _VARIES):
        found.varies = True
    elif isinstance(node, exp.DataType) and (kind := node.args.get("kind")):
        found.objects.add((kind.name if isinstance(kind, exp.Expr) else str(kind)).lower())

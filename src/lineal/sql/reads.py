"""Find the tables and files that a syntax tree reads."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from sqlglot import exp

from lineal.model.names import Name, split_name

_DATA_FILE = re.compile(r"\.(csv|tsv|parquet|json|jsonl|ndjson|xlsx|avro)(\.gz|\.zst)?$|/", re.I)
_READER = re.compile(r"read_\w+|(parquet|iceberg|delta)_scan|st_read")
_BY_NAME = frozenset({"query_table", "query", "identifier", "openquery", "openrowset"})
_CATALOGS = frozenset({"information_schema", "pg_catalog"})
_CLOCKS = frozenset({"now", "today", "getdate", "sysdate", "getvariable", "getenv"})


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
    if isinstance(node, exp.Schema):
        node = node.this
    if not isinstance(node, exp.Table):
        return ()
    parts = node.parts
    if not parts or not all(isinstance(part, exp.Identifier) for part in parts):
        return ()
    *qualifiers, last = (part.name for part in parts)
    return (*qualifiers, f"#{last}" if parts[-1].args.get("temporary") else last)


def reads_of(tree: exp.Expr, skip: Collection[exp.Expr] = ()) -> Reads:
    """What `tree` reads. The tables in `skip`, a statement's targets, do not count."""
    found = Reads()
    skipped = {id(node) for node in skip}
    todo: list[tuple[exp.Expr, frozenset[str]]] = [(tree, frozenset())]
    while todo:
        node, ctes = todo.pop()
        if isinstance(node, exp.Table):
            if id(node) not in skipped:
                _add_table(found, node, ctes)
        elif isinstance(node, exp.Reference):
            found.references.append(table_name(node.this))
            continue
        elif isinstance(node, (exp.Identifier, exp.Literal, exp.Column)):
            continue
        else:
            _add_objects(found, node)
        todo += reversed(list(_children(node, ctes)))
    return found


def _children(node: exp.Expr, ctes: frozenset[str]) -> Iterator[tuple[exp.Expr, frozenset[str]]]:
    """Each child, with the CTEs that it can see."""
    clause = node.args.get("with_")
    if isinstance(clause, exp.With):
        if clause.args.get("recursive"):
            ctes |= {cte.alias.lower() for cte in clause.expressions}
        for cte in clause.expressions:
            # T-SQL and Oracle recurse without saying so. Elsewhere `with t as (select * from t)`
            # reads the table t.
            name = cte.alias.lower()
            yield cte.this, ctes | {name} if _recurses(cte, name) else ctes
            ctes |= {name}
    for child in node.iter_expressions():
        if child is not clause:
            yield child, ctes


def _recurses(cte: exp.Expr, name: str) -> bool:
    def names_it(branch: exp.Expr) -> bool:
        return any(table_name(table) == (name,) for table in branch.find_all(exp.Table))

    body = cte.this
    return isinstance(body, exp.Union) and not names_it(body.this) and names_it(body.expression)


def _add_table(found: Reads, table: exp.Table, ctes: frozenset[str]) -> None:
    name, call = table_name(table), table.this
    if len(name) == 1 and call.args.get("quoted") and _DATA_FILE.search(name[0]):
        found.files.append(name[0])
    elif name:
        in_catalog = any(part.lower() in _CATALOGS for part in name[:-1])
        if not in_catalog and not (len(name) == 1 and name[0].lower() in (*ctes, "dual")):
            found.tables.append(name)
    elif isinstance(call, exp.Func):
        _add_call(found, call)
    elif call is not None:
        found.unknown.append(call.sql())


def _add_call(found: Reads, call: exp.Func) -> None:
    function = (call.name if isinstance(call, exp.Anonymous) else call.sql_name()).lower()
    if not (_READER.fullmatch(function) or function in _BY_NAME):
        return
    first: exp.Expr = next(call.iter_expressions(), exp.null())
    values = first.expressions if isinstance(first, exp.Array) else [first]
    if not all(value.is_string for value in values):
        found.unknown.append(f"{function}(...)")
    elif function in ("query_table", "identifier"):
        found.tables += (split_name(value.name) for value in values)
    elif function in _BY_NAME:
        found.unknown.append(f"{function}(...)")
    else:
        found.files += (value.name for value in values)


def _add_objects(found: Reads, node: exp.Expr) -> None:
    if isinstance(node, exp.Anonymous):
        function = node.name.lower()
        found.objects.add(function)
        found.varies |= function in _CLOCKS
        if function in ("nextval", "currval") and node.expressions:
            found.objects.add(split_name(node.expressions[0].name)[-1].lower())
    elif isinstance(node, exp.DataType) and (kind := node.args.get("kind")):
        found.objects.add((kind.name if isinstance(kind, exp.Expr) else str(kind)).lower())
    elif isinstance(node, (exp.CurrentDate, exp.CurrentTimestamp, exp.Placeholder, exp.Parameter)):
        found.varies = True

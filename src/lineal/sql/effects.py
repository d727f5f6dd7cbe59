"""Say what one statement does: to which table, in what way, reading what."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal

from sqlglot import exp

from lineal.model.assets import Column
from lineal.model.names import Name, split_name
from lineal.sql.reads import Reads, reads_of, table_name
from lineal.sql.statements import Parsed

Verb = Literal[
    "create",
    "add",  # INSERT, MERGE, COPY FROM
    "overwrite",  # INSERT OVERWRITE
    "clear",  # TRUNCATE, or DELETE of every row
    "change",  # UPDATE, DELETE WHERE
    "alter",
    "annotate",  # an index or a comment: the rows stay as they are
    "drop",
    "rename",
    "export",  # COPY TO
    "query",
    "define",  # a macro, a type, a sequence or an attached database
    "undefine",
    "session",  # SET, LOAD: it holds for the rest of the script
    "use",
    "begin",
    "commit",
    "rollback",
    "unread",
    "suspect",  # somewhere inside a statement that was not read, it looks written to
]

_PART = r'(?:"(?:[^"]|"")+"|`[^`]+`|[\w$#]+)'
_NAME = rf"({_PART}(?:\.{_PART})*)"
_CREATE = r"create\s+(?:or\s+replace\s+)?(?:(?:temp|temporary|persistent|materialized)\s+)?"
_IF = r"(?:if\s+(?:not\s+)?exists\s+)?"
_SESSION = re.compile(rf"(set|reset|install|load|pragma|{_CREATE}secret)\b", re.I)
_SEARCH_PATH = re.compile(
    r"""set\s+(?:session\s+|local\s+)?(?:search_path|schema)\s*(?:=|to\b)?\s*'?([\w".]+)""", re.I
)
_OBJECT = r"(?:macro(?:\s+table)?|function|type|(sequence))"
_DEFINE = re.compile(rf"{_CREATE}{_OBJECT}\s+{_IF}{_NAME}", re.I)
_UNDEFINE = re.compile(rf"drop\s+{_OBJECT}\s+{_IF}{_NAME}", re.I)
_ATTACH = re.compile(rf"attach\b[^']*'((?:[^']|'')*)'(?:\s+as\s+({_PART}))?", re.I)
_TRANSACTION = re.compile(r"(?:(begin|start)|(rollback|abort)|commit|end)(\s+\w+)?$", re.I)
_RENAMES_COLUMN = re.compile(rf"\brename\s+{_PART}\s+to\b", re.I)
_NO_LINEAGE = re.compile(
    r"(end|detach|(force\s+)?checkpoint|vacuum|analy[sz]e|grant|revoke|show"
    r"|describe|explain|summarize|print|refresh|(create|drop)\s+(or\s+replace\s+)?"
    r"(schema|database|extension|role|user)|drop\s+index)\b",
    re.I,
)
_WRITES = re.compile(
    rf"(?:{_CREATE}(?:table|view)|insert\s+(?:or\s+\w+\s+)?into|merge\s+into|update"
    rf"|delete\s+from|alter\s+table|copy)\s+{_IF}{_NAME}",
    re.I,
)
_BARE_PIVOT = re.compile(r"\bas\s+((?:un)?pivot\b.*)", re.I | re.S)


@dataclass(slots=True)
class Effect:
    verb: Verb
    target: Name = ()
    reads: Reads = field(default_factory=Reads)
    is_view: bool = False
    temporary: bool = False
    # Of a CREATE: OR REPLACE, IF NOT EXISTS, and whether a query fills it.
    replaces: bool = False
    if_absent: bool = False
    fills: bool = False
    columns: tuple[Column, ...] = ()
    new_name: Name = ()
    # Of a definition: it attaches a database; it is a sequence.
    attaches: bool = False
    counts: bool = False
    # The file that an export writes.
    path: str = ""


def parseable_form(statement: Parsed) -> str | None:
    """The same statement in a spelling that sqlglot reads, where one is known."""
    if statement.tree is not None:
        return None
    text, count = _BARE_PIVOT.subn(r"AS SELECT * FROM (\1\n)", statement.text, count=1)
    return text if count else None


def effects_of(statement: Parsed, dialect: str) -> list[Effect]:
    text, tree = statement.text, statement.tree
    if found := _SEARCH_PATH.match(text):
        return [Effect("use", split_name(found[1]))]
    if _SESSION.match(text):
        return [Effect("session", reads=reads_of(tree) if isinstance(tree, exp.Set) else Reads())]
    if found := _ATTACH.match(text):
        alias = split_name(found[2] or PurePosixPath(found[1]).name or "?")[:1]
        return [Effect("define", alias, attaches=True)]
    if found := _DEFINE.match(text):
        body = tree.args.get("expression") if tree else None
        reads = reads_of(body) if isinstance(body, exp.Expr) else Reads()
        replaces = re.match(r"create\s+or\s", text, re.I) is not None
        name = split_name(found[2])[-1:]
        return [Effect("define", name, reads, replaces=replaces, counts=bool(found[1]))]
    if found := _UNDEFINE.match(text):
        return [Effect("undefine", split_name(found[2])[-1:])]
    if found := _TRANSACTION.match(text):
        return [Effect("begin" if found[1] else "rollback" if found[2] else "commit")]
    if _NO_LINEAGE.match(text):
        return []
    if isinstance(tree, exp.Alter) and _RENAMES_COLUMN.search(text):
        # Without the word COLUMN, sqlglot takes this for a new name of the table.
        return [Effect("alter", table_name(tree.this))]
    effects = _effects(tree, dialect) if tree is not None else []
    if effects and all(e.target or e.verb in ("query", "export", "session") for e in effects):
        return effects
    if isinstance(tree, exp.Comment):
        return []
    written = _WRITES.match(text)
    inner = (Effect("suspect", split_name(found[1])) for found in _WRITES.finditer(text, 1))
    return [Effect("unread", split_name(written[1]) if written else ()), *inner]


def _effects(tree: exp.Expr, dialect: str) -> list[Effect]:
    this = tree.args.get("this")
    match tree:
        case exp.Create():
            return _create(tree, dialect)
        case exp.Insert():
            return [_write("overwrite" if tree.args.get("overwrite") else "add", tree, this)]
        case exp.MultitableInserts():
            reads = reads_of(tree.args["source"])
            inserts = tree.find_all(exp.Insert)
            return [Effect("add", table_name(insert.this), reads) for insert in inserts]
        case exp.Merge():
            return [_write("add", tree, this)]
        case exp.Update():
            return [_write("change", tree, _unaliased(tree, this))]
        case exp.Delete():
            where = tree.args.get("where")
            everything = not tree.args.get("using") and (
                not where or where.this.sql() in ("TRUE", "1 = 1")
            )
            return [_write("clear" if everything else "change", tree, this)]
        case exp.TruncateTable():
            return [Effect("clear", table_name(table)) for table in tree.expressions]
        case exp.Drop():
            return [Effect("drop", table_name(table)) for table in tree.args.get("tables") or ()]
        case exp.Alter():
            rename = tree.find(exp.AlterRename)
            if rename is not None:
                return [Effect("rename", table_name(this), new_name=table_name(rename.this))]
            return [_write("alter", tree, this)]
        case exp.Comment() if isinstance(this, exp.Column):
            return [Effect("annotate", tuple(part.name for part in this.parts[:-1]))]
        case exp.Comment():
            return [Effect("annotate", table_name(this))]
        case exp.Copy():
            return _copy(tree)
        case exp.Use():
            kind = tree.text("kind").upper()
            names_schema = kind == "SCHEMA" or (not kind and dialect not in ("snowflake", "tsql"))
            return [Effect("use", table_name(this)) if names_schema else Effect("session")]
        case exp.Select() if into := tree.args.get("into"):
            effect = _write("create", tree, into.this)
            effect.fills, effect.temporary = True, bool(into.args.get("temporary"))
            return [effect]
        case exp.Query() | exp.Pivot() | exp.Values():
            return _nested_writes(tree) or [Effect("query", reads=reads_of(tree))]
    return []


def _write(verb: Verb, tree: exp.Expr, target: exp.Expr | None) -> Effect:
    table = target.this if isinstance(target, exp.Schema) else target
    own = [node for node in (table, tree.args.get("this")) if node is not None]
    return Effect(verb, table_name(table), reads_of(tree, skip=own))


def _nested_writes(query: exp.Expr) -> list[Effect]:
    """PostgreSQL lets a CTE insert."""
    return [_write("add", query, insert.this) for insert in query.find_all(exp.Insert)]


def _unaliased(update: exp.Expr, target: exp.Expr | None) -> exp.Expr | None:
    """T-SQL's `UPDATE x ... FROM t AS x` names its target by an alias."""
    clause, name = update.args.get("from_"), table_name(target)
    for table in clause.find_all(exp.Table) if clause else ():
        if len(name) == 1 and table.alias.lower() == name[0].lower():
            aliased: exp.Expr = table
            return aliased
    return target


def _create(tree: exp.Create, dialect: str) -> list[Effect]:
    if isinstance(tree.this, exp.Index):
        return [Effect("annotate", table_name(tree.this.args.get("table")))]
    if tree.kind not in ("TABLE", "VIEW"):
        return []
    effect = _write("create", tree, tree.this)
    properties = tree.args.get("properties") or exp.Properties()
    no_data = any(p.args.get("no") for p in properties.find_all(exp.WithDataProperty))
    effect.is_view = tree.kind == "VIEW"
    effect.temporary = properties.find(exp.TemporaryProperty) is not None
    effect.replaces = bool(tree.args.get("replace"))
    effect.if_absent = bool(tree.args.get("exists"))
    effect.fills = bool(tree.expression or tree.args.get("clone")) and not no_data
    effect.columns = tuple(
        Column(column.name, column.kind.sql(dialect) if column.kind else None)
        for column in tree.this.expressions
        if isinstance(column, exp.ColumnDef)
    )
    return [effect]


def _copy(tree: exp.Copy) -> list[Effect]:
    files = tree.args.get("files") or []
    paths = [file.name for file in files if file.is_string or isinstance(file, exp.Table)]
    if tree.args.get("kind"):
        reads = Reads(files=paths)
        for file in files:
            if isinstance(file, exp.Query):
                reads.tables += reads_of(file).tables
        return [Effect("add", table_name(tree.this), reads)]
    return [Effect("export", reads=reads_of(tree.this), path=path) for path in paths]

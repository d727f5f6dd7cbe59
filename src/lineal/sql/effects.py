"""What one statement does: to which table, in what way, reading what."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from lineal.model.assets import Column
from lineal.model.names import Name
from lineal.sql.outline.parts import Alteration, Function, Put
from lineal.sql.reads import Reads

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


@dataclass(slots=True)
class Effect:
    verb: Verb
    target: Name = ()
    reads: Reads = field(default_factory=Reads)
    puts: Sequence[Put] = ()
    alterations: Sequence[Alteration] = ()
    is_view: bool = False
    temporary: bool = False
    # Of a CREATE: OR REPLACE, IF NOT EXISTS, and whether a query fills it.
    replaces: bool = False
    if_absent: bool = False
    fills: bool = False
    columns: tuple[Column, ...] = ()
    generated: Sequence[str] = ()
    new_name: Name = ()
    # Of a definition: its body; it attaches a database; it is a sequence.
    function: Function | None = None
    attaches: bool = False
    counts: bool = False
    # Of USE: the schemas in which a bare name is looked for; or, if none, `target` is a database.
    schemas: Sequence[Name] = ()
    # It is in a procedure or a block; and in a branch or a loop of it.
    enclosed: bool = False
    conditional: bool = False
    # It makes a table that the script later makes anew.
    reused: bool = False
    # The tables that it reads itself: as written, and in full.
    names: dict[Name, Name] = field(default_factory=dict)
    # The file that an export writes.
    path: str = ""

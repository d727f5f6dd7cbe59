"""Read a mapping: a CSV file that gives old tables their new names."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lineal.files.delimited import records
from lineal.model.errors import InputError
from lineal.model.names import join_name, split_name
from lineal.model.words import some


def _each(meanings: dict[str, str]) -> dict[str, str]:
    return {word: meaning for meaning, words in meanings.items() for word in words.split()}


# The words that a column's name is made of. One with any other word is not ours.
_SIDES = _each(
    {
        "old": "old source src from hive hms legacy before current original existing",
        "new": "new target tgt dst dest destination to uc unity after",
    }
)
_PARTS = _each({"catalog": "catalog", "schema": "schema database db", "table": "table view"})
_FILLERS = frozenset("name full fqn qualified metastore object path is migration".split())
_STATUS = frozenset("status state moved migrated upgraded done complete completed".split())
_USUAL = "old new source target src_schema src_table catalog_name dst_schema dst_table status"

_DONE = frozenset(
    "moved migrated upgraded done complete completed finished success successful succeeded "
    "yes y true t 1 x ok ✓ ✔ ✅".split()
)
_NOT_DONE = frozenset(
    "pending planned todo open waiting blocked ready inprogress started notstarted running failed "
    "error skip skipped notmoved notmigrated notdone onhold wip no n false f 0".split()
)
_NOTHING = frozenset({"", "-", "?", "n/a", "#n/a", "na", "tbd", "todo", "null", "none"})
_FIRST_ROWS = 30
_FORMS = (
    "Give it a header such as `old,new`, or `src_schema,src_table,catalog_name,dst_schema,"
    "dst_table`; or two columns and no header."
)

# The place of each column, by its side and part. A whole name is a `table`.
_Columns = dict[tuple[str, str], int]
_STATUS_COLUMN = "", "status"


@dataclass(frozen=True, slots=True)
class Move:
    """Names are as the file has them. `new` is None where that is yet to be decided."""

    line: int
    old: str
    new: str | None
    is_done: bool


def read_mapping(file: Path, shown: str) -> tuple[list[Move], list[str]]:
    """Its rows, and warnings."""
    rows = [
        row
        for row in records(file, shown, _USUAL.split())
        if not row[1][0].startswith(("#", "```"))
    ]
    columns, body = _layout(rows, shown)
    moves, odd = [], dict[str, int]()
    for line, cells in body:
        given = {key: cells[at] if at < len(cells) else "" for key, at in columns.items()}
        old = _name(given, "old")
        if old is None:
            if new := _name(given, "new"):
                raise InputError(f"{shown}:{line} maps nothing to {new}.", "Name the old table.")
            continue
        if _columns(cells) == columns:  # Two files were joined.
            continue
        new, status = _name(given, "new", old), _word(given.get(_STATUS_COLUMN, "moved"))
        if new and new.lower().startswith("hive_metastore."):
            message = f"{shown}:{line} moves {old} into the Hive metastore, as {new}."
            raise InputError(message, "If the new name comes first, add the header `new,old`.")
        if status and status not in _DONE | _NOT_DONE:
            odd.setdefault(given[_STATUS_COLUMN], line)
        moves.append(Move(line, old, new, new is not None and status in _DONE))
    places = some([f"{status!r} (line {line})" for status, line in odd.items()])
    said = (
        f"{shown} has statuses that are taken to mean not moved: {places}. Write moved or pending."
    )
    return moves, [said] * bool(odd) + [f"{shown} lists no table."] * (not moves)


def _layout(
    rows: Sequence[tuple[int, list[str]]], shown: str
) -> tuple[_Columns, Sequence[tuple[int, list[str]]]]:
    for at, (_, cells) in enumerate(rows[:_FIRST_ROWS]):
        if columns := _columns(cells):
            return columns, rows[at + 1 :]
    # A title has words where a name would stand.
    first = next((at for at, (_, cells) in enumerate(rows) if _is_name(cells[0], cells[1:])), None)
    if first is None:
        raise InputError(f"{shown} has no column of old tables beside one of new.", _FORMS)
    body = rows[first:]
    width = max(at + 1 for _, cells in body for at, cell in enumerate(cells) if cell)
    # Beside whole names, other columns can only be remarks. Beside bare words, they may be parts.
    if width > 2 and not any(set(cells[0]) & set("./") for _, cells in body):
        line, cells = max(body, key=lambda row: sum(map(bool, row[1])))
        message = f"{shown}:{line} has {width} columns, and no header says what they are: "
        raise InputError(f"{message}{some(cells, 6)}.", _FORMS)
    columns = {("old", "table"): 0, ("new", "table"): 1}
    for at in range(2, width):
        if any(_word(cells[at]) in _DONE | _NOT_DONE for _, cells in body if cells[at:]):
            columns.setdefault(_STATUS_COLUMN, at)
    return columns, body


def _is_name(cell: str, rest: list[str]) -> bool:
    is_plain = re.fullmatch(r"(?:`[^`]*`|\"[^\"]*\"|[^\s`\"])+", cell) is not None
    return is_plain and bool(rest) and (any(rest) or "." in cell)


def _columns(header: list[str]) -> _Columns | None:
    """None unless these cells name an old table's column and a new one's."""
    columns: _Columns = {}
    sideless: list[tuple[str, int]] = []
    for at, cell in enumerate(header):
        words = set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).lower()))
        if "." in cell or not words:
            continue
        if words & _STATUS and words <= _STATUS | _FILLERS:
            columns.setdefault(_STATUS_COLUMN, at)
        elif words <= _SIDES.keys() | _PARTS.keys() | _FILLERS:
            sides = {_SIDES[word] for word in words & _SIDES.keys()}
            parts = {_PARTS[word] for word in words & _PARTS.keys()}
            if {"unity", "catalog"} <= words:  # The product, and not a part of a name.
                parts.discard("catalog")
            part = parts.pop() if len(parts) == 1 else "table"
            if len(sides) == 1:
                columns.setdefault((sides.pop(), part), at)
            elif not sides and (words & _PARTS.keys() or words == {"name"}):
                sideless.append((part, at))
    has_two = {part for part, _ in sideless if sum(part == other for other, _ in sideless) > 1}
    for part, at in sideless:
        # The Hive metastore has no catalogs to choose from.
        order = ("new", "old") if part == "catalog" and part not in has_two else ("old", "new")
        if side := next((side for side in order if (side, part) not in columns), None):
            columns[side, part] = at
    is_whole = ("old", "table") in columns and any(side == "new" for side, _ in columns)
    return columns if is_whole else None


def _name(given: dict[tuple[str, str], str], side: str, old: str = "") -> str | None:
    """A new name takes from the `old` one the parts for which the file has no column."""
    catalog, schema, table = (given.get((side, part)) for part in ("catalog", "schema", "table"))
    last = next(cell for cell in (table, schema, catalog) if cell is not None)
    if last.lower() in _NOTHING:
        return None
    if table and ("/" in table or not (catalog or schema)):
        return table
    kept = ("default", *parts_of(old))[-2:]
    name = parts_of(table) if table else kept[-1:]
    if len(name) == 1 and (schema or (old and catalog)):
        name = (*(parts_of(schema) if schema else kept[:1]), *name)
    return join_name((*parts_of(catalog), *name) if catalog and len(name) == 2 else name)


def parts_of(name: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in split_name(name))


def _word(status: str) -> str:
    return re.sub(r"(?<=\d)[.,]0+$|[\s_.-]", "", unicodedata.normalize("NFKC", status).lower())

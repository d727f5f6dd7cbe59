"""Make a recipe's statements ready to run in DuckDB."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from lineal.files.folders import natural
from lineal.files.text import read_text
from lineal.model.errors import QueryError
from lineal.model.names import Name
from lineal.model.recipes import Statement
from lineal.sql.text.masking import masked, seal
from lineal.sql.text.statements import parse_script
from lineal.warehouses.tables import literal, quoted


def true_text(statement: Statement, dialect: str, root: Path) -> str:
    """A stored statement has its credentials masked. They are read from its file only now."""
    if not statement.masked:
        return statement.sql
    script = read_text(root / (statement.origin.file or ""))
    wanted, statements = (statement.sql, statement.seal), parse_script(script, dialect)
    same = [one for one in statements if (masked(one.text), seal(one.text)) == wanted]
    if not same:
        raise QueryError(f"{statement.origin} is no longer the statement in the plan.")
    return min(same, key=lambda parsed: abs(parsed.line - (statement.origin.line or 0))).text


def set_search_path(statements: Iterable[Statement], root: Path) -> str:
    """A script's relative paths may start at any folder from the workspace to its own."""
    scripts = {root / (statement.origin.file or "") for statement in statements}
    folders = {root} | {script.parent for script in scripts}
    folders |= {up for script in scripts for up in script.parents if up.is_relative_to(root)}
    usable = sorted(os.path.normpath(folder) for folder in folders if "," not in str(folder))
    return f"set file_search_path = {literal(','.join(usable))}"


def create_schemas(tables: Iterable[Name], catalog: str) -> list[str]:
    return [
        f"create schema if not exists {quoted(*table[:-1])}"
        for table in tables
        if len(table) > 2 or (len(table) == 2 and table[0].lower() != catalog.lower())
    ]


def interleaved(parts: Sequence[Sequence[Sequence[Statement]]]) -> list[Statement]:
    """Each part's recipes, as their scripts order them. What two parts share runs once."""
    merged: list[Statement] = []
    for part in parts:
        own = dict.fromkeys(statement for recipe in part for statement in recipe)
        # USE holds only until the next script, so it is given again.
        done = {
            statement for statement in merged if statement.sql[:3].lower() not in ("use", "set")
        }
        new = [statement for statement in own if statement not in done]
        if len(part) > 1:
            new.sort(key=lambda s: (not s.shared, natural(s.origin.file or ""), s.origin.line or 0))
        merged += new
    return merged

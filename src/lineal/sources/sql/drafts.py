"""What only a diff needs of scripts: all the SQL behind an asset, and which tables they drop."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from lineal.files.text import read_text
from lineal.model.assets import Finding, Origin
from lineal.model.names import Name, join_name
from lineal.model.recipes import DROPPED, Recipe
from lineal.model.stamps import digest
from lineal.sql.definitions import Definitions
from lineal.sql.essence import words_of
from lineal.sql.recipes import statements_of
from lineal.sql.scripts import Script, Write, is_numbered
from lineal.sql.steps import Step


def recipe_of(
    id: str,
    writes: Sequence[Write],
    definitions: Definitions,
    dialects: Mapping[str, str],
    root: Path,
) -> Recipe:
    acting = (write for write in writes if write.effect.verb not in ("drop", "annotate"))
    origin, statements = writes[0].statement.origin, tuple(statements_of(acting, definitions))
    # Whether a statement in a procedure runs is up to the text around it.
    blocks = {one.statement.origin.file or "" for one in writes if one.effect.enclosed}
    around = digest(sorted(words_of(read_text(root / file)) for file in blocks))
    return Recipe(
        id, "sql", around, origin, statements=statements, dialect=dialects[origin.file or ""]
    )


def drops_in(scripts: Sequence[Script], id_of: Callable[[Name], str]) -> Iterator[Finding]:
    """Each DROP or rename that neither its script nor a later one undoes. They are in order."""
    standing: dict[str, list[tuple[Script, Step]]] = {}
    for script in scripts:
        ends = (step for step in script.steps if step.verb in ("create", "drop") and step.target)
        for id, step in {id_of(one.target): one for one in ends if not one.passes}.items():
            if step.verb == "drop":
                standing.setdefault(id, []).append((script, step))
            elif is_numbered(script.file):
                standing[id] = [one for one in standing.get(id, ()) if not is_numbered(one[0].file)]
    for id, drops in standing.items():
        for script, step in drops:
            message = f"{join_name(step.target)} is dropped or renamed."
            yield Finding(DROPPED, message, id, Origin(script.file, step.line))

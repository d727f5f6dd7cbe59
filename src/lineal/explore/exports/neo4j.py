"""Write the files that `neo4j-admin database import` reads, with the schema of `lineal query`."""

from itertools import chain

from lineal.explore.property_graph import asset_rows, column_rows
from lineal.explore.selection import Selection
from lineal.model.labels import TABLES, Table

# The importer cannot escape the separator of a list, and its own `;` may be in a tag.
_SEPARATOR = "\x1f"
_TYPES = {"STRING": "", "STRING[]": ":string[]", "INT64": ":long"}


def write(selection: Selection) -> dict[str, str]:
    graph = selection.with_commits
    # The importer needs a file of nodes, even if there are none.
    lines: dict[str, list[str]] = {"Asset": []}
    for name, _, values in chain(asset_rows(graph), column_rows(graph)):
        ends = values[:2] if TABLES[name].ends else ()
        lines.setdefault(name, []).append(",".join(map(_field, (*ends, *values, name))))
    tables = [table for table in TABLES.values() if table.name in lines]
    files = {f"{one.name}.csv": "\n".join([_header(one), *lines[one.name], ""]) for one in tables}
    arguments = [f"--{'relationships' if t.ends else 'nodes'}={t.name}.csv" for t in tables]
    # These come last, or the database's name that follows would be taken for one more file.
    arguments += "--multiline-fields=true", "--legacy-style-quoting=false"
    arguments.append(f"--array-delimiter=U+{ord(_SEPARATOR):04X}")
    return {"import.args": "\n".join([*arguments, ""]), **files}


def _header(table: Table) -> str:
    fields = [name + _TYPES[type] for name, type in table.properties.items()]
    if not table.ends:
        return ",".join([f"id:ID({table.name})", *fields[1:], ":LABEL"])
    ((source, target),) = table.ends
    return ",".join([f":START_ID({source})", f":END_ID({target})", *fields, ":TYPE"])


def _field(value: object) -> str:
    """An empty field is no property, and an empty string is in quotes."""
    if isinstance(value, list | tuple):
        value = (
            _SEPARATOR.join(item.replace(_SEPARATOR, "\\x1f") for item in value) if value else None
        )
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"'
    return "" if value is None else str(value)

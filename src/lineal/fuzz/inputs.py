"""Make sure that an input is a table in the copy, so that faults can be made in it."""

from dataclasses import replace

from lineal.fuzz.pipeline import Input, Pipeline
from lineal.model.names import Name
from lineal.warehouses.sandbox import Sandbox
from lineal.warehouses.tables import kind_of, quoted


def local_name(table: Name, catalog: str) -> Name:
    """Less the database's own name, so that a fault's SQL also runs on a copy by another name."""
    is_own = len(table) == 3 and table[0].lower() == catalog.lower() != table[1].lower()
    return table[1:] if is_own else table


def add_input(pipeline: Pipeline, sandbox: Sandbox, input: Input) -> None:
    table = input.relation.table
    kind = kind_of(sandbox.query, table)
    if kind is None:
        pipeline.not_covered[input.relation.name] = "it is not in the database"
        return
    if kind == "view":
        rows = quoted(*table[:-1], f"{table[-1]}__rows")
        setup = (
            f"create table {rows} as select * from {quoted(*table)}",
            f"drop view {quoted(*table)}",
            f"alter table {rows} rename to {quoted(table[-1])}",
        )
        sandbox.run(*setup)
        input = replace(input, setup=setup)
    pipeline.inputs.append(input)

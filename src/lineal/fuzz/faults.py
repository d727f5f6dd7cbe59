"""Draw the faults that a table can have. The same seed and data give the same ones."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random

from lineal.fuzz.kinds import KINDS, Draw, Kind, partner
from lineal.fuzz.profiles import Field, Table
from lineal.model.errors import QueryError
from lineal.model.faults import Fault
from lineal.warehouses.tables import Query, count_rows

# In a small table, a small share would be a stray row, and not a fault of the load.
_FEWEST_ROWS = 10


def draw_faults(query: Query, table: Table, kind: Kind, seed: int) -> Iterator[Fault]:
    for field in kind.fields(table):
        # A generator for each, so that a fault does not depend on which others are chosen.
        random = Random(repr((seed, kind.name, table.name, field.name)))
        share, offset = random.choice(kind.shares), random.randrange(1000)
        size = random.choice(kind.sizes) if seed else kind.sizes[0]
        draw = Draw(query, table, _enough(table, share), size, offset)
        fault = _fault(kind, draw, field) or _fault(kind, replace(draw, share=1), field)
        yield from filter(None, [fault])


def variations(query: Query, table: Table, fault: Fault) -> Iterator[Fault]:
    """The same fault in other rows and sizes: the faintest that are drawn, and in every row."""
    kind, field = KINDS[fault.kind], table.field(fault.column) or table.fields[0]
    faint = Draw(query, table, _enough(table, min(kind.shares)), kind.sizes[0], 389)
    draws = [replace(faint, size=size) for size in kind.sizes]
    draws += (replace(faint, share=share, offset=2, scattered=True) for share in (faint.share, 1))
    draws += (replace(faint, share=0.5, size=size) for size in kind.other_sizes)
    draws += [replace(draw, together=True) for draw in draws if field is table.clock]
    seen = {fault.sql}
    for other in filter(None, (_fault(kind, draw, field) for draw in draws)):
        if other.sql not in seen:
            seen.add(other.sql)
            yield other


def _enough(table: Table, share: float) -> float:
    return max(share, min(0.5, round(_FEWEST_ROWS / max(1, table.rows), 2)))


def _fault(kind: Kind, draw: Draw, field: Field) -> Fault | None:
    table = draw.table
    try:
        change = kind.change(draw, field)
        rows = count_rows(draw.query, f"{table.sql} where {change.where}") if change else 0
    except (QueryError, OverflowError):  # The column's values do not allow this kind of fault.
        return None
    if change is None:
        return None
    other = partner(table, field) if kind.name == "swapped_columns" else None
    fault = Fault(
        kind=kind.name,
        asset=table.name,
        column=field.name if kind.roles else None,
        summary=change.summary,
        sql=(*table.input.setup, change.sql),
        rows=rows,
        other=other.name if other else None,
        reloaded=table.input.reloaded,
    )
    return fault if rows or kind.reshapes else None

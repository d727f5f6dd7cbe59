"""Learn a guard only if, learnt on the table's past, it would have stayed quiet since."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

from lineal.fuzz.guards import LISTS, TIMELESS
from lineal.fuzz.guards.base import Guard, Lesson, Template, filled
from lineal.fuzz.profiles import Field, Table, days
from lineal.model.errors import QueryError
from lineal.model.names import Name
from lineal.warehouses.tables import Query, quoted

_MARGINS = (1, 2, 4)
_FEWEST_ROWS = 30

# Rows to learn from, and the same with later ones added.
Rehearsal = tuple[str, tuple[str, ...]]


class Learner:
    """The copy must be clean whenever it learns. `wholes` are the tables that were sampled."""

    def __init__(self, query: Query, tables: Sequence[Table], wholes: Mapping[str, Name]) -> None:
        self._query = query
        self.names = {table.id: table.sql for table in tables}
        self._wholes = {id: quoted(*name) for id, name in wholes.items()}
        self._learnt: dict[tuple[Template, Field], Guard | None] = {}
        self._rehearsals: dict[Table, list[Rehearsal]] = {}

    def learn(self, template: Template, table: Table, field: Field) -> Guard | None:
        if (template, field) not in self._learnt:
            try:
                self._learnt[template, field] = self._widening(template, table, field)
            except (QueryError, ArithmeticError):  # As when a difference overflows.
                self._learnt[template, field] = None
        return self._learnt[template, field]

    def fires(self, guard: Guard, names: Mapping[str, str] | None = None) -> bool:
        return bool(self._query(filled(guard.sql, {**self.names, **(names or {})})))

    def _widening(self, template: Template, table: Table, field: Field) -> Guard | None:
        for margin in _MARGINS:
            lesson = Lesson(self._query, table, self.names, margin)
            guard = template(lesson, field)
            if guard is None:
                return None
            on_whole = guard.reads & self._wholes.keys() and self.fires(guard, self._wholes)
            if on_whole or self.fires(guard):
                continue
            if template in TIMELESS or self._stayed_quiet(template, lesson, field):
                return guard
        return None

    def _stayed_quiet(self, template: Template, lesson: Lesson, field: Field) -> bool:
        table = lesson.table
        if table not in self._rehearsals:
            self._rehearsals[table] = self._slices(table)
        for past, later in self._rehearsals[table][: None if template in LISTS else -1]:
            guard = template(replace(lesson, names={**self.names, table.id: past}), field)
            if guard and any(self.fires(guard, {table.id: rows}) for rows in later):
                return False
        return True

    def _slices(self, table: Table) -> list[Rehearsal]:
        """The table as it was one and two weeks ago, and a day and a week after each.

        Last comes its first half, with the whole. Without four weeks of history, the order in
        which rows were stored stands in for time.
        """
        clock = table.clock
        counts = days(self._query, table.sql, clock) if clock else []
        if table.rows < _FEWEST_ROWS:
            return []
        if clock and counts and (counts[-1][0] - counts[0][0]).days >= 28:

            def until(days_ago: int) -> str:
                end = counts[-1][0] - timedelta(days_ago - 1)
                return f"(from {table.sql} where ({clock.value} >= date '{end}') is not true)"

            recent = ((until(ago), (until(ago - 1), until(ago - 7))) for ago in (7, 14))
            return [*recent, (until((counts[-1][0] - counts[0][0]).days // 2), (table.sql,))]

        def first(share: float) -> str:
            return f"(from {table.sql} limit {round(share * table.rows)})"

        return [
            (first(0.8), (first(0.9),)),
            *((first(share), (table.sql,)) for share in (0.9, 0.5)),
        ]

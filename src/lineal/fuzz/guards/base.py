"""A guard: one claim about clean data, learnt from it with a margin, as a query."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from lineal.fuzz.profiles import Field, Table
from lineal.warehouses.tables import Query, literal

# Each table has a file of tests for each of these.
Topic = Literal["columns", "keys", "values", "arrival"]

# No name holds this character, so it can mark the places of tables in a guard's SQL.
_MARK = "\0"


@dataclass(frozen=True, slots=True)
class Guard:
    """It fails if `condition` holds of the rows of `source`."""

    table: str
    topic: Topic
    problem: str
    source: str
    condition: str

    @property
    def sql(self) -> str:
        problem = literal(self.problem)
        return f"select {problem} as problem\nfrom {self.source}\nhaving {self.condition}"

    @property
    def reads(self) -> set[str]:
        return set(self.source.split(_MARK)[1::2]) | set(self.condition.split(_MARK)[1::2])


def place(table: Table) -> str:
    """Stands for a table until `filled` puts its name there."""
    return f"{_MARK}{table.id}{_MARK}"


def filled(sql: str, names: Mapping[str, str], escape: Callable[[str], str] = str) -> str:
    pieces = enumerate(sql.split(_MARK))
    return "".join(names[piece] if odd % 2 else escape(piece) for odd, piece in pieces)


@dataclass(frozen=True, slots=True)
class Lesson:
    """The rows that a guard is learnt from: `names` may give only a slice for the table.

    `margin` is 1, and more once a guard with that margin has failed on rows that it had not seen.
    """

    query: Query
    table: Table
    names: Mapping[str, str]
    margin: int = 1

    @property
    def own(self) -> str:
        return place(self.table)

    @property
    def relation(self) -> str:
        return self.names[self.table.id]

    def ask(self, values: str, source: str = "") -> list[Any]:
        return list(self.query(filled(f"select {values} from {source or self.own}", self.names))[0])

    def guard(self, topic: Topic, problem: str, condition: str, source: str = "") -> Guard:
        return Guard(self.table.id, topic, problem, source or self.own, condition)

    def share(
        self,
        topic: Topic,
        problem: str,
        predicate: str,
        *,
        of: str = "*",
        source: str = "",
        invariant: bool = False,
        least: float = 0,
    ) -> Guard | None:
        """A limit on the share of rows of which `predicate` holds.

        If it holds of none, and that is an `invariant` rather than luck, no such row is allowed.
        """
        matching, every = f"count(*) filter (where {predicate})", f"count({of})"
        found, rows = self.ask(f"{matching}, {every}", source)
        limit = self.limit(found, rows, invariant=invariant)
        return self.limited(topic, problem, matching, every, limit and max(limit, least), source)

    def limited(
        self, topic: Topic, problem: str, part: str, whole: str, limit: float, source: str = ""
    ) -> Guard | None:
        if limit >= 1:
            return None
        if not limit:
            return self.guard(topic, problem, f"{part} > 0", source)
        problem = f"{problem} in over {limit * 100:g}% of rows"
        return self.guard(topic, problem, f"{part} > {limit:g} * {whole}", source)

    def limit(self, found: int, rows: int, *, invariant: bool = False) -> float:
        """The share that `found` of `rows` will not exceed by chance, or by a slow drift."""
        if not rows:
            return 1
        if not found and self.margin == 1 and invariant:
            return 0
        share = found / rows
        chance = 3.5 * math.sqrt(share * (1 - share) / rows)
        # However small the table, a stray row or a few are allowed.
        strays = 1.5 if rows < 100 else 2.5 if rows < 500 else 4.5
        # The younger the table, the more a week can change it.
        drift = min(0.6, max(0.05, 7 / (self.table.age or 365)))
        room = max(0.002, strays / rows, chance + drift * min(share, 1 - share))
        limit = share + self.margin * room
        steps = 1000 if limit < 0.01 else 100
        return math.ceil(round(steps * limit, 6)) / steps


# Learns a guard about a column, or about the table; None if the data bears out no such claim.
Template = Callable[[Lesson, Field], Guard | None]


def rounded(value: float, *, up: bool) -> float:
    """To two digits, so that a bound does not look like a measurement."""
    unit = 10.0 ** (math.floor(math.log10(value)) - 1)
    return float(f"{(math.ceil if up else math.floor)(value / unit) * unit:.2g}")


def number(value: float) -> str:
    return f"{value:.0f}" if 10 <= value < 1e15 else f"{value:g}"

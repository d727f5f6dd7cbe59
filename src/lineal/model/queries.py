"""What a Cypher query returns."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class QueryResult:
    """`rows` hold JSON values. `truncated`: the query has more rows than the limit let through."""

    columns: tuple[str, ...]
    rows: tuple[tuple[Any, ...], ...]
    truncated: bool = False
    # Reasons to doubt that the answer is whole, other than the limit on rows.
    warnings: tuple[str, ...] = ()

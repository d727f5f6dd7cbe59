"""What a Cypher query returns."""

from dataclasses import dataclass
from typing import Any

DEFAULT_LIMIT = 10_000
DEFAULT_SECONDS = 30.0


@dataclass(frozen=True, slots=True)
class QueryResult:
    """`rows` hold JSON values. `truncated`: the query has more rows than the limit let through."""

    columns: tuple[str, ...]
    rows: tuple[tuple[Any, ...], ...]
    truncated: bool = False
    # Reasons to doubt that the answer is whole, other than the limit on rows.
    warnings: tuple[str, ...] = ()

"""What was done to the store as a whole."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Copied:
    """`source` and `target` hold no password. `tables` has each one's number of rows."""

    source: str
    target: str
    tables: dict[str, int]


@dataclass(frozen=True, slots=True)
class Pruned:
    """The events and recorded runs that went, or in a dry run would. `kept` old events stay."""

    before: str
    events: int
    runs: int
    kept: int
    dry_run: bool

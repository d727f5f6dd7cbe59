"""Say in one line what was read, and how much of it was worked out."""

from collections import Counter
from collections.abc import Sequence

from lineal.model.words import count
from lineal.pycode.trace import Spot, Trace

_KINDS = {
    "notebook": "notebook",
    "python_file": "Python file",
    "sql_file": "SQL file",
    "wheel": "wheel",
    "job": "job",
    "pipeline": "pipeline",
    "lakeview_dashboard": "dashboard",
    "legacy_dashboard": "dashboard",
}


def summary_of(kinds: Counter[str], traces: Sequence[Trace]) -> str:
    """A read or a write is a line of an entry that makes one. All its names must be known."""
    counted = Counter[str]()
    for kind, word in _KINDS.items():
        counted[word] += kinds[kind]
    missed = {(verb, site.roots[-1], site.spot) for one in traces for verb, site in one.misses}
    accesses = (access for one in traces for access in one.accesses if access.verb != "use")
    every = missed | {(one.verb, one.site.roots[-1], one.site.spot) for one in accesses}
    cells: dict[Spot, bool] = {}
    for spot, is_parsed in (cell for trace in traces for cell in trace.cells.items()):
        cells[spot] = is_parsed and cells.get(spot, True)
    parts = [
        ", ".join(count(number, word) for word, number in counted.items() if number),
        f"{len(every) - len(missed):,} of {len(every):,} reads and writes resolved" * bool(every),
        f"{sum(cells.values()):,} of {count(len(cells), 'SQL cell')} parsed" * bool(cells),
    ]
    return "; ".join(filter(None, parts))

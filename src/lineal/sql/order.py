"""Find tables that were built from an earlier state of another, which a rebuild cannot see."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from lineal.model.names import Name
from lineal.sql.scripts import Write

_CHANGES = ("create", "add", "overwrite", "clear", "change", "alter")


def overtaken(
    writes: Iterable[Write], id_of: Callable[[Name], str]
) -> Iterator[tuple[Write, Write]]:
    """Each write that reads a table, with the later write that changes that table."""
    readers: dict[str, dict[str, Write]] = defaultdict(dict)
    made: set[str] = set()
    behind_views: dict[str, set[str]] = {}
    for write in writes:
        effect = write.effect
        if effect.verb not in _CHANGES or (effect.verb == "alter" and not effect.alterations):
            continue
        target = id_of(write.effect.target)
        inputs = {id_of(name) for name in write.effect.reads.tables}
        inputs = inputs.union(*(behind_views.get(one, ()) for one in inputs))
        if effect.is_view:
            behind_views[target] = inputs
        for reader, earlier in readers.pop(target, {}).items():
            # If it is changed from its reader, the two are a cycle, and are rebuilt as one.
            if reader not in inputs:
                yield earlier, write
        made.add(target)
        # A view, or a table that only copies another's columns, keeps none of its earlier rows.
        keeps = not effect.is_view and (effect.verb != "create" or effect.fills)
        for source in sorted((inputs - {target}) & made) if keeps else ():
            readers[source][target] = write

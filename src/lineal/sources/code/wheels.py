"""What a wheel runs, when no job says."""

from collections.abc import Iterator, Sequence

from lineal.pycode.launches import Launch
from lineal.pycode.library import WHEEL, Library, holder_of
from lineal.sources.databricks.packaging import entry_points_in


def entry_points(library: Library, launches: Sequence[Launch]) -> Iterator[Launch]:
    started = {holder_of(launch.path) for launch in launches}
    for path in library.paths:
        wheel = holder_of(path)
        if WHEEL in path and path.endswith("/entry_points.txt") and wheel not in started:
            for target in entry_points_in(library.read(path)).values():
                module, _, function = target.partition(":")
                if file := library.module_at(f"{wheel}/{module.replace('.', '/')}"):
                    yield Launch(file, function=function)

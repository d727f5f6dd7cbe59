"""Trace one file, here or in another process."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from lineal.model.assets import Failure, Finding
from lineal.pycode.interpreter import trace_file
from lineal.pycode.launches import Launch
from lineal.pycode.library import Library
from lineal.pycode.programs import Programs
from lineal.pycode.trace import Trace


@dataclass(slots=True)
class Facts:
    """What a file's text shows, whoever runs it."""

    kind: str
    findings: list[Finding]
    failures: list[Failure]
    is_script: bool


class Tracing(NamedTuple):
    trace: Trace
    # Of the file, and of each that it uses.
    facts: dict[str, Facts]
    # The files beyond the library that it was the first, in its process, to look for.
    probed: list[str]


class Tracer:
    def __init__(self, library: Library) -> None:
        self.programs = Programs(library)

    def __reduce__(self) -> tuple[type, tuple[Library]]:
        return Tracer, (self.programs.library,)

    def __call__(self, launch: Launch) -> Tracing:
        probed = self.programs.library.probed
        known, trace, facts = len(probed), trace_file(self.programs, launch), {}
        for path in (launch.path, *(path for path, _ in trace.uses)):
            one = self.programs.get(path)
            facts[path] = Facts(one.kind, one.findings, one.failures, "__main__" in one.text)
        return Tracing(trace, facts, [*islice(reversed(probed), len(probed) - known)])


# Calls the tracer on each launch, in any order, and gives each one's place with its result.
Spread = Callable[[Tracer, Sequence[Launch]], Iterable[tuple[int, Tracing]]]

"""Put guards into files that a person can review, one for each table and topic."""

import os
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from lineal.files.folders import relative
from lineal.fuzz.guards.base import Guard, filled
from lineal.fuzz.pipeline import Pipeline
from lineal.fuzz.profiles import Table
from lineal.model.errors import LinealError
from lineal.model.faults import Fault, NewTest

_HEADING = "-- Written by `lineal fuzz`, and yours to edit. A returned row is a failure.\n"


@dataclass(frozen=True, slots=True)
class Draft:
    """`sql` is the test's statement, with a mark in the place of each table."""

    test: NewTest
    sql: str
    reads: set[str]
    # The ids of the faults that it is for.
    faults: set[str]


def draft_tests(
    chosen: Mapping[Guard, Sequence[Fault]], tables: Sequence[Table], pipeline: Pipeline, root: Path
) -> Iterator[Draft]:
    """`chosen` has the faults that each guard is for."""
    by_id, references = {t.id: t for t in tables}, {t.id: t.input.reference for t in tables}
    groups: dict[tuple[str, str], list[Guard]] = defaultdict(list)
    for guard in chosen:
        groups[guard.table, guard.topic].append(guard)
    taken = {test.name.lower() for test in pipeline.tests}
    for (id, topic), guards in sorted(groups.items()):
        guards.sort(key=lambda guard: guard.problem)
        sql = "\nunion all\n".join(f"{_comment(chosen[guard])}\n{guard.sql}" for guard in guards)
        heading = _HEADING + pipeline.test_config
        text = f"{heading}\n{filled(sql, references, _not_jinja if pipeline.is_dbt else str)}\n"
        stem = "_".join(["lineal", *by_id[id].name.split(".")[-2:], topic])
        path = _free_path(pipeline.tests_folder, stem, text, taken)
        taken.add(path.stem)
        shown = relative(path, root)
        claims = tuple(guard.problem for guard in guards)
        test = NewTest(path.stem if pipeline.is_dbt else shown, by_id[id].name, shown, text, claims)
        reads = {id for guard in guards for id in guard.reads}
        yield Draft(test, sql, reads, {fault.id for guard in guards for fault in chosen[guard]})


def write_tests(tests: Sequence[NewTest], root: Path) -> None:
    """Each file appears whole or not at all, and never in the place of another."""
    for test in tests:
        path, content = root / test.path, test.text.encode()
        if path.is_file() and path.read_bytes() == content:
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}.partial")
        partial.write_bytes(content)
        if os.path.lexists(path):
            partial.unlink()
            raise LinealError(f"{test.path} has appeared meanwhile, and is left as it is.")
        partial.rename(path)


def _free_path(folder: Path, stem: str, text: str, taken: set[str]) -> Path:
    plain = re.sub(r"[^a-z0-9]+", "_", stem.lower())[-120:].strip("_")
    paths = (folder / f"{plain}{f'_{n}' * (n > 1)}.sql" for n in count(1))
    return next(
        path
        for path in paths
        if path.stem not in taken
        and (not os.path.lexists(path) or (path.is_file() and path.read_bytes() == text.encode()))
    )


def _comment(faults: Sequence[Fault]) -> str:
    summaries = list(dict.fromkeys(fault.summary for fault in faults))
    more = [f"and {len(summaries) - 6} more"] if summaries[6:] else []
    said = "; ".join(summaries[:6] + more)
    said = "".join(letter if letter.isprintable() else " " for letter in said)
    lines = textwrap.wrap(f"Guards against: {said}.", 96, break_long_words=False)
    return "\n".join(f"-- {line}" for line in lines)


def _not_jinja(text: str) -> str:
    """A name or a value may hold what Jinja would take for its own."""
    return text.replace("{", "{{ '{' }}")

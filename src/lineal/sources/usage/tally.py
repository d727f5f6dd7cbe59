"""Add up a file's rows for each report, user and place."""

import csv
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from unicodedata import normalize

from lineal.files.delimited import records, tidy
from lineal.files.text import MEGABYTE
from lineal.model.assets import Asset, Finding, Origin
from lineal.model.errors import InputError
from lineal.model.fragments import Fragment, Usage
from lineal.model.words import count
from lineal.sources.usage.headers import KNOWN, roles_in
from lineal.sources.usage.reports import Reports
from lineal.sources.usage.times import AmbiguousError, order_of, time_of

_COUNT = re.compile(r"(\d{1,3}(?:([,. '\xa0\u202f])\d{3}(?:\2\d{3}){0,4})|\d{1,15})(?:[.,]0{1,2})?")
_BLANK = ("", "null", "n/a", "na", "-", "\\n")
_PROBLEMS = {
    "nameless": "A row with no report or no user is left out",
    "count": "{!r} is not a count, and the row is left out",
    "time": "{!r} is not a time that can be read, such as 2026-01-31 12:00",
    "order": "In {!r} the day could be the month, so its time is not kept. Write the year first",
}


def unread(file: str, error: InputError, stamp: str) -> Fragment:
    finding = Finding("unreadable", error.with_hint, None, Origin(file))
    return Fragment(findings=(finding,), summary="not read", digest=stamp)


def usage_fragment(path: Path, file: str, reports: Reports, stamp: str) -> Fragment:
    tally = _Tally(file, reports)
    roles: dict[str, int] = {}
    for line, row in _rows(path, file):
        if not roles:
            roles, header = roles_in(row, named=True), row
        elif row != header:  # Files that were joined have it again.
            tally.add(line, {role: row[at].strip() for role, at in roles.items() if row[at:]})
    if not roles:
        raise InputError(f"{file} has no header.", "Head its columns report, user, place, time.")
    usage = tuple(tally.usage())
    looks = count(sum(one.times for one in usage), "view")
    people = count(len({one.user for one in usage}), "user")
    assets = tuple({asset.id: asset for asset in reversed(tally.assets.values())}.values())
    summary = f"{looks} of {count(len(assets), 'report')} by {people}"
    return Fragment(assets, findings=tally.findings(), usage=usage, summary=summary, digest=stamp)


def _rows(path: Path, file: str) -> Iterator[tuple[int | None, list[str]]]:
    """A large file is streamed, and the lines of its rows are then not known."""
    if path.stat().st_size <= 16 * MEGABYTE:
        yield from records(path, file, KNOWN)
        return
    with tempfile.TemporaryDirectory() as folder:
        layout = tidy(path, file, KNOWN, plain := Path(folder, "rows.csv"))
        yield None, list(layout.header)
        with plain.open(encoding="utf-8", newline="") as text:
            try:
                yield from ((None, row) for row in csv.reader(text, delimiter=layout.delimiter))
            except csv.Error as error:
                raise InputError(f"{file} cannot be read: {error}.") from None


class _Tally:
    def __init__(self, file: str, reports: Reports) -> None:
        self._file, self._reports = file, reports
        # By the name that the file has for each, in lower case.
        self.assets: dict[str, Asset] = {}
        self._counts = Counter[tuple[str, str, str]]()
        # The times of each, as they are written, with a line that has each.
        self._times: dict[tuple[str, str, str], dict[str, int | None]] = defaultdict(dict)
        self._problems: dict[str, list[tuple[int | None, str]]] = defaultdict(list)

    def add(self, line: int | None, row: dict[str, str]) -> None:
        row = {
            role: normalize("NFC", " ".join(text.split()))
            for role, text in row.items()
            if text.lower() not in _BLANK
        }
        times = _COUNT.fullmatch(row.get("count", "1"))
        if "report" not in row or "user" not in row:
            self._problems["nameless"].append((line, ""))
        elif times is None:
            self._problems["count"].append((line, row["count"]))
        elif number := int(re.sub(r"\D", "", times[1])):
            if (name := row["report"].lower()) not in self.assets:
                self.assets[name] = self._reports.named(row["report"], Origin(self._file, line))
            key = self.assets[name].id, row["user"], row.get("place", "")
            self._counts[key] += number
            if time := f"{row.get('day', '')} {row.get('time', '')}".strip():
                self._times[key].setdefault(time, line)

    def usage(self) -> Iterator[Usage]:
        order = order_of(text for times in self._times.values() for text in times)
        read = cache(time_of)
        for key, times in sorted(self._counts.items()):
            stamps = []
            for text, line in self._times[key].items():
                try:
                    stamps.append(read(text, order))
                except ValueError as error:
                    kind = "order" if isinstance(error, AmbiguousError) else "time"
                    self._problems[kind].append((line, text))
            first, last = min(stamps, default=None), max(stamps, default=None)
            yield Usage(*key, times, first, last, Origin(self._file))

    def findings(self) -> tuple[Finding, ...]:
        """One for each kind of problem, at the first row that has it."""
        found = []
        for kind, rows in self._problems.items():
            line, text = min(rows, key=lambda row: row[0] or 0)
            more = f" There are {count(len(rows), 'such row')}." * (len(rows) > 1)
            message = f"{_PROBLEMS[kind].format(text[:40])}.{more}"
            found.append(Finding("unparsed", message, None, Origin(self._file, line)))
        return tuple(found)

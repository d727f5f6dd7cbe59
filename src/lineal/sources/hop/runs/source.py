"""The source of type `hop_runs`."""

import re
from pathlib import Path

from lineal.files.streams import BROKEN, as_text, lines_of, opened, start_of
from lineal.model.assets import Finding, Origin
from lineal.model.errors import InputError
from lineal.sources.base import Context
from lineal.sources.hop.runs.executions import Execution
from lineal.sources.hop.runs.logs import LONGEST_LINE, SIGN, plain, read_log
from lineal.sources.hop.runs.records import EXECUTION, is_record, read_record
from lineal.sources.logs import LogSource, UnreadableError

_BATCH = 5_000
_NAME = re.compile(r"\.(?:json|txt|out|log(?:[._-][\d._-]+)?(?:\.gz)?)$", re.I)


class HopRunsSource(LogSource):
    # A rotated log ends in a number or a date.
    suffixes = (".json", ".txt", ".out", ".log", ".gz", *"0123456789")

    def is_log(self, path: Path, *, named: bool) -> bool:
        if not (named or _NAME.search(path.name)):
            return False
        is_json = path.suffix.lower() == ".json"
        head = start_of(path, 1 << 12 if is_json else 1 << 20 if named else 1 << 17)
        if is_json:
            return is_record(path, head, named=named)
        # Beside a record lies its own log, which would count the run twice.
        if not named and path.with_name(EXECUTION).exists():
            return False
        # Every text file in a project comes here, and few have either of these.
        lines = head.splitlines() if "started" in head or "Start" in head else ()
        return any(SIGN.search(plain(line)) for line in lines if "tart" in line)

    def is_export(self, path: Path) -> bool:
        return False

    def load(self, path: Path, file: str, context: Context) -> tuple[int, int, list[Finding]]:
        try:
            runs = [read_record(path)] if path.suffix.lower() == ".json" else _logged(path)
            events = [event for run in runs for event in run.events()]
        except (*BROKEN, InputError, ValueError, RecursionError) as error:
            origin = Origin(file, getattr(error, "lineno", None))
            why = getattr(error, "strerror", None) or str(error).rstrip(".")
            problem = f"It cannot be read as a record or a log of Hop's: {why}."
            hint = "If Hop is still writing it, scan again later."
            raise UnreadableError(origin, problem, hint) from None
        batches = (events[start : start + _BATCH] for start in range(0, len(events), _BATCH))
        return len(events), sum(map(context.record.events, batches)), []


def _logged(path: Path) -> list[Execution]:
    with opened(path) as (_, contents):
        return read_log(lines_of(as_text(contents), LONGEST_LINE))

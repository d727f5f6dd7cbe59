"""Find the runs in a text log of Hop's or of Kettle's, which has no ids and seldom a time zone."""

import re
import uuid
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import PureWindowsPath
from unicodedata import normalize

from lineal.sources.hop.runs.executions import Execution

# Not from the line's start, since a scheduler or Docker may put its own time and name there.
_LINE = re.compile(r"(\d{4}/\d\d/\d\d \d\d:\d\d:\d\d)(?:\.\d+)? (?:- |\[\w+\] +)(.*)")
# As a log4j layout writes it. It is tried second, since a scheduler's own time looks the same.
_ISO_LINE = re.compile(
    r"(\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?) "
    r"(?:\[?(?:INFO|WARN|ERROR)\]? +)?(?:<[^>]*> +)?(?:- )?(.*)"
)
_STARTS = (
    r"(?:Execution|Dispatching) started for (?P<pipeline>pipeline|transformation|filename) \[|"
    r"Start of (?:workflow|job) execution"
)
SIGN = re.compile(rf"\d\d:\d\d:\d\d.* - (?:{_STARTS})")
_SAYS = re.compile(
    rf"(?:^| - )(?:(?P<start>{_STARTS})|"
    r"(?P<counts>Finished processing \(I=(?P<i>\d+), O=(?P<o>\d+), R=\d+, W=\d+, "
    r"U=(?P<u>\d+), E=(?P<e>\d+)\))|"
    r"(?P<launch>Starting (?:pipeline|workflow): |Start of run\.)|"
    r"(?P<file>Loading transformation from XML file \[)|"
    r"(?P<action>Starting (?:action|entry) \[)|"
    r"(?P<result>Finished (?:action|job entry) \[)|"
    r"(?P<end>(?:Workflow|Job) execution finished|Pipeline duration :)|"
    r"(?P<exit>HopRun exit\.|Finished!$|Processing ended after|"
    r"The (?:pipeline|transformation) has finished)|"
    r"(?P<failed>(?:Pipeline|Transformation) detected one or more|Errors detected!)|"
    r"(?P<error>ERROR(?: \(version [^)]*\) )?: ?))"
)
_ERROR = re.compile(r" - ERROR(?: \(version [^)]*\) )?: ?(.+)")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# What a log gets on its way through a mail, a ticket or a chat.
_TYPOGRAPHY = re.compile(r"[\xa0\u202f]|(?<=\s)[\u2013\u2014](?=\s)")
LONGEST_LINE = 4_000
_IDS = uuid.uuid5(uuid.NAMESPACE_URL, "urn:lineal-hop-runs")


@dataclass(slots=True, eq=False)
class _Open:
    run: Execution
    # What its own lines start with, which is mostly its name.
    subject: str
    # Kettle logs no end for a transformation.
    is_kettles: bool
    has_failed: bool = False
    # Another pipeline ran meanwhile, and a transform's line does not say whose it is.
    is_mixed: bool = False


def first_error(text: str) -> str:
    return found[1].strip() if (found := _ERROR.search(text)) else ""


def plain(line: str) -> str:
    """As Hop wrote it."""
    line = _COLOUR.sub("", line[:LONGEST_LINE]).rstrip()
    if line.isascii():
        return line
    return normalize("NFC", _TYPOGRAPHY.sub(lambda sign: " " if sign[0].isspace() else "-", line))


def read_log(lines: Iterable[str]) -> list[Execution]:
    log = _Log()
    for line in (plain(line) for line in lines if ":" in line):
        found = _LINE.search(line) or _ISO_LINE.search(line)
        if found and (says := _SAYS.search(found[2])):
            log.add(found[1], found[2][: says.start()], says, found[2][says.end() :])
    for one in log.open:
        if one.has_failed and one.run.kind == "pipeline":
            one.run.end = "FAIL"
    return log.runs


class _Log:
    def __init__(self) -> None:
        self.runs: list[Execution] = []
        self.open: list[_Open] = []
        self._file, self._time = "", 0
        self._starts = Counter[tuple[str, str, str]]()

    def add(self, stamp: str, subject: str, says: re.Match[str], rest: str) -> None:
        try:
            self._time = int(datetime.fromisoformat(stamp.replace("/", "-")).timestamp()) * 10**6
        except (ValueError, OverflowError, OSError):
            return
        own = next((one for one in reversed(self.open) if one.subject == subject), None)
        pipelines = [one for one in self.open if one.run.kind == "pipeline"]
        if says["start"]:
            self._start(stamp, subject, says, rest.removesuffix("]"), pipelines)
        elif says["launch"]:
            # Whatever is still open was killed, or writes to this log from another process.
            self._close([one for one in pipelines if one.has_failed], at_last_line=True)
            self.open, self._file = [], rest
        elif says["file"]:
            self._file = rest.removesuffix("]")
        elif says["counts"] and pipelines:
            read, written, updated, errors = (int(says[letter]) for letter in "ioue")
            pipelines[-1].run.add_counts(read, written + updated, errors)
            pipelines[-1].has_failed |= errors > 0 and len(pipelines) == 1
            for one in pipelines:
                one.run.ended = self._time
        elif says["error"] and self.open:
            for one in self.open:
                one.run.error = one.run.error or rest.strip()
        elif says["failed"] and own:
            own.has_failed, own.run.ended = True, self._time
        elif says["action"] or says["result"]:
            self._between_actions(subject, rest, pipelines, is_result=bool(says["result"]))
        elif says["end"]:
            kind = "pipeline" if says["end"].startswith("Pipeline") else "workflow"
            if ending := self._find(kind, subject):
                self._close([ending], at_last_line=False)
        elif says["exit"]:
            self._close(pipelines, at_last_line=False)

    def _start(
        self, stamp: str, subject: str, says: re.Match[str], name: str, pipelines: list[_Open]
    ) -> None:
        kind, is_kettles = "pipeline" if says["pipeline"] else "workflow", "Dispatch" in says[0]
        file, name = self._file, name if says["pipeline"] else subject
        if says["pipeline"] == "filename":
            file, name = name, PureWindowsPath(name).stem
        again = [one for one in pipelines if one.is_kettles and one.run.name == name]
        self._close(again, at_last_line=True)
        self._starts[key := (kind, name, stamp)] += 1
        id = str(uuid.uuid5(_IDS, repr((*key, self._starts[key]))))
        run = Execution(id, kind, name, self._time, file, self._time)
        parent = next((one for one in reversed(self.open) if one.run.kind == "workflow"), None)
        run.facts["parent"], self._file = parent.run.id if parent else None, ""
        others = [one for one in pipelines if one not in again and kind == "pipeline"]
        for one in others:
            one.is_mixed = True
        if name:
            self.runs.append(run)
            self.open.append(_Open(run, subject, is_kettles, is_mixed=bool(others)))

    def _between_actions(
        self, subject: str, rest: str, pipelines: list[_Open], *, is_result: bool
    ) -> None:
        workflow = self._find("workflow", subject)
        place = self.open.index(workflow) if workflow else -1
        inner = [one for one in pipelines if self.open.index(one) > place]
        self._close([one for one in inner if one.is_kettles or is_result], at_last_line=True)
        if workflow and is_result:
            # Each of these lines has the result of all that followed, so the last is the run's.
            workflow.has_failed = "[false]" in rest

    def _find(self, kind: str, subject: str) -> _Open | None:
        same = (one for one in self.open[::-1] if (one.run.kind, one.subject) == (kind, subject))
        return next(same, None)

    def _close(self, ending: list[_Open], *, at_last_line: bool) -> None:
        for one in ending:
            run = one.run
            is_broken = run.kind == "pipeline" and run.error and not one.is_mixed
            # A pipeline that cannot start has an error, and no counts.
            has_failed = one.has_failed or (is_broken and "errors" not in run.facts)
            run.end = "FAIL" if has_failed else "COMPLETE"
            run.ended = run.ended if at_last_line else self._time
            if one.is_mixed:
                run.facts = {"parent": run.facts["parent"]}
            self.open.remove(one)

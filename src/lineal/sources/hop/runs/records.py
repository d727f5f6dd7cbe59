"""Read Hop's execution information, as its file and caching-file locations write it."""

import json
import re
from pathlib import Path
from typing import Any

from lineal.files.text import MEGABYTE, read_text, whole_escapes
from lineal.model.errors import InputError
from lineal.model.stamps import micros_of
from lineal.sources.hop.runs.executions import Execution
from lineal.sources.hop.runs.logs import first_error
from lineal.sources.hop.shelf import member, objects, word

# A file location has a folder for each run, with these two. A caching one has one file for both.
EXECUTION, STATE = "execution.json", "state.json"
_OF_A_FILE = re.compile(r'"executionType"\s*:\s*"(?:Pipeline|Workflow)"')
_CACHED = re.compile(r'"execution"\s*:\s*\{')
_MOST_BYTES = 256 * MEGABYTE
# A smaller number is of seconds.
_MILLISECONDS_IN_1973 = 10**11


def is_record(path: Path, text: str, *, named: bool) -> bool:
    """By how it begins. Of a folder's two files the state counts, since that one changes."""
    if path.name == STATE and '"executionType"' not in text:
        return _is_of_a_file(path.with_name(EXECUTION))
    if not _OF_A_FILE.search(text):
        return False
    if path.name == EXECUTION:
        return named or not path.with_name(STATE).exists()
    return path.name == STATE or _CACHED.search(text) is not None


def _is_of_a_file(execution: Path) -> bool:
    try:
        return _OF_A_FILE.search(read_text(execution, _MOST_BYTES)) is not None
    except InputError:
        return False


def read_record(path: Path) -> Execution:
    """Raises InputError or ValueError."""
    if path.name in (EXECUTION, STATE):
        execution = _document(path.with_name(EXECUTION))
        state = _document(path.with_name(STATE)) if path.with_name(STATE).exists() else None
    else:
        cached = _document(path)
        execution, state = member(cached, "execution"), member(cached, "executionState")
    started = _time(execution, "executionStartDate") or _time(execution, "registrationDate")
    id, name = word(execution, "id"), word(execution, "name")
    if not (id and started and (name or word(execution, "filename"))):
        raise ValueError("it has no id, name or start")
    kind = word(execution, "executionType").lower()
    found = Execution(id, kind, name, started, word(execution, "filename"))
    for fact, key in (("host", "HostName"), ("address", "HostAddress"), ("user", "JavaUser")):
        if (value := word(execution, "environmentDetails", key)) not in ("", "<unknown>", "?"):
            found.facts[fact] = value
    found.facts["parent"] = word(execution, "parentId") or None
    _add_state(found, state)
    return found


def _add_state(found: Execution, state: Any) -> None:
    for component in objects(member(state, "metrics")):
        read, written, updated, errors = (
            int(_number(member(component, "metrics", header) or 0))
            for header in ("Input", "Output", "Updated", "Errors")
        )
        found.add_counts(read, written + updated, errors)
    status, ended = word(state, "statusDescription"), _time(state, "executionEndDate")
    if ended or status.startswith(("Finished", "Stopped")):
        is_failed = (
            member(state, "failed") is True or "errors" in status or found.facts.get("errors")
        )
        found.end = "FAIL" if is_failed else "ABORT" if "Stopped" in status else "COMPLETE"
        found.ended = ended or _time(state, "updateTime")
        found.error = first_error(word(state, "loggingText"))


def _document(path: Path) -> Any:
    return json.loads(whole_escapes(read_text(path, _MOST_BYTES)))


def _time(document: object, key: str) -> int:
    """Milliseconds since 1970, unless the location was set to write dates out. 0 if absent."""
    value = member(document, key)
    if isinstance(value, str) and not value.strip().isdigit():
        return micros_of(value.strip().replace("/", "-")) if value.strip() else 0
    number = _number(value or 0)
    return round(number * (10**6 if number < _MILLISECONDS_IN_1973 else 1000))


def _number(value: object) -> float:
    """Tools that rewrite JSON may give a whole number a point, or quotes."""
    if isinstance(value, str | int | float) and abs(number := float(str(value))) < 2**63:
        return number
    raise ValueError(f"{str(value)[:40]} is neither a count nor a time")

"""Check one OpenLineage event, and put it in the one form in which it is stored."""

import hashlib
import json
import re
from collections.abc import Mapping
from itertools import accumulate
from typing import Any, NamedTuple, Protocol

import msgspec
from msgspec import Raw, Struct

from lineal.files.text import MEGABYTE
from lineal.model.stamps import micros_of
from lineal.sources.openlineage.credentials import mask_credentials

MOST_BYTES = 16 * MEGABYTE
# Well within what every later reader of the event can follow.
MOST_LEVELS = 200
TOO_DEEP = f"The event is nested over the limit of {MOST_LEVELS} levels."
TOO_LONG = "The event holds a number with too many digits."
TYPES = ("START", "RUNNING", "COMPLETE", "ABORT", "FAIL", "OTHER")

# Each is left as text until something asks for it, so that none can make the event unreadable.
Facets = dict[str, Raw]


class BadEventError(ValueError):
    """Its message names the field."""


class Identified(Protocol):
    namespace: str
    name: str


class Dataset(Struct, rename="camel", gc=False):
    namespace: str
    name: str
    facets: Facets | None = None
    input_facets: Facets | None = None
    output_facets: Facets | None = None


class Job(Struct, gc=False):
    namespace: str
    name: str
    facets: Facets | None = None


class Run(Struct, rename="camel", gc=False):
    run_id: str
    facets: Facets | None = None


class Message(Struct, rename="camel", gc=False):
    """The specification also requires `producer` and `schemaURL`, which real producers omit."""

    event_time: str
    event_type: str | None = None
    run: Run | None = None
    job: Job | None = None
    dataset: Dataset | None = None
    inputs: list[Dataset] | None = None
    outputs: list[Dataset] | None = None


class Event(NamedTuple):
    """`time` is in microseconds. Two with the same `time` and `digest` are the same event."""

    time: int
    digest: int
    body: bytes
    message: Message


_decode = msgspec.json.Decoder().decode
_message = msgspec.json.Decoder(Message).decode
encode = msgspec.json.Encoder(order="deterministic").encode
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NO_MARK = bytes(set(range(256)).difference(b'[{]}"'))
_KINDS = {"str": "a string", "array": "an array", "object": "an object", "null": "null"}


def read_event(given: object, *, parsed: bool = False) -> Event:
    """From its JSON, unless that is `parsed` already, or from a dictionary."""
    try:
        document = parse(given) if not parsed and isinstance(given, (str, bytes)) else given
        body = encode(document if isinstance(document, (dict, list)) else _plain(document))
        if len(body) > MOST_BYTES:
            raise BadEventError(f"The event is over the limit of {MOST_BYTES // MEGABYTE} MB.")
        if _depth(body) > MOST_LEVELS:
            raise RecursionError
        own = document if parsed or document is not given else _decode(body)
        if type(own) is dict and mask_credentials(own, body):
            body = encode(own)
        message = _message(body)
    except msgspec.ValidationError as error:
        raise BadEventError(explained(error)) from None
    except RecursionError:
        raise BadEventError(TOO_DEEP) from None
    except (TypeError, UnicodeEncodeError) as error:
        raise BadEventError(f"The event cannot be written as JSON: {error}.") from None
    _check(message)
    # Less its time as written, so that the same instant in another zone is the same event.
    timeless = body.replace(message.event_time.encode(), b"", 1)
    return Event(_micros(message.event_time), short_digest(timeless), body, message)


def parse(text: str | bytes) -> Any:
    try:
        return _decode(text)
    except (msgspec.DecodeError, ValueError):
        pass
    # Python's producers write NaN, which is not JSON; and this parser says where a fault is.
    try:
        return LENIENT.decode((_text(text) if isinstance(text, bytes) else text).lstrip("\ufeff"))
    except json.JSONDecodeError as error:
        raise BadEventError(not_json(error, error.lineno > 1)) from None
    except ValueError:
        raise BadEventError(TOO_LONG) from None


LENIENT = json.JSONDecoder(parse_constant=lambda _: None, strict=False)


def not_json(error: json.JSONDecodeError, with_line: bool = False) -> str:
    place = f"line {error.lineno}, " * with_line + f"column {error.colno}"
    return f"This is not JSON: {error.msg.removesuffix(' at').lower()} at {place}."


def short_digest(data: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)


def explained(error: msgspec.ValidationError) -> str:
    """msgspec's message, with the field first."""
    problem, _, path = str(error).partition(" - at `$")
    path = path.rstrip("`").lstrip(".")
    if missing := re.fullmatch(r"Object missing required field `(.*)`", problem):
        return f"{path}{'.' * bool(path)}{missing[1]} is required."
    if wrong := re.fullmatch(r"Expected `(\w+).*`, got `(\w+)`", problem):
        wanted, got = (_KINDS.get(kind, f"a {kind}") for kind in wrong.groups())
        return f"{path or 'An event'} must be {wanted}, not {got}.".replace("a int", "a number")
    return f"{path}: {problem}."


def _depth(body: bytes) -> int:
    """Or 0, if it has too few brackets to matter."""
    if body.count(b"{") + body.count(b"[") <= MOST_LEVELS:
        return 0
    marks = body.replace(b"\\\\", b"").replace(b'\\"', b"").translate(_STEPS, _NO_MARK)
    outside_strings = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
    return max(accumulate(memoryview(outside_strings).cast("b")), default=0)


def _text(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def _plain(document: object) -> object:
    return dict(document) if isinstance(document, Mapping) else document


def _check(message: Message) -> None:
    if message.job is None and (message.run is not None or message.dataset is None):
        other = "" if message.run else ", or else dataset"
        raise BadEventError(f"job is required{other}.")
    if message.event_type is not None:
        message.event_type = message.event_type.upper()
        if message.event_type not in TYPES and message.run is not None:
            raise BadEventError(f"eventType must be one of {', '.join(TYPES)}.")
    if message.run is not None and not message.run.run_id.strip():
        raise BadEventError("run.runId is empty.")
    for field, one in (("job", message.job), ("dataset", message.dataset)):
        if one is not None and not one.name:
            raise BadEventError(f"{field}.name is empty.")
    for field, listed in (("inputs", message.inputs), ("outputs", message.outputs)):
        for index, dataset in enumerate(listed or ()):
            if not dataset.name:
                raise BadEventError(f"{field}[{index}].name is empty.")


def _micros(text: str) -> int:
    """A time with no offset is in UTC. Java may add the zone's name, in brackets."""
    try:
        return micros_of(text.upper().partition("[")[0])
    except ValueError:
        example = "2026-01-31T12:00:00Z"
        raise BadEventError(
            f"eventTime must be a time like {example}, not {text[:40]!r}."
        ) from None

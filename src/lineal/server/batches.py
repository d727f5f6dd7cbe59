"""Look over a body of many events: refuse one of too many, and take a JSON array apart."""

import json
import re
import struct
from io import BytesIO

from lineal.files.text import MEGABYTE
from lineal.server.problems import HttpError

_MOST_EVENTS = 100_000
_MOST_ROWS, _MOST_UNPACKED = 1_000_000, 256 * MEGABYTE

_OPENING = re.compile(r"[ \t\r\n]*\[[ \t\r\n]*")
_COMMA = re.compile(r"[ \t\r\n]*,[ \t\r\n]*")
_CLOSING = re.compile(r"[ \t\r\n]*\][ \t\r\n]*")
# It only finds where each event ends. A NaN or an absurd number is that one event's affair.
_SKIMMER = json.JSONDecoder(parse_int=len, strict=False)
_HINT = "A batch is one JSON array of events. A single event goes to /api/v1/lineage."


def is_array(body: bytes) -> bool:
    return re.match(rb"[ \t\r\n]*\[", body) is not None


def events_in(body: bytes) -> list[bytes]:
    # One character for each byte: a place in one is a place in the other, and none is invalid.
    text, events = body.decode("latin-1"), list[bytes]()
    if not (gap := _OPENING.match(text)):
        raise HttpError(400, "The body is not a JSON array.", _HINT)
    if _CLOSING.fullmatch(text, gap.end()):
        return events
    while gap:
        if len(events) == _MOST_EVENTS:
            message = f"The batch has more than {_MOST_EVENTS:,} events."
            raise HttpError(413, message, "Send it in several parts.")
        try:
            _, end = _SKIMMER.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            message = f"Event {len(events)} of the batch is not JSON, at byte {error.pos}."
            raise HttpError(400, message, _HINT) from None
        except RecursionError:
            message = f"Event {len(events)} of the batch is nested too deeply."
            raise HttpError(400, message, "Send the batch without it.") from None
        events.append(body[gap.end() : end])
        gap = _COMMA.match(text, end)
    if not _CLOSING.fullmatch(text, end):
        raise HttpError(400, f"The batch is not a whole JSON array, from byte {end}.", _HINT)
    return events


def ensure_modest(table: bytes) -> None:
    """A few kilobytes of Parquet can hold millions of rows. Its footer says how many."""
    from lineal.sources.feed.arrow import PARQUET, pyarrow

    if not table.startswith(PARQUET):
        _ensure_uncompressed(table)
        return
    unreadable = pyarrow().ArrowException, OSError
    from pyarrow.parquet import read_metadata

    try:
        footer = read_metadata(BytesIO(table))
    except unreadable:  # To read the rows will fail too, with a better message.
        return
    size = sum(footer.row_group(group).total_byte_size for group in range(footer.num_row_groups))
    if footer.num_rows > _MOST_ROWS or size > _MOST_UNPACKED:
        message = (
            f"The table has over {_MOST_ROWS:,} rows or {_MOST_UNPACKED // MEGABYTE} MiB unpacked."
        )
        raise HttpError(413, message, "Send it in parts, or read its file with `lineal scan`.")


def _ensure_uncompressed(table: bytes) -> None:
    """Arrow IPC is unpacked a whole batch at a time, before anything could count it."""
    from lineal.server.ipc import is_compressed
    from lineal.sources.feed.arrow import pyarrow

    try:
        if not is_compressed(table):
            return
    except (pyarrow().ArrowException, OSError, EOFError, struct.error) as error:
        message = f"The table is not Parquet or Arrow IPC, or is cut short: {error}"
        raise HttpError(400, message, "Write or copy it again.") from None
    hint = "Write it with no compression, and gzip the body if you like; or send Parquet."
    raise HttpError(415, "The table is Arrow IPC with compression of its own.", hint)

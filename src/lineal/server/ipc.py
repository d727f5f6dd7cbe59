"""Tell whether Arrow IPC is compressed, without unpacking any of it.

pyarrow does not say. The headers are FlatBuffers, laid out by Message.fbs and File.fbs of Arrow.
"""

from collections.abc import Iterator
from struct import iter_unpack, unpack_from
from typing import Any

from lineal.sources.feed.arrow import IPC_FILE, pyarrow

# The numbers of fields: of a Message, a DictionaryBatch, a RecordBatch and a Footer.
_HEADER, _DATA, _COMPRESSION, _DICTIONARIES, _BATCHES = 2, 1, 3, 2, 3
# How compression was declared before version 5 of the format.
_OLD_MARK = b"ARROW:experimental_compression"


def is_compressed(body: bytes) -> bool:
    """Raises pyarrow's errors, OSError, EOFError or struct.error if the body is malformed."""
    for message in _messages(body):
        if message.type not in ("record batch", "dictionary"):
            continue
        header = message.metadata.to_pybytes()
        batch = _field(header, _root(header), _HEADER)
        if batch and message.type == "dictionary":
            batch = _field(header, batch, _DATA)
        if (batch and _field(header, batch, _COMPRESSION)) or _OLD_MARK in header:
            return True
    return False


def _messages(body: bytes) -> Iterator[Any]:
    pa = pyarrow()
    whole = pa.py_buffer(body)
    if not body.startswith(IPC_FILE):
        yield from pa.ipc.MessageReader.open_stream(whole)
        return
    # A file is read by the places that its footer lists, whatever lies between them.
    end = len(body) - len(IPC_FILE) - 4
    footer = body[end - _number("<i", body, end) : end]
    for field in (_DICTIONARIES, _BATCHES):
        if blocks := _field(footer, _root(footer), field):
            listed = footer[blocks + 4 : blocks + 4 + 24 * _number("<I", footer, blocks)]
            for (offset,) in iter_unpack("<q16x", listed):
                yield pa.ipc.read_message(whole[offset:])


def _root(buffer: bytes) -> int:
    return _number("<I", buffer, 0)


def _field(buffer: bytes, table: int, field: int) -> int:
    """Where the table or the vector that a field holds is; 0 if it holds none."""
    layout, slot = table - _number("<i", buffer, table), 4 + 2 * field
    offset = _number("<H", buffer, layout + slot) if slot < _number("<H", buffer, layout) else 0
    return offset and table + offset + _number("<I", buffer, table + offset)


def _number(form: str, buffer: bytes, at: int) -> int:
    return int(unpack_from(form, buffer, at)[0])

"""Decode a text file, whatever its encoding and line ends."""

import codecs
import re
import stat
from pathlib import Path
from typing import IO

from lineal.model.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w))", re.I)
MEGABYTE = 1 << 20
LARGEST = 16 * MEGABYTE


def read_text(path: Path, limit: int = LARGEST) -> str:
    """The text of a file of at most `limit` bytes, with `\\n` for line ends."""
    try:
        status = path.stat()
        # To open a pipe would wait for a writer, and a device may have no end.
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path} is a folder, a pipe or a device, and not a file.")
        if status.st_size > limit:
            raise _too_large(path, limit)
        return text_of(path.read_bytes(), path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def read_stream(stream: IO[bytes], shown: Path | str) -> str:
    """As `read_text`, of what may be a pipe."""
    if len(data := stream.read(LARGEST + 1)) > LARGEST:
        raise _too_large(shown, LARGEST)
    return text_of(data, shown)


def text_of(data: bytes, path: Path | str) -> str:
    """As `read_text`, of what has been read from `path`."""
    try:
        text = _decode(data)
    except UnicodeError as error:
        raise InputError(f"{path} is not text, or is cut short.", "Save it as UTF-8.") from error
    if "\0" in text:
        raise InputError(f"{path} is not text: it holds NUL bytes.", "Save it as UTF-8.")
    # Ctrl-Z is how DOS tools end a file.
    return (
        (re.sub(r"\r\r?\n?", "\n", text) if "\r" in text else text).lstrip("\ufeff").rstrip("\x1a")
    )


def whole_escapes(json: str) -> str:
    """JSON in which half of a surrogate pair, which no store holds, is U+FFFD."""
    if "\\ud" not in json and "\\uD" not in json:
        return json
    return _ESCAPE.sub(lambda found: "\ufffd" if found[1] else found[0], json)


def encoding_of(head: bytes) -> str | None:
    """What a file's first bytes say of its encoding."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    # UTF-16 with no mark: code is mostly ASCII, so every other byte is zero.
    for zeros, encoding in ((head[1::2], "utf-16-le"), (head[::2], "utf-16-be")):
        if zeros.count(0) > len(head) // 4:
            return encoding
    return None


def glimpse(head: bytes) -> str:
    """The start of a file as text, well enough to tell what it is."""
    return head.decode(encoding_of(head[:400]) or "utf-8", "replace")


def _decode(data: bytes) -> str:
    if encoding := encoding_of(data[:400]):
        return data.decode(encoding)
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode("cp1252")


def _too_large(path: Path | str, limit: int) -> InputError:
    return InputError(f"{path} is larger than the limit of {limit // MEGABYTE} MB.")

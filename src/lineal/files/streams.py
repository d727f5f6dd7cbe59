"""Read a file that may be gzipped, or too large to hold, a little at a time."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, AnyStr, cast

from lineal.files.text import MEGABYTE, encoding_of

BROKEN = (OSError, EOFError, zlib.error, UnicodeError)
# Events that differ only in their ids pack to about a hundredth, and one byte to a thousandth.
MOST_RATIO = 500

_MIXED = "lineal.cp1252"


@contextmanager
def opened(path: Path) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """The file, and its contents."""
    with path.open("rb") as file:
        is_gzip = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        yield file, cast(IO[bytes], io.BufferedReader(_Unpacked(file))) if is_gzip else file


def head_of(contents: IO[bytes], size: int) -> tuple[str, str | None]:
    """How it begins, and its encoding if that is marked."""
    head = bytearray()
    try:
        while len(head) < size and (
            more := cast(io.BufferedIOBase, contents).read1(min(MEGABYTE, size - len(head)))
        ):
            head += more
    except (EOFError, zlib.error, gzip.BadGzipFile):
        pass  # Reading it will come to the same place, and say so.
    contents.seek(0)
    encoding = encoding_of(bytes(head[:400]))
    text = head.decode(encoding, "ignore") if encoding else head.decode("utf-8", _MIXED)
    return text.lstrip("\ufeff"), encoding


def start_of(path: Path, size: int) -> str:
    """Enough of a file's contents to tell what it is. Empty if it cannot be read."""
    try:
        with opened(path) as (_, contents):
            return head_of(contents, size)[0]
    except BROKEN:
        return ""


def as_text(contents: IO[bytes]) -> IO[str]:
    """With `\\n` for line ends. A byte that is not UTF-8 is taken for Windows-1252."""
    return io.TextIOWrapper(contents, head_of(contents, 400)[1] or "utf-8", _MIXED)


def lines_of(file: IO[AnyStr], longest: int) -> Iterator[AnyStr]:
    """Of a longer line, only its start."""
    while line := file.readline(longest):
        rest = line
        while rest and rest[-1:] not in ("\n", b"\n"):
            rest = file.readline(MEGABYTE)
        yield line


class _Unpacked(io.RawIOBase):
    """Raises OSError as soon as it has given far more than it has read."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._contents = file, gzip.GzipFile(fileobj=file)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._contents.seek(offset, whence)

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        if self._contents.tell() > max(MEGABYTE, MOST_RATIO * self._file.tell()):
            raise OSError(0, f"it unpacks to over the limit of {MOST_RATIO} times its size")
        return self._contents.readinto1(buffer)


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError) or error.encoding != "utf-8":
        raise error
    return bytes(error.object[error.start : error.end]).decode("cp1252", "replace"), error.end


codecs.register_error(_MIXED, _as_cp1252)

"""Read the code in a wheel."""

import io
import lzma
import tokenize
import zipfile
import zlib

from lineal.files.text import MEGABYTE
from lineal.model.errors import InputError

LARGEST_WHEEL = 200 * MEGABYTE
MOST_CODE = 64 * MEGABYTE
MOST_MEMBERS = 10_000
ENTRY_POINTS = ".dist-info/entry_points.txt"

_BROKEN = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError)


def wheel_members(data: bytes) -> dict[str, str]:
    """The text of its `.py` files and of its `entry_points.txt`, by their names in it."""
    if len(data) > LARGEST_WHEEL:
        raise InputError(f"The wheel is larger than the limit of {LARGEST_WHEEL // MEGABYTE} MB.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as wheel:
            wanted = [one for one in wheel.infolist() if _is_code(one.filename)]
            if len(wanted) > MOST_MEMBERS:
                raise InputError(f"The wheel has more than the limit of {MOST_MEMBERS:,} modules.")
            if sum(one.file_size for one in wanted) > MOST_CODE:
                limit = MOST_CODE // MEGABYTE
                raise InputError(f"The wheel's code is larger than the limit of {limit} MB.")
            return {one.filename: _text(_read(wheel, one)) for one in wanted}
    # The last is for a password, or an unknown compression.
    except (*_BROKEN, RuntimeError):
        raise InputError("It is not a wheel, or is cut short.", "Build it again.") from None


def _is_code(name: str) -> bool:
    is_inside = not name.startswith("/") and ".." not in name.split("/")
    return is_inside and name.endswith((".py", ENTRY_POINTS))


def _read(wheel: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    # No more than it claims to hold, which is what the limit was checked on.
    with wheel.open(member) as file:
        return file.read(member.file_size + 1)


def _text(data: bytes) -> str:
    try:
        text = data.decode(tokenize.detect_encoding(io.BytesIO(data).readline)[0], "replace")
    except (SyntaxError, LookupError):
        text = data.decode(errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")

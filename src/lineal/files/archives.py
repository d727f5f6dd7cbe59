"""Read a zip archive in memory, within limits that are checked before anything is unpacked."""

import zipfile
import zlib
from pathlib import Path

from lineal.files.text import MEGABYTE
from lineal.model.errors import InputError

MOST_MEMBERS = 5_000
MOST_BYTES = 128 * MEGABYTE
MOST_MEMBER_BYTES = 16 * MEGABYTE
# XML packs to about a fiftieth, and a run of one byte to a thousandth.
MOST_RATIO = 200

_BROKEN = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError)
# An entry in the list of members has 46 bytes and a name.
_ENTRY = b"PK\x01\x02"


def read_archive(path: Path, shown: str, suffixes: tuple[str, ...]) -> dict[str, bytes]:
    """The members whose names end in one of `suffixes`, which are in lower case."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise _over(shown, f"{MOST_BYTES // MEGABYTE} MB")
        # To list millions of members would itself take long.
        if path.read_bytes().count(_ENTRY) > 2 * MOST_MEMBERS:
            raise _over(shown, f"{MOST_MEMBERS:,} members")
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            wanted = [one for one in members if one.filename.lower().endswith(suffixes)]
            _check(members, wanted, shown)
            return {_name(one): _unpack(archive, one) for one in wanted}
    except OSError as error:
        raise InputError(f"Cannot read {shown}: {error.strerror or error}.") from None
    except _BROKEN:
        message = f"{shown} is not a zip archive, or is damaged or encrypted."
        raise InputError(message, "Save it again from the program that made it.") from None


def _check(members: list[zipfile.ZipInfo], wanted: list[zipfile.ZipInfo], shown: str) -> None:
    if len(members) > MOST_MEMBERS:
        raise _over(shown, f"{MOST_MEMBERS:,} members")
    if sum(one.file_size for one in members) > MOST_BYTES:
        raise _over(shown, f"{MOST_BYTES // MEGABYTE} MB unpacked")
    for one in wanted:
        if one.file_size > MOST_MEMBER_BYTES:
            raise _over(shown, f"{MOST_MEMBER_BYTES // MEGABYTE} MB for one member")
        if one.file_size > max(MEGABYTE, MOST_RATIO * one.compress_size):
            raise _over(shown, f"{MOST_RATIO} times its packed size for one member")


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """No more than the size that it states, which may be a lie. Only deflate can be held to it."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile
    with archive.open(member) as data:
        return data.read(member.file_size + 1)


def _name(member: zipfile.ZipInfo) -> str:
    return member.filename.replace("\\", "/").lstrip("/")


def _over(shown: str, limit: str) -> InputError:
    return InputError(f"{shown} is over the limit of {limit}, and was not read.")

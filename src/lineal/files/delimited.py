"""Rewrite a CSV file, as people really save it, into one that any reader takes the same way."""

import csv
import gzip
import io
import itertools
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from lineal.files.streams import opened
from lineal.files.text import encoding_of, read_text
from lineal.model.errors import InputError

_DELIMITERS = ",;\t|"
# How far down the header may be.
_FIRST_ROWS = 30
_LONGEST_ROW = 16 << 20


@dataclass(frozen=True, slots=True)
class Layout:
    """A column with no name has an empty one. `longest` is the length of the longest row."""

    header: tuple[str, ...]
    delimiter: str
    longest: int
    # A space follows each delimiter, as its header shows.
    is_spaced: bool


def tidy(file: Path, shown: str, known: Collection[str], out: Path) -> Layout:
    """Write its rows to `out`: in UTF-8, with `\\n`, and with no title, header or empty row.

    `known` are the names, in lower case, that its columns are likely to have.
    """
    try:
        try:
            return _tidy(file, shown, known, out, "utf-8")
        except UnicodeDecodeError:
            return _tidy(file, shown, known, out, "cp1252")
    except (UnicodeError, EOFError, zlib.error, gzip.BadGzipFile, csv.Error):
        raise InputError(f"{shown} is neither Parquet nor text, or is cut short.") from None
    except OSError as error:
        raise InputError(f"Cannot read {shown}: {error.strerror}.") from None


def records(file: Path, shown: str, known: Collection[str]) -> list[tuple[int, list[str]]]:
    """Each row of a small file that may have no header, with its line. No row is empty."""
    if file.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{shown} is a workbook.", "Save its sheet as CSV.")
    text = read_text(file)
    first = list(itertools.islice(_rows(io.StringIO(text), shown), _FIRST_ROWS))
    if not first:
        raise InputError(f"{shown} is empty.")
    _, delimiter, _ = _header(first, known)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"{shown}:{reader.line_num} cannot be read: {error}.") from None
    return [row for row in rows if any(row[1])]


def _tidy(file: Path, shown: str, known: Collection[str], out: Path, usual: str) -> Layout:
    with opened(file) as (_, data):
        encoding = encoding_of(data.read(400)) or usual
    with opened(file) as (_, data), out.open("w", encoding="utf-8", newline="") as target:
        rows = _rows(io.TextIOWrapper(data, encoding, newline=""), shown)
        first = list(itertools.islice(rows, _FIRST_ROWS))
        if not first:
            raise InputError(f"{shown} is empty.")
        place, delimiter, header = _header(first, known)
        longest = 0
        for row in itertools.chain(first[place + 1 :], rows):
            longest = max(longest, len(row))
            target.write(f"{row}\n")
    names = Counter(name.lower() for name in header if name)
    if twice := [name for name, times in names.items() if times > 1]:
        raise InputError(f"{shown} has two columns called {twice[0]}.", "Its header must be first.")
    is_spaced = 0 < len(header) - 1 == first[place].count(f"{delimiter} ")
    return Layout(header, delimiter, longest, is_spaced)


def _rows(text: IO[str], shown: str) -> Iterator[str]:
    """A row goes on over line ends that are in quotes."""
    parts: list[str] = []
    quotes = size = 0
    while line := text.readline(_LONGEST_ROW + 1):
        if not parts and line.isspace():
            continue
        quotes, size = quotes + line.count('"'), size + len(line)
        if "\0" in line:
            raise UnicodeError
        if size > _LONGEST_ROW:
            raise InputError(f"{shown} has a row of over 16 MB.", "A quote may be left open.")
        # A quote within a bare value, as in 5" disk, opens nothing.
        opens = parts or any(f'{mark}"' in f",{line}" for mark in _DELIMITERS)
        parts.append(line)
        if quotes % 2 == 0 or not opens:
            row = "".join(parts).rstrip("\r\n\x1a")
            parts, quotes, size = [], 0, 0
            if row.strip(f"{_DELIMITERS} "):
                yield row
    if parts:
        raise InputError(f"{shown} ends inside quotes: it may be cut short.")


def _header(rows: list[str], known: Collection[str]) -> tuple[int, str, tuple[str, ...]]:
    """The row with most of the known names; or else the first that is as wide as most are."""
    found, rows = [], [" ".join(row[:100_000].splitlines()) for row in rows]
    for delimiter in _DELIMITERS:
        split = [
            tuple(name.strip() for name in next(csv.reader([row], delimiter=delimiter)))
            for row in rows
        ]
        ((usual, times),) = Counter(map(len, split)).most_common(1)
        for place, names in enumerate(split):
            hits = len({name.lower() for name in names}.intersection(known))
            is_full = len(names) == usual and sum(map(bool, names)) > min(1, usual - 1)
            rank = hits, usual > 1 and is_full, times, is_full, -place, usual
            found.append((rank, (place, delimiter, names)))
    return max(found, key=lambda one: one[0])[1]

"""Find assets, columns and owners by parts of their names, as they are typed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import cached_property
from heapq import nsmallest
from itertools import islice
from typing import Any

from lineal.explore.views.briefs import fields, tallies
from lineal.model.kinds import CODE_KINDS
from lineal.model.views import Brief, ColumnMatch, Matches, Row, Tally

_MOST_WORDS = 8
_TOKEN = re.compile(r"[^\W\d_]{3,}")
# Best first.
_EXACT, _PREFIX, _WORD_START, _INSIDE = range(4)

# An asset's place among the rows, and a column's name and type.
_Column = tuple[int, str, str | None]


class Index:
    """Columns are grouped by name, since far fewer names than columns are to be compared."""

    def __init__(self, rows: Sequence[Row], columns: Iterable[tuple[str, list[list[Any]]]]) -> None:
        self._rows = sorted(rows, key=lambda row: row.kind in CODE_KINDS)
        self._names = [row.name.lower() for row in self._rows]
        self._owners = tallies(owner for row in rows for owner in row.owners)
        self._columns: dict[str, list[_Column]] = {}
        place = {row.id: at for at, row in enumerate(self._rows)}
        for id, listed in columns:
            for name, type in listed:
                self._columns.setdefault(name.lower(), []).append((place[id], name, type))
        for group in self._columns.values():
            group.sort(key=lambda column: column[:2])

    def search(self, text: str, limit: int) -> Matches:
        text = " ".join(text.lower().split()[:_MOST_WORDS])
        found = self._matches(text.split(), limit)
        if found.total_assets or found.total_columns or found.total_owners:
            return found
        return self._matches(_TOKEN.sub(self._respelt, text).split(), limit)

    def _matches(self, words: list[str], limit: int) -> Matches:
        if not words:
            return Matches((), (), (), 0, 0, 0)
        assets = self._holding(words)
        best = nsmallest(limit, assets, key=lambda at: self._standing(at, words))
        columns, total_columns = self._matching_columns(words, limit)
        owners = [one for one in self._owners if all(word in one.name.lower() for word in words)]

        def standing(owner: Tally) -> int:
            return sum(_rank(owner.name.lower(), word) for word in words)

        return Matches(
            assets=[self._brief(at) for at in best],
            columns=[ColumnMatch(self._brief(at), name, type) for at, name, type in columns],
            owners=nsmallest(limit, owners, key=standing),
            total_assets=len(assets),
            total_columns=total_columns,
            total_owners=len(owners),
        )

    def _holding(self, words: Iterable[str]) -> Sequence[int]:
        found: Sequence[int] = range(len(self._names))
        for word in words:
            found = [at for at in found if word in self._names[at]]
        return found

    def _standing(self, at: int, words: list[str]) -> tuple[int, bool, int]:
        name = self._names[at]
        rank = sum(_rank(name, word) for word in words)
        return rank, self._rows[at].kind in CODE_KINDS, len(name.rpartition(".")[2])

    def _matching_columns(self, words: list[str], limit: int) -> tuple[list[_Column], int]:
        """At least one word is in the column's name, and the others in its asset's."""
        table, dot, end = words[-1].rpartition(".")
        names = self._columns.keys()
        if dot and not any(words[-1] in name for name in names):
            # `orders.` lists the columns of orders.
            of_asset, words = [*words[:-1], table], [end]
        else:
            of_asset = []
        allowed: dict[tuple[str, ...], set[int]] = {}
        groups = []
        for name in {name for word in words for name in names if word in name}:
            group, own = self._columns[name], [word for word in words if word in name]
            if others := (*of_asset, *(word for word in words if word not in own)):
                if others not in allowed:
                    allowed[others] = set(self._holding(others))
                group = [column for column in group if column[0] in allowed[others]]
            if group:
                groups.append(
                    (min(_rank(name, word) for word in own), len(name), name, others, group)
                )

        def in_order() -> Iterator[_Column]:
            for *_, others, group in nsmallest(limit, groups):
                yield from nsmallest(
                    limit, group, key=lambda c: others and self._standing(c[0], [*others])
                )

        return [*islice(in_order(), limit)], sum(len(group[-1]) for group in groups)

    def _brief(self, at: int) -> Brief:
        return Brief(**fields(self._rows[at]))

    def _respelt(self, typed: re.Match[str]) -> str:
        word, known = typed[0], self._vocabulary
        if any(word in one for one in known):
            return word
        return next(iter(get_close_matches(word, known, n=1, cutoff=0.72)), word)

    @cached_property
    def _vocabulary(self) -> set[str]:
        names = (*self._names, *self._columns, *(owner.name.lower() for owner in self._owners))
        return set(_TOKEN.findall(" ".join(names)))


def _rank(name: str, word: str) -> int:
    """How well a word fits a name that holds it. The last part of a name is what people type."""
    if name == word or name.endswith((f".{word}", f"/{word}")):
        return _EXACT
    last = max(name.rfind("/"), name.removesuffix(".sql").rfind(".")) + 1
    if name.startswith(word, last):
        return _PREFIX
    at = name.find(word)
    while at > 0 and name[at - 1].isalnum():
        at = name.find(word, at + 1)
    return _WORD_START if at >= 0 else _INSIDE

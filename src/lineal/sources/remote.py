"""What sources that are reached by a URL share."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from lineal.model.fragments import Fragment, SourceSpec
from lineal.sources.base import Context

T = TypeVar("T")
R = TypeVar("R")
_THREADS = 8


class UrlSource:
    """Only a scan reads it. Until the next one, what that gave stands, and needs no network."""

    options: frozenset[str] = frozenset()
    by_file = False

    def address(self, url: str, *, named: bool) -> str | None:
        """The one spelling of `url`, with no credential; or None if it is not this source's.

        `named`: the user gave this type, so the URL need not show that it is one.
        """
        raise NotImplementedError

    def is_at(self, address: str) -> bool:
        """Asked if another source has the same address, as one on this machine may."""
        return False

    def read(self, spec: SourceSpec, context: Context) -> Fragment:
        raise NotImplementedError

    def find(self, path: Path, root: Path) -> list[Path]:
        return []

    def digest(self, spec: SourceSpec, context: Context) -> str:
        return ""


def ask_each(
    progress: Callable[[str, int, int], None], doing: str, ask: Callable[[T], R], items: Sequence[T]
) -> list[R]:
    """Several at once. The answers are in order."""
    pool, answers = ThreadPoolExecutor(_THREADS), list[R]()
    try:
        for answer in pool.map(ask, items):
            answers.append(answer)
            progress(doing, len(answers), len(items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return answers

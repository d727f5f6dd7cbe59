"""Show how far a scan has got, once it is clear that it takes a while."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

from lineal.cli.terminal import Screen

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BETWEEN_UPDATES = 0.1


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None] | None]:
    if not Screen(sys.stderr).is_terminal:
        yield None
        return
    last = 0.0

    @cache
    def bar() -> "Progress":
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

        columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn()
        made = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False)
        made.add_task("")
        return stack.enter_context(made)

    def on_progress(what: str, done: int, total: int) -> None:
        nonlocal last
        now = time.monotonic()
        last = last or now
        if now - last > _SECONDS_BETWEEN_UPDATES:
            last = now
            task = bar().task_ids[0]
            bar().update(task, description=what, completed=done, total=total, refresh=True)

    with ExitStack() as stack:
        yield on_progress

"""Have Python look for garbage less often, while a scan makes millions of objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def few_collections() -> Iterator[None]:
    """Syntax trees die young. The rest lives to the end, and need not be looked over again."""
    usual = gc.get_threshold()
    gc.set_threshold(20_000, 1_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)

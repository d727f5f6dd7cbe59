"""Keep the environment's OpenTelemetry settings away from the web framework."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_telemetry_settings() -> Iterator[None]:
    """For importing FastAPI, which fails if they name a plug-in that is not installed.

    They are put back, since the programs that a plan runs may want them.
    """
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("OTEL_")}
    try:
        yield
    finally:
        os.environ.update(hidden)

"""Lineage you can run. `Workspace` is the whole API; the rest are the errors it raises."""

from importlib import import_module
from typing import TYPE_CHECKING

from lineal.model.errors import InputError, LinealError, RefusedError

if TYPE_CHECKING:
    from lineal.workspace import Workspace
else:

    def __getattr__(name: str) -> object:
        # Loaded on first use, so that `lineal --help` does not pay for SQLAlchemy.
        if name == "Workspace":
            return import_module("lineal.workspace").Workspace
        raise AttributeError(f"module 'lineal' has no attribute {name!r}")


__all__ = ["InputError", "LinealError", "RefusedError", "Workspace"]

"""Files of code, and the asset that each one is."""

from collections.abc import Callable
from dataclasses import dataclass

from lineal.model.assets import Asset
from lineal.pycode.library import Library


@dataclass(frozen=True, slots=True)
class Files:
    library: Library
    # Takes a path, of code or not. For a module in a wheel, gives the wheel.
    # The kind may be left empty: the file's text then decides.
    asset: Callable[[str], Asset]

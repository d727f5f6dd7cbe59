"""A statement as column lineage needs it: with its own inputs, before any is looked through."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lineal.model.assets import Column
from lineal.model.names import Name
from lineal.sql.outline.parts import Alteration, Put


class Step(NamedTuple):
    verb: str
    target: Name
    line: int
    # Each table and variable that it reads: as written, and in full.
    names: Mapping[Name, Name]
    files: Sequence[str] = ()
    puts: Sequence[Put] = ()
    columns: Sequence[Column] = ()
    # Of those, in lower case, the ones that an INSERT with no list passes over.
    generated: Sequence[str] = ()
    alterations: Sequence[Alteration] = ()
    # Names, in lower case, among which are those of the functions that it calls.
    calls: Sequence[str] = ()
    # Its target is no asset, and lineage passes through it.
    passes: bool = False
    # It may not run, or may do nothing, so what was there before may stay.
    conditional: bool = False

    @property
    def shapes(self) -> bool:
        """Whether it gives a lasting table its columns."""
        return not self.passes and (self.verb == "create" or bool(self.alterations))

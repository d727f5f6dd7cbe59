"""A migration's order, a page at a time."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field

from lineal.model import migration as model
from lineal.server.documents.base import CountedPage, Document, Names, Window
from lineal.server.documents.graph import Obstacle

_MOST_WAITED_ON = 100


class Migrant(Document):
    id: str
    name: str
    kind: str
    owners: Names
    position: int
    wave: int
    island: int = Field(description="0 for what several islands share.")
    orphan: bool
    note: str
    cycle: int | None
    waiting: int = Field(description="How many assets need it, directly or not.")
    needs: Names = Field(description="The ids of those that it needs directly.")
    failures: Sequence[Obstacle]
    link: str | None


class Migration(CountedPage):
    assets: Sequence[Migrant]
    critical_chain: Names
    most_waited_on: Names
    warnings: Names

    @classmethod
    def of(cls, found: model.Migration, window: Window) -> Self:
        return cls(
            assets=Migrant.each(window.of(found.assets)),
            critical_chain=[one.name for one in found.critical_chain],
            most_waited_on=[one.name for one in found.most_waited_on[:_MOST_WAITED_ON]],
            warnings=found.warnings,
            **window.among(len(found.assets)),
        )

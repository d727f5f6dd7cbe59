"""What the console's migration dashboard shows."""

from collections import Counter
from collections.abc import Sequence
from typing import Self

from fastapi import APIRouter
from pydantic import Field

from lineal.explore.views.briefs import tallies
from lineal.migrate import dashboard
from lineal.model import migration as model
from lineal.model.views import Tally
from lineal.server.documents.base import CountedPage, Document, Names, Paging, Text, Window
from lineal.server.documents.migration import Migrant
from lineal.server.routes.migration import Chosen
from lineal.server.services import Served

router = APIRouter(prefix="/api/console", tags=["console"])


class Placed(Document):
    id: str
    wave: int
    failures: int
    orphan: bool


class Dashboard(CountedPage):
    """Tallies and counts are of the whole, whatever is filtered."""

    assets: Sequence[Migrant]
    drawn: Sequence[Placed] = Field(description="What to draw beside the list.")
    picture: dashboard.Subject
    undrawn: int = Field(description="How many more belong in that picture.")
    owners: Sequence[Tally]
    islands: Sequence[Tally]
    waves: Sequence[Tally]
    start: str | None = Field(description="The name of the asset whose scope this is.")
    whole: int
    failing: int
    orphans: int
    warnings: Names

    @classmethod
    def of(
        cls,
        whole: model.Migration,
        listed: Sequence[model.Migrant],
        picture: dashboard.Picture,
        window: Window,
    ) -> Self:
        def numbered(counts: Counter[int]) -> list[Tally]:
            return [Tally(str(number), size) for number, size in sorted(counts.items())]

        every = whole.assets
        return cls(
            assets=Migrant.each(window.of(listed)),
            drawn=[
                Placed(id=one.id, wave=one.wave, failures=len(one.failures), orphan=one.orphan)
                for one in picture.assets
            ],
            picture=picture.of,
            undrawn=picture.left_out,
            owners=tallies(owner for one in every for owner in one.owners),
            islands=numbered(Counter(one.island for one in every)),
            waves=numbered(Counter(one.wave for one in every)),
            start=whole.start,
            whole=len(every),
            failing=sum(bool(one.failures) for one in every),
            orphans=sum(one.orphan for one in every),
            warnings=whole.warnings,
            **window.among(len(listed)),
        )


@router.get("/migration")
def get_dashboard(
    served: Served,
    chosen: Chosen,
    window: Paging,
    list: dashboard.List = "order",
    select: Text | None = None,
) -> Dashboard:
    """A page of one of the lists, and the assets to draw beside it."""
    whole, narrowed = chosen
    listed = dashboard.listed(narrowed, list)
    return Dashboard.of(whole, listed, dashboard.picture(whole, listed, select), window)

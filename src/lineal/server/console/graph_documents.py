"""What the console asks about the graph, and the answers that come in pages."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lineal.model.views import Brief, MoveKind, NamedFinding, Row, Tally
from lineal.server.documents.base import SAFE, CountedPage, Document, Order, Text

Assets = Annotated[list[Text], Field(max_length=10_000)]
Length = Annotated[float, Field(gt=0, le=100_000)]


class Revision(Document):
    graph: str = Field(description="It changes whenever the graph does.")


class Findings(CountedPage):
    findings: Sequence[NamedFinding]
    codes: Sequence[Tally] = Field(description="Of those that match `pattern`, whatever `code` is.")


class Listing(CountedPage):
    assets: Sequence[Row]


class Neighbours(CountedPage):
    assets: Sequence[Brief]


class MoveOrder(Order):
    kind: MoveKind
    asset: Text
    column: Text | None = None


class NeighbourhoodOrder(Order):
    asset: Text
    depth: Annotated[int, Field(ge=0, le=SAFE)] | None = Field(2, description="Null for all.")
    moves: list[MoveOrder] = Field([], max_length=500)


class ColumnOrder(Order):
    asset: Text
    column: Text


class SubgraphOrder(Order):
    assets: Assets = Field(description="Ids, or exact names.")
    column: ColumnOrder | None = None


class BoxOrder(Order):
    id: Text
    width: Length
    height: Length
    layer: Annotated[int, Field(ge=0, le=10_000)] | None = None


class LinkOrder(Order):
    source: Text
    target: Text


class LayoutOrder(Order):
    boxes: list[BoxOrder] = Field(max_length=1000, description="If all have a layer, it is kept.")
    links: list[LinkOrder] = Field([], max_length=10_000)


class ExportOrder(Order):
    format: Literal["svg", "json", "mermaid"]
    assets: Assets = Field([], description="Ids. With none, the whole graph.")
    column: Text | None = Field(None, description="A column of the one asset.")
    lineage: bool = Field(False, description="With all of their lineage.")

    @model_validator(mode="after")
    def _has_a_column_of_one_asset(self) -> Self:
        if self.column and len(self.assets) != 1:
            raise ValueError("a column needs exactly one asset")
        return self

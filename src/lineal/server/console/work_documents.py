"""What the console is told of damage, of past work and of the demo."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from lineal.model.conditions import Ailment, Look
from lineal.model.faults import Score
from lineal.model.runs import RunStatus
from lineal.server.documents.base import CountedPage, Document, Names, Order


class Condition(Document):
    looked: Look
    at: str | None
    why_not: str | None = Field(description="Why the tables were not looked at.")
    assets: Sequence[Ailment]
    sound: Names = Field(description="The ids that were looked at, with nothing wrong upstream.")
    doubts: Names


class PastRun(Document):
    run: str
    plan: str
    kind: str
    status: RunStatus
    approved_by: str
    started: str
    ended: str | None
    assets: Names = Field(description="The first few of those that were damaged.")
    steps: int


class PastCampaign(Document):
    run: str
    ended: str
    score: Score
    improved: Score
    faults: int


class Activity(CountedPage):
    runs: Sequence[PastRun]
    campaign: PastCampaign | None = Field(description="The newest that finished.")


class DemoState(Document):
    is_demo: bool
    is_broken: bool


class DemoOrder(Order):
    confirm: Literal[True]

"""What the console is told of damage, of past work and of the demo."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from lineal.model.conditions import Ailment, Look
from lineal.model.faults import Score
from lineal.model.policies import Review, Vote
from lineal.model.runs import RunStatus
from lineal.server.documents.base import CountedPage, Document, Names, Order
from lineal.server.documents.runs import RunRecord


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
    stopped: bool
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


class PlanContext(Document):
    compiled: str
    run: RunRecord | None = Field(description="The run under its newest approval.")
    review: Review
    objection: str | None = Field(description="Why the policy would refuse the caller's approval.")
    own_vote: Vote | None
    undoes: str | None
    writes: str | None = Field(description="The folder to which a campaign adds its tests.")
    definitions: dict[str, list[str]] = Field(description="By step, what a restore creates.")
    parents: dict[str, list[str]] = Field(description="By step, looking through ephemeral models.")
    queries: dict[str, dict[str, str]] = Field(description="By step and check, the check's SQL.")


class Freshness(Document):
    stale: str | None = Field(description="Why the plan would be refused.")


class EvidenceFolder(Document):
    folder: str
    number: str
    files: dict[str, int] = Field(description="The size of each, in bytes.")


class Evidence(Document):
    folders: Sequence[EvidenceFolder]


class Remarks(Document):
    limits: str
    caveats: Names
    lineage_bugs: Names
    blast_radius: str


class FaultKinds(Document):
    kinds: Names

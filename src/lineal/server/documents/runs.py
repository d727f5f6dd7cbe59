"""Runs of plans, with what a drill or a campaign found."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Literal

from pydantic import Field

from lineal.model.faults import NewTest, Score, Verdict
from lineal.model.plans import Role
from lineal.model.recipes import CheckResult
from lineal.model.runs import RunStatus, StepResult, StepStatus
from lineal.plans.standing import Standing
from lineal.server.documents.base import CountedPage, Document, Names, Order, Text
from lineal.server.documents.plans import CampaignOptions


class RunOrder(Order):
    jobs: Annotated[int, Field(ge=1, le=1024)] | None = Field(None, description="Steps at a time.")
    done: tuple[Text, ...] = Field((), description="Manual steps that have now been done.")
    engine: Literal["local", "temporal"] | None = Field(
        None, description="By default, what the server's LINEAL_ENGINE says."
    )


class RunRecord(Document):
    run: str
    id: str
    plan: str
    status: RunStatus
    stopped: bool = Field(description="It is `failed` because someone interrupted it.")
    approved_by: str
    started: str
    ended: str | None
    evidence: str | None


class Runs(CountedPage):
    runs: Sequence[RunRecord]


class RunStep(Document):
    id: str
    asset: str | None
    role: Role
    status: Literal["pending", StepStatus]
    stopped: bool = Field(description="It was acting when its run was stopped.")
    attempts: int
    message: str
    checks: Sequence[CheckResult]
    rows: int | None
    checksum: str
    set_aside: str
    seconds: float


class Run(RunRecord):
    kind: str
    steps: Sequence[RunStep]
    kept: Sequence[RunStep]
    warnings: Names


class DrillRun(Run):
    unrecoverable: dict[str, str]
    not_rehearsed: dict[str, str]
    losses: dict[str, str]
    critical_path: Names
    seconds: float


class FaultResult(Document):
    kind: str
    asset: str
    column: str | None
    other: str | None
    summary: str
    sql: Names
    rows: int
    reloaded: bool
    verdict: Verdict
    message: str
    caught_by: Names
    warned_by: Names
    improved_verdict: Verdict
    improved_by: str
    predicted: Names
    observed: Names
    unpredicted: Names
    reordered: Names
    exposures: Names
    not_covered: Names


class CampaignRun(CampaignOptions, Run):
    score: Score
    improved: Score
    meets_minimum: bool
    faults: Sequence[FaultResult]
    new_tests: Sequence[NewTest]
    tests_written: Names
    models: int
    tests: Names
    failing_tests: dict[str, str]
    unstable: dict[str, str]
    not_covered: dict[str, str]
    notes: Names


# A drill or a campaign is a plain run until it has ended.
AnyRun = CampaignRun | DrillRun | Run


def run_of(standing: Standing) -> AnyRun:
    def step(result: StepResult) -> RunStep:
        status = "pending" if result.id in standing.pending else result.status
        return RunStep.beside(result, status=status, stopped=result.id in standing.stopped)

    run = Run.beside(
        standing.record,
        run=standing.record.id,
        kind=standing.kind,
        evidence=standing.evidence,
        steps=[step(result) for result in standing.steps],
        kept=[step(result) for result in standing.kept],
        warnings=standing.warnings,
    )
    if campaign := standing.campaign:
        faults = [
            FaultResult.beside(
                one, **asdict(one.fault) | {"rows": one.rows, "exposures": one.exposures}
            )
            for one in campaign.faults
        ]
        about = asdict(campaign.options) | asdict(campaign.clean)
        return CampaignRun.beside(campaign, **dict(run), **about, faults=faults)
    return DrillRun.beside(standing.drill, **dict(run)) if standing.drill else run


class StepLog(Document):
    step: str
    log: str


class Verification(Document):
    run: str
    intact: bool
    folders: Names
    problems: Names
    hashes: Names = Field(description="The SHA-256 with which each folder's manifest was sealed.")

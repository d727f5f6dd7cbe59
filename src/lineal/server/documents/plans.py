"""Snapshots and plans, and the orders that make them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Self

from pydantic import Field

from lineal.model import backups, plans
from lineal.model.assets import Column
from lineal.model.faults import Fault
from lineal.model.policies import Vote
from lineal.model.recipes import CheckResult
from lineal.model.stamps import age
from lineal.server.documents.base import (
    SAFE,
    CountedPage,
    Document,
    Int64,
    Names,
    Order,
    TargetName,
    Text,
)

Count = Annotated[int, Field(ge=1, le=SAFE)]


class SnapshotOrder(Order):
    assets: tuple[Text, ...] = ()
    target: TargetName | None = Field(
        None, description="The name of a target in dbt's profiles.yml."
    )
    allow_empty: tuple[Text, ...] = ()
    skip_checks: tuple[Text, ...] = ()


class DrillOrder(SnapshotOrder):
    snapshot: Text | None = None
    before: Text | None = Field(None, description="A time, or an age such as 6h.")


class RecoverOrder(DrillOrder):
    keep: tuple[Text, ...] = ()


class FuzzOrder(Order):
    seed: int = Field(0, ge=-SAFE, le=SAFE)
    select: tuple[Text, ...] = ()
    faults: tuple[Text, ...] = ()
    max_faults: Count | None = None
    write_tests: bool = False
    min_score: Annotated[float, Field(ge=0, le=100)] | None = None
    sample: Count | None = None
    sandbox_tag: Text | None = None
    target: TargetName | None = None


class PublishOrder(Order):
    assets: tuple[Text, ...] = ()
    platform: TargetName | None = Field(None, description="Of tables whose source does not say.")
    env: TargetName | None = Field(None, description="Of datasets that are new to DataHub.")


class RetractOrder(Order):
    runs: tuple[Text, ...] = ()


class ApproveOrder(Order):
    afresh: bool = Field(False, description="Abandon an unfinished run, and do not resume it.")


class WithdrawOrder(Order):
    everyone: bool = Field(False, description="Everyone's approval; only an admin may.")
    reset_policy: bool = Field(False, description="That, and go by the policy as it now is.")


class Backup(Document):
    snapshot: str | None
    location: str | None
    sha256: str | None
    taken: str | None
    age_seconds: int | None
    rows: int | None
    summary: str

    @classmethod
    def of(cls, one: backups.Backup) -> Self:
        return cls(
            snapshot=one.snapshot or None,
            location=one.location or None,
            sha256=one.sha256 or None,
            taken=one.taken or None,
            age_seconds=round(age(one.taken)) if one.taken else None,
            rows=one.rows,
            summary=one.source,
        )


class SnapshotTable(Document):
    asset: str
    columns: Sequence[Column]
    rows: int | None
    checksum: str | None
    checks: Sequence[CheckResult]
    backup: Backup | None


class Snapshot(Document):
    snapshot: str
    id: str
    taken: str
    healthy: bool
    location: str
    warnings: Names
    removed: Names
    tables: Sequence[SnapshotTable]

    @classmethod
    def of(cls, taken: backups.Snapshot) -> Self:
        tables = [
            SnapshotTable(
                asset=table.asset,
                columns=table.columns,
                rows=table.rows,
                checksum=table.checksum or None,
                checks=table.checks,
                backup=Backup.of(table.backup) if table.backup else None,
            )
            for table in taken.tables
        ]
        return cls.beside(taken, snapshot=taken.id, tables=tables)


class Snapshots(CountedPage):
    snapshots: Sequence[Snapshot]
    warnings: Names


class Step(Document):
    id: str
    asset: str | None
    action: str
    wave: int
    needs: Names
    parents: Names = Field(description="The ids of the steps that must be done first.")
    role: plans.Role
    owners: Names
    command: str | None
    sql: Names
    checks: Names
    skipped_checks: dict[str, str]
    note: str
    finding: str | None
    backup: Backup | None
    urns: Names = Field(description="The entities of DataHub that it writes to.")
    timeout: float
    retries: int
    backoff: float

    @classmethod
    def of(cls, step: plans.Step) -> Self:
        return cls.beside(
            step,
            command=step.command or None,
            sql=step.fault.sql if step.fault else [one.sql for one in step.statements],
            checks=[gate.name for gate in step.gates if not gate.skip],
            skipped_checks={gate.name: gate.skip for gate in step.gates if gate.skip},
            finding=step.finding or None,
            backup=Backup.of(step.backups[0]) if step.backups else None,
            urns=[target.urn for target in step.targets],
            **asdict(step.limits),
        )


class Plan(Document):
    plan: str
    kind: str
    steps: Sequence[Step]
    kept: Sequence[Step]
    left_out: Names
    also_missing: Names
    databases: Names
    warnings: Names


class CampaignOptions(Document):
    seed: Int64
    write_tests: bool
    min_score: float | None
    sample: Int64 | None


class CampaignPlan(CampaignOptions, Plan):
    faults: Sequence[Fault]


def plan_of(saved: plans.Plan) -> CampaignPlan | Plan:
    steps, kept = ([Step.of(step) for step in part] for part in (saved.steps, saved.kept))
    plan = Plan.beside(saved, plan=saved.id, steps=steps, kept=kept)
    if saved.fuzz is None:
        return plan
    faults = [step.fault for step in saved.steps if step.fault]
    return CampaignPlan(**dict(plan), **asdict(saved.fuzz), faults=faults)


class NoPlan(Document):
    """Nothing is damaged, or there is nothing to put back."""

    plan: None = None
    steps: Sequence[Step] = ()
    warnings: Names = ()


class PlanRecord(Document):
    plan: str
    id: str
    kind: str
    created: str
    status: str = Field(description="saved, approved, or the status of its run.")
    stopped: bool = Field(description="Someone interrupted its run.")
    assets: Names
    steps: int


class Plans(CountedPage):
    plans: Sequence[PlanRecord]


class Approval(Document):
    plan: str
    approved_by: str
    approved_at: str


class JointApproval(Approval):
    """Under a policy."""

    authors: Names
    policy: Names
    votes: Sequence[Vote]
    needs: Names = Field(description="Who must still approve. With none, the plan may run.")


class PlanSource(Document):
    plan: str
    format: str
    source: str

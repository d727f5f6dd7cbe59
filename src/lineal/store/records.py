"""The rows that record plans, approvals, runs, their ledgers and their evidence."""

from dataclasses import dataclass

from sqlalchemy import Connection, case, insert, select, update

from lineal.model.runs import Approval, RunRecord, RunStatus
from lineal.model.stamps import now
from lineal.store import tables as t

# The event with which an interrupted invocation ends its part of the ledger.
STOPPED = "stopped"


@dataclass(frozen=True, slots=True)
class Entry:
    """One line of a run's ledger."""

    seq: int
    step: str
    event: str
    at: str
    data: str


class Records:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def save_plan(self, id: str, document: str, surroundings: str = "{}") -> None:
        row = {"document": document, "created_at": now(), "surroundings": surroundings}
        if not self._connection.execute(update(t.plans).where(t.plans.c.id == id), row).rowcount:
            self._connection.execute(insert(t.plans), {"id": id, **row})

    def plan_ids(self) -> list[str]:
        """Newest first."""
        query = select(t.plans.c.id).order_by(t.plans.c.created_at.desc())
        return list(self._connection.scalars(query))

    def plan(self, id: str) -> tuple[str, str]:
        """Its document, and when it was last compiled."""
        row = self._connection.execute(select(t.plans).where(t.plans.c.id == id)).one()
        return row.document, row.created_at

    def surroundings(self, plan: str) -> str:
        query = select(t.plans.c.surroundings).where(t.plans.c.id == plan)
        return str(self._connection.execute(query).scalar_one())

    def approve(self, plan: str, by: str) -> Approval:
        at = now()
        statement = insert(t.approvals).values(plan_id=plan, approver=by, created_at=at)
        id = self._connection.execute(statement.returning(t.approvals.c.id)).scalar_one()
        return Approval(id, plan, by, at)

    def approval(self, plan: str) -> tuple[Approval | None, RunRecord | None]:
        """The plan's newest approval, and the run made under it."""
        query = select(t.approvals).where(t.approvals.c.plan_id == plan)
        row = self._connection.execute(query.order_by(t.approvals.c.id.desc())).first()
        if row is None:
            return None, None
        run = next(iter(self.runs(approval=row.id)), None)
        return Approval(row.id, plan, row.approver, row.created_at), run

    def name_approvers(self, approval: Approval) -> None:
        """Those whom its run is shown as approved by."""
        statement = update(t.approvals).where(t.approvals.c.id == approval.id)
        self._connection.execute(statement.values(approver=approval.by))

    def open_run(self, id: str, approval: Approval) -> None:
        self.name_approvers(approval)
        row = {"id": id, "approval_id": approval.id, "status": "running", "started_at": now()}
        self._connection.execute(insert(t.runs), row)

    def set_status(self, run: str, status: RunStatus) -> None:
        ended = None if status == "running" else now()
        statement = update(t.runs).where(t.runs.c.id == run)
        self._connection.execute(statement.values(status=status, ended_at=ended))

    def runs(self, approval: int | None = None) -> list[RunRecord]:
        """Newest first."""
        folder = (
            select(t.evidence.c.folder)
            .where(t.evidence.c.run_id == t.runs.c.id)
            .order_by(t.evidence.c.id.desc())
            .limit(1)
            .scalar_subquery()
        )
        last = (
            select(t.ledger.c.event)
            .where(t.ledger.c.run_id == t.runs.c.id)
            .order_by(t.ledger.c.seq.desc())
            .limit(1)
            .scalar_subquery()
        )
        query = (
            select(t.runs, t.approvals.c.plan_id, t.approvals.c.approver, folder.label("folder"))
            .add_columns(case((t.runs.c.status == "failed", last)).label("last"))
            .join(t.approvals, t.approvals.c.id == t.runs.c.approval_id)
            .order_by(t.runs.c.started_at.desc())
        )
        if approval is not None:
            query = query.where(t.runs.c.approval_id == approval)
        return [
            RunRecord(
                r.id,
                r.plan_id,
                r.status,
                r.approver,
                r.started_at,
                r.ended_at,
                r.folder,
                stopped=r.last == STOPPED,
            )
            for r in self._connection.execute(query)
        ]

    def append(self, run: str, step: str, event: str, data: str) -> None:
        row = {"run_id": run, "step_id": step, "event": event, "created_at": now(), "data": data}
        self._connection.execute(insert(t.ledger), row)

    def entries(self, run: str, after: int = 0) -> list[Entry]:
        later = select(t.ledger).where(t.ledger.c.run_id == run, t.ledger.c.seq > after)
        query = later.order_by(t.ledger.c.seq)
        return [
            Entry(row.seq, row.step_id, row.event, row.created_at, row.data)
            for row in self._connection.execute(query)
        ]

    def add_seal(self, run: str, folder: str, seal: str) -> None:
        row = {"run_id": run, "folder": folder, "seal": seal}
        self._connection.execute(insert(t.evidence), row)

    def seals(self, run: str) -> dict[str, str]:
        """The hash of each evidence folder's manifest, oldest first."""
        query = select(t.evidence).where(t.evidence.c.run_id == run).order_by(t.evidence.c.id)
        return {row.folder: row.seal for row in self._connection.execute(query)}

"""Take snapshots, and compile recoveries, their drills and their reverses."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lineal.workspace.folder import given
from lineal.workspace.planning import Planning, several

if TYPE_CHECKING:
    from datetime import datetime

    from lineal.model.backups import Snapshot
    from lineal.model.plans import Plan
    from lineal.recover.planner import Incident


class RecoveryOperations(Planning):
    def snapshot(
        self,
        *assets: str,
        target: str | None = None,
        allow_empty: Sequence[str] = (),
        skip_checks: Sequence[str] = (),
    ) -> "Snapshot":
        """Back up what cannot be rebuilt, and record the state of every table.

        With `assets`, only they and what they are made from. It is `healthy` if all checks pass.
        """
        self._scanner().refresh(given(target=target))
        return self._recoveries().snapshot(
            self._ids(assets), self._ids(allow_empty), several(skip_checks)
        )

    def snapshots(self) -> "tuple[Snapshot, ...]":
        """The snapshots, newest first."""
        library = self._recoveries().library()
        listed = tuple(library.all())
        for warning in library.warnings:
            self._say(warning)
        return listed

    def recover(
        self,
        *assets: str,
        target: str | None = None,
        allow_empty: Sequence[str] = (),
        skip_checks: Sequence[str] = (),
        snapshot: str | None = None,
        before: "str | datetime | None" = None,
        keep: Sequence[str] = (),
    ) -> "Plan | None":
        """Compile and save a plan to recover `assets`. Nothing runs until it is approved.

        With no assets, it looks for the damage, and returns None if there is none.
        """

        def compiled() -> "Plan | None":
            incident = self._incident(assets, target, allow_empty, skip_checks, keep)
            return self._joined(self._recoveries().plan(incident, snapshot, before, drill=False))

        return self._from_catalogs(compiled)

    def drill(
        self,
        *assets: str,
        target: str | None = None,
        allow_empty: Sequence[str] = (),
        skip_checks: Sequence[str] = (),
        snapshot: str | None = None,
        before: "str | datetime | None" = None,
    ) -> "Plan":
        """Compile and save a rehearsal, on a copy, of the loss of `assets`, or of every table."""

        def compiled() -> "Plan | None":
            incident = self._incident(assets, target, allow_empty, skip_checks)
            return self._joined(self._recoveries().plan(incident, snapshot, before, drill=True))

        plan = self._from_catalogs(compiled)
        assert plan is not None
        return plan

    def undo(self, run: str) -> "Plan | None":
        """Compile and save a plan that puts back what a run set aside; None if that is nothing."""
        plan = self._recoveries().undo(run)
        return plan and self._save(plan)

    def _incident(
        self,
        assets: Sequence[str],
        target: str | None,
        allow_empty: Sequence[str],
        skip_checks: Sequence[str],
        keep: Sequence[str] = (),
    ) -> "Incident":
        from lineal.recover.planner import Incident

        self._scanner().refresh(given(target=target))
        return Incident(
            self._ids(assets), self._ids(allow_empty), several(skip_checks), self._ids(keep)
        )

    def _joined(self, plan: "Plan | None") -> "Plan | None":
        """A recovery or a drill, with the catalogs that have its assets."""
        if plan is None:
            return None
        names = {step.id: step.asset or step.id for step in plan.all_steps}
        affected = {s.id for s in plan.all_steps if s.role in ("damaged", "downstream")}
        return self._catalogs().joined(plan, names, affected, {})

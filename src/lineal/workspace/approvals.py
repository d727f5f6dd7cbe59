"""Approve plans."""

from typing import TYPE_CHECKING

from lineal.workspace.plans import PlanOperations

if TYPE_CHECKING:
    from lineal.model.plans import Plan
    from lineal.model.runs import Approval


class ApprovalOperations(PlanOperations):
    def approve(self, plan: "Plan | str", *, afresh: bool = False) -> "Approval":
        """Approve one run of a plan, as the caller. `afresh` abandons an unfinished run of it."""
        saved = self.plan(plan if isinstance(plan, str) else plan.id)
        self._ensure_fresh(saved)
        return self._runs().approvals.approve(saved, self._caller(), afresh=afresh)

"""Approve plans, and withdraw approvals."""

from typing import TYPE_CHECKING

from lineal.workspace.plans import PlanOperations

if TYPE_CHECKING:
    from lineal.model.plans import Plan
    from lineal.model.policies import Review
    from lineal.model.runs import Approval


class ApprovalOperations(PlanOperations):
    def approve(self, plan: "Plan | str", *, afresh: bool = False) -> "Approval":
        """Approve one run of a plan, as the caller. `afresh` abandons an unfinished run of it.

        Under a policy, others may have to approve as well: `review` says who.
        """
        who, saved = self._permitted("approver", "approve a plan"), self._saved(plan)
        self._ensure_fresh(saved)
        return self._runs().approvals.approve(saved, who, afresh=afresh)

    def withdraw(
        self, plan: "Plan | str", *, everyone: bool = False, reset_policy: bool = False
    ) -> "Review":
        """Take back the caller's approval or, as an admin, `everyone`'s.

        `reset_policy` takes back all, and puts the plan under the policy as it now is.
        """
        if everyone := everyone or reset_policy:
            who = self._permitted("admin", "withdraw the approvals of others")
        else:
            who = self._permitted("approver", "withdraw an approval")
        saved, approvals = self._saved(plan), self._runs().approvals
        approvals.withdraw(saved, who, everyone=everyone, reset_policy=reset_policy)
        return approvals.review(saved)

    def review(self, plan: "Plan | str") -> "Review":
        """Who compiled a plan, who has approved it, and who still must."""
        return self._runs().approvals.review(self._saved(plan))

    def _objection(self, plan: "Plan", name: str) -> str:
        return self._runs().approvals.objection(plan, name)

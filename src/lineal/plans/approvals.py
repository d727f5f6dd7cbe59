"""Approve plans, and say whether an approval is in force.

An approval covers one run, and is made of votes: one person's with no policy, and perhaps several
with one. The rules are recorded whenever someone compiles or approves, and the strictest hold, so
that to loosen one's own `lineal.toml` afterwards gains nothing.
"""

from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from lineal.config import load_config
from lineal.model.access import Identity, NotPermittedError
from lineal.model.errors import InputError, RefusedError
from lineal.model.plans import Plan
from lineal.model.policies import Review, Rules
from lineal.model.runs import Approval, JointApproval, RunRecord
from lineal.model.words import some
from lineal.plans.documents import load_plan
from lineal.plans.ledger import Ledger
from lineal.plans.locks import Locks
from lineal.plans.policies import Judge, is_among, rules_for
from lineal.store.audit_log import AuditLog
from lineal.store.database import Store
from lineal.store.graph import GraphReader
from lineal.store.records import Records
from lineal.store.votes import Reviews


def record_author(connection: Connection, root: Path, plan: Plan, who: Identity) -> None:
    """In the transaction that saves the plan."""
    authors, rules = Reviews(connection).of(plan.id, is_compiled=True)
    authors += () if is_among(who.name, authors) else (who.name,)
    Reviews(connection).keep(plan.id, authors, rules | _present_rules(connection, root, plan))
    about = f" of {some(plan.about, 3)}" if plan.about else ""
    AuditLog(connection).add(who, "plan.compiled", plan.id, plan.kind + about)


@dataclass(frozen=True, slots=True)
class Approvals:
    store: Store
    root: Path
    locks: Locks

    def approve(self, plan: Plan, who: Identity, *, afresh: bool) -> Approval:
        """`afresh` abandons an unfinished run, and with it the votes that it was begun under.

        With no policy, an approval whose work is not yet done is otherwise returned as it is.
        """
        with self.locks.alone(plan.id):
            approval, run, spent = self._newest(plan)
            is_sealed = bool(run and Ledger(self.store, run.id).sealed)
            with self.store.writing() as connection:
                judge, reviews = self._judge(connection, plan), Reviews(connection)
                if not (objection := judge.objection(who.name)):
                    reviews.keep(plan.id, judge.authors, judge.rules)
                    review = judge.review(reviews.votes(approval.id) if approval else ())
                    is_done = spent or (is_sealed and not review.needs)
                    if is_done or (afresh and (run or not review.policy)):
                        approval = None
                    if approval and not (review.policy or review.needs):
                        return _made_of(review, approval.id)
                    return self._vote(connection, judge, approval, who)
                AuditLog(connection).add(who, "refused", f"approve plan {plan.id}", "is its author")
        raise NotPermittedError(
            f"{objection}.",
            f"The plan is saved. Ask them to read it with `lineal plans {plan.id}`, then "
            f"`lineal approve {plan.id}`.",
        )

    def withdraw(self, plan: Plan, who: Identity, *, everyone: bool, reset_policy: bool) -> None:
        """It needs no lock: a run that is under way goes on, and cannot be resumed."""
        approval, _, spent = self._newest(plan)
        with self.store.writing() as connection:
            reviews, log = Reviews(connection), AuditLog(connection)
            given = [vote.by for vote in reviews.votes(approval.id)] if approval else []
            given = [] if spent else given
            names = [name for name in given if everyone or is_among(name, [who.name])]
            if approval and names:
                reviews.drop_votes(approval.id, names)
                log.add(who, "plan.withdrawn", plan.id, f"the approval of {some(names)}")
            elif given:
                message = f"Plan {plan.id} is approved by {some(given)}, and not by {who.name}."
                raise InputError(message, "An admin can withdraw everyone's approval, with --all.")
            elif not reset_policy:
                raise InputError(f"Plan {plan.id} has no approval to withdraw.")
            if reset_policy:
                rules = _present_rules(connection, self.root, plan)
                reviews.keep(plan.id, reviews.of(plan.id)[0], rules)
                policy = self._judge(connection, plan).review(()).policy
                log.add(who, "policy.reset", plan.id, "; ".join(policy) or "no policy")

    def in_force(self, plan: Plan, *, under_way: bool = False) -> tuple[Approval, RunRecord | None]:
        """The approval that lets the plan run, and the run begun under it. Else it refuses.

        An invocation that is `under_way`, and only changes hands, goes on as it was approved.
        """
        approval, run, spent = self._newest(plan)
        hint = f"Read it with `lineal plans {plan.id}`, then `lineal approve {plan.id}`."
        if spent:
            raise RefusedError(f"Plan {plan.id} is no longer approved: {spent}.", hint)
        with self.store.reading() as connection:
            votes = Reviews(connection).votes(approval.id) if approval else []
            review = self._judge(connection, plan).review(votes, under_way=under_way)
        if approval and not review.needs:
            return _made_of(review, approval.id), run
        if approval and under_way:
            return approval, run
        needs = f" It needs {'; and '.join(review.needs)}." if review.policy else ""
        voids = (
            f" The approval of {vote.by} does not count: {vote.void}."
            for vote in review.votes
            if vote.void
        )
        raise RefusedError(f"Plan {plan.id} is not approved.{needs}{''.join(voids)}", hint)

    def review(self, plan: Plan) -> Review:
        """It is for showing, so a policy that cannot be read is one more thing that is needed."""
        approval, _, spent = self._newest(plan)
        with self.store.reading() as connection:
            votes = Reviews(connection).votes(approval.id) if approval and not spent else []
            try:
                return self._judge(connection, plan).review(votes)
            except InputError as error:
                need = f"a policy that can be read: {error.message.rstrip('.')}"
                authors = Reviews(connection).of(plan.id)[0]
                return Review(plan.id, authors, ("unknown",), tuple(votes), (need,))

    def objection(self, plan: Plan, name: str) -> str:
        """Why the policy would refuse this person's approval, if it would."""
        with self.store.reading() as connection:
            try:
                return self._judge(connection, plan).objection(name)
            except InputError as error:
                return error.message.rstrip(".")

    def _vote(
        self, connection: Connection, judge: Judge, approval: Approval | None, who: Identity
    ) -> Approval:
        records, reviews = Records(connection), Reviews(connection)
        id = (approval or records.approve(judge.plan.id, who.name)).id
        reviews.drop_votes(id, [v.by for v in reviews.votes(id) if is_among(v.by, [who.name])])
        reviews.add_vote(id, who)
        review = judge.review(reviews.votes(id))
        made = _made_of(review, id)
        if not review.needs:
            records.name_approvers(made)
        detail = f"still needs {'; '.join(review.needs)}" if review.needs else "it may run"
        AuditLog(connection).add(who, "plan.approved", judge.plan.id, detail)
        return made

    def _judge(self, connection: Connection, plan: Plan) -> Judge:
        authors, recorded = Reviews(connection).of(plan.id)
        return Judge(plan, authors, recorded | _present_rules(connection, self.root, plan))

    def _newest(self, plan: Plan) -> tuple[Approval | None, RunRecord | None, str]:
        """The plan's newest approval, its run, and why that has used it up, if it has."""
        with self.store.reading() as connection:
            approval, run = Records(connection).approval(plan.id)
        if run and run.status == "succeeded":
            return approval, run, f"run {run.id} succeeded"
        why = run and self._overtaken(run)
        return approval, run, f"run {run.id} did its work, and {why}" if run and why else ""

    def _overtaken(self, run: RunRecord) -> str:
        """Why it would be untrue to resume only the write-back of a run, if that is all it has."""
        if not (sealed := Ledger(self.store, run.id).sealed):
            return ""
        with self.store.reading() as connection:
            records = Records(connection)
            if records.plan(run.plan)[1] > sealed.at:
                return "the same plan has since been made again"
            later = (one for one in records.runs() if one.started > run.started)
            undone = (one.id for one in later if load_plan(records, one.plan).undoes == run.id)
            return next((f"run {id} undid that" for id in undone), "")


def _present_rules(connection: Connection, root: Path, plan: Plan) -> Rules:
    return rules_for(plan, load_config(root).approval, GraphReader(connection))


def _made_of(review: Review, id: int) -> Approval:
    votes = tuple(vote for vote in review.votes if not vote.void) or review.votes
    by, at = ", ".join(vote.by for vote in votes), votes[-1].at
    if not review.policy:
        return Approval(id, review.plan, by, at)
    return JointApproval(
        id, review.plan, by, at, review.authors, review.policy, votes, review.needs
    )

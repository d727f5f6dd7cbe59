"""Apply the `[approval]` policy to a plan, and judge its approvals by that."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from lineal.config import ApprovalSection
from lineal.model.access import person
from lineal.model.plans import Plan
from lineal.model.policies import Review, Rules, Vote
from lineal.model.stamps import micros_of, now, stamp_of
from lineal.model.words import count, some, span
from lineal.store.graph import GraphReader


def rules_for(plan: Plan, policy: ApprovalSection, graph: GraphReader) -> Rules:
    if plan.kind in policy.exempt:
        return Rules()
    wanted, owned = {tag.casefold() for tag in policy.owner_tags}, []
    # Work on a copy changes no asset, so it needs no owner.
    if wanted and not plan.is_on_a_copy:
        for id, asset in graph.assets([step.id for step in plan.steps]).items():
            tags = (*asset.tags, *(tag for _, tag in asset.column_tags))
            owned += [id] if wanted & {tag.casefold() for tag in tags} else []
    return Rules(policy.approvers, policy.not_author, policy.expires, tuple(sorted(owned)))


@dataclass(frozen=True, slots=True)
class Judge:
    plan: Plan
    authors: tuple[str, ...]
    rules: Rules

    def objection(self, name: str) -> str:
        """Why this person's approval would count for nothing, if it would.

        An author who is a needed owner may speak as that, or an only owner could never plan.
        """
        owners = (owner for owners in self._owned() for owner in owners)
        is_barred = self._is_barred(name) and not is_among(name, owners)
        return f"{name} compiled this plan, and someone else must approve it" if is_barred else ""

    def review(self, votes: Sequence[Vote], *, under_way: bool = False) -> Review:
        judged = tuple(self._judged(vote, under_way) for vote in votes)
        needs = self._needs([vote.by for vote in judged if not vote.void])
        return Review(self.plan.id, self.authors, tuple(self._policy()), judged, tuple(needs))

    def _judged(self, vote: Vote, under_way: bool) -> Vote:
        void, expires = vote.void or self.objection(vote.by), None
        if self.rules.expires:
            expires = stamp_of(micros_of(vote.at) + round(self.rules.expires * 1e6))
            void = void or ("it has expired" if expires <= now() and not under_way else "")
        return replace(vote, expires=expires, void=void)

    def _needs(self, approvers: list[str]) -> Iterator[str]:
        if self.rules.not_author and not self.authors:
            yield "a known author: make the plan again"
        counted = [name for name in approvers if not self._is_barred(name)]
        if (lacking := self.rules.approvers - len(counted)) > 0:
            others = [*(self.authors if self.rules.not_author else ()), *counted]
            more = count(lacking, "more approver" if counted else "approver")
            yield f"{more}, other than {some(others)}" if others else more
        for owners, assets in self._owned().items():
            if not owners:
                yield f"an owner of {some(assets)}, which has none: give it one, and plan again"
            elif not any(is_among(name, owners) for name in approvers):
                yield f"an owner of {some(assets)} ({' or '.join(owners)})"

    def _policy(self) -> Iterator[str]:
        rules = self.rules
        if rules != Rules():
            yield count(rules.approvers, "approver") + ", other than its authors" * rules.not_author
        if assets := [name for names in self._owned().values() for name in names]:
            yield f"an owner of {'each of ' * (len(assets) > 1)}{some(assets)}"
        if rules.expires:
            yield f"an approval lasts {span(rules.expires)}"

    def _is_barred(self, name: str) -> bool:
        return self.rules.not_author and is_among(name, self.authors)

    def _owned(self) -> dict[tuple[str, ...], list[str]]:
        """Assets by their owners, who are in the plan: to change one makes another plan."""
        assets: dict[tuple[str, ...], list[str]] = {}
        ids = set(self.rules.owned)
        for step in self.plan.steps if ids else ():
            if step.id in ids:
                assets.setdefault(step.owners, []).append(step.asset or step.id)
        return assets


def is_among(name: str, names: Iterable[str]) -> bool:
    return person(name) in map(person, names)
